"""A training step of Keras's ResNet-50. resnet50_torch.py is the other side."""

import math
import re
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

PARAMETERS = 25_557_032


def as_in_torchvision(layer: Any) -> Any:
    """Keras gives each convolution a bias, and has the stride on a block's first convolution."""
    config = layer.get_config()
    if isinstance(layer, keras.layers.Conv2D):
        config["use_bias"] = False
        if halving := re.fullmatch(r"conv[345]_block1_([12])_conv", layer.name):
            config["strides"] = int(halving[1])
    return type(layer).from_config(config)


def training_step(batch: int) -> Callable[[], object]:
    original = keras.applications.ResNet50(weights=None, classifier_activation=None)
    model = keras.models.clone_model(original, clone_function=as_in_torchvision)
    assert sum(math.prod(weight.shape) for weight in model.trainable_weights) == PARAMETERS
    optimizer = keras.optimizers.SGD(1e-4, momentum=0.9)
    optimizer.build(model.trainable_weights)
    cross_entropy = keras.losses.SparseCategoricalCrossentropy(from_logits=True)

    def step(images: Any, labels: Any) -> object:
        with tf.GradientTape() as tape:
            loss = cross_entropy(labels, model(images, training=True))
        optimizer.apply(tape.gradient(loss, model.trainable_weights))
        return loss

    graph = tf.function(step)
    images = tf.random.uniform((batch, 224, 224, 3))
    labels = tf.random.uniform((batch,), maxval=1000, dtype=tf.int32)
    return lambda: graph(images, labels)


def bench_train(device: str) -> Callable[[], object]:
    return training_step(32)


def bench_train_batch4(device: str) -> Callable[[], object]:
    return training_step(4)
