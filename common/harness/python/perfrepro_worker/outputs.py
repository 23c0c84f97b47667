"""Samples what a first call returned, so that two stacks' values can be compared."""

import math
from typing import Any, Dict, Iterator, List

import torch

SEED = 20201
SAMPLED_VALUES = 256
SAMPLED_OUTPUTS = 16


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)
    elif torch.is_tensor(value):
        yield value.detach()
    elif isinstance(value, (int, float)):
        yield torch.tensor(float(value), dtype=torch.float64)
    elif hasattr(value, "__array__"):
        yield torch.tensor(value.tolist(), dtype=torch.float64)


def sample_of(tensor: Any) -> Dict[str, Any]:
    step = tensor.numel() // SAMPLED_VALUES | 1
    values = [abs(v) if isinstance(v, complex) else v for v in tensor.reshape(-1)[::step].tolist()]
    return {
        "shape": str(list(tensor.shape)),
        "values": [float(value) if math.isfinite(value) else None for value in values],
        "is_coarse": tensor.is_cuda or tensor.dtype not in (torch.float32, torch.float64),
        "is_finite": bool(torch.isfinite(tensor).all()) if tensor.is_floating_point() else True,
    }


def random_draws(device: str) -> List[float]:
    """Where the stream has got to, and what it makes of a seed. Releases differ in both."""
    draws = [torch.rand(4, device=device, dtype=torch.float32)]
    torch.manual_seed(SEED)
    for dtype in (torch.float32, torch.float64):
        ones = torch.ones(40, device=device, dtype=dtype)
        draws += [ones.clone().normal_(), ones[:3].clone().normal_(), ones.clone().uniform_()]
        draws += [ones.clone().bernoulli_(0.5), torch.dropout(ones, 0.5, True)]
    draws += [torch.randint(99, (9,), device=device), torch.randperm(9, device=device)]
    return [float(value) for draw in draws for value in draw.tolist()]


def samples_of(output: Any) -> List[Dict[str, Any]]:
    try:
        return [sample_of(tensor) for _, tensor in zip(range(SAMPLED_OUTPUTS), tensors_in(output))]
    except (RuntimeError, TypeError, ValueError):
        return []  # sparse, nested, or no numbers: there is nothing to compare
