"""Turns what timers and suites measure into spans, for judge/job/timers.cpp."""

import atexit
import contextlib
import sys
from typing import Any, Dict, Iterator, Optional

from ..timeline.recorder import Recorder, now
from ..timeline.turns import TimerTurns


def is_gpu_busy() -> bool:
    cuda: Any = getattr(sys.modules.get("torch"), "cuda", None)
    with contextlib.suppress(Exception):
        # Asking would break the capture of a graph.
        if cuda.is_initialized() and not cuda.is_current_stream_capturing():
            return not cuda.current_stream().query()
    return False


class Readings:
    def __init__(self, recorder: Recorder, job: Dict[str, Any]) -> None:
        self.recorder = recorder
        # The names of the only cases of a suite that are to be run, if there are any.
        self.only = job.get("only")
        turns = job.get("turns")
        self.turns = (
            TimerTurns(recorder, turns) if turns and turns["marker"][0] == "timer" else None
        )
        # The place whose Python is profiled, while it runs.
        self.profiled = job.get("profiled")
        self.profiles: Any = None
        self.self_counted = 0
        if self.profiled:
            from ..explaining import Explaining

            self.profiles = Explaining.profiles
            atexit.register(self.profiles.stop, "main")

    def is_wanted(self, name: str) -> bool:
        return not self.only or name in self.only

    def begin(self, place: str) -> None:
        if self.turns:
            self.turns.before(place)
        if place == self.profiled:
            self.profiles.resume_with_children()

    def end(self, place: str) -> None:
        if place == self.profiled:
            self.profiles.pause_with_children()

    def add(
        self, kind: str, place: str, seconds: float, calls: int, start: Optional[int] = None
    ) -> None:
        """With a `start`, a pause since then is taken out of the seconds."""
        end = now()
        self.recorder.add((kind, start or end, end, calls, float(seconds), place))
        self.write_if_due()

    def check_gpu(self, place: str) -> None:
        if is_gpu_busy():
            self.recorder.mark("unfinished", place=place)

    def note_own_count(self, since: Optional[int] = None) -> None:
        """Before and after a timer that chooses how much work it does."""
        self.self_counted += 1
        end = now()
        self.recorder.add(("autorange", since or end, end, 0, 0, ""))
        self.write_if_due()

    def begin_case(self, name: str) -> None:
        self.recorder.mark("suite")
        if self.turns:
            self.turns.before(name)
        self.write_if_due()

    @contextlib.contextmanager
    def running(self, name: str) -> Iterator[None]:
        self.begin(name)
        try:
            yield
        finally:
            self.end(name)

    def fail(self, name: str, cause: str) -> None:
        self.recorder.mark("failure", place=name + "\t" + " ".join(cause.split())[:300])

    def write_if_due(self) -> None:
        if now() >= self.recorder.next_write:
            self.recorder.write()
