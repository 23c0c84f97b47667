"""PyTorch's global switches, and the dtype and layout of tensors, under a stack's keys."""

import gc
import unittest
from typing import Any, Dict, List, Optional, Tuple

import torch

from . import python_settings
from .frameworks.base import SettingError

ATTENTION = {"flash": "flash", "efficient": "mem_efficient", "math": "math", "cudnn": "cudnn"}
# From PyTorch 2.9 these say what holds, and the older switches may disagree with them or raise.
TF32_OPS = {"cudnn.tf32": ["cudnn.conv", "cudnn.rnn"], "matmul.tf32": ["cuda.matmul"]}
# Every place of that interface, each before those that inherit from it.
PRECISIONS = [("generic", "all")] + [
    (backend, op) for op in ("all", "conv", "rnn", "matmul") for backend in ("cuda", "mkldnn")
]


def live_tensors() -> List[Any]:
    return [found for found in gc.get_objects() if issubclass(type(found), torch.Tensor)]


def backend_at(path: str) -> Any:
    found: Any = torch.backends
    for name in path.split("."):
        found = getattr(found, name, None)
    return found


def matmul_precision() -> Optional[str]:
    try:
        return str(torch.get_float32_matmul_precision())
    except (AttributeError, RuntimeError):  # too old, or set through the newer interface
        return None


class Precisions:
    """All choices of float32 precision at one moment. A stack's two keys tell only part of them."""

    def __init__(self) -> None:
        self.matmul = matmul_precision()
        self.read = getattr(getattr(torch, "_C", None), "_get_fp32_precision_getter", None)
        self.chosen = {place: self.read(*place) for place in PRECISIONS} if self.read else {}

    def restore(self) -> None:
        if self.matmul is not None and matmul_precision() != self.matmul:
            torch.set_float32_matmul_precision(self.matmul)
        for place, value in self.chosen.items():
            if self.read and self.read(*place) != value:
                torch._C._set_fp32_precision_setter(*place, value)


class Settings:
    def __init__(self, table: Dict[str, Tuple[str, str, str]]) -> None:
        """The table has each key's attribute, its first release, and what held before that."""
        self.table = table
        self.inputs = {"dtype": "float32", "channels_last": "off"}
        self.default_attention = self.attention()
        self.given: Dict[str, str] = {}

    @staticmethod
    def attention() -> Dict[str, bool]:
        getters = {key: backend_at(f"cuda.{name}_sdp_enabled") for key, name in ATTENTION.items()}
        return {key: get() for key, get in getters.items() if get}

    def switch(self, key: str) -> Optional[bool]:
        """None if this release lacks it."""
        if key in TF32_OPS and hasattr(torch.backends, "fp32_precision"):
            precision = backend_at(TF32_OPS[key][0] + ".fp32_precision")
            if precision is not None:
                return bool(precision == "tf32")
        value = backend_at(self.table[key][0])
        return None if value is None else bool(value)

    def values(self) -> Dict[str, str]:
        enabled = [key for key, is_on in self.attention().items() if is_on]
        found = dict(self.inputs, sdpa=enabled[0] if len(enabled) == 1 else "auto")
        for key, (attribute, _, earlier) in self.table.items():
            if attribute:
                value = self.switch(key)
                found[key] = earlier if value is None else "on" if value else "off"
            elif key in python_settings.SWITCHES:
                # matmul.tf32 already tells "high" from "highest".
                held = python_settings.read(key)
                found.update({} if held in ("", earlier, "high") else {key: held})
        for key, wanted in self.given.items():
            held = python_settings.read(key)
            found[key] = wanted if held == python_settings.spelt_as_read(key, wanted) else held
        return found

    def differing_from(self, wanted: Dict[str, str]) -> List[str]:
        self.given.update({k: v for k, v in wanted.items() if python_settings.is_python_setting(k)})
        held = self.values()
        return [key for key, value in wanted.items() if held[key] != value]

    def hold(self, of_stack: Dict[str, str]) -> None:
        """Applies a stack's settings. Models set the fast path on each call, so that is pinned."""
        self.apply(of_stack)
        if "mha.fastpath" in of_stack:
            torch.backends.mha.set_fastpath_enabled = lambda value: None

    def restore(self, earlier: Dict[str, str]) -> None:
        """To what `values` gave, which leaves out the switches that were as they usually are."""
        given = dict(self.given)
        usual = {
            key: self.table[key][2] for key in self.values() if key in python_settings.SWITCHES
        }
        self.apply({**usual, **earlier})
        self.given = given

    def apply(self, wanted: Dict[str, str]) -> None:
        for key in self.differing_from(wanted):
            self.change(key, wanted[key])
        for key in self.differing_from(wanted):
            raise SettingError(f"PyTorch did not take {key}={wanted[key]}")

    def change(self, key: str, value: str) -> None:
        if python_settings.is_python_setting(key):
            return python_settings.change(key, value)
        attribute, since, _ = self.table[key]
        if attribute:
            if self.switch(key) is None:
                raise unittest.SkipTest(f"{key}={value} needs PyTorch {since}")
            self.set_switch(key, value == "on")
        elif key == "sdpa":
            if value != "auto" and value not in self.default_attention:
                raise unittest.SkipTest(f"sdpa={value} needs a later PyTorch")
            for name, usually in self.default_attention.items():
                enable = backend_at(f"cuda.enable_{ATTENTION[name]}_sdp")
                enable(usually if value == "auto" else value == name)
        elif key == "channels_last" and not hasattr(torch, "channels_last_3d"):
            raise unittest.SkipTest(f"channels_last=on needs PyTorch {since}")
        else:
            self.inputs[key] = value

    def set_switch(self, key: str, is_on: bool) -> None:
        was_readable = matmul_precision() is not None
        owner, name = self.table[key][0].rsplit(".", 1)
        setattr(backend_at(owner), name, is_on)
        if was_readable and matmul_precision() is None:
            # allow_tf32 leaves oneDNN's half of that choice behind, and the getter then raises.
            torch.set_float32_matmul_precision("high" if is_on else "highest")
        if self.switch(key) != is_on:
            for op in TF32_OPS.get(key, []):
                backend_at(op).fp32_precision = "tf32" if is_on else "ieee"

    def convert_tensors(self) -> None:
        """Does to all live tensors what Module.to does. Their random values stay the same."""
        if self.inputs == {"dtype": "float32", "channels_last": "off"}:
            return
        dtype = getattr(torch, self.inputs["dtype"])
        layouts = {4: "channels_last", 5: "channels_last_3d"}
        for found in live_tensors():
            if found.layout != torch.strided:
                continue
            if found.dtype == torch.float32:
                found.data = found.data.to(dtype)
            if self.inputs["channels_last"] == "on" and found.dim() in layouts:
                layout = getattr(torch, layouts[found.dim()])
                found.data = found.data.contiguous(memory_format=layout)
        if dtype != torch.float32:
            torch.set_default_dtype(dtype)
