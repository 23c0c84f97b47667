"""The CPU's work of extra_work/repro.cpp, steady or with stalls, for the peers that time Python.

usage: in_python.py VARIABLES_AS_JSON SECONDS prints torch.utils.benchmark's median; asv imports it.
"""

from __future__ import annotations

import itertools
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

# For the whole process: asv sets up again before each sample, and would never reach a rare stall.
CALLS = itertools.count(1)


def convolutions(variables: dict[str, int]) -> Callable[[], object]:
    import torch  # not at the top, where asv would pay for it in finding the benchmarks

    torch.set_num_threads(int(os.environ["BENCHMARK_THREADS"]))
    count = variables.get("IMAGES", 100) * (100 + variables.get("EXTRA_PERCENT", 0)) // 100
    stall_every = variables.get("STALL_EVERY", 0)
    images, weight = torch.randn(count, 16, 16, 16), torch.randn(16, 16, 5, 5)

    def call() -> object:
        if stall_every and next(CALLS) % stall_every == 0:
            for _ in range(stall_every):
                torch.conv2d(images, weight)
        return torch.conv2d(images, weight)

    return call


class ExtraWork:
    def setup(self) -> None:
        self.call = convolutions(json.loads(Path(sys.prefix, "variables.json").read_text()))

    def time_convolutions(self) -> None:
        self.call()


if __name__ == "__main__":
    from torch.utils.benchmark import Timer

    timer = Timer(
        "call()",
        globals={"call": convolutions(json.loads(sys.argv[1]))},
        num_threads=int(os.environ["BENCHMARK_THREADS"]),
    )
    print(timer.blocked_autorange(min_run_time=float(sys.argv[2])).median)
