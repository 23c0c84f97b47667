"""Puts the sources of spans in place, once torch has been imported."""

import os
import sys
import threading
import time
from time import perf_counter
from typing import Any, Callable, Dict

import torch

from .gpu import GpuClock, watch_graphs
from .hooks import Nesting, hide_from_dynamo, watched
from .loaders import watch_loaders
from .loops import find_counts
from .modules import watch_modules
from .recorder import Recorder
from .results import Results
from .training import watch_backward, watch_compiling, watch_optimizers, watch_saving
from .turns import Turns

# Asking the GPU's allocator is slow.
SECONDS_BETWEEN_MEMORY_READINGS = 1


def seconds_per_span(folder: str) -> float:
    """What recording adds to a call."""
    calls, recorder = 300, Recorder(folder)
    recorder.next_write = sys.maxsize

    def add(start: int, end: int, *_: Any) -> None:
        recorder.add_work(("call", start, end, 0, 0, ""), None)

    def quickest(function: Callable[..., Any]) -> float:
        times = []
        for _ in range(3):
            start = perf_counter()
            for _ in range(calls):
                function(calls)
            times.append(perf_counter() - start)
        return min(times) / calls

    return quickest(watched(abs, set(), add)) - quickest(abs)


def rank() -> int:
    distributed: Any = getattr(torch, "distributed", None)
    if distributed and distributed.is_available() and distributed.is_initialized():
        return int(distributed.get_rank())
    return int(os.environ["RANK"]) if os.environ.get("RANK", "").isdigit() else 0


class Watcher:
    def __init__(
        self, recorder: Recorder, job: Dict[str, Any], hold_settings: Callable[[], None]
    ) -> None:
        self.job = job
        self.recorder = recorder
        self.hold_settings = hold_settings
        self.process = 0
        self.passes: Any = None
        self.next_memory_reading = 0.0
        self.cost = seconds_per_span(recorder.folder)
        nesting: Nesting = set()
        self.clock = GpuClock(recorder)
        results = Results(recorder, self.clock)
        recorder.before_write += [self.add_counters, self.start_passes]
        if "turns" in job:
            Turns(recorder, job["turns"])
        hide_from_dynamo()
        watch_modules(recorder, nesting, results)
        watch_loaders(recorder, nesting)
        watch_graphs(recorder, nesting, self.clock)
        watch_optimizers(recorder)
        watch_backward(recorder, results)
        watch_saving(recorder)
        watch_compiling(recorder)

    def add_counters(self) -> None:
        mark = self.recorder.mark
        if torch.utils.data.get_worker_info() is not None:
            self.recorder.fields.clear()  # its modules are transforms
            return
        if self.process != os.getpid():
            self.process = os.getpid()
            self.hold_settings()
        is_main = threading.current_thread() is threading.main_thread()
        mark("process", rank(), self.cost, "" if is_main else "thread")
        self.recorder.mark_usage()
        mark("thread", 0, time.clock_gettime(time.CLOCK_THREAD_CPUTIME_ID))
        for count in find_counts():
            mark(*count)
        if self.clock.device is not None and perf_counter() >= self.next_memory_reading:
            self.next_memory_reading = perf_counter() + SECONDS_BETWEEN_MEMORY_READINGS
            mark("gpu_memory", 0, torch.cuda.max_memory_allocated(self.clock.device) / 2**20)

    def start_passes(self) -> None:
        request = self.recorder.requests.get("pass")
        if request and self.passes is None and request["rank"] == rank():
            from .passes import Passes

            self.passes = Passes(self.recorder, self.job)
            self.recorder.on_tick.append(self.passes.after_work)
            self.recorder.work_between_ticks = 1

    def finish(self) -> None:
        if self.passes:
            self.passes.finish()
        self.process, self.next_memory_reading = os.getpid(), 0
