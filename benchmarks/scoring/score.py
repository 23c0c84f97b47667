"""Scores `perfrepro compare`, and its peers, on unchanged pairs and on slowdowns of known size.

Each trial is added to the log as it ends, so a run can be stopped, and goes on where it was.
benchmarks/README.md gives the method, and how to install the peers.
"""

from __future__ import annotations

import argparse
import json
import math
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from kinds import EXTRA_WORK, NAMED, Pair, Variables, is_kind, pair_for
from peers import run_peers, verdict_of

BAD_INPUT = 2
BY_GRAVITY = ["same", "faster", "inconclusive", "slower", "skipped", "wrong", "error"]

Trial = dict[str, Any]


def kind_and_count(text: str) -> tuple[str, int]:
    kind, _, count = text.rpartition("x")
    if not is_kind(kind) or not count.isdigit():
        raise argparse.ArgumentTypeError(f"a KIND is PERCENT, SCRIPT:PERCENT[/PERIOD] or {NAMED}")
    return kind, int(count)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("perfrepro", type=Path, help="the built command")
    parser.add_argument("log", type=Path, help="a file of trials, one JSON object a line")
    parser.add_argument("trials", nargs="+", type=kind_and_count, metavar="KINDxCOUNT")
    parser.add_argument("--options", type=shlex.split, default=[], help="further ones of compare")
    parser.add_argument("--compare-py", type=Path, help="brings in the peers, for scripts that end")
    return parser.parse_args()


def stack_with(variables: Variables) -> str:
    """Values are padded, since the size of a process's environment can change its speed."""
    return ",".join(["current", *(f"env.{name}={value:06}" for name, value in variables.items())])


def result_of(options: argparse.Namespace, folder: Path, name: str, *arguments: object) -> Any:
    result = folder / "result.json"
    result.unlink(missing_ok=True)
    command = [options.perfrepro.resolve(), name, "--json", result, "--no-history"]
    words = list(map(str, [*command, *options.options, *arguments]))
    ended = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    if ended.returncode == BAD_INPUT or not result.exists():
        sys.exit(ended.stdout + ended.stderr)
    return json.loads(result.read_text())


def try_pair(options: argparse.Namespace, kind: str, pair: Pair, folder: Path) -> list[Trial]:
    is_script = ":" in kind
    arguments: list[object] = [stack_with(pair.base), stack_with(pair.candidate), *pair.options]
    if is_script:
        arguments += ["--", "python", pair.workload]
    else:
        # So that no trial's seconds include a build or an install.
        subprocess.check_output([options.perfrepro, "build", pair.workload, *pair.options])
        arguments.insert(0, pair.workload)
    started = time.monotonic()
    result = result_of(options, folder, "compare", *arguments)
    seconds = time.monotonic() - started
    first = result["cases"][0]
    verdict = max((case["verdict"] for case in result["cases"]), key=BY_GRAVITY.index)
    found = {"perfrepro": (verdict, first["ratio"], seconds)}
    if is_script and options.compare_py:
        # The peers get as long as we took, and our tolerance. They see only the job.
        found["perfrepro, the job"] = (first["verdict"], first["ratio"], seconds)
        runs = math.ceil(1e3 * seconds / (first["base"]["wall_ms"] + first["candidate"]["wall_ms"]))
        started = time.monotonic()
        for peer, (p_value, ratio) in run_peers(pair, runs, options.compare_py, folder).items():
            verdict = verdict_of(p_value, ratio, result["tolerance_percent"])
            found[peer] = (verdict, ratio, time.monotonic() - started)
    keys = ("kind", "tool", "verdict", "ratio", "seconds")
    return [dict(zip(keys, (kind, tool, *own), strict=True)) for tool, own in found.items()]


def run_trials(options: argparse.Namespace, trials: list[Trial], folder: Path) -> None:
    counts = dict(options.trials)
    images_per_millisecond = 0.0
    if any(kind in NAMED for kind in counts):
        (case,) = result_of(options, folder, "run", EXTRA_WORK)["cases"]
        images_per_millisecond = 100 / case["wall_ms"]
    places = [(kind, index) for kind, count in counts.items() for index in range(count)]
    # Each kind is spread evenly over the run, so that all meet the same machine.
    for kind, index in sorted(places, key=lambda place: (place[1] + 0.5) / counts[place[0]]):
        if sum((one["kind"], one["tool"]) == (kind, "perfrepro") for one in trials) > index:
            continue
        added = try_pair(options, kind, pair_for(kind, index, images_per_millisecond), folder)
        trials += added
        with options.log.open("a") as log:
            log.writelines(json.dumps(trial) + "\n" for trial in added)


def print_table(trials: list[Trial]) -> None:
    print("| Kind | Tool | Verdicts | Ratios | Median | Longest |")
    for kind, tool in sorted({(trial["kind"], trial["tool"]) for trial in trials}):
        own = [trial for trial in trials if (trial["kind"], trial["tool"]) == (kind, tool)]
        counts = Counter(trial["verdict"] for trial in own).most_common()
        verdicts = ", ".join(f"{count} {verdict}" for verdict, count in counts)
        ratios = [trial["ratio"] for trial in own if trial["ratio"]] or [math.nan]
        seconds = [trial["seconds"] for trial in own]
        print(
            f"| {kind} | {tool} | {verdicts} | {min(ratios):.3f} to {max(ratios):.3f} "
            f"| {statistics.median(seconds):.1f} s | {max(seconds):.1f} s |"
        )


def main() -> None:
    options = parse_arguments()
    lines = options.log.read_text().splitlines() if options.log.exists() else []
    trials = [json.loads(line) for line in lines]
    try:
        with tempfile.TemporaryDirectory() as folder:
            run_trials(options, trials, Path(folder))
    finally:
        print_table(trials)


if __name__ == "__main__":
    main()
