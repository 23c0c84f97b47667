"""A training step of torchvision's EfficientNet-B4, in eager PyTorch."""

from collections.abc import Callable
from typing import Any

import torch
import torchvision

PARAMETERS = 19_341_616


def make_model() -> Any:
    model = torchvision.models.efficientnet_b4()
    assert sum(weight.numel() for weight in model.parameters()) == PARAMETERS
    return model


def make_optimizer(model: Any) -> Any:
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)
    # As Keras does. Otherwise the first step differs from the rest, and XLA compiles twice.
    for weight in model.parameters():
        optimizer.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
    return optimizer


def make_batch(batch: int) -> list[Any]:
    return [torch.rand(batch, 3, 384, 384), torch.randint(1000, (batch,))]


def training_step(device: Any, batch: int) -> Callable[[], object]:
    model = make_model().to(device)
    optimizer = make_optimizer(model)
    images, labels = (tensor.to(device) for tensor in make_batch(batch))

    def step() -> object:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def bench_train(device: str) -> Callable[[], object]:
    return training_step(device, 16)


def bench_train_batch1(device: str) -> Callable[[], object]:
    return training_step(device, 1)
