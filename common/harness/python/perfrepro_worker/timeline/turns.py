"""Pauses at the end of a step for the other side; see workloads/command/later_run.hpp.

Nothing is interrupted, so a sleep or a wait within a step takes as long as it would have.
"""

import os
from typing import Any, Dict

from .recorder import MOST_WORK_BETWEEN_TICKS, Recorder, Span, now


def pause(recorder: Recorder) -> None:
    start = now()
    # Opened anew, since a program may close descriptors that it does not know.
    pipes = [os.open(os.path.join(recorder.folder, x), os.O_RDWR) for x in ("paused", "resumed")]
    os.write(pipes[0], b".")
    os.read(pipes[1], 1)
    for pipe in pipes:
        os.close(pipe)
    recorder.add(("pause", start, now(), 0, 0, ""))
    recorder.write()


class Turns:
    def __init__(self, recorder: Recorder, request: Dict[str, Any]) -> None:
        self.recorder = recorder
        self.marker = request["marker"]
        self.nanoseconds = int(request["seconds"] * 1e9)
        self.turn_ends = 0
        recorder.work_between_ticks = 1
        recorder.on_tick.append(self.after_work)

    def after_work(self, span: Span, _: Any) -> None:
        if span[2] < self.turn_ends:
            return
        self.recorder.work_between_ticks = 1
        if [span[0], span[5]] != self.marker:
            return
        pause(self.recorder)
        self.turn_ends = now() + self.nanoseconds
        self.recorder.work_between_ticks = MOST_WORK_BETWEEN_TICKS
