"""Offers the bench_ functions of a Python file to perfrepro's driver, which does the measuring.

driver/python_backend.cpp is the other side: each question names a method of Adapter.
"""

import ctypes
import json
import os
import random
import sys
import traceback
import types
import unittest
from typing import Any, Callable, Dict, List, Tuple

import torch

from .compile_log import traced_frames
from .explaining import Explaining
from .facts import python_facts
from .lazy_calls import Finisher
from .op_profiler import OpProfiler
from .outputs import SEED, random_draws, samples_of
from .preloading import Preloader
from .settings import Precisions, SettingError, Settings


class Adapter(OpProfiler, Explaining):
    def __init__(self, path: str, preloader: Preloader) -> None:
        self.path = path
        self.preloader = preloader
        self.finish = Finisher().finish
        self.device = "cpu"
        self.threads = 0
        self.of_stack: Dict[str, str] = {}
        self.functions: Dict[str, Callable[[str], Any]] = {}
        self.body: Any = None
        self.first_output: List[Any] = []
        self.failure: Dict[str, str] = {}

    def know_settings(self, table: Dict[str, Tuple[str, str, str]]) -> None:
        self.settings = Settings(table)

    def select_device(self, gpu: int, threads: int) -> None:
        self.threads = threads
        if threads:
            torch.set_num_threads(threads)
        if gpu >= 0:
            self.device = f"cuda:{gpu}" if gpu else "cuda"
            torch.cuda.set_device(gpu)
            torch.ones(1).to(self.device)  # keeps start-up out of a first call

    def apply_setting(self, key: str, value: str) -> None:
        self.of_stack[key] = value
        self.settings.hold(self.of_stack)

    def hold_to_stack(self) -> None:
        """What the stack and the command line chose wins over what the file sets."""
        self.settings.hold(self.of_stack)
        if self.threads and torch.get_num_threads() != self.threads:
            torch.set_num_threads(self.threads)

    def require_stacks_settings(self) -> None:
        for key in self.settings.differing_from(self.of_stack):
            raise SettingError(
                f"the stack's setting {key}={self.of_stack[key]} did not hold, because the timed "
                "call changes it; make that choice while setting up, where the stack can win"
            )

    def random_state(self) -> List[Any]:
        on_gpu = [torch.cuda.get_rng_state().tolist()] if self.device != "cpu" else []
        return [torch.get_rng_state().tolist(), on_gpu]

    def seed(self) -> None:
        random.seed(SEED)
        torch.manual_seed(SEED)
        if "numpy" in sys.modules:
            __import__("numpy.random").random.seed(SEED)
        self.seeded_state = self.random_state()

    def load(self) -> List[str]:
        with open(self.path, "rb") as file:
            source = file.read()
        name = os.path.splitext(os.path.basename(self.path))[0]
        module = types.ModuleType("workload" if name in sys.modules else name)
        module.__file__ = self.path
        sys.modules[module.__name__] = module
        self.seed()
        with self.preloader.watch_imports():
            exec(compile(source, self.path, "exec"), vars(module))
        self.drew_on_import = (
            self.random_state() != self.seeded_state
            or self.preloader.drew
            or b"Generator" in source
        )
        self.hold_to_stack()
        self.on_import = (self.settings.values(), torch.is_grad_enabled())
        self.precisions = Precisions()
        self.default_dtype = torch.get_default_dtype()
        for key, value in vars(module).items():
            if key.startswith("bench_") and key != "bench_" and callable(value):
                self.functions[key[len("bench_") :]] = value
        return list(self.functions)

    def describe(self) -> Dict[str, Dict[str, str]]:
        return {"facts": python_facts(), "settings": self.settings.values()}

    def set_up(self, name: str) -> Dict[str, str]:
        """Returns the settings that the case made for itself."""
        self.seed()
        self.frames_at_set_up = traced_frames()
        with self.preloader.watch_imports():
            self.body = self.functions[name](self.device)
            if isinstance(self.body, types.CoroutineType):
                self.body = self.finish(self.body)
        if not callable(self.body):
            found = type(self.body).__name__
            raise TypeError(f"bench_{name} must return the callable to time, but returned {found}")
        self.hold_to_stack()
        self.settings.convert_tensors()
        self.first_output = []
        self.is_first_call = True
        return dict(self.settings.values().items() - self.on_import[0].items())

    def call(self) -> int:
        try:
            output = self.finish(self.body())
        except BaseException as error:
            self.failure = self.failure_from(error)
            return 1
        if self.is_first_call:
            self.first_output, self.is_first_call = [output], False
        return 0

    def outputs(self) -> Dict[str, Any]:
        found: Dict[str, Any] = {"tensors": samples_of(self.first_output.pop())}
        if self.drew_on_import or self.random_state() != self.seeded_state:
            found["draws"] = random_draws("cpu") + random_draws(self.device)
        return found

    def tear_down(self) -> bool:
        """Returns whether the case compiled anything."""
        self.body, self.first_output = None, []
        self.settings.restore(self.on_import[0])
        self.precisions.restore()
        torch.set_grad_enabled(self.on_import[1])
        torch.set_default_dtype(self.default_dtype)
        return traced_frames() > self.frames_at_set_up

    def gpu_memory_held(self) -> int:
        return int(torch.cuda.memory_allocated())

    def reset_gpu_memory_peak(self) -> None:
        reset = getattr(torch.cuda, "reset_peak_memory_stats", None)
        (reset or torch.cuda.reset_max_memory_allocated)()
        self.allocated_at_reset = torch.cuda.memory_allocated()

    def gpu_memory_peak(self) -> int:
        return int(torch.cuda.max_memory_allocated() - self.allocated_at_reset)

    def failure_from(self, error: BaseException) -> Dict[str, str]:
        if isinstance(error, unittest.SkipTest):
            return {"skipped": str(error)}
        if isinstance(error, SettingError):
            return {"failed": str(error)}
        ours = os.path.dirname(__file__)
        frames = [
            f
            for f in traceback.extract_tb(error.__traceback__)
            if os.path.dirname(f.filename) != ours
        ]
        ending = traceback.format_exception_only(type(error), error)
        gist = "".join([type(error).__name__, ": ", *str(error).strip().splitlines()[:1]])
        if isinstance(error, ModuleNotFoundError):
            gist += "; --with PACKAGE adds a package to the stack"
        elif isinstance(error, SystemExit):
            gist += '; put the code of a script under `if __name__ == "__main__":`'
        elif isinstance(error, TypeError) and not frames:
            gist += "; bench_<name>(device) returns a callable that takes no arguments"
        lines = ["Traceback (most recent call last):\n", *traceback.format_list(frames), *ending]
        shown = "".join(lines) if frames or isinstance(error, SyntaxError) else ""
        return {"failed": f"{os.path.basename(self.path)} raised {gist}\n{shown}"}

    def answer(self, question: bytes) -> int:
        """Returns the address of a JSON text, which lasts until the next question."""
        method, *arguments = json.loads(question.decode())
        try:
            reply = (
                self.failure
                if method == "failure"
                else {"value": getattr(self, method)(*arguments)}
            )
        except BaseException as error:
            reply = self.failure_from(error)
        text = json.dumps(reply, ensure_ascii=False)
        self.reply = ctypes.create_string_buffer(text.encode(errors="replace"))
        return ctypes.addressof(self.reply)


def serve(preloader: Preloader, name: str, driver_path: str, recorder: str) -> None:
    adapter = Adapter(preloader.path, preloader)
    ctypes.CDLL(driver_path).perfrepro_serve_python(
        os.fsencode(name),
        os.fsencode(recorder),
        ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(adapter.answer),
        ctypes.CFUNCTYPE(ctypes.c_int)(adapter.call),
    )
