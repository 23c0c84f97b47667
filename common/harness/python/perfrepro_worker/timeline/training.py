"""Sources: optimizers, backward passes, saving and compiling."""

import sys
from typing import Any, Dict, Tuple

import torch

from ..after_import import after_import
from .hooks import Nesting, expect_compiled_code, watch
from .recorder import Recorder
from .results import Results


def watch_optimizers(recorder: Recorder) -> None:
    nesting: Nesting = set()
    # By the optimizer's id: its place, and its first parameter's device.
    known: Dict[int, Tuple[str, Any]] = {}
    numbers: Dict[int, int] = {}
    watched_steps: Dict[type, Any] = {}

    def after_step(start: int, end: int, arguments: Any, *_: Any) -> None:
        optimizer = arguments[0]
        if id(optimizer) not in known:
            first = next((p for group in optimizer.param_groups for p in group["params"]), None)
            # One that is made anew for the same parameters is the same one.
            number = numbers.setdefault(id(first), len(numbers))
            place = f"{type(optimizer).__name__}#{number}"
            known[id(optimizer)] = place, getattr(first, "device", None)
        place, device = known[id(optimizer)]
        recorder.add_work(("optimizer", start, end, 0, 0, place), device)

    def watch_steps() -> None:
        """Before 2.3, Dynamo takes the outermost wrapper off when it first compiles."""
        for kind, step in list(watched_steps.items()):
            if step is None or kind.step is getattr(step, "__wrapped__", None):  # type: ignore[attr-defined]
                watch(kind, "step", nesting, after_step)
                watched_steps[kind] = vars(kind)["step"]

    def after_init(start: int, end: int, arguments: Any, *_: Any) -> None:
        recorder.add(("new_optimizer", start, end, 0, 0, ""))
        known.pop(id(arguments[0]), None)
        watched_steps.setdefault(type(arguments[0]), None)
        watch_steps()

    watch(torch.optim.Optimizer, "__init__", set(), after_init)
    recorder.before_write.append(watch_steps)


def watch_backward(recorder: Recorder, results: Results) -> None:
    def after_backward(start: int, end: int, arguments: Any, *_: Any) -> None:
        recorder.add_work(("backward", start, end, 0, 0, ""), None)
        results.note("loss", "", arguments)

    watch(torch.autograd, "backward", set(), after_backward)


def watch_saving(recorder: Recorder) -> None:
    def after_save(start: int, end: int, *_: Any) -> None:
        recorder.add(("save", start, end, 0, 0, ""))

    nesting: Nesting = set()
    watch(torch, "save", nesting, after_save)
    name = "safetensors.torch"
    after_import(name, lambda: watch(sys.modules[name], "save_file", nesting, after_save))


def watch_compiling(recorder: Recorder) -> None:
    def after_compile(start: int, end: int, *_: Any) -> None:
        recorder.add(("compile", start, end, 0, 0, ""))
        expect_compiled_code()

    def start() -> None:
        watch(sys.modules["torch._dynamo.convert_frame"], "_compile", set(), after_compile)

    after_import("torch._dynamo", start)
