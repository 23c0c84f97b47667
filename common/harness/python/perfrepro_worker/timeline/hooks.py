"""Wraps PyTorch's functions so that neither Dynamo nor another thread can tell."""

import functools
from threading import get_ident
from typing import Any, Callable, Dict, Optional, Set, Tuple

import torch

from ..after_import import keep_from_compiler
from .recorder import now

# Gets the start, the end, the arguments, the keywords and the result of a call.
Listener = Callable[[int, int, Tuple[Any, ...], Dict[str, Any], Any], None]

# The threads that are inside one of the calls that share it. Only their outermost is recorded.
# This is several times quicker than threading.local.
Nesting = Set[int]

# Dynamo takes these for true. The first is the quickest, and came with 2.3.
is_compiling: Callable[[], bool] = (
    getattr(getattr(torch, "compiler", None), "is_dynamo_compiling", None)
    or getattr(getattr(torch, "_utils", None), "is_compiling", None)
    or bool
)
set_eval_frame: Optional[Callable[[Any], Any]] = None


def watched(original: Any, nesting: Nesting, listener: Listener) -> Any:
    @functools.wraps(original)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        if is_compiling():
            return original(*arguments, **keywords)
        thread = get_ident()
        if thread in nesting:
            return original(*arguments, **keywords)
        nesting.add(thread)
        start = now()
        try:
            result = original(*arguments, **keywords)
        finally:
            nesting.discard(thread)
        end = now()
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
    for function in (watched(print, set(), print), is_compiling):
        if hasattr(function, "__code__"):
            keep_from_compiler(function.__code__)


def expect_compiled_code() -> None:
    """Until then, no call pays for switching Dynamo off and on."""
    global set_eval_frame
    set_eval_frame = torch._C._dynamo.eval_frame.set_eval_frame
