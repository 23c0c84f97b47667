"""Source: the size of the loss, or of a module's output, at calls 1, 2, 4, 8 and so on."""

import contextlib
from typing import Any, Dict

import torch

from .gpu import GpuClock
from .hooks import first_tensor
from .recorder import Recorder, now


class Results:
    def __init__(self, recorder: Recorder, clock: GpuClock) -> None:
        self.recorder = recorder
        self.clock = clock
        self.counts: Dict[str, int] = {}

    def note(self, kind: str, place: str, value: Any) -> None:
        count = self.counts[place] = self.counts.get(place, 0) + 1
        if count & (count - 1) or self.clock.captures:
            return
        start, tensor = now(), first_tensor(value)
        # A subclass may be a fake or a shard, on which an op has other effects.
        if type(tensor) is not torch.Tensor or not tensor.is_floating_point():
            return
        is_on_gpu = tensor.device == self.clock.device
        if (not is_on_gpu and tensor.device.type != "cpu") or tensor.layout != torch.strided:
            return

        def add() -> None:
            self.recorder.mark(kind, count, float(size), place)

        with contextlib.suppress(RuntimeError, NotImplementedError):  # as under vmap
            # Of a part, so that it takes no memory to speak of.
            part = tensor.detach()
            part = part[(0,) * max(part.dim() - 1, 0)] if part.numel() > 1 << 16 else part
            size = part.float().abs().mean().to("cpu", non_blocking=True)
            self.clock.queue_event(add) if is_on_gpu else add()
        self.recorder.add(("own", start, now(), 0, 0, ""))
