"""The CPU's work of extra_work/repro.cpp, for the peers that time Python.

usage: in_python.py PERCENT SECONDS prints torch.utils.benchmark's median; asv imports it.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from pathlib import Path


def convolutions(extra_percent: int) -> Callable[[], object]:
    import torch  # not at the top, where asv would pay for it in finding the benchmarks

    torch.set_num_threads(int(os.environ["BENCHMARK_THREADS"]))
    images, weight = torch.randn(100 + extra_percent, 16, 16, 16), torch.randn(16, 16, 5, 5)
    return lambda: torch.conv2d(images, weight)


class ExtraWork:
    def setup(self) -> None:
        self.call = convolutions(int(Path(sys.prefix, "extra_percent").read_text()))

    def time_convolutions(self) -> None:
        self.call()


if __name__ == "__main__":
    from torch.utils.benchmark import Timer

    timer = Timer(
        "call()",
        globals={"call": convolutions(int(sys.argv[1]))},
        num_threads=int(os.environ["BENCHMARK_THREADS"]),
    )
    print(timer.blocked_autorange(min_run_time=float(sys.argv[2])).median)
