"""What perfrepro does inside each Python process of a command.

workloads/command/run.cpp makes the run's folder, with the job and two named pipes. The first
process that has something to tell claims them, so wrappers and launchers need pass nothing on.
"""

import atexit
import contextlib
import json
import os
import sys
import time
from typing import TYPE_CHECKING, Any, Dict, Optional

from .after_import import after_import
from .bytecode import keep_bytecode
from .revision import steer_imports

if TYPE_CHECKING:
    from .command_adapter import CommandAdapter


class Watcher:
    def __init__(self, folder: str, job: Dict[str, Any]) -> None:
        self.folder = folder
        self.job = job
        self.process = os.getpid()
        self.adapter: Optional[CommandAdapter] = None
        self.finder: Any = None

    def claim(self) -> bool:
        if os.getpid() != self.process or os.environ.get("RANK", "0") != "0":
            return False
        try:
            os.symlink(str(os.getpgrp()), os.path.join(self.folder, "claim"))
        except OSError:
            return False
        return True

    def connect(self) -> "Optional[CommandAdapter]":
        if self.claim():
            from .command_adapter import CommandAdapter

            self.adapter = CommandAdapter(self.folder, self.job)
            return self.adapter
        return None

    def tell(self, plan: Dict[str, Any]) -> None:
        if os.environ.get("RANK", "0") != "0":
            return
        with open(os.path.join(self.folder, "events"), "w") as events:
            events.write(json.dumps(plan) + "\n")
        # It is ended here, between two steps, where it is not halfway through writing a file.
        while plan["kind"] != "none":
            time.sleep(1)

    def on_torch(self) -> None:
        mode = self.job["mode"]
        if self.job["settings"]:
            from .settings import Settings

            # One that cannot be applied is reported when it is applied again or read back.
            for key, value in self.job["settings"].items():
                with contextlib.suppress(Exception):
                    Settings(self.job["table"]).hold({key: value})
        if mode not in ("find_steps", "time_steps"):
            return
        from .step_events import StepEvents
        from .step_finder import StepFinder
        from .step_timer import StepTimer

        if mode == "find_steps":
            self.finder = StepFinder(StepEvents(), self.job["steps"], self.tell)
        else:
            StepTimer(StepEvents(), self.job["plan"], self.connect)

    def describe(self) -> None:
        adapter = self.connect()
        if adapter:
            adapter.start()

    def describe_when_asked(self) -> None:
        while not os.path.exists(os.path.join(self.folder, "describe")):
            time.sleep(0.05)
        # A process that has imported torch goes first.
        time.sleep(0 if "torch" in sys.modules else 0.3)
        self.describe()

    def at_exit(self) -> None:
        has_failed = hasattr(sys, "last_value")
        if os.getpid() != self.process:
            return
        if self.finder:
            self.tell(self.finder.at_exit(has_failed))
        elif has_failed:
            return
        elif self.job["mode"] == "describe":
            self.describe()
        elif self.adapter:
            self.adapter.end_script()


def watch(folder: str) -> None:
    with open(os.path.join(folder, "job.json"), encoding="utf-8") as file:
        job = json.load(file)
    keep_bytecode(job["bytecode"])
    steer_imports()
    watcher = Watcher(folder, job)
    # Importing torch ahead would pass over the variables that a script sets before it does.
    after_import("torch", watcher.on_torch)
    atexit.register(watcher.at_exit)
    if job["mode"] == "describe":
        import threading

        threading.Thread(target=watcher.describe_when_asked, daemon=True).start()
