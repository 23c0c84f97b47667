"""Source: two readings of a clock that the user's code subtracts, and those that timeit takes."""

import contextlib
import functools
import os
import sys
import time
from typing import Any, Callable, Dict, List, NamedTuple, Set

from ..after_import import keep_from_compiler
from ..stack import value_in
from ..timeline.recorder import now
from .places import line_of, place_of, runs_users_code
from .readings import Readings

CLOCKS = ("time", "perf_counter", "monotonic", "process_time")
TIMEIT_LOOPS = ("<timeit-src>", "<magic-timeit>")
# Its clock waits for the GPU, and is given to timeit.
TORCH_TIMER = os.path.join("torch", "utils", "benchmark", "utils", "timer.py")


class Start(NamedTuple):
    reading: float
    moment: int
    place: str


class Clock:
    """Not a function, since a clock that is kept in a class must not become a method."""

    def __init__(self, name: str, pairs: "ClockPairs") -> None:
        self.read: Callable[[], float] = getattr(time, name)
        self.seconds_per_unit = 1e-9 if name.endswith("_ns") else 1
        self.sees_pauses = not name.startswith("process")
        self.pairs = pairs
        self.name = name
        functools.update_wrapper(self, self.read)

    def __reduce__(self) -> str:
        return self.name

    def __call__(self) -> float:
        reading = self.read()
        try:
            frame = sys._getframe(1)
        except ValueError:
            return reading
        if frame.f_code.co_filename in self.pairs.other_files:
            return reading
        # Inside a compiled function, Dynamo would take every frame of ours.
        dynamo: Any = "torch._dynamo" in sys.modules and sys.modules["torch"]._C._dynamo.eval_frame
        compiler = dynamo and dynamo.set_eval_frame(None)
        try:
            return self.pairs.on_reading(self, reading, frame)
        finally:
            if dynamo:
                dynamo.set_eval_frame(compiler)


def picks_own_count(frame: Any) -> bool:
    while frame is not None:
        code = frame.f_code
        if code.co_name.endswith("autorange"):
            return True
        if code.co_name == "timeit" and "opts" in code.co_varnames:  # IPython's
            return "n" not in value_in(frame, "opts")
        frame = frame.f_back
    return False


class ClockPairs:
    def __init__(self, readings: Readings) -> None:
        self.readings = readings
        self.other_files: Set[str] = set()
        # The latest at each place, without its labels.
        self.starts: Dict[str, Start] = {}
        # By the line that ends a timer, the start that it last ended.
        self.ended: Dict[str, Start] = {}
        self.clocks: List[Clock] = []

    def watch(self) -> None:
        keep_from_compiler(Clock.__call__.__code__)
        for name in CLOCKS + tuple(name + "_ns" for name in CLOCKS):
            if hasattr(time, name):
                self.clocks.append(Clock(name, self))
                setattr(time, name, self.clocks[-1])

    def stop_watching(self) -> None:
        while self.clocks:
            clock = self.clocks.pop()
            setattr(time, clock.name, clock.read)

    def on_reading(self, clock: Clock, reading: float, frame: Any) -> float:
        """Returns what the program gets. Our own time falls before a start and after an end."""
        file = frame.f_code.co_filename
        if file in TIMEIT_LOOPS:
            return self.in_timeit(clock, reading, frame)
        if file.endswith(TORCH_TIMER):
            return self.on_reading(clock, reading, frame.f_back)
        if not runs_users_code(frame):
            if file != "<string>":
                self.other_files.add(file)
            return reading
        from .source_text import clock_use_at

        use = clock_use_at(file, frame.f_lineno)
        if use.is_returned and frame.f_back:
            return self.on_reading(clock, reading, frame.f_back)
        self.end_pair(clock, reading, frame, use)
        return self.start(clock, frame) if use.is_stored else reading

    def start(self, clock: Clock, frame: Any) -> float:
        place = place_of(frame)[1]
        lines = place.partition("\t")[0]
        self.readings.begin(place)
        start = self.starts[lines] = Start(clock.read(), now(), place)
        return start.reading

    def end_pair(self, clock: Clock, reading: float, frame: Any, use: Any) -> None:
        found: List[Start] = []
        for expression in use.starts:
            with contextlib.suppress(Exception):
                value = value_in(frame, expression)
                found += [start for start in list(self.starts.values()) if start.reading is value]
        if not found:
            return
        start, line = max(found, key=lambda one: one.moment), line_of(frame)
        # A line that keeps looking at one start tells the time of day, and times no work.
        calls = int(self.ended.get(line) is not start)
        self.ended[line] = start
        if use.is_summed:
            self.readings.recorder.mark("summed", place=line + " " + start.place)
        self.end(clock, reading, start, line, calls)

    def end(self, clock: Clock, reading: float, start: Start, line: str, calls: int) -> None:
        self.readings.end(start.place)
        place = line + " " + start.place
        self.readings.check_gpu(place)
        seconds = (reading - start.reading) * clock.seconds_per_unit
        self.readings.add("timer", place, seconds, calls, start.moment * clock.sees_pauses)

    def in_timeit(self, clock: Clock, reading: float, frame: Any) -> float:
        import dis

        began = value_in(frame, "locals().get('_t0')")
        if began is None:
            if picks_own_count(frame):
                self.readings.note_own_count()
            return self.start(clock, frame)
        # The statement that is timed may read a clock too.
        if frame.f_lineno < max(line or 0 for _, line in dis.findlinestarts(frame.f_code)) - 1:
            return reading
        calls = value_in(frame.f_back, "locals().get('number')")
        for start in list(self.starts.values()):
            if start.reading is began and calls:
                self.end(clock, reading, start, start.place.split()[0], calls)
                if picks_own_count(frame):
                    self.readings.note_own_count(since=start.moment)
        return reading
