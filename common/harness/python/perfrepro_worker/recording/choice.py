"""Starts the recorder that the file `record` in the folder of profiles asks for."""

import os
import sys
from typing import Any, Optional

from ..after_import import after_import
from .base import Recording


class OpRecording(Recording):
    def __init__(self) -> None:
        super().__init__()
        self.mode: Any = None
        self.is_entered = False
        after_import("torch", self.on_torch)

    def on_torch(self) -> None:
        # It came with 1.13.
        if hasattr(getattr(sys.modules["torch"], "overrides", None), "resolve_name"):
            from .ops import OpRecorder

            self.mode = OpRecorder(self)
            if self.resumed_at is not None:
                self.resume()

    def resume(self) -> None:
        """The mode is never left, since a pause may come while torch has taken it off."""
        super().resume()
        if self.mode and not self.is_entered:
            self.is_entered = True
            self.mode.__enter__()


def recording_asked_for(folder: str) -> Optional[Recording]:
    try:
        with open(os.path.join(folder, "record"), encoding="utf-8") as file:
            kind = file.read()
    except FileNotFoundError:
        return None
    if kind == "ops":
        return OpRecording()
    from .library import LibraryRecorder

    return LibraryRecorder()
