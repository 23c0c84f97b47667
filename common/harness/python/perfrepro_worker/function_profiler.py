"""Profiles one thread's functions with cProfile, for ops/python/function_profile.cpp."""

import contextlib
import cProfile
import gc
import sys
import threading
import time
import types
from typing import Any, Dict, List, NamedTuple, Optional

from .after_import import keep_from_compiler
from .code_places import (
    OWN_PACKAGE,
    STANDARD_LIBRARY,
    Places,
    defaults_of,
    function_at,
    literals_among,
)
from .import_timer import ImportTimer
from .pinned import distribution_of
from .stack import frames_outermost_first

GARBAGE_COLLECTION = "garbage collection"
# Defaults and the distribution are kept for functions that take this share of the time.
NOTABLE_SHARE = 0.02


class Import(NamedTuple):
    module: str


def patch_events() -> None:
    """From Python 3.12 cProfile takes all threads for one. It also misses the call of a method of
    pybind11's but not its return, and then loses track of every function that is running."""
    monitoring: Any = getattr(sys, "monitoring", None)
    if monitoring is None:
        return
    own_thread, current_thread = threading.get_ident(), threading.get_ident

    def for_python(callback: Any) -> Any:
        def on_event(*arguments: Any) -> None:
            if current_thread() == own_thread:
                callback(*arguments)

        return on_event

    def for_builtins(callback: Any) -> Any:
        def on_event(code: Any, offset: int, called: Any, first: Any) -> None:
            if current_thread() != own_thread:
                return
            if type(called) is types.MethodType:
                called, first = called.__func__, called.__self__
            callback(code, offset, called, first)

        return on_event

    tool = monitoring.PROFILER_ID
    events = monitoring.get_events(tool)
    monitoring.set_events(tool, 0)
    for name, event in vars(monitoring.events).items():
        callback = event and monitoring.register_callback(tool, event, None)
        if callback:
            wrap = for_builtins if name in ("CALL", "C_RETURN", "C_RAISE") else for_python
            wrapped = wrap(callback)
            monitoring.register_callback(tool, event, wrapped)
            keep_from_compiler(wrapped.__code__)
    monitoring.set_events(tool, events)


def seconds_per_event() -> float:
    """What profiling adds to one call of a function."""
    calls = 2000

    def nothing() -> None:
        pass

    def quickest_loop() -> float:
        times = []
        for _ in range(3):
            start = time.perf_counter()
            for _ in range(calls):
                nothing()
            times.append(time.perf_counter() - start)
        return min(times)

    plain = quickest_loop()
    profile = cProfile.Profile()
    profile.enable()
    patch_events()
    profiled = quickest_loop()
    profile.disable()
    return max(profiled - plain, 0) / calls


class FunctionProfiler:
    """It may start and stop anywhere in a program, and need not do both in one frame."""

    def __init__(self) -> None:
        self.event_seconds = seconds_per_event()
        self.profile = cProfile.Profile()
        self.seconds = 0.0
        self.resumed_at: Optional[float] = None
        # The frames that have been running all along, of which cProfile knows nothing.
        self.frames = frames_outermost_first()
        # For the code that set each off, the count of collections and their seconds.
        self.collections: Dict[Any, List[float]] = {}
        self.collection_start = 0.0
        self.imports = ImportTimer()
        keep_from_compiler(ImportTimer.find_and_load.__code__)
        keep_from_compiler(ImportTimer.charge.__code__)

    def on_collection(self, phase: str, _: Any) -> None:
        now = time.perf_counter()
        caller = sys._getframe().f_back
        if phase == "start":
            self.collection_start = now
        elif caller and threading.current_thread() is threading.main_thread():
            totals = self.collections.setdefault(caller.f_code, [0, 0])
            totals[:] = totals[0] + 1, totals[1] + now - self.collection_start
            self.imports.leave_out(now - self.collection_start)

    def resume(self) -> None:
        if self.resumed_at is None:
            gc.callbacks.append(self.on_collection)
            self.resumed_at = time.perf_counter()
            self.imports.resume()
            self.profile.enable()
            patch_events()

    def pause(self) -> None:
        if self.resumed_at is not None:
            self.profile.disable()
            self.imports.pause()
            self.seconds += time.perf_counter() - self.resumed_at
            self.resumed_at = None
            gc.callbacks.remove(self.on_collection)
            self.frames = [a for a, b in zip(self.frames, frames_outermost_first()) if a is b]

    def describe(self, code: Any, places: Places, seconds: float) -> Dict[str, Any]:
        if code is GARBAGE_COLLECTION:
            return {"name": code, "package": STANDARD_LIBRARY}
        if isinstance(code, Import):
            return places.of_module(code.module)
        if isinstance(code, str):
            return {"name": code, "is_builtin": True}
        function = places.of_code(code)
        if seconds > NOTABLE_SHARE * self.seconds and function["package"] not in ("", OWN_PACKAGE):
            function["distribution"] = distribution_of(function["package"])
            with contextlib.suppress(Exception):
                found = function_at(sys.modules[function["module"]], function["name"])
                function["defaults"] = literals_among(defaults_of(found))
        return function

    def result(self) -> Dict[str, Any]:
        """Each figure is [calls, own seconds, seconds with its callees]."""
        self.pause()
        entries: Any = self.profile.getstats()
        numbers: Dict[Any, int] = {}

        def number_of(code: Any) -> int:
            return numbers.setdefault(code, len(numbers))

        def figures(entry: Any) -> List[float]:
            return [entry.callcount, entry.inlinetime, entry.totaltime]

        totals = {entry.code: entry.totaltime for entry in entries}
        imports = {name: number_of(Import(name)) for name in self.imports.seconds}
        importer = number_of(ImportTimer.find_and_load.__code__)
        profile = {
            "seconds": self.seconds,
            "event_seconds": self.event_seconds,
            "stack": [number_of(frame.f_code) for frame in self.frames],
            "entries": [[number_of(entry.code), *figures(entry)] for entry in entries],
            "edges": [
                [number_of(entry.code), number_of(callee.code), *figures(callee)]
                for entry in entries
                for callee in entry.calls or []
            ],
            "collections": [
                [number_of(code), number_of(GARBAGE_COLLECTION), count, seconds, seconds]
                for code, (count, seconds) in self.collections.items()
            ],
            "imports": [
                [importer, imports[name], self.imports.counts[name], seconds, seconds]
                for name, seconds in self.imports.seconds.items()
            ],
        }
        places = Places()
        functions = [self.describe(code, places, totals.get(code, 0)) for code in numbers]
        return dict(profile, functions=functions)
