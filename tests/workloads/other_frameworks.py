"""Cases that fail if the harness does not wait for the call before, or ignores --threads 1."""

import os


def bench_jax(device):
    import jax

    matrix = jax.numpy.ones((600, 600))
    kept = [matrix]

    def call():
        assert kept[0].is_ready(), "the last call's product is still being computed"
        kept[0] = matrix @ matrix

    return call


def bench_tensorflow(device):
    import tensorflow as tf

    tf.config.experimental.set_synchronous_execution(False)
    assert tf.config.threading.get_intra_op_parallelism_threads() == 1
    matrix = tf.ones((600, 600))
    begun, ended = [], []

    def call():
        assert len(ended) == len(begun), "the last call's ops are still queued"
        begun.append(1)
        tf.numpy_function(lambda _: ended.append(1), [matrix @ matrix], [])

    return call


def bench_xla(device):
    import torch
    import torch_xla
    from torch_xla.debug import metrics

    matrix = torch.ones(64, 64).to(torch_xla.device())
    graphs = []

    def call():
        graphs.append((metrics.metric_data("ExecuteTime") or [0])[0])
        assert len(set(graphs[-2:])) == len(graphs[-2:]), "the last call's graph did not run"
        return matrix @ matrix

    return call


def bench_xla_dropped(device):
    import torch
    import torch_xla

    matrix = torch.ones(64, 64).to(torch_xla.device())
    return lambda: (matrix @ matrix) is None


class Foreign:
    def __dlpack__(self):
        raise NotImplementedError


def bench_foreign(device):
    return Foreign


def bench_allocate(device):
    size = int(os.environ.get("MEBIBYTES", "8")) << 20
    return lambda: len(b"x" * size)
