"""Runs code once a module has been imported, without importing it any sooner."""

import functools
import importlib.machinery
import importlib.util
import sys
from typing import Any, Callable, Optional


class ImportWatcher:
    def __init__(self, name: str, then: Callable[[], None]) -> None:
        self.name = name
        self.then = then
        self.is_looking = False

    def find_spec(self, name: str, *_: Any) -> Optional[importlib.machinery.ModuleSpec]:
        if name != self.name or self.is_looking:
            return None
        self.is_looking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_looking = False
        loader: Any = spec and spec.loader
        if loader is not None:
            execute = loader.exec_module

            def execute_and_go_on(module: Any) -> None:
                vars(loader).pop("exec_module", None)  # another watcher may have been first
                execute(module)
                sys.meta_path.remove(self)
                self.then()

            loader.exec_module = execute_and_go_on
        return spec


def after_import(name: str, then: Callable[[], None]) -> None:
    if name in sys.modules:
        then()
    else:
        sys.meta_path.insert(0, ImportWatcher(name, then))


@functools.lru_cache(maxsize=None)
def keep_from_compiler(code: Any) -> None:
    """Dynamo does not trace a frame of this code, though it may still inline it."""
    after_import("torch._dynamo", lambda: sys.modules["torch._dynamo.eval_frame"].skip_code(code))
