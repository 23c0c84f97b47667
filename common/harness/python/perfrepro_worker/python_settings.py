"""The settings that exist only in Python. A result has one only if it was given or was changed."""

import ast
import functools
import importlib
import unittest
from typing import Any, Callable, Dict, Tuple

import torch

from .code_places import defaults_of, function_at
from .compile_log import CONFIGS

DEFAULT = "default."


def is_python_setting(key: str) -> bool:
    return key in SWITCHES or key.split(".")[0] in CONFIGS or key.startswith(DEFAULT)


def on_or_off(is_on: bool) -> str:
    return "on" if is_on else "off"


def set_filling(value: str) -> None:
    torch.utils.deterministic.fill_uninitialized_memory = value == "on"


# How each is read, and how it is set. Both raise AttributeError where a release lacks it.
SWITCHES: Dict[str, Tuple[Callable[[], str], Callable[[str], None]]] = {
    "mha.fastpath": (
        lambda: on_or_off(torch.backends.mha.get_fastpath_enabled()),
        lambda value: torch.backends.mha.set_fastpath_enabled(value == "on"),
    ),
    "deterministic": (
        lambda: on_or_off(torch.are_deterministic_algorithms_enabled()),
        lambda value: torch.use_deterministic_algorithms(value == "on"),
    ),
    "deterministic.fill": (
        lambda: on_or_off(torch.utils.deterministic.fill_uninitialized_memory),
        set_filling,
    ),
    "matmul.precision": (
        lambda: str(torch.get_float32_matmul_precision()),
        lambda value: torch.set_float32_matmul_precision(value),
    ),
}


def option_at(key: str) -> Tuple[Any, str]:
    prefix, *path, name = key.split(".")
    return functools.reduce(getattr, path, importlib.import_module(CONFIGS[prefix])), name


def argument_at(key: str) -> Tuple[Any, str]:
    """The function and the argument of `default.torch.load.weights_only`."""
    *path, argument = key[len(DEFAULT) :].split(".")
    for length in range(len(path) - 1, 0, -1):
        try:
            module = importlib.import_module(".".join(path[:length]))
        except ImportError:
            continue
        return function_at(module, ".".join(path[length:])), argument
    raise AttributeError(key)


def read(key: str) -> str:
    """Empty if this stack lacks it."""
    try:
        if key in SWITCHES:
            return SWITCHES[key][0]()
        if key.startswith(DEFAULT):
            function, argument = argument_at(key)
            return repr(defaults_of(function)[argument])
        return repr(getattr(*option_at(key)))
    except (AttributeError, ImportError, KeyError, RuntimeError):
        return ""


def spelt_as_read(key: str, value: str) -> str:
    return value if key in SWITCHES else repr(ast.literal_eval(value))


def change(key: str, value: str) -> None:
    if not read(key):
        raise unittest.SkipTest(f"this stack has no {key}")
    if key in SWITCHES:
        SWITCHES[key][1](value)
    elif not key.startswith(DEFAULT):
        setattr(*option_at(key), ast.literal_eval(value))
    else:
        function, argument = argument_at(key)
        defaults = dict(defaults_of(function), **{argument: ast.literal_eval(value)})
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        function.__defaults__ = tuple(defaults[name] for name in names if name in defaults)
        function.__kwdefaults__ = {name: defaults[name] for name in function.__kwdefaults__ or {}}
