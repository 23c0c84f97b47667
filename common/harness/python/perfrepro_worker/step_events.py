"""Tells of what a script does that may mark its steps, with no change to the script."""

import functools
import os
import time
from typing import Any, Callable, Dict, List, Set

import torch

EPOCH = "epoch"
VALIDATION = "validation"


def is_compiling() -> bool:
    compiler = getattr(torch, "compiler", None) or getattr(torch, "_dynamo", None)
    return bool(hasattr(compiler, "is_compiling") and compiler.is_compiling())  # type: ignore[union-attr]


def after_method(owner: Any, name: str, then: Callable[[Any], None]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(self: Any, *arguments: Any, **keywords: Any) -> Any:
        result = original(self, *arguments, **keywords)
        if not is_compiling():
            then(self)
        return result

    setattr(owner, name, wrapper)


class StepEvents:
    """Modules get no hooks: those slow every layer, and turn some of PyTorch's fast paths off."""

    def __init__(self) -> None:
        self.process = os.getpid()
        self.waited_seconds = 0.0
        self.marks: Set[str] = set()
        self.on_mark: Callable[[str], None] = lambda _: None
        self.made_optimizers: Set[int] = set()
        self.optimizer_numbers: Dict[int, int] = {}
        self.module_numbers: Dict[str, List[int]] = {}
        self.is_watching_modules = False
        self.is_waiting = False

        data = torch.utils.data
        after_method(torch.nn.Module, "eval", lambda _: self.mark(VALIDATION))
        after_method(data.DataLoader, "__iter__", lambda _: self.mark(EPOCH))
        base = data.dataloader._BaseDataLoaderIter
        for iterator in [base, *base.__subclasses__()]:
            if "__next__" in vars(iterator):
                self.time_waiting(iterator)

    def mark(self, mark: str) -> None:
        self.marks.add(mark)
        self.on_mark(mark)

    def is_own_process(self) -> bool:
        """A DataLoader's worker may run modules too, as transforms."""
        return os.getpid() == self.process and torch.utils.data.get_worker_info() is None

    def time_waiting(self, iterator: Any) -> None:
        original = iterator.__next__

        @functools.wraps(original)
        def timed_next(batches: Any) -> Any:
            if self.is_waiting:
                return original(batches)
            self.is_waiting, start = True, time.perf_counter()
            try:
                return original(batches)
            finally:
                self.is_waiting = False
                self.waited_seconds += time.perf_counter() - start

        iterator.__next__ = timed_next

    @staticmethod
    def identity(optimizer: Any) -> int:
        """An optimizer that is made anew for the same parameters is the same one."""
        return id(next((p for group in optimizer.param_groups for p in group["params"]), None))

    def watch_optimizers(self, on_step: Callable[[int, str], None]) -> None:
        """Gives the optimizer's number, in the order of their first steps, and its class."""

        def stepped(optimizer: Any, *_: Any) -> None:
            if not is_compiling() and self.is_own_process():
                numbers = self.optimizer_numbers
                on_step(
                    numbers.setdefault(self.identity(optimizer), len(numbers)),
                    type(optimizer).__name__,
                )

        module = __import__("torch.optim.optimizer", fromlist=["Optimizer"])
        register = getattr(module, "register_optimizer_step_post_hook", None)
        hooked: Set[type] = set()

        def made(optimizer: Any) -> None:
            self.made_optimizers.add(self.identity(optimizer))
            if register is None and type(optimizer) not in hooked:
                hooked.add(type(optimizer))
                after_method(type(optimizer), "step", stepped)

        after_method(module.Optimizer, "__init__", made)
        if register is not None:
            register(stepped)

    def watch_modules(self, on_call: Callable[[Any, str, int, float], None]) -> None:
        """After each outermost call, gives the module, its class, its number among those of that
        class, and the seconds. It lasts until `stop_watching_modules`."""
        module_class: Any = torch.nn.Module
        original = self.module_call = module_class.__call__
        self.is_watching_modules = True

        def outermost_call(module: Any, *arguments: Any, **keywords: Any) -> Any:
            if is_compiling() or self.is_waiting or not self.is_own_process():
                return original(module, *arguments, **keywords)
            # Calls inside it, and torch.compile, see PyTorch as it is.
            module_class.__call__, start = original, time.perf_counter()
            try:
                result = original(module, *arguments, **keywords)
            finally:
                if self.is_watching_modules:
                    module_class.__call__ = outermost_call
            name = type(module).__name__
            known = self.module_numbers.setdefault(name, [])
            if id(module) not in known:
                known.append(id(module))
            on_call(module, name, known.index(id(module)), time.perf_counter() - start)
            return result

        module_class.__call__ = outermost_call

    def stop_watching_modules(self) -> None:
        if self.is_watching_modules:
            self.is_watching_modules = False
            setattr(torch.nn.Module, "__call__", self.module_call)  # noqa: B010

    def watch_module(self, chosen: Any, on_call: Callable[[], None]) -> None:
        """Only this module's class pays for it."""
        self.stop_watching_modules()

        def called(module: Any) -> None:
            if module is chosen and self.is_own_process():
                on_call()

        after_method(type(chosen), "__call__", called)
