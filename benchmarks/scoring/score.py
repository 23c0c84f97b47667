"""Scores `perfrepro compare`, and its peers, on unchanged pairs and on slowdowns of known size.

Each trial is added to the log as it ends, so a run can be stopped, and goes on where it was.
docs/accuracy.md gives the method, and how to install the peers.
"""

from __future__ import annotations

import argparse
import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kinds import (
    EXTRA_WORK,
    SLOWDOWNS,
    UNCHANGED,
    Pair,
    Variables,
    is_kind,
    pair_for,
    suits_peers,
)
from peers import Asv, GoogleBenchmark, Peer, TorchTimer
from trials import OURS, Trial, table

BAD_INPUT = 2


def counts_in(text: str) -> dict[str, int]:
    counts = {}
    for kind, _, count in (part.rpartition("x") for part in text.split(",")):
        if not is_kind(kind) or not count.isdigit():
            named = ", ".join(SLOWDOWNS + UNCHANGED)
            raise argparse.ArgumentTypeError(
                f"write KINDxCOUNT, where KIND is a percentage or one of {named}"
            )
        counts[str(int(kind)) if kind.isdigit() else kind] = int(count)
    return counts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("perfrepro", help="the built command")
    parser.add_argument("log", type=Path, help="a file of trials, one JSON object a line")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--metric", default="wall")
    parser.add_argument("--tolerance", help="percent; by default, perfrepro's")
    parser.add_argument("--budget", default="30", help="seconds for one verdict, or `default`")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument(
        "--trials",
        type=counts_in,
        default="0x100,1x20,2x20,5x20,10x20,25x20,100x20",
        help=f"KINDxCOUNT,... A number is a steady slowdown in percent. The other slowdowns are "
        f"{', '.join(SLOWDOWNS)}; the other unchanged pairs are {', '.join(UNCHANGED)}",
    )
    parser.add_argument(
        "--peer-trials",
        type=counts_in,
        default={},
        help="how many of those the peers take part in; they need this Python to have `current`",
    )
    parser.add_argument("--compare-py", type=Path, help="Google Benchmark's tools/compare.py")
    options = parser.parse_args()
    if options.peer_trials and (options.device != "cpu" or not options.compare_py):
        parser.error("--peer-trials needs --device cpu and --compare-py")
    if not all(suits_peers(kind) for kind in options.peer_trials):
        parser.error("the peers take part only in steady slowdowns and in stalls")
    if options.budget == "default":
        options.budget = None
    return options


def stack_with(variables: Variables) -> str:
    """Values are padded, since the size of a process's environment can change its speed."""
    return ",".join(["current", *(f"env.{name}={value:06}" for name, value in variables.items())])


def result_of(options: argparse.Namespace, folder: Path, *arguments: object) -> Any:
    result = folder / "result.json"
    result.unlink(missing_ok=True)
    command = [options.perfrepro, *arguments, "--json", result, "--no-history"]
    command += ["--device", options.device, "--threads", options.threads]
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if ended.returncode == BAD_INPUT or not result.exists():
        sys.exit(ended.stdout + ended.stderr)
    return json.loads(result.read_text())


def images_per_millisecond(options: argparse.Namespace, folder: Path) -> float:
    """How much work makes a call of a given length on this machine."""
    (case,) = result_of(options, folder, "run", EXTRA_WORK)["cases"]
    return 100 / float(case["wall_ms"])


def try_perfrepro(options: argparse.Namespace, kind: str, pair: Pair, folder: Path) -> Trial:
    arguments = [pair.workload, stack_with(pair.base), stack_with(pair.candidate), *pair.options]
    for name in ("metric", "tolerance", "budget"):
        if getattr(options, name) is not None:
            arguments += [f"--{name}", getattr(options, name)]
    started = time.monotonic()
    result = result_of(options, folder, "compare", *arguments)
    seconds = time.monotonic() - started
    (case,) = result["cases"]
    base = case.get("base") or {}
    return Trial(
        OURS,
        kind,
        case["verdict"],
        seconds,
        **{key: case.get(key) for key in ("ratio", "low", "high", "reason")},
        processes=base.get("processes"),
        call_ms=base.get("wall_ms"),
        tolerance_percent=result["tolerance_percent"],
    )


def try_peer(peer: Peer, pair: Pair, ours: Trial) -> Trial:
    started = time.monotonic()
    found = peer.judge(pair, ours.seconds)
    seconds = time.monotonic() - started
    at_tolerance = found.verdict_at(ours.tolerance_percent or 0)
    return Trial(peer.name, ours.kind, found.verdict, seconds, found.ratio, at_tolerance)


def schedule(trials: dict[str, int]) -> list[tuple[str, int]]:
    """Each kind is spread evenly over the run, so that all meet the same machine."""
    places = [(kind, index) for kind, count in trials.items() for index in range(count)]
    return sorted(places, key=lambda place: (place[1] + 0.5) / trials[place[0]])


def build(options: argparse.Namespace, workload: Path, *arguments: str) -> str:
    command = [options.perfrepro, "build", workload, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def run_trials(options: argparse.Namespace, trials: list[Trial], folder: Path) -> None:
    def keep(trial: Trial) -> None:
        trials.append(trial)
        with options.log.open("a") as log:
            print(json.dumps(asdict(trial)), file=log)
        print(f"{trial.kind}, {trial.tool}: {trial.verdict} in {trial.seconds:.1f} s", flush=True)

    def done(tool: str, kind: str) -> int:
        return sum((trial.tool, trial.kind) == (tool, kind) for trial in trials)

    program = build(options, EXTRA_WORK)
    for kind in options.trials.keys() & {"prefetch", "transformer"}:
        pair = pair_for(kind, 0, 0)  # so that no trial's seconds include a build or an install
        build(options, pair.workload, *pair.options)
    is_all_steady = all(kind.isdigit() for kind in options.trials)
    speed = 0 if is_all_steady else images_per_millisecond(options, folder)
    peers: list[Peer] = []
    if options.peer_trials:
        peers = [
            GoogleBenchmark(folder, options.threads, program, options.compare_py),
            Asv(folder, options.threads),
            TorchTimer(options.threads),
        ]
    for kind, index in schedule(options.trials):
        if done(OURS, kind) > index:
            continue
        pair = pair_for(kind, index, speed)
        ours = try_perfrepro(options, kind, pair, folder)
        keep(ours)
        due = (index + 1) * options.peer_trials.get(kind, 0) / options.trials[kind]
        for peer in random.sample(peers, len(peers)):
            if done(peer.name, kind) < due:
                keep(try_peer(peer, pair, ours))


def main() -> None:
    options = parse_arguments()
    lines = options.log.read_text().splitlines() if options.log.exists() else []
    trials = [Trial(**json.loads(line)) for line in lines]
    try:
        with tempfile.TemporaryDirectory() as folder:
            run_trials(options, trials, Path(folder))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        print(table(trials))


if __name__ == "__main__":
    main()
