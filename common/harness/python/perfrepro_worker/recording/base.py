"""What the recorders share. One takes the place of the profiler in process_profiles.py."""

import time
import weakref
from typing import Any, Callable, Dict, List, Optional, Set, Tuple

MOST_CALLS = 20_000

Call = Dict[str, Any]


class Unspellable(Exception):
    """A value or a function cannot be written without something of the user's."""


class Values:
    """Numbers the objects that calls hand on to each other."""

    def __init__(self) -> None:
        self.known: Dict[int, Tuple[Callable[[], Any], int]] = {}
        self.count = 0

    def add(self, value: Any) -> int:
        self.count += 1
        try:
            self.known[id(value)] = weakref.ref(value), self.count
        except TypeError:
            self.known[id(value)] = lambda: value, self.count
        return self.count

    def find(self, value: Any) -> Optional[int]:
        entry = self.known.get(id(value))
        return entry[1] if entry and entry[0]() is value else None


class Recording:
    def __init__(self) -> None:
        self.calls: List[Call] = []
        self.values = Values()
        self.has_backward = False
        # The public functions whose timed calls could not be written down.
        self.left_out: Set[str] = set()
        self.resumed_at: Optional[float] = None

    def resume(self) -> None:
        self.resumed_at = time.perf_counter()

    def pause(self) -> None:
        self.resumed_at = None

    def result(self) -> Dict[str, Any]:
        self.pause()
        return {
            "calls": self.calls,
            "has_backward": self.has_backward,
            "left_out": sorted(self.left_out),
        }


def placeholder(inputs: List[Any], value: Any) -> str:
    """Stands in the code of a call for one of its inputs."""
    if not any(value is known for known in inputs):
        inputs.append(value)
    return f"${[value is known for known in inputs].index(True)}$"
