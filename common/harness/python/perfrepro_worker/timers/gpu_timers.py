"""Sources: CUDA events and Triton's benchmarks, where the user's own code reads them."""

import functools
import sys
from typing import Any, Callable

from ..after_import import after_import
from ..timeline.recorder import now
from .places import place_of, runs_users_code
from .readings import Readings


def watch_gpu_timers(readings: Readings) -> None:
    def watch(owner: Any, name: str, picks_own_count: bool) -> None:
        original: Callable[..., Any] = getattr(owner, name)

        @functools.wraps(original)
        def timer(*arguments: Any, **keywords: Any) -> Any:
            if not runs_users_code(sys._getframe(1)):
                return original(*arguments, **keywords)
            line, place = place_of(sys._getframe(1))
            if picks_own_count:
                readings.note_own_count()
            with readings.running(place):
                start = now()
                result = original(*arguments, **keywords)
            if picks_own_count:
                readings.note_own_count(since=start)
            # Of several quantiles, the median is asked for first.
            milliseconds = result[0] if isinstance(result, (list, tuple)) else result
            readings.add("timer", line + " " + place, milliseconds / 1e3, 1)
            return result

        setattr(owner, name, timer)

    def on_torch() -> None:
        event = getattr(getattr(sys.modules["torch"], "cuda", None), "Event", None)
        if hasattr(event, "elapsed_time"):
            watch(event, "elapsed_time", picks_own_count=False)

    def on_triton() -> None:
        for name in ("do_bench", "do_bench_cudagraph"):
            if hasattr(sys.modules["triton.testing"], name):
                watch(sys.modules["triton.testing"], name, picks_own_count=True)

    after_import("torch", on_torch)
    after_import("triton.testing", on_triton)
