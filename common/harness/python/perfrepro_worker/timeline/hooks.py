"""Wraps PyTorch's functions so that neither Dynamo nor another thread can tell."""

import functools
import threading
from time import perf_counter
from typing import Any, Callable, Dict, Optional, Tuple

import torch

from ..after_import import after_import, keep_from_compiler

# Gets the start, the end, the arguments, the keywords and the result of a call.
Listener = Callable[[float, float, Tuple[Any, ...], Dict[str, Any], Any], None]

# Dynamo takes these for true. The first is the quickest, and came with 2.3.
is_compiling: Callable[[], bool] = (
    getattr(getattr(torch, "compiler", None), "is_dynamo_compiling", None)
    or getattr(getattr(torch, "_utils", None), "is_compiling", None)
    or bool
)
set_eval_frame: Optional[Callable[[Any], Any]] = None


class Nesting(threading.local):
    """Of the calls that share one of these, only a thread's outermost is recorded."""

    is_inside = False


def watched(original: Any, nesting: Nesting, listener: Listener) -> Any:
    @functools.wraps(original)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        if is_compiling() or nesting.is_inside:
            return original(*arguments, **keywords)
        nesting.is_inside = True
        start = perf_counter()
        try:
            result = original(*arguments, **keywords)
        finally:
            nesting.is_inside = False
        end = perf_counter()
        # After a graph break we are inside a compiled function, where Dynamo sees every frame.
        compiler = set_eval_frame and set_eval_frame(None)
        try:
            listener(start, end, arguments, keywords, result)
        finally:
            if compiler is not None and set_eval_frame:
                set_eval_frame(compiler)
        return result

    return wrapper


def watch(owner: Any, name: str, nesting: Nesting, listener: Listener) -> None:
    """Does nothing in a release that lacks the function."""
    if hasattr(owner, name):
        setattr(owner, name, watched(getattr(owner, name), nesting, listener))


def first_tensor(value: Any, depth: int = 3) -> Any:
    if isinstance(value, torch.Tensor):
        return value
    if depth > 0 and isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value[:4]:
            found = first_tensor(item, depth - 1)
            if found is not None:
                return found
    return None


def hide_from_dynamo() -> None:
    def know_dynamo() -> None:
        global set_eval_frame
        set_eval_frame = torch._C._dynamo.eval_frame.set_eval_frame

    for function in (watched(print, Nesting(), print), is_compiling):
        if hasattr(function, "__code__"):
            keep_from_compiler(function.__code__)
    after_import("torch._dynamo", know_dynamo)
