"""Times a function of a suite whose own runner is not used."""

import itertools
from typing import Any, Callable

from ..timeline.recorder import now
from ..timers.readings import Readings

# Far less than a suite takes by itself, since its processes differ more than its calls do.
SECONDS_A_CASE = 0.1
SECONDS_A_READING = 0.01
FEWEST_READINGS = 2


def repeat(
    readings: Readings,
    name: str,
    call: Callable[[], Any],
    set_up: Callable[[], None] = lambda: None,
    tear_down: Callable[[], None] = lambda: None,
    fixed_calls: int = 0,
) -> None:
    calls, deadline = fixed_calls or 1, 0
    for taken in itertools.count(1):
        set_up()
        with readings.running(name):
            start = now()
            for _ in itertools.repeat(None, calls):
                call()
            seconds = (now() - start) / 1e9
        readings.check_gpu(name)
        readings.add("benchmark", name, seconds, calls)
        tear_down()
        deadline = deadline or now() + int(SECONDS_A_CASE * 1e9)
        if taken >= FEWEST_READINGS and now() > deadline:
            return
        calls = fixed_calls or max(1, int(calls * SECONDS_A_READING / max(seconds, 1e-7)))
