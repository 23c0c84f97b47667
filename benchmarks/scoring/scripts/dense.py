"""A classifier of two layers that trains until it is stopped. Its steps allocate a lot."""

import torch
from slowdown import Slowdown
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

data = TensorDataset(torch.rand(8192, 512), torch.randint(10, (8192,)))
loader = DataLoader(data, batch_size=64, shuffle=True)
model = nn.Sequential(nn.Linear(512, 1024), nn.GELU(), nn.Linear(1024, 10))
optimizer = torch.optim.AdamW(model.parameters())
slowdown = Slowdown()
while True:
    for inputs, labels in loader:
        loss = nn.functional.cross_entropy(model(inputs), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        slowdown.after_step()
