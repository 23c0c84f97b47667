"""Finds out which frameworks a process uses, without importing any that it would not."""

import contextlib
import functools
import importlib
import sys
from typing import Any, Callable, Dict, List

from ..after_import import after_import
from .base import Framework

# By the package that brings each: its module here, and its class. PyTorch's is made by the adapter.
PARTS = {
    "tensorflow": ("tensorflow_part", "TensorFlow"),
    "jax": ("jax_part", "Jax"),
    "torch_xla": ("xla_part", "TorchXla"),
}
KNOWN_ARRAYS = {"numpy", "torch", "jaxlib", *PARTS}


def part_for(package: str) -> Framework:
    module, name = PARTS[package]
    part: Framework = getattr(importlib.import_module("." + module, __package__), name)()
    return part


def on_each_framework(then: Callable[[Framework], None]) -> None:
    """For those that have been imported, and later for each as it is."""
    for package in PARTS:
        after_import(package, functools.partial(lambda name: then(part_for(name)), package))


def facts() -> Dict[str, str]:
    found: Dict[str, str] = {}
    for package in PARTS:
        # A command may be asked while it is halfway through the import.
        with contextlib.suppress(ImportError, AttributeError):
            own = part_for(package).facts() if sys.modules.get(package) else {}
            found.update({key: text for key, text in own.items() if text})
    return found


def unknown_frameworks_in(values: List[Any]) -> List[str]:
    """The packages whose arrays these are, if no part of the harness waits for them."""
    names = set()
    for kind in map(type, values):
        packages = [base.__module__.partition(".")[0] for base in kind.__mro__]
        is_array = hasattr(kind, "__dlpack__") or hasattr(kind, "__cuda_array_interface__")
        if is_array and KNOWN_ARRAYS.isdisjoint(packages):
            names.add(packages[0])
    return sorted(names)
