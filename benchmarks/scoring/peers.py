"""hyperfine runs a script. Welch's t test judges its times, and so does Google Benchmark's tool."""

from __future__ import annotations

import json
import os
import random
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

from kinds import Pair

# The default of compare.py, and of the welch_ttest.py that comes with hyperfine.
LEVEL = 0.05


def run_peers(pair: Pair, runs: int, compare_py: Path, folder: Path) -> dict[str, list[float]]:
    """Each peer's p-value and ratio."""
    from scipy.stats import ttest_ind

    times = {}
    for side, variables in random.sample([("base", pair.base), ("candidate", pair.candidate)], 2):
        file = folder / f"{side}.json"
        command = ["hyperfine", "--shell=none", f"--runs={runs}", f"--export-json={file}"]
        command.append(shlex.join(["python", str(pair.workload)]))
        environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
        times[side] = json.loads(file.read_text())["results"][0]["times"]
        run = {"name": "script", "run_type": "iteration", "time_unit": "s"}
        repetitions = [{**run, "real_time": one, "cpu_time": one} for one in times[side]]
        file.write_text(json.dumps({"context": {}, "benchmarks": repetitions}))
    command = [sys.executable, str(compare_py.resolve()), "-d", "dump.json", "benchmarks"]
    subprocess.check_output([*command, "base.json", "candidate.json"], cwd=folder)
    compared = json.loads((folder / "dump.json").read_text())[0]
    of_means = statistics.mean(times["candidate"]) / statistics.mean(times["base"])
    of_runs = 1 + statistics.median(change["time"] for change in compared["measurements"])
    return {
        "hyperfine": [ttest_ind(*times.values(), equal_var=False).pvalue, of_means],
        "compare.py": [compared["utest"]["time_pvalue"], of_runs],
    }


def verdict_of(p_value: float, ratio: float, tolerance_percent: float) -> str:
    is_change = p_value < LEVEL and max(ratio, 1 / ratio) > 1 + tolerance_percent / 100
    return "same" if not is_change else "slower" if ratio > 1 else "faster"
