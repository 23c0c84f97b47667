"""Collects the spans of one process, and writes them to its file in the run's folder."""

import collections
import json
import os
import threading
from time import perf_counter
from typing import Any, Callable, Deque, Dict, List, Tuple

SECONDS_BETWEEN_WRITES = 0.05

# The kind, the start, the end, a count, a value and the place.
Span = Tuple[str, float, float, float, float, str]


class Recorder:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        # Appending to it is safe on any thread.
        self.spans: Deque[Span] = collections.deque()
        self.add = self.spans.append
        # What the perfrepro command asks of this run; see workloads/command/run.hpp.
        self.requests: Dict[str, Any] = {}
        self.requests_size = 0
        # Called after each span of work with its kind, its place and a tensor of it or None.
        self.after_work: List[Callable[[str, str, Any], None]] = []
        self.before_write: List[Callable[[], None]] = []
        self.start_process()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.start_process)

    def start_process(self) -> None:
        self.spans.clear()
        self.file = -1
        self.next_write = 0.0
        self.writing = threading.Lock()

    def mark(self, kind: str, count: float = 0, value: float = 0, place: str = "") -> None:
        now = perf_counter()
        self.add((kind, now, now, count, value, place))

    def add_work(self, span: Span, tensor: Any) -> None:
        """For the spans that may be steps. Only they lead to a write."""
        self.add(span)
        for listener in self.after_work:
            listener(span[0], span[5], tensor)
        if span[2] >= self.next_write:
            self.write()

    def write(self) -> None:
        if not self.writing.acquire(blocking=False):
            return
        try:
            start = perf_counter()
            self.read_requests()
            for listener in self.before_write:
                listener()
            spans = [self.spans.popleft() for _ in range(len(self.spans))]
            text = "".join(["%s %.7f %.7f %r %r %s\n" % span for span in spans])  # noqa: UP031
            if self.file < 0:
                path = os.path.join(self.folder, f"{os.getpid()}.spans")
                self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            os.write(self.file, text.encode(errors="replace"))
            self.next_write = perf_counter() + SECONDS_BETWEEN_WRITES
            self.add(("own", start, perf_counter(), 0, 0, ""))
        finally:
            self.writing.release()

    def read_requests(self) -> None:
        path = os.path.join(self.folder, "requests.json")
        # It only ever grows.
        size = os.stat(path).st_size
        if size != self.requests_size:
            with open(path, encoding="utf-8") as file:
                self.requests, self.requests_size = json.load(file), size
