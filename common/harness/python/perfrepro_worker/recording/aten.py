"""Writes a call of torch as C++, by making it again where ATen's ops are not taken apart."""

import json
import math
from typing import Any, Callable, Dict, List

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map

from .base import Unspellable

CONSTANTS = {
    torch.float16: "at::kHalf",
    torch.bfloat16: "at::kBFloat16",
    torch.float32: "at::kFloat",
    torch.float64: "at::kDouble",
    torch.int32: "at::kInt",
    torch.int64: "at::kLong",
    torch.bool: "at::kBool",
    torch.strided: "at::kStrided",
    torch.contiguous_format: "at::MemoryFormat::Contiguous",
    torch.channels_last: "at::MemoryFormat::ChannelsLast",
    torch.preserve_format: "at::MemoryFormat::Preserve",
}


class CppWriter(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, number: Callable[[Any], Any]) -> None:
        super().__init__()
        self.number = number
        # By id: the expression, and the object, which keeps the id from being used again.
        self.expressions: Dict[int, Any] = {}

    def spell(self, value: Any, kind: str) -> str:
        if isinstance(value, torch.Tensor):
            return str(self.expressions[id(value)][0])
        if isinstance(value, (list, tuple)):
            items = "{" + ", ".join(self.spell(item, "") for item in value) + "}"
            if "Optional[Tensor]" in kind:
                return "c10::List<c10::optional<at::Tensor>>" + items
            # A leading 0 is also a null pointer, which would fit an overload that takes text.
            is_ambiguous = kind.startswith("Optional[List[int") or items[1:3] in ("0,", "0}")
            return "at::IntArrayRef" + items if is_ambiguous else items
        if value is None:
            return "c10::nullopt"
        if isinstance(value, (bool, str)):
            return json.dumps(value)
        if isinstance(value, (int, float)) and not math.isnan(value):
            return repr(self.number(value)).replace("inf", "INFINITY")
        if isinstance(value, torch.device):
            return "test.options().device()" if value.type == "cuda" else "at::Device(at::kCPU)"
        return CONSTANTS[value]

    def __torch_dispatch__(self, op: Any, _: Any, given: Any = (), named: Any = None) -> Any:
        namespace, _, name = op._schema.name.partition("::")
        if namespace != "aten":
            raise Unspellable
        named, declared = named or {}, op._schema.arguments
        count = max([len(given), *(n + 1 for n, one in enumerate(declared) if one.name in named)])
        # C++ has the four options of a new tensor either all or not at all.
        if any(one.name == "pin_memory" for one in declared) and named:
            count = len(declared)
        rest = [named.get(one.name, one.default_value) for one in declared[len(given) : count]]
        words = [self.spell(x, str(one.type)) for x, one in zip([*given, *rest], declared)]
        if hasattr(torch.Tensor, name) and not hasattr(torch._C._VariableFunctions, name):
            code = f"{words[0]}.{name}({', '.join(words[1:])})"
        else:
            code = f"at::{name}({', '.join(words)})"
        result = op(*given, **named)
        for place, part in enumerate(result if isinstance(result, (list, tuple)) else []):
            taken = f"std::get<{place}>({code})" if len(op._schema.returns) > 1 else None
            self.expressions[id(part)] = taken or f"{code}[{place}]", part
        self.expressions[id(result)] = code, result
        return result


def in_cpp(
    function: Any, given: Any, named: Any, inputs: List[Any], number: Callable[[Any], Any]
) -> str:
    """An expression for each of its outputs, a line each. Empty if there is none."""
    writer = CppWriter(number)
    try:
        with torch.inference_mode(), torch.random.fork_rng(devices=[]):
            copies = {id(tensor): tensor.detach().clone() for tensor in inputs}
            for place, copy in enumerate(copies.values()):
                writer.expressions[id(copy)] = f"${place}$", copy
            given, named = tree_map(lambda x: copies.get(id(x), x), (tuple(given), named))
            with writer:
                result = function(*given, **named)
        parts = result if isinstance(result, (list, tuple)) else [result]
        return "\n".join(writer.spell(part, "") for part in parts)
    except Exception:
        return ""
