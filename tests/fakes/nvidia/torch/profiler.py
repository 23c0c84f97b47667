"""Does to CUPTI what PyTorch's profiler does: takes its clock and callbacks, and keeps them."""

import contextlib
import ctypes
import time
from ctypes import CFUNCTYPE, POINTER, c_size_t, c_uint32, c_uint64, c_void_p

_cupti = ctypes.CDLL("libcupti.so")
_buffer = ctypes.create_string_buffer(1 << 16)
_COPIES_FILLS_AND_KERNELS = (1, 2, 10)


@CFUNCTYPE(c_uint64)
def _cycles_at_2_ghz():
    return 2 * time.time_ns()


@CFUNCTYPE(None, POINTER(c_void_p), POINTER(c_size_t), POINTER(c_size_t))
def _lend_buffer(address, size, _most_records):
    address[0], size[0] = ctypes.addressof(_buffer), len(_buffer)


@CFUNCTYPE(None, c_void_p, c_uint32, c_void_p, c_size_t, c_size_t)
def _discard_buffer(*_):
    pass


@contextlib.contextmanager
def profile():
    _cupti.cuptiActivityRegisterTimestampCallback(_cycles_at_2_ghz)
    _cupti.cuptiActivityRegisterCallbacks(_lend_buffer, _discard_buffer)
    for kind in _COPIES_FILLS_AND_KERNELS:
        _cupti.cuptiActivityEnable(kind)
    yield
    for kind in _COPIES_FILLS_AND_KERNELS:
        _cupti.cuptiActivityDisable(kind)
    _cupti.cuptiActivityFlushAll(1)
