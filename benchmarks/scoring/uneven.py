"""Python workloads whose calls are not all alike. IMAGES sets the length of a call."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

import torch

IMAGES = int(os.environ.get("IMAGES", "100"))
Step = Callable[[], object]


class Storage:
    """Batches of images, each of which takes READ_MICROSECONDS to read."""

    def __init__(self) -> None:
        self.read_seconds = int(os.environ.get("READ_MICROSECONDS", "1000")) / 1e6

    def __len__(self) -> int:
        return 10**7

    def __getitem__(self, index: int) -> object:
        time.sleep(self.read_seconds)
        return torch.full((16, 16, 16), index % 7 / 7)


def bench_loader(device: str) -> Step:
    images = torch.randn(IMAGES, 16, 16, 16, device=device)
    weight = torch.randn(16, 16, 5, 5, device=device)
    batches = iter(
        torch.utils.data.DataLoader(
            Storage(), batch_size=None, num_workers=1, multiprocessing_context="fork"
        )
    )

    def step() -> object:
        images[0] = next(batches)
        return torch.conv2d(images, weight)

    return step


def bench_garbage(device: str) -> Step:
    """Each call leaves cycles that live long enough to bring on collections of the whole heap."""
    images = torch.randn(IMAGES, 16, 16, 16, device=device)
    weight = torch.randn(16, 16, 5, 5, device=device)
    live: list[object] = [[index] for index in range(300_000)]
    recent: list[object] = []
    live.append(recent)

    def step() -> object:
        cycles: list[list[object]] = [[live] for _ in range(2000)]
        for cycle in cycles:
            cycle.append(cycle)
        recent.append(cycles)
        del recent[:-20]
        return torch.conv2d(images, weight)

    return step


def bench_compiled(device: str) -> Step:
    values = torch.randn(1 << 20, device=device)
    compiled = torch.compile(lambda x: (x.sin() * x.cos()).relu().sum())
    return lambda: compiled(values)
