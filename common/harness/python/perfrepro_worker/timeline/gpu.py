"""Source: replays of CUDA graphs, and when the GPU finished what the host had queued."""

import collections
import functools
from typing import Any, Callable, Deque, Optional, Tuple

import torch

from .hooks import Nesting, watch
from .recorder import Recorder, Span, now


class GpuClock:
    """Puts events into the GPU's queue and looks at them later, so it never waits."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.device: Any = None
        # No event may be recorded or asked about while any thread captures a graph.
        self.captures = 0
        self.queued: Deque[Tuple[int, Any, Optional[Callable[[], None]]]] = collections.deque()
        self.last_event: Any = None
        self.seconds = 0.0
        recorder.on_tick.append(self.on_tick)
        recorder.before_write.append(self.collect)

    def on_tick(self, _: Span, tensor: Any) -> None:
        if self.device is None:
            # The device of the work, and not the thread's: that may be a GPU of another rank.
            device = getattr(tensor, "device", tensor)
            if getattr(device, "type", "") != "cuda" or not torch.cuda.is_initialized():
                return
            self.device = device
        self.queue_event()

    def queue_event(self, when_done: Optional[Callable[[], None]] = None) -> None:
        if self.captures:
            return
        event = torch.cuda.Event(enable_timing=True)
        queued_at = now()
        event.record(torch.cuda.current_stream(self.device))
        self.queued.append((queued_at, event, when_done))

    def collect(self) -> None:
        while self.queued and not self.captures and self.queued[0][1].query():
            queued_at, event, when_done = self.queued.popleft()
            if self.last_event is not None:
                self.seconds += self.last_event.elapsed_time(event) / 1e3
            self.last_event = event
            self.recorder.add(("gpu", queued_at, queued_at, 0, self.seconds, ""))
            if when_done:
                when_done()


def watch_graphs(recorder: Recorder, nesting: Nesting, clock: GpuClock) -> None:
    graph: Any = getattr(torch.cuda, "CUDAGraph", None)
    if graph is None:
        return
    begin, end = graph.capture_begin, graph.capture_end

    @functools.wraps(begin)
    def capture_begin(*arguments: Any, **keywords: Any) -> Any:
        clock.captures += 1
        return begin(*arguments, **keywords)

    @functools.wraps(end)
    def capture_end(*arguments: Any, **keywords: Any) -> Any:
        try:
            return end(*arguments, **keywords)
        finally:
            clock.captures -= 1

    def after_replay(start: int, end: int, *_: Any) -> None:
        device = clock.device or torch.device("cuda", torch.cuda.current_device())
        recorder.add_work(("replay", start, end, 0, 0, ""), device)

    graph.capture_begin, graph.capture_end = capture_begin, capture_end
    watch(graph, "replay", nesting, after_replay)
