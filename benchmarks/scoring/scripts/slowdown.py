"""Makes the steps of a script EXTRA_PERCENT slower."""

import os
import time

FACTOR = 1 + int(os.environ.get("EXTRA_PERCENT", "0")) / 100


class Slowdown:
    def __init__(self) -> None:
        self.since = 0.0

    def after_step(self) -> None:
        """Spins for its share of the time since the step before."""
        now = time.perf_counter()
        end = now + (now - (self.since or now)) * (FACTOR - 1)
        while time.perf_counter() < end:
            pass
        self.since = time.perf_counter()
