"""Records the calls of torch's functions, above autograd, where releases still look alike."""

import contextlib
import functools
import inspect
import json
import re
from typing import Any, Dict, List

import torch

from ..code_places import defaults_of
from .aten import in_cpp
from .base import MOST_CALLS, Call, Recording, Unspellable, placeholder
from .compiled import CompiledRegions, run_scripted_functions_eagerly
from .numbers import coarse, spell_number
from .tensors import autocast_in_force, describe

# torch refuses any text but the name of a mode, or an equation.
MODE_OR_EQUATION = re.compile(r"[a-z_-]+|[A-Za-z,. ]*(->[A-Za-z. ]*)?")


class Speller:
    """Writes the arguments of one call."""

    def __init__(self, tensors: List[Any]) -> None:
        self.inputs: List[Any] = []
        self.sizes = [size for tensor in tensors for size in tensor.shape]

    def number(self, value: Any) -> Any:
        return coarse(value, self.sizes.__contains__)

    def index(self, value: Any) -> str:
        if isinstance(value, tuple) and len(value) > 1:
            return ", ".join(map(self.index, value))
        if not isinstance(value, slice):
            return self.spell(value)
        ends = [value.start, value.stop] + [value.step] * (value.step is not None)
        return ":".join("" if end is None else self.spell(end) for end in ends)

    def spell(self, value: Any) -> str:
        if isinstance(value, torch.Tensor):
            return placeholder(self.inputs, value)
        if isinstance(value, (torch.device, str)) and re.fullmatch(r"cuda(:\d+)?", str(value)):
            return "device"
        if isinstance(value, (torch.device, str)) and MODE_OR_EQUATION.fullmatch(str(value)):
            return json.dumps(str(value))
        if value is None or isinstance(value, (bool, torch.dtype, torch.memory_format)):
            return str(value)
        if isinstance(value, (int, float)):
            return spell_number(self.number(value))
        if isinstance(value, (list, tuple)):
            items = ", ".join(map(self.spell, value))
            return (
                f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
            )
        if value is Ellipsis or value is torch.strided:
            return "..." if value is Ellipsis else str(value)
        raise Unspellable


def tensors_in(value: Any) -> List[Any]:
    if isinstance(value, (list, tuple)):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, torch.Tensor) else []


@functools.lru_cache(maxsize=None)
def name_of(function: Any) -> str:
    """Empty for a custom op, whose name is the user's."""
    name = torch.overrides.resolve_name(function) or ""
    if isinstance(function, (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
        return "torch.ops." + name if name.startswith("aten.") else ""
    own = getattr(function, "__name__", "")
    return "torch." + own if getattr(torch, own, None) is function else name


def code_of(function: Any, speller: Speller, arguments: Any, keywords: Dict[str, Any]) -> str:
    name, inner = name_of(function), inspect.unwrap(function)
    usual = defaults_of(inner) if inspect.isfunction(inner) else {}
    method = name[len("torch.Tensor.") :] if name.startswith("torch.Tensor.") else ""
    if method in ("__getitem__", "__setitem__"):
        item = f"{speller.spell(arguments[0])}[{speller.index(arguments[1])}]"
        return " = ".join([item, *map(speller.spell, arguments[2:])])
    words = [speller.spell(value) for value in arguments]
    # An earlier release may lack an argument that a later one always passes on.
    words += [f"{k}={speller.spell(v)}" for k, v in keywords.items() if usual.get(k, ...) is not v]
    if method.endswith(".__get__"):
        return f"{words[0]}.{method[: -len('.__get__')]}"
    if method:
        return f"{words[0]}.{method}({', '.join(words[1:])})"
    return f"{name}({', '.join(words)})"


class OpRecorder(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, recording: Recording) -> None:
        super().__init__()
        self.recording = recording
        self.regions = CompiledRegions(self.drop_unused_outputs)
        run_scripted_functions_eagerly()
        self.in_cpp: Dict[Any, str] = {}

    def __torch_function__(self, function: Any, _: Any, given: Any = (), named: Any = None) -> Any:
        recording, named = self.recording, named or {}
        if recording.resumed_at is None or len(recording.calls) >= MOST_CALLS:
            return function(*given, **named)
        if function in (torch.Tensor.backward, torch.autograd.backward, torch.autograd.grad):
            recording.has_backward = True
        tensors = tensors_in([given, list(named.values())])
        version = tensors and not tensors[0].is_inference() and tensors[0]._version
        result = function(*given, **named)
        name = name_of(function)
        mutates = bool(tensors) and (
            name.endswith("__setitem__")
            or (tensors[0].is_inference() and result is tensors[0] and re.search("[^_]_$", name))
            or (not tensors[0].is_inference() and tensors[0]._version != version)
        )
        outputs = tensors[:1] if mutates else tensors_in(result)
        if not name or not outputs or (not mutates and any(result is x for x in tensors)):
            return result
        # A call that cannot be written down must not stop the program.
        with contextlib.suppress(Exception):
            call = self.describe(function, given, named, Speller(tensors + outputs))
            numbers = [recording.values.add(output) for output in outputs]
            wanted = [x.requires_grad and torch.is_grad_enabled() for x in outputs]
            call.update(mutates=bool(mutates), outputs=numbers)
            call["differentiable"] = [n for n, is_wanted in zip(numbers, wanted) if is_wanted]
            if not mutates and not isinstance(result, torch.Tensor):
                numbered = iter(numbers)
                call["outputs"] = [next(numbered) if torch.is_tensor(x) else 0 for x in result]
                call["unpacks"] = True
            recording.calls.append(call)
        return result

    def drop_unused_outputs(self, region: int, returned: Any) -> None:
        """A compiler leaves out what nothing uses, such as the indices of `max`."""
        calls = [call for call in self.recording.calls if call.get("region") == region]
        parts = list(returned.values()) if isinstance(returned, dict) else returned
        used = {self.recording.values.find(tensor) for tensor in tensors_in(parts)}
        used.update(given["value"] for call in calls for given in call["inputs"])
        for call in calls:
            if used.intersection(call["outputs"]):
                call["outputs"] = [x if x in used else 0 for x in call["outputs"]]
                call["differentiable"] = [x for x in call["differentiable"] if x in used]

    def describe(self, function: Any, given: Any, named: Any, speller: Speller) -> Call:
        code, values = code_of(function, speller, given, named), self.recording.values
        inputs = [
            dict(describe(tensor), value=values.find(tensor) or values.add(tensor))
            for tensor in speller.inputs
        ]
        key = code, autocast_in_force(), str([(x.shape, x.dtype) for x in speller.inputs])
        if key not in self.in_cpp:
            self.in_cpp[key] = in_cpp(function, given, named, speller.inputs, speller.number)
        return {
            "function": name_of(function),
            "code": code,
            "cpp": self.in_cpp[key],
            "inputs": inputs,
            "context": key[1],
            **self.regions.current(),
        }
