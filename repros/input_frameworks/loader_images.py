"""The JPEG files that both loaders read, and the check that they give the same images."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy
from PIL import Image

COUNT = 256
SIZE = 384
BATCH = 32
# Processes of a DataLoader, threads of tf.data, and shards.
WORKERS = 2


def made_once(name: str, make: Callable[[Path], None]) -> Path:
    """A folder that every stack shares, so that all read the very same bytes."""
    place = Path(os.environ.get("PERFREPRO_SCRATCH") or os.environ["PERFREPRO_CACHE"])
    folder = place / f"input_frameworks-{COUNT}x{SIZE}" / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        unfinished = Path(tempfile.mkdtemp(dir=folder.parent))
        try:
            make(unfinished)
            unfinished.rename(folder)
        except OSError:
            if not folder.exists():  # or another process was quicker
                raise
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)
    return folder


def digest_of(image: Any) -> str:
    return hashlib.sha256(numpy.asarray(image).tobytes()).hexdigest()


def write_photos(folder: Path) -> None:
    """Detail at every scale, so that they compress and decode as photographs do."""
    random = numpy.random.RandomState(0)
    digests = []
    for index in range(COUNT):
        pixels = numpy.zeros((SIZE, SIZE, 3))
        for cells, weight in ((4, 0.55), (24, 0.25), (96, 0.12), (SIZE, 0.08)):
            noise = Image.fromarray(random.randint(256, size=(cells, cells, 3), dtype="uint8"))
            pixels += weight * numpy.asarray(noise.resize((SIZE, SIZE)))
        Image.fromarray(pixels.astype("uint8")).save(folder / f"{index:03}.jpg", quality=90)
        digests.append(digest_of(Image.open(folder / f"{index:03}.jpg")))
    (folder / "digests.txt").write_text("\n".join(sorted(digests)))


def photos() -> list[Path]:
    return sorted(made_once("photos", write_photos).glob("*.jpg"))


def shards(name: str, write: Callable[[Path, list[bytes]], None]) -> list[Path]:
    """TFRecord files with those photos' bytes, as `write` makes them."""

    def write_all(folder: Path) -> None:
        for shard in range(WORKERS):
            jpegs = [path.read_bytes() for path in photos()[shard::WORKERS]]
            write(folder / f"{shard}.tfrecord", jpegs)

    return sorted(made_once(name, write_all).glob("*.tfrecord"))


def epoch_of(batches: Iterable[Any]) -> Callable[[], int]:
    """First checks that every image comes once, with each pixel as when it was made."""
    expected = (photos()[0].parent / "digests.txt").read_text().split()
    found = sorted(digest_of(image) for batch in batches for image in numpy.asarray(batch))
    if found != expected:
        raise ValueError(f"{len(set(expected) - set(found))} of {COUNT} images came out otherwise")
    return lambda: sum(len(batch) for batch in batches)
