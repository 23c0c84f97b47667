"""torch.cuda, on the stand-in for the driver."""

import ctypes

import torch

_driver = ctypes.CDLL("libcuda.so.1")


def launch_recorded_call():
    """No part of PyTorch: queues the copy, the fill and the kernels that the real card ran."""
    if status := _driver.fake_launch_recorded_call():
        raise RuntimeError(f"CUDA error {status}")


def synchronize():
    _driver.cuCtxSynchronize()


def set_device(_index):
    pass


def get_rng_state():
    return torch.Tensor()


def reset_peak_memory_stats():
    pass


def memory_allocated():
    return 0


def max_memory_allocated():
    return 0


def init():
    context = ctypes.c_void_p()
    _driver.cuInit(0)
    _driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    _driver.cuCtxSetCurrent(context)


def is_initialized():
    return True
