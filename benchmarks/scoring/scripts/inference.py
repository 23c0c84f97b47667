"""Classifies 300 batches and ends, so that tools which time whole runs can take part."""

import torch
from slowdown import Slowdown
from torch import nn

model = nn.Sequential(nn.Linear(1024, 1024), nn.GELU(), nn.Linear(1024, 10)).eval()
slowdown = Slowdown()
with torch.no_grad():
    for _ in range(300):
        model(torch.rand(256, 1024)).argmax(1)
        slowdown.after_step()
