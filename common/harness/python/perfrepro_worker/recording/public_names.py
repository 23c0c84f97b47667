"""Tells which function a frame runs, and by which name a library offers it."""

import functools
import gc
import inspect
import sys
import types
from typing import Any, List, Optional, Tuple

from ..sites import is_installed
from .base import Unspellable


def is_library(module: str) -> bool:
    file = getattr(sys.modules.get(module.partition(".")[0]), "__file__", None)
    return bool(file) and is_installed(str(file))


def public_name(value: Any) -> Tuple[str, str]:
    """The shortest module that offers a class or a function, and its name there."""
    name, parts = getattr(value, "__name__", "_"), str(getattr(value, "__module__", "")).split(".")
    if callable(value) and not name.startswith("_") and is_library(parts[0]):
        for count in range(1, len(parts) + 1):
            module = ".".join(parts[:count])
            offered = getattr(sys.modules.get(module), name, None)
            if offered is not None and inspect.unwrap(offered) is inspect.unwrap(value):
                return module, name
    raise Unspellable


def runs_in(function: Any, frame: Any) -> bool:
    """All that one decorator has wrapped share their code, and differ in their closures."""
    if not isinstance(function, types.FunctionType) or function.__code__ is not frame.f_code:
        return False
    cells = zip(frame.f_code.co_freevars, function.__closure__ or ())
    return all(frame.f_locals.get(name) is cell.cell_contents for name, cell in cells)


@functools.lru_cache(maxsize=None)
def functions_with(code: Any) -> List[Any]:
    return [x for x in gc.get_referrers(code) if isinstance(x, types.FunctionType)]


def function_in(frame: Any) -> Any:
    for function in functions_with(frame.f_code):
        if runs_in(function, frame):
            return function
    raise Unspellable


def member_in(frame: Any, first: Any) -> Optional[Tuple[str, Any, Any]]:
    """If the frame runs a member of its first argument: the name, the member and its function."""
    kinds = [*(first.__mro__ if isinstance(first, type) else ()), *type(first).__mro__]
    for kind in kinds:
        for name, member in vars(kind).items():
            function = member.fget if isinstance(member, property) else member
            if isinstance(member, (classmethod, staticmethod)):
                function = member.__func__
            if runs_in(function, frame) and (name[0] != "_" or name.endswith("__")):
                return name, member, function
    return None
