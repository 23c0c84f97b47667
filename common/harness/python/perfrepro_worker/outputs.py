"""Samples what a first call returned, so that two stacks' values can be compared."""

import itertools
import math
import sys
from typing import Any, Dict, Iterator, List

SAMPLED_VALUES = 256
SAMPLED_OUTPUTS = 16


def leaves_of(value: Any) -> Iterator[Any]:
    if hasattr(type(value), "__dataclass_fields__") and not isinstance(value, dict):
        value = [getattr(value, name, None) for name in type(value).__dataclass_fields__]
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves_of(item)
    else:
        yield value


def sample(shape: Any, values: List[Any], is_coarse: bool, is_finite: bool) -> Dict[str, Any]:
    sizes = [abs(value) if isinstance(value, complex) else value for value in values]
    return {
        "shape": str(list(shape)),
        "values": [float(value) if math.isfinite(value) else None for value in sizes],
        "is_coarse": is_coarse,
        "is_finite": is_finite,
    }


def sample_of_tensor(tensor: Any) -> Dict[str, Any]:
    torch = sys.modules["torch"]
    is_coarse = tensor.is_cuda or tensor.dtype not in (torch.float32, torch.float64)
    # Each op on a lazy tensor would compile a graph.
    tensor = tensor.detach().cpu() if tensor.device.type == "xla" else tensor.detach()
    values = tensor.reshape(-1)[:: tensor.numel() // SAMPLED_VALUES | 1].tolist()
    is_finite = bool(torch.isfinite(tensor).all()) if tensor.is_floating_point() else True
    return sample(tensor.shape, values, is_coarse, is_finite)


def sample_of_array(value: Any, is_on_gpu: bool) -> Dict[str, Any]:
    import numpy

    array = numpy.asarray(value)
    is_coarse = array.dtype.name.endswith("float16") or (is_on_gpu and array is not value)
    if array.dtype.kind in "SU":
        raise TypeError("text")
    if array.dtype.kind not in "fc":
        array = array.astype(float)
    values = array.reshape(-1)[:: array.size // SAMPLED_VALUES | 1].tolist()
    return sample(array.shape, values, is_coarse, bool(numpy.isfinite(array).all()))


def each_sample(output: Any, is_on_gpu: bool) -> Iterator[Dict[str, Any]]:
    torch = sys.modules.get("torch")
    for value in leaves_of(output):
        if torch and torch.is_tensor(value):
            yield sample_of_tensor(value)
        elif isinstance(value, (int, float)):
            yield sample((), [value], False, math.isfinite(value))
        elif hasattr(value, "__array__"):
            yield sample_of_array(value, is_on_gpu)


def samples_of(output: Any, is_on_gpu: bool) -> List[Dict[str, Any]]:
    try:
        return list(itertools.islice(each_sample(output, is_on_gpu), SAMPLED_OUTPUTS))
    except (RuntimeError, TypeError, ValueError, OverflowError):
        return []  # sparse, nested, or no numbers: there is nothing to compare
