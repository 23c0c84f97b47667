"""Scores builds of perfrepro on the training scripts in scripts/, at their default settings.

The builds' trials are interleaved, so that all meet the same machine. Each is added to the log as
it ends, so a run can be stopped, and goes on where it was.
"""

from __future__ import annotations

import argparse
import json
import math
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kinds import Pair
from peers import judge_whole_runs
from score import schedule, stack_with

SCRIPTS = Path(__file__).resolve().parent / "scripts"
TOLERANCE_PERCENT = 10


def pair_of(script: str, slowdown: str) -> Pair:
    percent, _, period = slowdown.partition("/")
    every = {"STALL_EVERY": int(period)} if period else {}
    # SIDE keeps the two stacks apart, as a user's are, so that neither reuses the other's runs.
    base = {"EXTRA_PERCENT": 0, "SIDE": 0, **every}
    candidate = {"EXTRA_PERCENT": int(percent), "SIDE": 1, **every}
    return Pair(SCRIPTS / f"{script}.py", base, candidate)


def try_build(program: str, pair: Pair) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result.json"
        command = [program, "compare", stack_with(pair.base), stack_with(pair.candidate)]
        command += ["--no-history", "--json", str(result), "--", "python", str(pair.workload)]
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
    # Of the first case alone, which is the job, since that is all that the peers see.
    figures["job_verdict"] = first["verdict"]
    figures["pair_seconds"] = (first["base"]["wall_ms"] + first["candidate"]["wall_ms"]) / 1e3
    return {"verdict": verdict, "seconds": seconds, "processes": processes, **figures}


def try_peers(pair: Pair, ours: dict[str, Any], compare_py: Path) -> dict[str, Any]:
    """They get as long as we took, and our tolerance."""
    runs = math.ceil(ours["seconds"] / ours["pair_seconds"])
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        found = judge_whole_runs(pair, runs, compare_py, Path(folder))
    return {
        "peers": {name: one.verdict_at(TOLERANCE_PERCENT) for name, one in found.items()},
        "peer_ratio": found["hyperfine"].ratio,
        "peer_seconds": time.monotonic() - started,
    }


def counted(verdicts: Iterable[str]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())


def peers_line(name: str, trials: list[dict[str, Any]]) -> str:
    parts = [f"our job: {counted(trial['job_verdict'] for trial in trials)}"]
    for peer in trials[0]["peers"]:
        parts.append(f"{peer}: {counted(trial['peers'][peer] for trial in trials)}")
    ratio = statistics.median(trial["peer_ratio"] for trial in trials)
    seconds = statistics.median(trial["peer_seconds"] for trial in trials)
    return f"{name}, {ratio:.2f}x by hyperfine in {seconds:.0f} s: " + "; ".join(parts)


def row(name: str, trials: list[dict[str, Any]]) -> str:
    seconds = [trial["seconds"] for trial in trials]
    cells = [
        *name.split(":"),
        counted(trial["verdict"] for trial in trials),
        f"{statistics.median(trial['processes'] for trial in trials):g}",
        f"{max(trial['high'] / trial['low'] for trial in trials):.2f}",
        f"{statistics.median(seconds):.0f} s",
        f"{min(seconds):.0f} to {max(seconds):.0f} s",
    ]
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="a file of trials, one JSON object a line")
    parser.add_argument("trials", nargs="+", metavar="BUILD:SCRIPT:PERCENT[/PERIOD]xCOUNT")
    parser.add_argument("--compare-py", type=Path, help="brings in the peers; the script must end")
    parser.add_argument("--build", action="append", required=True, metavar="NAME=PERFREPRO")
    options = parser.parse_args()
    programs = dict(build.split("=", 1) for build in options.build)
    wanted = {name: int(count) for name, _, count in (x.rpartition("x") for x in options.trials)}
    lines = options.log.read_text().splitlines() if options.log.exists() else []
    trials = [json.loads(line) for line in lines]
    for name, index in schedule(wanted):
        if sum(trial["name"] == name for trial in trials) > index:
            continue
        build, script, slowdown = name.split(":")
        pair = pair_of(script, slowdown)
        trials.append({"name": name, **try_build(programs[build], pair)})
        if options.compare_py:
            trials[-1].update(try_peers(pair, trials[-1], options.compare_py))
        with options.log.open("a") as log:
            print(json.dumps(trials[-1]), file=log)
    print("| Build | Script | Slowdown | Verdicts | Processes | Widest interval | Median | Range |")
    for name in sorted({trial["name"] for trial in trials}):
        print(row(name, [trial for trial in trials if trial["name"] == name]))
    for name in sorted({trial["name"] for trial in trials if "peers" in trial}):
        print(peers_line(name, [one for one in trials if one["name"] == name and "peers" in one]))


if __name__ == "__main__":
    main()
