"""Scores builds of perfrepro on the training scripts in scripts/, at their default settings.

The builds' trials are interleaved, so that all meet the same machine. Each is added to the log as
it ends, so a run can be stopped, and goes on where it was.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from score import schedule, stack_with

SCRIPTS = Path(__file__).resolve().parent / "scripts"


def try_build(program: str, script: str, percent: int) -> dict[str, Any]:
    # SIDE keeps the two stacks apart, as a user's are, so that neither reuses the other's runs.
    base = stack_with({"EXTRA_PERCENT": 0, "SIDE": 0})
    candidate = stack_with({"EXTRA_PERCENT": percent, "SIDE": 1})
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result.json"
        command = [program, "compare", base, candidate, "--no-history", "--json", str(result)]
        command += ["--", "python", str(SCRIPTS / f"{script}.py")]
        started = time.monotonic()
        subprocess.run(command, cwd=folder, capture_output=True, check=False)
        seconds = time.monotonic() - started
        cases = json.loads(result.read_text())["cases"]
    # A release that has no job has only a step. A run counts with its gravest verdict.
    order = ["same", "faster", "inconclusive", "slower"]
    verdict = max((case["verdict"] for case in cases), key=order.index)
    first = cases[0]
    figures = {key: first[key] for key in ("ratio", "low", "high")}
    processes = max(case["base"]["processes"] for case in cases)
    return {"verdict": verdict, "seconds": seconds, "processes": processes, **figures}


def row(name: str, trials: list[dict[str, Any]]) -> str:
    verdicts = Counter(trial["verdict"] for trial in trials)
    seconds = [trial["seconds"] for trial in trials]
    cells = [
        *name.split(":"),
        ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()),
        f"{statistics.median(trial['processes'] for trial in trials):g}",
        f"{max(trial['high'] / trial['low'] for trial in trials):.2f}",
        f"{statistics.median(seconds):.0f} s",
        f"{min(seconds):.0f} to {max(seconds):.0f} s",
    ]
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="a file of trials, one JSON object a line")
    parser.add_argument("trials", nargs="+", metavar="BUILD:SCRIPT:PERCENTxCOUNT")
    parser.add_argument("--build", action="append", required=True, metavar="NAME=PERFREPRO")
    options = parser.parse_args()
    programs = dict(build.split("=", 1) for build in options.build)
    wanted = {name: int(count) for name, _, count in (x.rpartition("x") for x in options.trials)}
    lines = options.log.read_text().splitlines() if options.log.exists() else []
    trials = [json.loads(line) for line in lines]
    for name, index in schedule(wanted):
        if sum(trial["name"] == name for trial in trials) > index:
            continue
        build, script, percent = name.split(":")
        trials.append({"name": name, **try_build(programs[build], script, int(percent))})
        with options.log.open("a") as log:
            print(json.dumps(trials[-1]), file=log)
    print("| Build | Script | Slowdown | Verdicts | Processes | Widest interval | Median | Range |")
    for name in sorted({trial["name"] for trial in trials}):
        print(row(name, [trial for trial in trials if trial["name"] == name]))


if __name__ == "__main__":
    main()
