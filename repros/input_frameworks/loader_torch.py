"""An epoch through PyTorch's DataLoader. loader_tensorflow.py is the other side."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import loader_images
import numpy
import tfrecord
import torch
from PIL import Image


def decode(jpeg: bytes) -> Any:
    return torch.from_numpy(numpy.array(Image.open(io.BytesIO(jpeg))))


class Files(torch.utils.data.Dataset):  # type: ignore[misc]
    def __init__(self) -> None:
        self.paths = loader_images.photos()

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Any:
        return decode(self.paths[index].read_bytes())


def write_shard(path: Path, jpegs: list[bytes]) -> None:
    writer = tfrecord.TFRecordWriter(str(path))
    for jpeg in jpegs:
        writer.write({"image": (jpeg, "byte")})
    writer.close()


class Records(torch.utils.data.IterableDataset):  # type: ignore[misc]
    def __init__(self) -> None:
        self.shards = loader_images.shards("torch", write_shard)

    def __iter__(self) -> Iterator[Any]:
        shard = self.shards[torch.utils.data.get_worker_info().id]
        for example in tfrecord.tfrecord_loader(str(shard), None, {"image": "byte"}):
            yield decode(example["image"])


def epoch(dataset: Any) -> Callable[[], int]:
    return loader_images.epoch_of(
        torch.utils.data.DataLoader(
            dataset, loader_images.BATCH, num_workers=loader_images.WORKERS, persistent_workers=True
        )
    )


def bench_files(device: str) -> Callable[[], int]:
    return epoch(Files())


def bench_records(device: str) -> Callable[[], int]:
    return epoch(Records())
