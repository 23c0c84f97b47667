"""Cases that show a test what the adapter did, without depending on how fast anything runs."""

import os
import sys
import unittest

import torch
from probe_size import mebibytes

print('{"event": "done"}')
torch.backends.cudnn.benchmark = True


def bench_allocate(device):
    offset = torch.randn(1, device=device)

    def call():
        os.write(3, b"not an event\n")
        assert sys.stdin.read() == ""
        return torch.ones(mebibytes() << 18, device=device).sum() * (2 + offset)

    return call


def bench_settings(device):
    image = torch.randn(2, 3, 4, 4, device=device)

    def call():
        found = [image.dtype, image.stride(), torch.backends.cudnn.benchmark]
        raise unittest.SkipTest(" ".join(map(str, found)))

    return call


def bench_raises(device):
    return lambda: torch.ones(2, 3) @ torch.ones(2, 3)


def bench_returns_nothing(device):
    torch.ones(2)
