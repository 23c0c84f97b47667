"""Watches the start of a script, and says what marks its steps; see workloads/command/steps.hpp."""

import re
import sys
import time
from typing import Any, Callable, Dict, List, Optional, Set, Tuple

import torch

from .compile_log import traced_frames
from .step_events import StepEvents

Plan = Dict[str, Any]
# "optimizer" or "module", the class, and the number among its kind.
Marker = Tuple[str, str, int]

ENOUGH_STEPS = 12
# Slow steps are not waited for that long, nor is an optimizer that was made but does not step.
PATIENCE_SECONDS = 10
MOST_STEPS = 50
# A script may validate before it trains.
SECONDS_FOR_INFERENCE = 1
SECONDS_FOR_TRAINING_TO_BEGIN = 30


def may_train() -> bool:
    try:
        with open(sys.modules["__main__"].__file__ or "", "rb") as file:
            return re.search(rb"optim\b|\.backward\(|\.fit\(|\.train\(\)", file.read()) is not None
    except (AttributeError, OSError):
        return False


class StepFinder:
    def __init__(self, events: StepEvents, wanted: str, report: Callable[[Plan], None]) -> None:
        """`wanted` is "auto", "optimizer" or "module"."""
        self.events = events
        self.wanted = wanted
        self.report = report
        self.history: List[Tuple[Marker, Set[str]]] = []
        self.counts: Dict[Marker, int] = {}
        self.seconds: Dict[Marker, float] = {}
        self.since = 0.0
        self.expects_training: Optional[bool] = None
        self.awaits_training = False
        if wanted != "module":
            events.watch_optimizers(self.on_optimizer)
        if wanted != "optimizer":
            events.watch_modules(self.on_module)

    def note(self, marker: Marker, seconds: float = 0) -> float:
        """Returns the seconds since the first of its kind."""
        if not self.history or self.history[0][0][0] != marker[0]:
            self.history, self.counts, self.seconds = [], {}, {}
            self.since = time.perf_counter()
        self.history.append((marker, self.events.marks))
        self.events.marks = set()
        # The first call may compile or load, and says little of the later ones.
        self.seconds[marker] = self.seconds[marker] + seconds if marker in self.seconds else 0
        self.counts[marker] = self.counts.get(marker, 0) + 1
        return time.perf_counter() - self.since

    def on_optimizer(self, number: int, name: str) -> None:
        self.events.stop_watching_modules()
        watched = self.note(("optimizer", name, number))
        chosen = self.choose()
        if chosen is None:
            return
        has_seen_all = sum(count > 1 for count in self.counts.values()) >= len(
            self.events.made_optimizers
        )
        enough = ENOUGH_STEPS if has_seen_all else MOST_STEPS
        if self.counts[chosen] >= enough or watched > PATIENCE_SECONDS * (1 if has_seen_all else 3):
            self.report(self.plan(chosen))

    def on_module(self, _: Any, name: str, number: int, seconds: float) -> None:
        watched = self.note(("module", name, number), seconds)
        if self.expects_training is None:
            self.expects_training = may_train()
        waits = self.wanted == "auto" and (self.expects_training or self.events.made_optimizers)
        if waits and watched > SECONDS_FOR_INFERENCE and not self.awaits_training:
            self.awaits_training = True
            self.report({"kind": "none", "steps_seen": 0, "awaits_training": True})
        if watched < (SECONDS_FOR_TRAINING_TO_BEGIN if waits else SECONDS_FOR_INFERENCE):
            return
        chosen = self.choose()
        if chosen and (self.counts[chosen] >= ENOUGH_STEPS or watched > PATIENCE_SECONDS):
            self.report(self.plan(chosen))

    def choose(self) -> Optional[Marker]:
        """The module that takes longest, or the optimizer that closes a round of them all."""
        repeated = [marker for marker, count in self.counts.items() if count > 1]
        if not repeated:
            return None
        if repeated[0][0] == "module":
            return max(repeated, key=lambda marker: self.seconds[marker])
        return min(repeated, key=lambda marker: (self.counts[marker], -marker[2]))

    def has_idle_optimizer(self) -> bool:
        return bool(self.events.made_optimizers and not self.events.optimizer_numbers)

    def plan(self, chosen: Marker) -> Plan:
        steps: List[Set[str]] = [set()]
        for marker, marks in self.history:
            steps[-1] |= marks
            if marker == chosen:
                steps.append(set())
        whole = steps[1:-1]
        return {
            "kind": chosen[0],
            "class": chosen[1],
            "number": chosen[2],
            "optimizers": len(self.events.optimizer_numbers),
            "usual_marks": [
                mark
                for mark in set().union(*whole)
                if 2 * sum(mark in marks for marks in whole) > len(whole)
            ],
            "optimizer_is_idle": self.has_idle_optimizer(),
            "uses_gpu": bool(torch.cuda.is_initialized()),
            "compiles": traced_frames() > 0,
        }

    def at_exit(self, has_failed: bool) -> Plan:
        chosen = self.choose()
        if chosen and self.counts[chosen] >= ENOUGH_STEPS and not has_failed:
            return self.plan(chosen)
        return {
            "kind": "none",
            "steps_seen": max(self.counts.values(), default=0),
            "optimizer_is_idle": self.has_idle_optimizer(),
        }
