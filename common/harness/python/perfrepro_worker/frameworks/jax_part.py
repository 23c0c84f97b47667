"""JAX returns from a call as soon as the work is queued, on a CPU too."""

import os
from typing import Any, Dict, List

import jax
from jax._src import xla_bridge

from .base import SEED, Framework, Placement


class Jax(Framework):
    name = "JAX"

    def __init__(self) -> None:
        self.add_one = jax.jit(lambda number: number + 1)
        self.zero: Any = None
        self.has_gpu = False

    def place(self, placement: Placement) -> None:
        if placement.threads:
            os.environ["NPROC"] = str(placement.threads)  # XLA sizes its thread pools by it
        if placement.gpu < 0:
            jax.config.update("jax_platforms", os.environ.get("JAX_PLATFORMS") or "cpu")
        else:
            jax.config.update("jax_cuda_visible_devices", str(placement.gpu))
            # It would take three quarters of the GPU, and leave no room for the other side.
            os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        jax.config.update("jax_enable_compilation_cache", False)

    def is_in_use(self) -> bool:
        return bool(xla_bridge._backends)

    def is_on_gpu(self) -> bool:
        return bool(jax.default_backend() == "gpu")

    def random_draws(self) -> List[float]:
        return [float(value) for value in jax.random.normal(jax.random.PRNGKey(SEED), (4,))]

    def wait(self, output: Any) -> None:
        if self.zero is None:
            self.zero, self.has_gpu = jax.device_put(0), self.is_on_gpu()
        arrays = [leaf for leaf in jax.tree_util.tree_leaves(output) if isinstance(leaf, jax.Array)]
        # Work runs in order, so one more piece ends after all whose results the call dropped or
        # kept to itself. The driver waits for the rest of a GPU's, where this would be a launch.
        if not (arrays and self.has_gpu):
            arrays.append(self.add_one(self.zero))
        for array in arrays:
            if not array.is_deleted():
                array.block_until_ready()

    def facts(self) -> Dict[str, str]:
        return {
            "jax": jax.__version__,
            "jax_backend": jax.default_backend() if self.is_in_use() else "",
            "jax_x64": "on" if jax.config.jax_enable_x64 else "off",
            "jax_matmul_precision": str(jax.config.jax_default_matmul_precision or "default"),
        }

    def gpu_bytes(self) -> int:
        return int((jax.local_devices()[0].memory_stats() or {}).get("bytes_in_use", 0))
