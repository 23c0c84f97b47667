"""Cases that choose float32 precision in each of PyTorch's ways, and skip with what then holds."""

import unittest

import torch


def tell():
    raise unittest.SkipTest(torch.get_float32_matmul_precision())


def bench_medium(device):
    torch.set_float32_matmul_precision("medium")
    return tell


def bench_after_medium(device):
    return tell


def bench_new_interface(device):
    torch.backends.fp32_precision = "tf32"

    def call():
        raise unittest.SkipTest(torch.backends.cudnn.conv.fp32_precision)

    return call


def bench_in_the_call(device):
    def call():
        torch.backends.cudnn.allow_tf32 = True

    return call
