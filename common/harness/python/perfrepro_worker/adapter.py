"""Offers the bench_ functions of a Python file to perfrepro's driver, which does the measuring.

driver/python_backend.cpp is the other side: each question names a method of Adapter.
"""

import ctypes
import importlib.util
import json
import os
import random
import sys
import traceback
import types
import unittest
from typing import TYPE_CHECKING, Any, Callable, Dict, List, Optional, Tuple

from .compile_log import traced_frames
from .explaining import Explaining
from .facts import python_facts
from .frameworks.base import SEED, Framework, Placement, SettingError
from .frameworks.known import on_each_framework, unknown_frameworks_in
from .lazy_calls import Finisher
from .op_profiler import OpProfiler
from .outputs import leaves_of, samples_of
from .program_output import as_output

if TYPE_CHECKING:
    from .frameworks.torch_part import Torch


class Adapter(OpProfiler, Explaining):
    def __init__(self, path: str) -> None:
        self.path = path
        self.finish = Finisher().finish
        self.placement = Placement(-1, 0)
        # PyTorch is there whenever the stack has it, and the others once the file imports them.
        self.torch: Optional[Torch] = None
        self.others: List[Framework] = []
        self.functions: Dict[str, Callable[[str], Any]] = {}
        self.body: Any = None
        self.first_output: List[Any] = []
        self.unknown_frameworks: List[str] = []
        self.failure: Dict[str, str] = {}

    def know_settings(self, table: Dict[str, Tuple[str, str, str]]) -> None:
        if importlib.util.find_spec("torch"):
            from .frameworks.torch_part import Torch

            self.torch = Torch(table)

    def select_device(self, gpu: int, threads: int) -> None:
        self.placement = Placement(gpu, threads)
        if self.torch:
            self.torch.place(self.placement)

    def add_framework(self, framework: Framework) -> None:
        framework.place(self.placement)
        framework.seed()
        self.others.append(framework)

    def others_in_use(self) -> List[Framework]:
        return [framework for framework in self.others if framework.is_in_use()]

    def in_use(self) -> List[Framework]:
        return [self.torch, *self.others_in_use()] if self.torch else self.others_in_use()

    def apply_setting(self, key: str, value: str) -> None:
        if not self.torch:
            raise SettingError(f"{key} is a setting of PyTorch, and this stack has none")
        self.torch.apply_setting(key, value)

    def require_stacks_settings(self) -> None:
        wanted = self.torch.of_stack if self.torch else {}
        for key in self.torch.settings.differing_from(wanted) if self.torch else []:
            raise SettingError(
                f"the stack's setting {key}={wanted[key]} did not hold, because the timed "
                "call changes it; make that choice while setting up, where the stack can win"
            )

    def seed(self) -> None:
        random.seed(SEED)
        if "numpy" in sys.modules:
            __import__("numpy.random").random.seed(SEED)
        for framework in [self.torch, *self.others] if self.torch else self.others:
            framework.seed()

    def load(self) -> List[str]:
        with open(self.path, "rb") as file:
            source = file.read()
        name = os.path.splitext(os.path.basename(self.path))[0]
        module = types.ModuleType("workload" if name in sys.modules else name)
        module.__file__ = self.path
        sys.modules[module.__name__] = module
        sys.path.insert(0, os.path.dirname(self.path))
        on_each_framework(self.add_framework)
        self.seed()
        exec(compile(source, self.path, "exec"), vars(module))
        if self.torch:
            self.torch.end_import(b"Generator" in source)
        for key, value in vars(module).items():
            if key.startswith("bench_") and key != "bench_" and callable(value):
                self.functions[key[len("bench_") :]] = value
        return list(self.functions)

    def describe(self) -> Dict[str, Dict[str, str]]:
        facts = python_facts()
        if self.placement.threads and not self.torch:
            facts.setdefault("threads", str(self.placement.threads))
        return {"facts": facts, "settings": self.torch.settings.values() if self.torch else {}}

    def set_up(self, name: str) -> Dict[str, str]:
        """Returns the settings that the case made for itself."""
        self.seed()
        self.frames_at_set_up = traced_frames()
        self.body = self.functions[name](self.placement.device())
        if isinstance(self.body, types.CoroutineType):
            self.body = self.finish(self.body)
        if not callable(self.body):
            found = type(self.body).__name__
            raise TypeError(f"bench_{name} must return the callable to time, but returned {found}")
        own_settings = self.torch.end_set_up() if self.torch else {}
        for framework in self.others_in_use():
            framework.wait(None)  # or the first call would pay for making the inputs
            framework.begin_case()
        self.first_output = []
        self.is_first_call = True
        return own_settings

    def call(self) -> int:
        try:
            output = self.finish(self.body())
            for framework in self.others:
                if framework.is_in_use():
                    framework.wait(output)
        except BaseException as error:
            self.failure = self.failure_from(error)
            return 1
        if self.is_first_call:
            self.first_output, self.is_first_call = [output], False
        return 0

    def outputs(self) -> Dict[str, Any]:
        output = self.first_output.pop()
        self.unknown_frameworks = unknown_frameworks_in(list(leaves_of(output)))
        found: Dict[str, Any] = {"tensors": samples_of(output, self.placement.gpu >= 0)}
        draws = [draw for framework in self.in_use() for draw in framework.random_draws()]
        return dict(found, draws=draws) if draws else found

    def remark(self) -> str:
        remarks = [framework.remark() for framework in self.in_use()]
        astray = [x.name for x in self.in_use() if self.placement.gpu >= 0 and not x.is_on_gpu()]
        if astray and not self.torch:
            raise SettingError(f"{astray[0]} does not see the GPU; --device cpu times it there")
        remarks += [f"{name} ran on the CPU" for name in astray]
        if self.unknown_frameworks or not self.in_use():
            names = " and ".join(self.unknown_frameworks)
            cause = f"{names} is not a known framework" if names else "it uses no known framework"
            unwaited = "its device" if self.placement.gpu < 0 else "any device but the GPU"
            remarks.append(
                f"{cause}, so it is timed as plain Python: nothing waited for {unwaited}"
            )
        return "; ".join(filter(None, remarks))

    def tear_down(self) -> bool:
        """Returns whether the case compiled anything."""
        self.body, self.first_output = None, []
        if self.torch:
            self.torch.end_case()
        return traced_frames() > self.frames_at_set_up

    def gpu_memory_held(self) -> int:
        held = [framework.gpu_bytes() for framework in self.in_use() if framework.is_on_gpu()]
        return sum(held) if held else -1

    def reset_gpu_memory_peak(self) -> bool:
        """Only PyTorch's peak is read, which is not the case's if another framework has a part."""
        if not self.torch or any(framework.is_on_gpu() for framework in self.others_in_use()):
            return False
        self.torch.reset_gpu_peak()
        return True

    def gpu_memory_peak(self) -> int:
        return self.torch.gpu_peak_bytes() if self.torch else 0

    def failure_from(self, error: BaseException) -> Dict[str, str]:
        if isinstance(error, SettingError):
            return {"failed": str(error)}
        ours = os.path.dirname(__file__)
        frames = [
            f
            for f in traceback.extract_tb(error.__traceback__)
            if os.path.dirname(f.filename) != ours
        ]
        if isinstance(error, unittest.SkipTest):
            return {"skipped": as_output(str(error)) if frames else str(error)}
        ending = traceback.format_exception_only(type(error), error)
        message = "".join(str(error).strip().splitlines()[:1])
        gist = f"{type(error).__name__}: {as_output(message)}"
        if isinstance(error, ModuleNotFoundError):
            gist += "; --with PACKAGE adds a package to the stack"
        elif isinstance(error, SystemExit):
            gist += '; put the code of a script under `if __name__ == "__main__":`'
        elif isinstance(error, TypeError) and not frames:
            gist += "; bench_<name>(device) returns a callable that takes no arguments"
        lines = ["Traceback (most recent call last):\n", *traceback.format_list(frames), *ending]
        shown = "".join(lines) if frames or isinstance(error, SyntaxError) else ""
        return {"failed": f"{os.path.basename(self.path)} raised {gist}\n{as_output(shown)}"}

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


def serve(path: str, name: str, driver_path: str, recorder: str) -> None:
    adapter = Adapter(path)
    ctypes.CDLL(driver_path).perfrepro_serve_python(
        os.fsencode(name),
        os.fsencode(recorder),
        ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(adapter.answer),
        ctypes.CFUNCTYPE(ctypes.c_int)(adapter.call),
    )
