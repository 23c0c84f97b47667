"""A small convolutional network, with a validation and a checkpoint after each of its epochs."""

import torch
from slowdown import Slowdown
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def images(count: int) -> DataLoader:
    data = TensorDataset(torch.rand(count, 3, 32, 32), torch.randint(10, (count,)))
    return DataLoader(data, batch_size=32, shuffle=True)


def block(inputs: int, outputs: int) -> object:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2))


training, validation = images(1280), images(256)
model = nn.Sequential(block(3, 16), block(16, 32), nn.Flatten(), nn.Linear(2048, 10))
optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
slowdown = Slowdown()
for epoch in range(2000):
    model.train()
    for inputs, labels in training:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(inputs), labels).backward()
        optimizer.step()
        slowdown.after_step()
    model.eval()
    with torch.no_grad():
        right = sum((model(inputs).argmax(1) == labels).sum() for inputs, labels in validation)
    torch.save(model.state_dict(), "last.pt")
    print(f"epoch {epoch}: {right} right")
