"""TensorFlow finishes its work on a CPU before it returns, unless it was asked not to."""

import os
import sys
from typing import Any, Dict, List

import tensorflow as tf
from tensorflow.python.eager import context

from .base import SEED, Framework, Placement


class TensorFlow(Framework):
    name = "TensorFlow"

    def place(self, placement: Placement) -> None:
        if placement.threads:
            tf.config.threading.set_intra_op_parallelism_threads(placement.threads)
            tf.config.threading.set_inter_op_parallelism_threads(placement.threads)
        # It would take the whole GPU, and leave no room for the other side.
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
        gpus = tf.config.list_physical_devices("GPU")
        tf.config.set_visible_devices(gpus[placement.gpu :][:1] * (placement.gpu >= 0), "GPU")

    def is_in_use(self) -> bool:
        return bool(context.context()._initialized)

    def is_on_gpu(self) -> bool:
        return bool(tf.config.get_visible_devices("GPU"))

    def seed(self) -> None:
        tf.random.set_seed(SEED)

    def random_draws(self) -> List[float]:
        self.seed()
        return [float(value) for value in tf.random.normal((4,))]

    def wait(self, output: Any) -> None:
        # The driver waits for a GPU as a whole.
        if context.is_async():
            context.async_wait()

    def facts(self) -> Dict[str, str]:
        keras: Any = sys.modules.get("keras")
        policies = getattr(keras, "mixed_precision", None)
        uses_tf32 = tf.config.experimental.tensor_float_32_execution_enabled()
        threads = tf.config.threading.get_intra_op_parallelism_threads()
        return {
            "tensorflow": tf.__version__,
            "tensorflow_auto_jit": "on" if tf.config.optimizer.get_jit() else "off",
            "tensorflow_tf32": ("on" if uses_tf32 else "off") if self.is_on_gpu() else "",
            "keras": str(getattr(keras, "__version__", "")),
            "keras_precision": str(policies.global_policy().name) if policies else "",
            "threads": str(threads or ""),
        }

    def gpu_bytes(self) -> int:
        return int(tf.config.experimental.get_memory_info("GPU:0")["current"])
