"""Collects the spans of one process, and writes them to its file in the run's folder.

What runs for each span runs with cold caches, where a line of Python takes up to a microsecond.
So all that can wait is left to the next tick.
"""

import json
import os
import threading
import time
from typing import Any, Callable, Dict, List, Tuple

# Nanoseconds, since whole numbers are several times quicker to print. Python 3.6 lacks them.
now: Callable[[], int] = getattr(time, "perf_counter_ns", lambda: int(time.perf_counter() * 1e9))

NANOSECONDS_BETWEEN_TICKS = 20_000_000
NANOSECONDS_BETWEEN_WRITES = 100_000_000
# The host may queue hundreds of steps for the GPU in a moment.
MOST_WORK_BETWEEN_TICKS = 32

# The kind, the start, the end, a count, a value and the place.
Span = Tuple[str, int, int, float, float, str]
LINE = "%s %d %d %r %r %s\n"
FIELDS = LINE.count("%")


class Recorder:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        # The fields of all spans in a row. Extending it is safe on any thread.
        self.fields: List[Any] = []
        self.add: Callable[[Span], None] = self.fields.extend
        # What the perfrepro command asks of this run; see workloads/command/run.hpp.
        self.requests: Dict[str, Any] = {}
        self.requests_size = 0
        # Called with a span of work, and with a tensor or device of it or None.
        self.on_tick: List[Callable[[Span, Any], None]] = []
        self.before_write: List[Callable[[], None]] = []
        self.work_between_ticks = MOST_WORK_BETWEEN_TICKS
        self.start_process()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.start_process)

    def start_process(self) -> None:
        self.fields.clear()
        self.file = -1
        self.next_tick = self.next_write = self.work_until_tick = 0
        self.writing = threading.Lock()

    def mark(self, kind: str, count: float = 0, value: float = 0, place: str = "") -> None:
        moment = now()
        self.add((kind, moment, moment, count, value, place))

    def mark_usage(self) -> None:
        import resource

        mebibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        self.mark("usage", mebibytes, time.process_time())

    def add_work(self, span: Span, tensor: Any) -> None:
        """For the spans that are repeated. Only they lead to a tick."""
        self.add(span)
        self.work_until_tick -= 1
        if self.work_until_tick <= 0 or span[2] >= self.next_tick:
            self.tick(span, tensor)

    def tick(self, span: Span, tensor: Any) -> None:
        for listener in self.on_tick:
            listener(span, tensor)
        if span[2] >= self.next_write:
            self.write()
        self.next_tick = span[2] + NANOSECONDS_BETWEEN_TICKS
        self.work_until_tick = self.work_between_ticks

    def write(self) -> None:
        if not self.writing.acquire(blocking=False):
            return
        try:
            start = now()
            self.read_requests()
            for listener in self.before_write:
                listener()
            fields = tuple(self.fields)
            del self.fields[: len(fields)]
            if self.file < 0:
                path = os.path.join(self.folder, f"{os.getpid()}.spans")
                self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            os.write(self.file, (LINE * (len(fields) // FIELDS) % fields).encode(errors="replace"))
            self.next_write = now() + NANOSECONDS_BETWEEN_WRITES
            self.add(("own", start, now(), 0, 0, ""))
        finally:
            self.writing.release()

    def read_requests(self) -> None:
        path = os.path.join(self.folder, "requests.json")
        # It only ever grows.
        size = os.stat(path).st_size
        if size != self.requests_size:
            with open(path, encoding="utf-8") as file:
                self.requests, self.requests_size = json.load(file), size
