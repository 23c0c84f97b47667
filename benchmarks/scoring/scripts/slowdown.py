"""Makes the steps of a script EXTRA_PERCENT slower, in a stall after every STALL_EVERY steps."""

import os
import time

SHARE = int(os.environ.get("EXTRA_PERCENT", "0")) / 100
EVERY = int(os.environ.get("STALL_EVERY", "1"))


class Slowdown:
    def __init__(self) -> None:
        self.since = 0.0
        self.steps = 0

    def after_step(self) -> None:
        """Spins for its share of the work since it last did, of which a pause is no part."""
        self.steps += 1
        if self.since and self.steps % EVERY:
            return
        now = time.thread_time()
        end = now + (now - (self.since or now)) * SHARE
        while time.thread_time() < end:
            pass
        self.since = time.thread_time()
