"""Tells how the integers that ops are given repeat themselves. No value leaves the process."""

import json
from typing import Any, Dict, List

import torch
from torch.utils._python_dispatch import TorchDispatchMode

MOST_CALLS = 200


def is_index(value: Any) -> bool:
    return torch.is_tensor(value) and value.dtype in (torch.int32, torch.int64) and value.dim() > 0


def argument_of(value: Any) -> Any:
    """As a replay file has it."""
    if isinstance(value, (list, tuple)):
        return [argument_of(item) for item in value]
    if torch.is_tensor(value):
        return {
            "tensor": str(value.dtype)[len("torch.") :],
            "shape": list(value.shape),
            "strides": list(value.stride()),
            "requires_grad": value.requires_grad,
        }
    return value if value is None or type(value) in (bool, int) else {"unrecorded": True}


def pattern_of(indices: Any) -> Dict[str, Any]:
    flat = indices.flatten().cpu()
    counts = flat.unique(return_counts=True)[1]
    return {
        "shape": list(indices.shape),
        "distinct": len(counts),
        "commonest_share": int(counts.max()) / len(flat),
        "is_sorted": bool((flat[1:] >= flat[:-1]).all()),
    }


class IndexPatterns(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.calls: Dict[str, Dict[str, Any]] = {}

    def __torch_dispatch__(self, op: Any, _: Any, arguments: Any = (), keywords: Any = None) -> Any:
        items: List[Any] = []
        for argument in arguments:
            items.extend(argument if isinstance(argument, (list, tuple)) else [argument])
        indices = [item for item in items if is_index(item) and item.numel() > 1]
        if indices and len(self.calls) < MOST_CALLS:
            call = {"op": op.__name__.split(".")[0], "arguments": argument_of(arguments)}
            key = json.dumps(call)
            if key not in self.calls:
                self.calls[key] = dict(call, patterns=[pattern_of(item) for item in indices])
        return op(*arguments, **(keywords or {}))
