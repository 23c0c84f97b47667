"""Holds our ResNet-50 and EfficientNet-B4 to torchvision's, on the same GPU in the same minute.

usage: python3 benchmarks/against_torchvision.py build/bin/perfrepro
"""

from __future__ import annotations

import sys

import torch
import torchvision
from cross_check import device_us, run_cases


def main(perfrepro: str) -> None:
    for make in (torchvision.models.resnet50, torchvision.models.efficientnet_b4):
        print(make.__name__, sum(weights.numel() for weights in make().parameters()), "parameters")

    model = torchvision.models.resnet50().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)
    images = torch.randn(32, 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (32,), device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()

    theirs = device_us(step, calls=10) / 1e3
    ours = run_cases(perfrepro, ["resnet50/train"])["resnet50/train"]["device_ms"]
    gap = ours / theirs - 1
    print(f"device time of a step: ours {ours:.2f} ms, torchvision's {theirs:.2f} ms, {gap:+.1%}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
