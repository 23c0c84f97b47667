"""Cases with a regression so large that no noise can hide it."""

import os
from collections.abc import Callable

import torch


def bench_memory(device: str) -> Callable[[], torch.Tensor]:
    """Takes three times the memory from torch 2.5 on."""
    mebibytes = 120 if str(torch.__version__) >= "2.5" else 40
    return lambda: torch.ones(mebibytes << 18, device=device).sum()


def bench_extra_op(device: str) -> Callable[[], torch.Tensor]:
    """With EXTRA_OP set, it also runs an op that costs many times more than the rest."""
    values = torch.randn(1 << 17, device=device)
    has_extra_op = "EXTRA_OP" in os.environ
    return lambda: (values.logcumsumexp(0) if has_extra_op else values).sum()
