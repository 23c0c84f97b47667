"""A training step of Keras's EfficientNet-B4, compiled by XLA."""

import math
import os
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

PARAMETERS = 19_341_616


def xla_device() -> str | None:
    """The variable that puts PyTorch/XLA on a TPU does the same here."""
    if os.environ.get("PJRT_DEVICE") != "TPU":
        return None
    resolver = tf.distribute.cluster_resolver.TPUClusterResolver("local")
    tf.tpu.experimental.initialize_tpu_system(resolver)
    return "/TPU:0"


def training_step(batch: int) -> Callable[[], object]:
    device = xla_device()
    with tf.device(device):
        model = keras.applications.EfficientNetB4(
            weights=None, input_shape=(384, 384, 3), classifier_activation=None
        )
        optimizer = keras.optimizers.SGD(1e-4, momentum=0.9)
        optimizer.build(model.trainable_weights)
        images = tf.random.uniform((batch, 384, 384, 3), maxval=255)
        labels = tf.random.uniform((batch,), maxval=1000, dtype=tf.int32)
    assert sum(math.prod(weight.shape) for weight in model.trainable_weights) == PARAMETERS
    cross_entropy = keras.losses.SparseCategoricalCrossentropy(from_logits=True)

    def step(images: Any, labels: Any) -> object:
        with tf.GradientTape() as tape:
            loss = cross_entropy(labels, model(images, training=True))
        optimizer.apply(tape.gradient(loss, model.trainable_weights))
        return loss

    compiled = tf.function(step, jit_compile=True)

    def call() -> object:
        with tf.device(device):
            return compiled(images, labels).numpy()

    return call


def bench_train(device: str) -> Callable[[], object]:
    return training_step(16)


def bench_train_batch1(device: str) -> Callable[[], object]:
    return training_step(1)
