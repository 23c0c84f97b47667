"""Source: the tests of pytest that take a benchmark fixture, or else all of its tests."""

import functools
import sys
from typing import Any, Callable, Iterator, List

import pluggy

from ..timeline.recorder import now
from ..timers.readings import Readings
from .repeating import SECONDS_A_CASE, repeat, without_collections

hook: Any = pluggy.HookimplMarker("pytest")

FIXTURES = ("benchmark", "codspeed_benchmark")
TESTS_FAILED = 1


def name_of(test: Any) -> str:
    return " ".join(test.nodeid.split())


def is_benchmark(item: Any) -> bool:
    fixtures = getattr(item, "fixturenames", ())
    return any(name in fixtures or item.get_closest_marker(name) for name in FIXTURES)


class Plugin:
    def __init__(self, readings: Readings) -> None:
        self.readings = readings
        self.seconds = SECONDS_A_CASE

    @hook(tryfirst=True)  # type: ignore[misc]
    def pytest_configure(self, config: Any) -> None:
        options = config.option
        if hasattr(options, "benchmark_max_time"):
            options.benchmark_enable = True
            if any("--benchmark-max-time" in str(x) for x in config.invocation_params.args):
                self.seconds = float(options.benchmark_max_time)
            # It still runs, for the tests that read its statistics.
            options.benchmark_max_time, options.benchmark_min_rounds = "0", 1

    @hook(trylast=True)  # type: ignore[misc]
    def pytest_collection_modifyitems(self, items: List[Any]) -> None:
        if any(map(is_benchmark, items)):
            items[:] = [x for x in items if is_benchmark(x) and self.readings.is_wanted(name_of(x))]
        # A test that runs once pays for whatever those before it have not loaded, so they stay.
        while items and not self.readings.is_wanted(name_of(items[-1])):
            items.pop()

    @hook(hookwrapper=True, trylast=True)  # type: ignore[misc]
    def pytest_runtest_call(self, item: Any) -> Iterator[None]:
        name, arguments = name_of(item), getattr(item, "funcargs", {})
        fixture: Any = arguments.get(FIXTURES[0], arguments.get(FIXTURES[1]))
        self.readings.begin_case(name)
        if not hasattr(fixture, "pedantic"):
            with self.readings.running(name):
                start = now()
                outcome: Any = yield
                seconds = (now() - start) / 1e9
            if not outcome.excinfo:
                self.readings.add("benchmark", name, seconds, 1, start)
        else:
            yield from self.time_calls(name, type(fixture))

    def time_calls(self, name: str, kind: Any) -> Iterator[None]:
        """Outside its own service, CodSpeed's fixture only calls its function once. That of
        pytest-benchmark counts its rounds from one call, and takes a handful if that stalls."""
        plain, pedantic = kind.__call__, kind.pedantic

        def call_repeatedly(*arguments: Any, **keywords: Any) -> Any:
            fixture, target, *rest = arguments
            call = functools.partial(target, *rest, **keywords)
            with without_collections(getattr(fixture, "_disable_gc", False)):
                repeat(self.readings, name, call, seconds=self.seconds)
            return plain(*arguments, **keywords)

        def call_as_asked(fixture: Any, target: Callable[..., Any], *rest: Any, **how: Any) -> Any:
            def timed(*arguments: Any, **keywords: Any) -> Any:
                with self.readings.running(name):
                    start = now()
                    result = target(*arguments, **keywords)
                    seconds = (now() - start) / 1e9
                self.readings.add("benchmark", name, seconds, 1)
                return result

            return pedantic(fixture, timed, *rest, **how)

        kind.__call__, kind.pedantic = call_repeatedly, call_as_asked
        yield
        kind.__call__, kind.pedantic = plain, pedantic

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            cause = getattr(getattr(report.longrepr, "reprcrash", None), "message", report.longrepr)
            self.readings.fail(name_of(report), str(cause))

    def pytest_sessionfinish(self, session: Any) -> None:
        """A test that failed is reported by itself, and the others still count."""
        if session.exitstatus == TESTS_FAILED and session.testsfailed:
            session.exitstatus = 0
        vars(sys).pop("last_value", None)
