"""The step of efficientnet_torch.py on PyTorch/XLA, whose device PJRT_DEVICE chooses."""

from collections.abc import Callable

import torch_xla
from efficientnet_torch import training_step


def bench_train(device: str) -> Callable[[], object]:
    return training_step(torch_xla.device(), 16)


def bench_train_batch1(device: str) -> Callable[[], object]:
    return training_step(torch_xla.device(), 1)
