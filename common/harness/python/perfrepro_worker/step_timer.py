"""Hands control to the driver at the end of each of a script's steps."""

import collections
import time
from typing import Any, Callable, Deque, Dict, Optional

import torch

from .command_adapter import CommandAdapter
from .step_events import StepEvents

# The first steps load, compile and fill queues.
WARM_UP_STEPS = 3
WARM_UP_SECONDS = 2
# How far the host may be ahead of the GPU, so that the GPU never waits for us.
STEPS_AHEAD = 2
# After a longer pause the GPU's queue may have run dry, and the next steps would seem quick.
LONGEST_PAUSE_SECONDS = 0.002


class StepTimer:
    def __init__(
        self,
        events: StepEvents,
        plan: Dict[str, Any],
        connect: Callable[[], Optional[CommandAdapter]],
    ) -> None:
        self.events = events
        self.plan = plan
        self.connect = connect
        self.adapter: Optional[CommandAdapter] = None
        self.steps = 0
        self.first_step_end = 0.0
        self.is_passive = False
        self.queued: Deque[Any] = collections.deque()
        self.steps_to_refill = 0
        events.on_mark = self.on_mark
        if plan["kind"] == "optimizer":
            events.watch_optimizers(self.on_optimizer)
        else:
            events.watch_modules(self.on_module)

    def on_mark(self, mark: str) -> None:
        if self.adapter and mark not in self.plan["usual_marks"] and self.events.is_own_process():
            self.adapter.set_step_aside(True)

    def on_optimizer(self, number: int, _: str) -> None:
        if number == self.plan["number"]:
            self.on_step()

    def on_module(self, module: Any, name: str, number: int, _: float) -> None:
        if (name, number) == (self.plan["class"], self.plan["number"]):
            self.events.watch_module(module, self.on_step)
            self.on_step()

    def warm_up(self) -> None:
        if self.steps == 1:
            if self.plan["uses_gpu"] and torch.cuda.is_initialized():
                torch.cuda.synchronize()
            self.first_step_end = time.monotonic()
        if self.steps >= WARM_UP_STEPS or time.monotonic() > self.first_step_end + WARM_UP_SECONDS:
            self.adapter = self.connect()
            self.is_passive = self.adapter is None
            if self.adapter:
                self.adapter.first_step_end = self.first_step_end
                self.adapter.start()
                self.steps_to_refill = STEPS_AHEAD if self.plan["uses_gpu"] else 0

    def keep_pace_with_gpu(self) -> None:
        event: Any = torch.cuda.Event()
        event.record()
        self.queued.append(event)
        if len(self.queued) > STEPS_AHEAD:
            self.queued.popleft().synchronize()

    def on_step(self) -> None:
        if self.is_passive:
            return
        self.steps += 1
        events = self.events
        if self.adapter is None:
            self.warm_up()
        else:
            is_unusual = not events.marks.issubset(self.plan["usual_marks"])
            if is_unusual:
                self.adapter.set_step_aside(False)
            on_gpu = self.plan["uses_gpu"]
            if on_gpu:
                self.keep_pace_with_gpu()
            is_refilling = self.steps_to_refill > 0
            self.steps_to_refill -= is_refilling
            start = time.perf_counter()
            self.adapter.end_step(events.waited_seconds, is_unusual, is_refilling)
            if on_gpu and (is_unusual or time.perf_counter() - start > LONGEST_PAUSE_SECONDS):
                self.steps_to_refill = STEPS_AHEAD
        events.waited_seconds = 0
        events.marks.clear()
