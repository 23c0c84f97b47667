"""Describes a tensor by its form and the rough size of its values, and autocast's mode."""

from typing import Any, Dict

import torch

from ..index_patterns import is_index, pattern_of
from .base import Unspellable
from .numbers import index_bound, power_of_two

SAMPLED_VALUES = 4096


def filling_of(tensor: Any) -> Dict[str, Any]:
    if tensor.dtype == torch.bool or tensor.numel() == 0:
        return {"integers": [0, 2]}
    if not (tensor.is_floating_point() or tensor.is_complex()):
        return {"integers": [0, index_bound(int(tensor.max()))]}
    sample = tensor.flatten()[:: tensor.numel() // SAMPLED_VALUES | 1]
    sample = (sample.real if sample.is_complex() else sample).float()
    sample = sample[sample.abs() < 1e15]
    if len(sample) > 0 and sample.min() >= 0:
        return {"uniform": [0, power_of_two(float(sample.max()))]}
    return {"normal": power_of_two(float(sample.square().mean().sqrt()) / 2**0.5)}


def describe(tensor: Any) -> Dict[str, Any]:
    is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.layout == torch.strided
    if not is_plain or tensor.is_nested or tensor.is_quantized or tensor.is_meta:
        raise Unspellable
    data = tensor.detach()
    form = {
        "tensor": str(tensor.dtype)[len("torch.") :],
        "shape": list(tensor.shape),
        "requires_grad": tensor.requires_grad and torch.is_grad_enabled(),
        "on_host": not tensor.is_cuda,
        "values": filling_of(data),
    }
    if not tensor.is_contiguous():
        form["strides"] = list(tensor.stride())
    if is_index(data) and data.numel() > 1:
        return {"form": form, "pattern": pattern_of(data)}
    return {"form": form}


def autocast_in_force() -> str:
    if torch.is_autocast_enabled():
        return f'torch.autocast("cuda", {torch.get_autocast_gpu_dtype()})'
    if torch.is_autocast_cpu_enabled():
        return f'torch.autocast("cpu", {torch.get_autocast_cpu_dtype()})'
    return ""
