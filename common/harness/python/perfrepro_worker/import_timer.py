"""Times each import without those inside it, as `python -X importtime` does.

All imports run through the same few functions of importlib, so a profile cannot tell them apart.
"""

import collections
import sys
import threading
import time
from typing import Any, DefaultDict, List


class ImportTimer:
    def __init__(self) -> None:
        # By the module's name. Imports that failed count too.
        self.seconds: DefaultDict[str, float] = collections.defaultdict(float)
        self.counts: DefaultDict[str, int] = collections.defaultdict(int)
        self.running: List[str] = []
        self.since = 0.0
        self.thread = threading.get_ident()
        self.machinery: Any = sys.modules["_frozen_importlib"]
        self.untimed = self.machinery._find_and_load

    def resume(self) -> None:
        self.since = time.perf_counter()
        self.machinery._find_and_load = self.find_and_load

    def pause(self) -> None:
        self.charge()
        self.machinery._find_and_load = self.untimed

    def leave_out(self, seconds: float) -> None:
        self.since += seconds

    def charge(self) -> None:
        now = time.perf_counter()
        if self.running:
            self.seconds[self.running[-1]] += now - self.since
        self.since = now

    def find_and_load(self, name: str, *arguments: Any) -> Any:
        if threading.get_ident() != self.thread:
            return self.untimed(name, *arguments)
        self.charge()
        self.running.append(name)
        self.counts[name] += 1
        try:
            return self.untimed(name, *arguments)
        finally:
            self.charge()
            self.running.pop()
