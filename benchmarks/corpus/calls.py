"""The calls that a corpus is made of, as a replay file writes them; see docs/reference.md."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

F32, F64, F16, BF16 = "float32", "float64", "float16", "bfloat16"
I64, I32, U8, BOOL, C64 = "int64", "int32", "uint8", "bool", "complex64"
# c10::ScalarType
DTYPE_NUMBERS = {U8: 0, "int8": 1, "int16": 2, I32: 3, I64: 4, F16: 5, F32: 6, F64: 7, C64: 9}
DTYPE_NUMBERS.update({BOOL: 11, BF16: 15})
INTEGERS = (I64, I32, "int16", "int8", U8)

Shape = Sequence[int]
Values = dict[str, Any]

POSITIVE: Values = {"uniform": [1.1, 4]}
PROBABILITY: Values = {"uniform": [0.05, 0.95]}
FEW: Values = {"integers": [0, 8]}


def below(bound: int) -> Values:
    return {"integers": [0, bound]}


@dataclass(frozen=True)
class Sizes:
    """Matrices for a kind of device, and the batch of its images and sequences."""

    all: tuple[Shape, ...]
    usual: Shape
    large: Shape
    batch: int
    other_floats: tuple[str, ...]
    # Of a vector, along which some ops cannot work in parallel.
    length: int


CPU = Sizes(
    ((8, 8), (128, 256), (1024, 1024)), (128, 256), (1024, 1024), 2, (F64, BF16, F16), 1 << 15
)
GPU = Sizes(((4096, 4096),), (4096, 2048), (4096, 4096), 32, (BF16,), 1 << 18)


@dataclass(frozen=True)
class Tensor:
    dtype: str
    shape: Shape
    # contiguous, channels_last, transposed, broadcast or sliced; or else the strides.
    layout: str | Shape = "contiguous"
    values: Values | None = None
    requires_grad: bool = False

    def strides(self) -> list[int]:
        """Empty for a contiguous tensor."""
        dense = dense_strides(self.shape, range(len(self.shape)))
        axes = list(range(len(self.shape)))
        if not isinstance(self.layout, str):
            found = list(self.layout)
        else:
            found = {
                "contiguous": dense,
                "channels_last": dense_strides(self.shape, axes[:1] + axes[2:] + axes[1:2]),
                "transposed": dense_strides(self.shape, axes[:-2] + axes[:-3:-1]),
                "broadcast": [0, *dense[1:]],
                "sliced": [2 * stride for stride in dense],
            }[self.layout]
        return [] if found == dense else found

    def as_json(self) -> dict[str, Any]:
        optional = {
            "strides": self.strides(),
            "values": self.values,
            "requires_grad": self.requires_grad,
        }
        given = {key: value for key, value in optional.items() if value}
        return {"tensor": self.dtype, "shape": list(self.shape), **given}


def dense_strides(shape: Shape, outermost_first: Sequence[int]) -> list[int]:
    strides, step = [0] * len(shape), 1
    for axis in reversed(outermost_first):
        strides[axis] = step
        step *= max(shape[axis], 1)
    return strides


def numbers(dtype: str, shape: Shape, layout: str = "contiguous", values: Any = None) -> Tensor:
    """For arithmetic. A replay would make integers zero, as it must where they may be indices."""
    return Tensor(dtype, shape, layout, {"integers": [1, 100]} if dtype in INTEGERS else values)


def argument_as_json(argument: Any) -> Any:
    if isinstance(argument, Tensor):
        return argument.as_json()
    if isinstance(argument, list | tuple):
        return [argument_as_json(item) for item in argument]
    if isinstance(argument, float) and not math.isfinite(argument):
        return {"number": str(argument)}
    return argument


class Call:
    def __init__(self, op: str, *arguments: Any) -> None:
        self.op = op
        self.arguments = arguments
        self.is_backward = False
        self.models: list[str] = []

    def backward(self, *places: int) -> "Call":
        """Its backward pass, for the gradients of these arguments; by default, of the first."""

        def with_gradient(argument: Any) -> Any:
            if isinstance(argument, list):
                return [with_gradient(item) for item in argument]
            return replace(argument, requires_grad=True)

        arguments = list(self.arguments)
        for place in places or (0,):
            arguments[place] = with_gradient(arguments[place])
        call = Call(self.op, *arguments)
        call.is_backward, call.models = True, self.models
        return call

    def tensors(self) -> list[Tensor]:
        items = [x for one in self.arguments for x in (one if isinstance(one, list) else [one])]
        return [item for item in items if isinstance(item, Tensor)]

    def as_json(self) -> dict[str, Any]:
        call = {"op": self.op, "count": 1, "arguments": argument_as_json(self.arguments)}
        return {**call, "backward": True} if self.is_backward else call


Calls = Iterator[Call]


def both_ways(call: Call, *places: int) -> list[Call]:
    return [call, call.backward(*places)]
