"""Stands in for a CUDA build of PyTorch, which cannot start without a real driver.

It has only what perfrepro's worker asks of torch, and computes nothing.
"""

from types import SimpleNamespace

from . import cuda, optim, profiler, version  # noqa: F401

__version__ = version.__version__
__config__ = SimpleNamespace(show=lambda: "  - CUDA Runtime 13.0\n  - CuDNN 9.19\n")
backends = SimpleNamespace(
    cudnn=SimpleNamespace(enabled=True, benchmark=False, deterministic=False, allow_tf32=True),
    cuda=SimpleNamespace(matmul=SimpleNamespace(allow_tf32=False)),
    mkldnn=SimpleNamespace(enabled=True),
)
float32, float64 = "float32", "float64"
_state = SimpleNamespace(threads=1, grad=True, dtype=float32)


class Tensor:
    def to(self, *_):
        return self

    def tolist(self):
        return []


def _class_with(method):
    return type("StandIn", (), {method: lambda *_: None})


nn = SimpleNamespace(Module=_class_with("train"))
autograd = SimpleNamespace()
utils = SimpleNamespace(
    data=SimpleNamespace(
        DataLoader=_class_with("__iter__"),
        dataloader=SimpleNamespace(_BaseDataLoaderIter=_class_with("__next__")),
        get_worker_info=lambda: None,
    )
)


def ones(*_sizes, **_options):
    return Tensor()


def is_tensor(value):
    return isinstance(value, Tensor)


def get_rng_state():
    return Tensor()


def manual_seed(_seed):
    pass


def compiled_with_cxx11_abi():
    return True


def _accessors(name):
    return lambda: getattr(_state, name), lambda value: setattr(_state, name, value)


get_num_threads, set_num_threads = _accessors("threads")
is_grad_enabled, set_grad_enabled = _accessors("grad")
get_default_dtype, set_default_dtype = _accessors("dtype")
