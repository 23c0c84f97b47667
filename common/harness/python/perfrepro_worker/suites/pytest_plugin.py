"""Source: the tests of pytest that take a benchmark fixture, or else all of its tests."""

import functools
import sys
from typing import Any, Callable, Iterator, List

import pluggy

from ..timeline.recorder import now
from ..timers.readings import Readings
from .repeating import SECONDS_A_CASE, repeat

hook: Any = pluggy.HookimplMarker("pytest")

FIXTURES = ("benchmark", "codspeed_benchmark")
TESTS_FAILED = 1
MOST_READINGS = 20


def name_of(test: Any) -> str:
    return " ".join(test.nodeid.split())


def is_benchmark(item: Any) -> bool:
    fixtures = getattr(item, "fixturenames", ())
    return any(name in fixtures or item.get_closest_marker(name) for name in FIXTURES)


class Plugin:
    def __init__(self, readings: Readings) -> None:
        self.readings = readings

    @hook(tryfirst=True)  # type: ignore[misc]
    def pytest_configure(self, config: Any) -> None:
        options = config.option
        if hasattr(options, "benchmark_max_time"):
            options.benchmark_enable = True
            if not any("--benchmark-max-time" in str(x) for x in config.invocation_params.args):
                options.benchmark_max_time = str(SECONDS_A_CASE)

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
        elif getattr(fixture, "disabled", True) or self.readings.profiled:
            yield from self.time_calls(name, type(fixture))
        else:
            self.begin_each_round(name, fixture)
            yield
            self.readings.check_gpu(name)
            self.take_statistics(name, fixture.stats)

    def begin_each_round(self, name: str, fixture: Any) -> None:
        """So that the sides can take turns between the rounds, outside pytest-benchmark's timer."""
        make_runner: Any = getattr(fixture, "_make_runner", None)

        def run_round(runner: Callable[..., Any], *arguments: Any) -> Any:
            self.readings.begin(name)
            return runner(*arguments)

        fixture._make_runner = lambda *call: functools.partial(run_round, make_runner(*call))

    def take_statistics(self, name: str, measured: Any) -> None:
        """pytest-benchmark has the time of a call in each of its rounds."""
        rounds = measured.stats.data if measured else []
        size = len(rounds) // MOST_READINGS + 1
        for first in range(0, len(rounds), size):
            part, calls = rounds[first : first + size], measured.iterations
            self.readings.add("benchmark", name, sum(part) * calls, len(part) * calls)

    def time_calls(self, name: str, kind: Any) -> Iterator[None]:
        """Outside its own service, CodSpeed's fixture only calls its function once."""
        plain, pedantic = kind.__call__, kind.pedantic

        def call_repeatedly(*arguments: Any, **keywords: Any) -> Any:
            _, target, *rest = arguments
            repeat(self.readings, name, functools.partial(target, *rest, **keywords))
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
