"""An epoch through tf.data. loader_torch.py is the other side."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import loader_images
import tensorflow as tf


def write_shard(path: Path, jpegs: list[bytes]) -> None:
    with tf.io.TFRecordWriter(str(path)) as writer:
        for jpeg in jpegs:
            example = tf.train.Example()
            example.features.feature["image"].bytes_list.value.append(jpeg)
            writer.write(example.SerializeToString())


def jpeg_in(record: Any) -> Any:
    features = {"image": tf.io.FixedLenFeature([], tf.string)}
    return tf.io.parse_single_example(record, features)["image"]


def epoch(items: Any, jpeg_of: Callable[[Any], Any]) -> Callable[[], int]:
    def decode(item: Any) -> Any:
        # Its default is quicker, and gives other pixels than Pillow does.
        return tf.io.decode_jpeg(jpeg_of(item), channels=3, dct_method="INTEGER_ACCURATE")

    images = items.map(decode, num_parallel_calls=loader_images.WORKERS)
    # A DataLoader's workers also keep two batches each.
    batches = images.batch(loader_images.BATCH).prefetch(2 * loader_images.WORKERS)
    return loader_images.epoch_of(batches)


def bench_files(device: str) -> Callable[[], int]:
    paths = [str(path) for path in loader_images.photos()]
    return epoch(tf.data.Dataset.from_tensor_slices(paths), tf.io.read_file)


def bench_records(device: str) -> Callable[[], int]:
    paths = [str(path) for path in loader_images.shards("tensorflow", write_shard)]
    return epoch(tf.data.TFRecordDataset(paths), jpeg_in)
