"""Writes made-up values of the same kind and size as the arguments of a library's function."""

import functools
import json
import re
import sys
from typing import Any, Dict, FrozenSet, List, Set

from ..timers.places import is_users
from .base import Unspellable, Values, placeholder
from .numbers import coarse, index_bound, power_of_two, spell_number
from .public_names import public_name

MOST_ITEMS_WRITTEN = 8


@functools.lru_cache(maxsize=None)
def words_in(file: str) -> FrozenSet[str]:
    with open(file, encoding="utf-8", errors="replace") as source:
        return frozenset(re.findall(r"[A-Za-z_][\w-]*", source.read()))


def is_word_of(package: str, text: str) -> bool:
    """A word in a library's own source is an option of that, and is not private."""
    modules = [x for name, x in list(sys.modules.items()) if name.partition(".")[0] == package]
    files = [str(vars(module).get("__file__")) for module in modules if module]
    return any(text in words_in(x) for x in files if x.endswith(".py") and not is_users(x))


def array_like(array: Any) -> str:
    numpy, shape, kind = sys.modules["numpy"], array.shape, array.dtype.kind
    if kind not in "biufc":
        raise Unspellable
    if array.size == 0:
        return f'numpy.empty({shape}, "{array.dtype.name}")'
    if kind == "c":
        return f"{array_like(array.real)} + 1j * {array_like(array.imag)}"
    finite = array[numpy.isfinite(array)].astype(float)
    if kind == "b":
        return f"numpy.random.uniform(0, 1, {shape}) < 0.5"
    most = abs(finite).max(initial=0)
    high = power_of_two(most) if kind == "f" else index_bound(int(most))
    low = -high if finite.min(initial=0) < 0 else 0
    if array.ndim != 1 or array.size < 2 or not (array[1:] > array[:-1]).all():
        code = f"numpy.random.uniform({low:.15g}, {high:.15g}, {shape})"
    elif kind == "f":
        code = f"numpy.linspace({low:.15g}, {high:.15g}, {array.size})"
    else:
        code = f"numpy.arange({array.size})"
    return code if array.dtype == float else f'{code}.astype("{array.dtype.name}")'


class StandIns:
    """For one call. `texts` holds the stand-in of each text, so that names still match."""

    def __init__(self, package: str, values: Values, texts: Dict[str, str], sizes: Set[int]):
        self.package = package
        self.values = values
        self.texts = texts
        self.sizes = sizes
        self.inputs: List[Any] = []
        self.imports: Set[str] = set()

    def text(self, value: str) -> str:
        if value not in self.texts:
            self.texts[value] = value if is_word_of(self.package, value) else f"s{len(self.texts)}"
        return self.texts[value]

    def spell(self, value: Any) -> str:
        kind = type(value)
        if value is None or value is Ellipsis or kind is bool:
            return repr(value)
        if kind in (int, float):
            return spell_number(coarse(value, self.sizes.__contains__))
        if kind is complex:
            return f"complex({self.spell(value.real)}, {self.spell(value.imag)})"
        if kind is str:
            is_long = len(value) > 80
            return f'"word " * {len(value) // 5}' if is_long else json.dumps(self.text(value))
        if kind is slice:
            return f"slice({', '.join(map(self.spell, (value.start, value.stop, value.step)))})"
        if kind in (list, tuple, set, dict, range):
            return self.collection(value)
        if kind.__module__ == "numpy" and getattr(value, "ndim", None) == 0:
            return self.spell(value.item())
        if kind.__module__ == "torch" and kind.__name__ == "dtype":
            self.imports.add("torch")
            return str(value)
        is_array = (kind.__module__, kind.__name__) in (("numpy", "ndarray"), ("torch", "Tensor"))
        if is_array or self.values.find(value):
            self.sizes.update(value.shape if is_array else ())
            return placeholder(self.inputs, value)
        module, name = public_name(value)
        self.imports.add(module)
        return f"{module}.{name}"

    def collection(self, value: Any) -> str:
        count, kind = len(value), type(value)
        if count <= MOST_ITEMS_WRITTEN and kind is dict:
            return "{" + ", ".join(f"{self.spell(k)}: {self.spell(value[k])}" for k in value) + "}"
        if count <= MOST_ITEMS_WRITTEN:
            items = "[" + ", ".join(map(self.spell, value)) + "]"
        else:
            self.sizes.add(count)
            first = next(iter(value))
            distinct = {int: "i", float: f"i / {count}", str: 'f"s{i}"'}
            item = distinct.get(type(first)) or self.spell(first)
            if kind is dict:
                return f"{{{item}: {self.spell(value[first])} for i in range({count})}}"
            items = f"[{item} for i in range({count})]"
        return items if kind in (list, range) else f"{kind.__name__}({items})"
