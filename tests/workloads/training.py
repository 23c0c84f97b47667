"""A step with ops whose inputs must be valid, and one that a profiler's trace cannot hold."""

import torch
from torch import nn


def bench_step(device):
    model = nn.Sequential(nn.Embedding(50, 16), nn.GELU("tanh"), nn.Linear(16, 9)).to(device)
    tokens = torch.randint(50, (32,), device=device)
    order = torch.randperm(32, device=device)
    labels = torch.randint(9, (32,), device=device)
    return lambda: nn.functional.cross_entropy(model(tokens)[order], labels).backward()


def bench_scan(device):
    values = torch.randn(1 << 20, device=device, requires_grad=True)
    return lambda: torch.autograd.grad(values.logcumsumexp(0), values, values)
