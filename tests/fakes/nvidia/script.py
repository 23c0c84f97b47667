"""A script for the stand-in GPU. A step launches the recorded work once, and so does validation."""

import itertools
import time

import torch

torch.cuda.init()
optimizer = torch.optim.Optimizer()
for step in itertools.count():
    if step % 4 == 3:
        torch.nn.Module().train(False)
        torch.cuda.launch_recorded_call()
    time.sleep(0.001)
    torch.cuda.launch_recorded_call()
    optimizer.step()
