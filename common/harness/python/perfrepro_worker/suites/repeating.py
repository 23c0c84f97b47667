"""Times a function of a suite whose own runner is not used."""

import contextlib
import gc
import itertools
from typing import Any, Callable, Iterator

from ..timeline.recorder import now
from ..timers.readings import Readings

# Far less than a suite takes by itself, since its processes differ more than its calls do.
SECONDS_A_CASE = 0.1
SECONDS_A_READING = 0.005
MOST_READINGS = 500


@contextlib.contextmanager
def without_collections(is_asked: bool = True) -> Iterator[None]:
    switches = is_asked and gc.isenabled()
    if switches:
        gc.disable()
    try:
        yield
    finally:
        if switches:
            gc.enable()


def seconds_of(call: Callable[[], Any], calls: int = 1) -> float:
    start = now()
    for _ in itertools.repeat(None, calls):
        call()
    return (now() - start) / 1e9


def calls_for_a_reading(call: Callable[[], Any]) -> int:
    calls = 1
    while True:
        seconds = seconds_of(call, calls)
        if seconds > SECONDS_A_READING / 4:
            return int(calls * SECONDS_A_READING / seconds) + 1
        calls *= 4


def repeat(
    readings: Readings,
    name: str,
    call: Callable[[], Any],
    set_up: Callable[[], None] = lambda: None,
    tear_down: Callable[[], None] = lambda: None,
    fixed_calls: int = 0,
    seconds: float = SECONDS_A_CASE,
) -> None:
    def read(calls: int) -> float:
        with readings.running(name):
            taken = seconds_of(call, calls)
        readings.check_gpu(name)
        readings.add("benchmark", name, taken, calls)
        return taken

    calls = fixed_calls or 1
    set_up()
    if read(calls) < seconds and not fixed_calls:
        calls = calls_for_a_reading(call)
    tear_down()
    # The clock would also count the other side's turns.
    spent = 0.0
    for _ in range(MOST_READINGS):
        spent += seconds_of(set_up) + read(calls) + seconds_of(tear_down)
        if spent > seconds:
            return
