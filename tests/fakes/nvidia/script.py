"""A script for the stand-in GPU. A step launches the recorded work once, and so does validation."""

import itertools
import time

import torch
from torch.optim.optimizer import Optimizer

torch.cuda.init()
optimizer = Optimizer()
for step in itertools.count():
    if step % 4 == 3:
        torch.nn.Module().eval()
        torch.cuda.launch_recorded_call()
    time.sleep(0.001)
    torch.cuda.launch_recorded_call()
    optimizer.step()
