"""Scores `perfrepro compare`, and its peers, on unchanged pairs and on slowdowns of known size.

Each trial is added to the log as it ends, so a run can be stopped, and goes on where it was.
docs/accuracy.md gives the method, and how to install the peers.
"""

from __future__ import annotations

import argparse
import json
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from peers import Asv, GoogleBenchmark, Peer, TorchTimer

WORKLOAD = Path(__file__).resolve().parent / "extra_work"
OURS = "perfrepro"


@dataclass
class Trial:
    tool: str
    percent: int
    verdict: str
    seconds: float
    ratio: float | None = None


def counts_in(text: str) -> dict[int, int]:
    pairs = (part.split("x") for part in text.split(","))
    return {int(percent): int(count) for percent, count in pairs}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("perfrepro", help="the built command")
    parser.add_argument("log", type=Path, help="a file of trials, one JSON object a line")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--metric", default="wall")
    parser.add_argument("--tolerance", help="percent; by default, perfrepro's")
    parser.add_argument("--budget", default="30", help="seconds for one verdict")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument(
        "--trials",
        type=counts_in,
        default="0x100,1x20,2x20,5x20,10x20,25x20,100x20",
        help="PERCENTxCOUNT,...",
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
    return options


def try_perfrepro(options: argparse.Namespace, percent: int, folder: Path) -> Trial:
    result = folder / "result.json"
    result.unlink(missing_ok=True)
    stacks = [f"current,env.EXTRA_PERCENT={extra:03}" for extra in (0, percent)]
    command = [options.perfrepro, "compare", WORKLOAD, *stacks, "--json", result, "--no-history"]
    for name in ("device", "metric", "tolerance", "budget", "threads"):
        if getattr(options, name) is not None:
            command += [f"--{name}", str(getattr(options, name))]
    started = time.monotonic()
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - started
    if ended.returncode > 1:
        sys.exit(ended.stdout + ended.stderr)
    (case,) = json.loads(result.read_text())["cases"]
    return Trial(OURS, percent, case["verdict"], seconds, case["ratio"])


def try_peer(peer: Peer, percent: int, seconds: float) -> Trial:
    started = time.monotonic()
    verdict = peer.judge(percent, seconds)
    return Trial(peer.name, percent, verdict, time.monotonic() - started)


def schedule(trials: dict[int, int]) -> list[tuple[int, int]]:
    """Each size is spread evenly over the run, so that all meet the same machine."""
    places = [(percent, index) for percent, count in trials.items() for index in range(count)]
    return sorted(places, key=lambda place: (place[1] + 0.5) / trials[place[0]])


def table(trials: list[Trial]) -> str:
    lines = [
        "| Extra work | Tool | Trials | slower | faster | same | inconclusive | Median | Longest |",
        "|--:|---|--:|--:|--:|--:|--:|--:|--:|",
    ]
    for percent, _, tool in sorted({(t.percent, t.tool != OURS, t.tool) for t in trials}):
        own = [trial for trial in trials if (trial.percent, trial.tool) == (percent, tool)]
        counts = Counter(trial.verdict for trial in own)
        seconds = [trial.seconds for trial in own]
        cells = [f"{percent}%", tool, len(own)]
        cells += [counts[verdict] for verdict in ("slower", "faster", "same", "inconclusive")]
        cells += [f"{statistics.median(seconds):.1f} s", f"{max(seconds):.1f} s"]
        lines.append("| " + " | ".join(map(str, cells)) + " |")
    return "\n".join(lines)


def run_trials(options: argparse.Namespace, trials: list[Trial], folder: Path) -> None:
    def keep(trial: Trial) -> None:
        trials.append(trial)
        with options.log.open("a") as log:
            print(json.dumps(asdict(trial)), file=log)
        print(
            f"{trial.percent}%, {trial.tool}: {trial.verdict} in {trial.seconds:.1f} s", flush=True
        )

    def done(tool: str, percent: int) -> int:
        return sum((trial.tool, trial.percent) == (tool, percent) for trial in trials)

    build = [options.perfrepro, "build", WORKLOAD]
    program = subprocess.run(build, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
    peers: list[Peer] = []
    if options.peer_trials:
        peers = [
            GoogleBenchmark(folder, options.threads, program, options.compare_py),
            Asv(folder, options.threads, list(options.peer_trials)),
            TorchTimer(options.threads),
        ]
    for percent, index in schedule(options.trials):
        if done(OURS, percent) > index:
            continue
        ours = try_perfrepro(options, percent, folder)
        keep(ours)
        due = (index + 1) * options.peer_trials.get(percent, 0) / options.trials[percent]
        for peer in random.sample(peers, len(peers)):
            if done(peer.name, percent) < due:
                keep(try_peer(peer, percent, ours.seconds))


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
