"""Answers the driver's questions inside a command; driver/script_backend.cpp is the other side.

The driver runs as a coroutine of the script's own thread. Each call into it returns its next
question, or nothing when it wants another step.
"""

import ctypes
import json
import os
import sys
import unittest
from typing import Any, Dict, List, Optional, Tuple

from .explaining import Explaining
from .frameworks.base import SettingError
from .op_profiler import OpProfiler
from .program_output import as_output


class CommandAdapter(OpProfiler, Explaining):
    def __init__(self, folder: str, job: Dict[str, Any]) -> None:
        self.folder = folder
        self.job = job
        self.process = os.getpid()
        self.torch: Any = sys.modules.get("torch")
        self.settings: Any = None
        self.first_step_end = 0.0
        self.driver = ctypes.CDLL(job["driver"])
        for name in ("start", "answer", "step"):
            getattr(self.driver, "perfrepro_script_" + name).restype = ctypes.c_char_p

    def start(self) -> None:
        texts = (self.folder, self.job["name"], self.job["recorder"])
        self.serve(self.driver.perfrepro_script_start(*map(os.fsencode, texts)))

    def end_step(self, waited_seconds: float, is_unusual: bool, is_refilling: bool) -> None:
        waited_ms = ctypes.c_double(1e3 * waited_seconds)
        self.serve(self.driver.perfrepro_script_step(waited_ms, is_unusual, is_refilling, False))

    def end_script(self) -> None:
        self.serve(self.driver.perfrepro_script_step(ctypes.c_double(), False, False, True))

    def serve(self, question: Optional[bytes]) -> None:
        while question is not None:
            method, *arguments = json.loads(question.decode())
            try:
                reply = {"value": getattr(self, method)(*arguments)}
            except unittest.SkipTest as error:
                reply = {"skipped": str(error)}
            except SettingError as error:
                reply = {"failed": str(error)}
            except Exception as error:
                reply = {"failed": as_output(str(error))}
            question = self.driver.perfrepro_script_answer(json.dumps(reply).encode())

    def know_settings(self, table: Dict[str, Tuple[str, str, str]]) -> None:
        if self.torch:
            from .settings import Settings

            self.settings = Settings(table)

    def select_device(self, _: int, threads: int) -> None:
        if self.torch and threads and self.torch.get_num_threads() != threads:
            self.torch.set_num_threads(threads)

    def apply_setting(self, key: str, value: str) -> None:
        """Again, so that the stack wins over what the script chose while it set up."""
        if self.settings is None:
            raise RuntimeError(f"the stack's setting {key} has no effect: it never imports torch")
        if self.job["mode"] == "time_steps":
            self.settings.hold({key: value})
        self.require_stacks_settings({key: value})

    def require_stacks_settings(self, wanted: Optional[Dict[str, str]] = None) -> None:
        wanted = wanted or self.job["settings"]
        for key in self.settings.differing_from(wanted) if wanted else []:
            raise RuntimeError(
                f"the stack's setting {key}={wanted[key]} did not hold, because the command "
                "changes it"
            )

    def load(self) -> List[str]:
        return ["step"]

    def describe(self) -> Dict[str, Dict[str, str]]:
        from .facts import python_facts

        facts = python_facts()
        facts["ranks"] = os.environ.get("WORLD_SIZE", "")
        # These two are for the command's worker, and go into no result.
        facts["first_step_end"] = repr(self.first_step_end)
        is_on_gpu = self.torch and self.torch.cuda.is_initialized()
        reserved = is_on_gpu and getattr(self.torch.cuda, "memory_reserved", lambda: 0)()
        facts["gpu_bytes"] = str(int(reserved or 0))
        return {"facts": facts, "settings": self.settings.values() if self.settings else {}}

    def gpu_memory_held(self) -> int:
        return int(self.torch.cuda.memory_allocated())

    def reset_gpu_memory_peak(self) -> bool:
        reset = getattr(self.torch.cuda, "reset_peak_memory_stats", None)
        (reset or self.torch.cuda.reset_max_memory_allocated)()
        return True

    def gpu_memory_peak(self) -> int:
        return int(self.torch.cuda.max_memory_allocated())
