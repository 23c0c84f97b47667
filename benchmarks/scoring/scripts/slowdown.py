"""Makes the steps of a script EXTRA_PERCENT slower."""

import os
import time

FACTOR = 1 + int(os.environ.get("EXTRA_PERCENT", "0")) / 100


class Slowdown:
    def __init__(self) -> None:
        self.since = 0.0

    def after_step(self) -> None:
        """Spins for its share of the work since the step before, of which a pause is no part."""
        now = time.thread_time()
        end = now + (now - (self.since or now)) * (FACTOR - 1)
        while time.thread_time() < end:
            pass
        self.since = time.thread_time()
