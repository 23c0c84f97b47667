from collections.abc import Callable

import torch


def bench_op(device: str) -> "Callable[[], object]":
    x = torch.randn(128, 256, device=device)
    return lambda: torch.sinh(x)


def bench_from_exp(device: str) -> "Callable[[], object]":
    x = torch.randn(128, 256, device=device)
    return lambda: (x.exp() - (-x).exp()) / 2
