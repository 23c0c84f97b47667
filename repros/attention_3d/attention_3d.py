from collections.abc import Callable

import torch


def attention_backward(device: str, dtype: torch.dtype) -> "Callable[[], object]":
    inputs = [torch.randn(2, 128, 64).to(device, torch.float16).requires_grad_() for _ in "qkv"]
    output = torch.nn.functional.scaled_dot_product_attention(*(x.to(dtype) for x in inputs))
    upstream = torch.randn(2, 128, 64).to(output)
    return lambda: torch.autograd.grad(output, inputs, upstream, retain_graph=True)


def bench_op(device: str) -> "Callable[[], object]":
    return attention_backward(device, torch.float16)


def bench_in_float32(device: str) -> "Callable[[], object]":
    return attention_backward(device, torch.float32)
