"""Source: the passes of DataLoaders and the wait for each batch. It ends a pass when asked to."""

import functools
import itertools
from typing import Any, NamedTuple

import torch

from ..after_import import keep_from_compiler
from .hooks import Nesting, first_tensor, is_compiling, watch, watched
from .modules import sizes_of
from .recorder import Recorder
from .trainers import lightning_trainer, skip_to_last_batch


class Pass(NamedTuple):
    number: int
    # By its sizes, since a loader may be made anew for each epoch.
    place: str
    length: int
    batch_size: int


def length_of(loader: Any) -> int:
    """0 if it is not known. Asking an iterable dataset would make the loader warn later."""
    if isinstance(loader.dataset, torch.utils.data.IterableDataset):
        return 0
    try:
        return len(loader._index_sampler)
    except (TypeError, NotImplementedError):
        return 0


def watch_loaders(recorder: Recorder, nesting: Nesting) -> None:
    """`nesting` is that of the modules: a transform may be one, also in a forked worker."""
    numbers = itertools.count(1)

    def after_iter(start: int, end: int, arguments: Any, _: Any, batches: Any) -> None:
        loader, length = arguments[0], length_of(arguments[0])
        size = loader.batch_size or getattr(loader.batch_sampler, "batch_size", None)
        size = size if isinstance(size, int) else 0
        # A single batch may be far from full, and is counted when it comes.
        samples = size if length != 1 else 0
        batches._perfrepro_pass = began = Pass(next(numbers), f"{length}x{size}", length, samples)
        recorder.add(("pass", start, end, length, began.number, began.place))

    def after_next(start: int, end: int, arguments: Any, _: Any, batch: Any) -> None:
        during = getattr(arguments[0], "_perfrepro_pass", None)
        if during:
            number, place, _, size = during
            size = size or sizes_of(first_tensor(batch))[0]
            recorder.add_work(("batch", start, end, size, number, place), None)

    def cut(batches: Any, during: Pass) -> None:
        recorder.requests["cut"].remove(during.number)
        trainer = lightning_trainer()
        if trainer and trainer.training:
            if skip_to_last_batch(trainer, during.length):
                recorder.mark("cut", 0, during.number, during.place)
        elif not trainer or trainer.num_val_batches == [during.length]:
            recorder.mark("cut", 0, during.number, during.place)
            batches._perfrepro_pass = None
            raise StopIteration

    def watch_iterator(iterator: Any) -> None:
        timed = watched(iterator.__next__, nesting, after_next)

        def next_unless_cut(batches: Any) -> Any:
            if not is_compiling() and "cut" in recorder.requests:
                during = getattr(batches, "_perfrepro_pass", None)
                if during and during.number in recorder.requests["cut"]:
                    cut(batches, during)
            return timed(batches)

        keep_from_compiler(next_unless_cut.__code__)
        iterator.__next__ = functools.update_wrapper(next_unless_cut, timed)

    data = torch.utils.data
    watch(data.DataLoader, "__iter__", nesting, after_iter)
    base = data.dataloader._BaseDataLoaderIter
    for iterator in [base, *base.__subclasses__()]:
        if "__next__" in vars(iterator):
            watch_iterator(iterator)
