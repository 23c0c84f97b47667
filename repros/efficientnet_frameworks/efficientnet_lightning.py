"""The step of efficientnet_torch.py in Lightning's Trainer.

`fit` owns its loop, so it runs on a thread, where it waits after each step for the next call.
"""

import itertools
import queue
import threading
from collections.abc import Callable
from typing import Any

import lightning
import torch
from efficientnet_torch import make_batch, make_model, make_optimizer


class Classifier(lightning.LightningModule):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.model = make_model()
        self.next_call = threading.Semaphore(0)
        # A step's loss, or what ended `fit`.
        self.outcomes: queue.SimpleQueue[object] = queue.SimpleQueue()

    def configure_optimizers(self) -> Any:
        return make_optimizer(self.model)

    def training_step(self, batch: list[Any]) -> Any:
        return torch.nn.functional.cross_entropy(self.model(batch[0]), batch[1])

    def on_train_batch_end(self, outputs: dict[str, Any], *_: Any) -> None:
        self.outcomes.put(outputs["loss"])
        self.next_call.acquire()


def training_step(device: str, batch: int) -> Callable[[], object]:
    classifier = Classifier()
    gpus = [torch.cuda.current_device()] if device != "cpu" else None
    trainer = lightning.Trainer(
        accelerator="cuda" if gpus else "cpu",
        devices=gpus or 1,
        max_epochs=1,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    batches = itertools.repeat([tensor.to(device) for tensor in make_batch(batch)])

    def fit() -> None:
        classifier.next_call.acquire()
        try:
            trainer.fit(classifier, batches)
        except BaseException as error:
            classifier.outcomes.put(error)

    def step() -> object:
        classifier.next_call.release()
        outcome = classifier.outcomes.get()
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    threading.Thread(target=fit, daemon=True).start()
    return step


def bench_train(device: str) -> Callable[[], object]:
    return training_step(device, 16)


def bench_train_batch1(device: str) -> Callable[[], object]:
    return training_step(device, 1)
