"""Pauses for the other side, after a step or before a timer; see workloads/command/turn_pipes.hpp.

Nothing is interrupted, so a sleep or a wait within either takes as long as it would have.
"""

import contextlib
import os
import struct
import threading
import time
from typing import Any, Dict, Set

from .recorder import MOST_WORK_BETWEEN_TICKS, Recorder, Span, now

MOST_TURNS_COUNTED_AT_A_TIMER = 1000
PAUSED = struct.Struct("ii")
RESUMED = struct.Struct("i")


def pause(recorder: Recorder, progress: int = 0, shares_core: bool = False) -> None:
    start = now()
    # Opened anew, since a program may close descriptors that it does not know.
    pipes = [os.open(os.path.join(recorder.folder, x), os.O_RDWR) for x in ("paused", "resumed")]
    os.write(pipes[0], PAUSED.pack(min(progress, 2**30), current_core() if shares_core else -1))
    (core,) = RESUMED.unpack(os.read(pipes[1], RESUMED.size))
    for pipe in pipes:
        os.close(pipe)
    if shares_core:
        move_to(core)
    recorder.add(("pause", start, now(), 0, 0, ""))
    recorder.write()


def current_core() -> int:
    with contextlib.suppress(OSError), open("/proc/thread-self/stat", "rb") as file:
        return int(file.read().rpartition(b")")[2].split()[36])
    return -1


def move_to(core: int) -> None:
    """The thread is not held there, so the program keeps all its cores."""
    allowed = os.sched_getaffinity(0)
    if core in allowed:
        os.sched_setaffinity(0, {core})
        os.sched_setaffinity(0, allowed)


def seconds_of_other_threads() -> float:
    clocks = time.CLOCK_PROCESS_CPUTIME_ID, time.CLOCK_THREAD_CPUTIME_ID
    return time.clock_gettime(clocks[0]) - time.clock_gettime(clocks[1])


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


class TimerTurns:
    """A slower side takes more turns, so progress is told by the timers that have been reached."""

    def __init__(self, recorder: Recorder, request: Dict[str, Any]) -> None:
        self.recorder = recorder
        self.seconds = request["seconds"]
        self.turn_ends = self.progress = 0
        self.reached: Set[str] = set()
        self.other_threads_before = 0.0
        self.pausing = threading.Lock()
        # The cores of a shared host change their speeds independently. But a core of another NUMA
        # node would be far from this process's memory.
        self.shares_core = not os.path.exists("/sys/devices/system/node/node1")

    def before(self, place: str) -> None:
        is_new = place not in self.reached
        if is_new:
            self.reached.add(place)
            self.progress = MOST_TURNS_COUNTED_AT_A_TIMER * len(self.reached)
        if now() < self.turn_ends:
            return
        # Threads that are woken together share a core at first, and the next call would stall.
        is_parallel = seconds_of_other_threads() - self.other_threads_before > self.seconds / 4
        if (is_parallel and not is_new) or not self.pausing.acquire(blocking=False):
            return
        pause(self.recorder, self.progress, self.shares_core)
        self.other_threads_before = seconds_of_other_threads()
        self.progress += 1
        self.turn_ends = now() + int(self.seconds * 1e9)
        self.pausing.release()
