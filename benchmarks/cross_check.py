"""Holds perfrepro's timings to PyTorch's own timers, on the same machine in the same minute.

usage: python3 benchmarks/cross_check.py build/bin/perfrepro

Run it with the Python whose torch is perfrepro's `current`, on a GPU.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.profiler import ProfilerActivity, profile
from torch.utils.benchmark import Timer

Body = Callable[[], object]
IN_CPP = {
    "conv2d/forward": ("{10, 64, 128, 128}", "{64, 64, 5, 5}", "at::conv2d(x, w)"),
    "conv_transpose2d/transposed": (
        "{1, 64, 759, 127}",
        "{64, 64, 2, 2}",
        "at::conv_transpose2d(x, w, {}, 2)",
    ),
}


def conv2d() -> Body:
    image = torch.randn(10, 64, 128, 128, device="cuda")
    weight = torch.randn(64, 64, 5, 5, device="cuda")
    return lambda: torch.conv2d(image, weight)


def transposed() -> Body:
    image = torch.randn(1, 64, 759, 127, device="cuda")
    weight = torch.randn(64, 64, 2, 2, device="cuda")
    return lambda: torch.conv_transpose2d(image, weight, None, 2)


def wall_us(name: str) -> float:
    """One synchronised call at a time, in C++: from Python each call costs 6 to 8 us more."""
    image, weight, call = IN_CPP[name]
    setup = (
        f"auto x = torch::randn({image}, torch::kCUDA), w = torch::randn({weight}, torch::kCUDA);"
    )
    timer = Timer(
        f"{call}; torch::cuda::synchronize();", setup, timer=timeit.default_timer, language="c++"
    )
    return float(
        statistics.median(timer.blocked_autorange(min_run_time=0.5).median * 1e6 for _ in range(3))
    )


def device_us(body: Body, calls: int = 200) -> float:
    for _ in range(calls):
        body()
    torch.cuda.synchronize()
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for _ in range(calls):
            body()
            torch.cuda.synchronize()
    return float(sum(op.self_device_time_total for op in profiler.key_averages()) / calls)


def run_cases(perfrepro: str, names: list[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "result.json")
        command = [perfrepro, "run", *names, "--json", str(saved), "--no-history"]
        subprocess.run(command, check=False, stdout=subprocess.DEVNULL)
        result = json.loads(saved.read_text())
    print(result["environment"]["gpu"])
    return {case["name"]: case for case in result["cases"]}


def main(perfrepro: str) -> None:
    bodies = {"conv2d/forward": conv2d(), "conv_transpose2d/transposed": transposed()}
    # All wall times come first, because launches stay slower once the profiler has run.
    walls = {name: wall_us(name) for name in bodies}
    devices = {name: device_us(body) for name, body in bodies.items()}
    for case in run_cases(perfrepro, list(bodies)).values():
        for key, timer, theirs in (
            ("wall_ms", "torch.utils.benchmark", walls[case["name"]]),
            ("device_ms", "torch.profiler", devices[case["name"]]),
        ):
            ours = case[key] * 1e3
            gap = ours / theirs - 1
            print(f"{case['name']:28} {ours:7.1f} us, {timer:22} {theirs:7.1f} us, {gap:+.1%}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
