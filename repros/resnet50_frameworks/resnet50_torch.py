"""A training step of torchvision's ResNet-50. resnet50_tensorflow.py is the other side."""

from collections.abc import Callable

import torch
import torchvision

PARAMETERS = 25_557_032


def training_step(device: str, batch: int) -> "Callable[[], object]":
    model = torchvision.models.resnet50().to(device)
    assert sum(weight.numel() for weight in model.parameters()) == PARAMETERS
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)
    images = torch.rand(batch, 3, 224, 224, device=device)
    labels = torch.randint(1000, (batch,), device=device)

    def step() -> object:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        return loss

    return step


def bench_train(device: str) -> "Callable[[], object]":
    return training_step(device, 32)


def bench_train_batch4(device: str) -> "Callable[[], object]":
    return training_step(device, 4)
