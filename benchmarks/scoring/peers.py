"""The peers as their users run them, each with its own rule for calling a change."""

from __future__ import annotations

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path

IN_PYTHON = Path(__file__).resolve().parent / "in_python.py"


def output_of(*command: object, folder: Path | None = None, **variables: object) -> str:
    """asv exits with 1 for a slowdown, so a failure is told by the output alone."""
    environment = dict(os.environ, **{name: str(value) for name, value in variables.items()})
    return subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    ).stdout


def sides_in_random_order(percent: int) -> list[tuple[str, int]]:
    return random.sample([("base", 0), ("candidate", percent)], 2)


class Peer(ABC):
    name: str
    overhead_seconds = 0.0

    def judge(self, percent: int, seconds: float) -> str:
        """A peer cannot stop early, so it is set to take about this long, start-up included."""
        measuring = max(seconds - self.overhead_seconds, seconds / 3)
        started = time.monotonic()
        verdict = self.measure(percent, measuring)
        self.overhead_seconds = time.monotonic() - started - measuring
        return verdict

    @abstractmethod
    def measure(self, percent: int, seconds: float) -> str:
        """`slower`, `faster`, or `same` for no change reported."""


class GoogleBenchmark(Peer):
    """compare.py's U test at its default level, over repetitions of the repro's own program."""

    name = "compare.py"
    REPETITIONS = 10
    LEVEL = 0.05

    def __init__(self, folder: Path, threads: int, program: str, compare_py: Path) -> None:
        self.folder, self.threads, self.program, self.script = folder, threads, program, compare_py

    def measure(self, percent: int, seconds: float) -> str:
        for side, extra in sides_in_random_order(percent):
            output_of(
                self.program,
                "--device=cpu",
                f"--threads={self.threads}",
                f"--benchmark_repetitions={self.REPETITIONS}",
                f"--benchmark_min_time={seconds / 2 / self.REPETITIONS / 1.4:.3f}",
                f"--benchmark_out={self.folder / side}.json",
                EXTRA_PERCENT=extra,
            )
        files = [self.folder / name for name in ("base.json", "candidate.json", "dump.json")]
        output_of(sys.executable, self.script, "-d", files[2], "benchmarks", *files[:2])
        compared = json.loads(files[2].read_text())[0]
        for file in files:
            file.unlink()
        if compared["utest"]["time_pvalue"] >= self.LEVEL:
            return "same"
        change = statistics.median(pair["time"] for pair in compared["measurements"])
        return "slower" if change > 0 else "faster"


class Asv(Peer):
    """`asv continuous` with its defaults: two interleaved rounds, 10% and a U test."""

    name = "asv"
    ROUNDS = 2

    def __init__(self, folder: Path, threads: int, percents: list[int]) -> None:
        self.project, self.threads = folder / "asv", threads
        (self.project / "benchmarks").mkdir(parents=True)
        (self.project / "benchmarks" / "__init__.py").touch()
        shutil.copy(IN_PYTHON, self.project / "benchmarks")
        # "Installing" a commit gives the environment that commit's share of extra work.
        configuration = {
            "version": 1,
            "project": "extra_work",
            "repo": ".",
            "branches": ["HEAD"],
            "environment_type": "virtualenv",
            "build_command": [],
            "uninstall_command": [],
            "install_command": [
                'python -c "import shutil, sys; shutil.copy(*sys.argv[1:])" '
                "{build_dir}/extra_percent {env_dir}"
            ],
        }
        (self.project / "asv.conf.json").write_text(json.dumps(configuration))
        self.git("init")
        for tag, extra in [("base", 0), *((f"plus{percent}", percent) for percent in percents)]:
            (self.project / "extra_percent").write_text(str(extra))
            self.git("add", "extra_percent")
            self.git("commit", "--allow-empty", "--message", tag)
            self.git("tag", tag)
        self.asv("machine", "--yes")
        self.asv("setup")
        # asv's environment is to use this Python's torch, and not install another.
        packages = "\n".join(path for path in sys.path if path.endswith("-packages"))
        (own,) = self.project.glob("env/*/lib/python*/site-packages")
        (own / "host.pth").write_text(packages + "\n")

    def git(self, *arguments: str) -> None:
        author = ["-c", "user.name=scoring", "-c", "user.email=scoring@localhost"]
        output_of("git", *author, *arguments, folder=self.project)

    def asv(self, *arguments: str) -> str:
        return output_of(
            *(sys.executable, "-m", "asv", *arguments),
            folder=self.project,
            HOME=self.project,
            BENCHMARK_THREADS=self.threads,
        )

    def measure(self, percent: int, seconds: float) -> str:
        repeat = f"repeat=(5, 100000, {seconds / 2 / self.ROUNDS:.3f})"
        commits = ("base", f"plus{percent}")
        output = self.asv("continuous", *commits, "--show-stderr", "--attribute", repeat)
        shutil.rmtree(self.project / "results", ignore_errors=True)
        if "failed" not in output:
            for sign, verdict in [
                ("PERFORMANCE DECREASED", "slower"),
                ("PERFORMANCE INCREASED", "faster"),
                ("NOT SIGNIFICANTLY CHANGED", "same"),
            ]:
                if sign in output:
                    return verdict
        raise RuntimeError("asv gave no verdict:\n" + output)


class TorchTimer(Peer):
    """The medians of torch.utils.benchmark, one process a side, under TorchBench's 7% rule."""

    name = "torch.utils.benchmark"
    THRESHOLD = 1.07

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def measure(self, percent: int, seconds: float) -> str:
        medians = {}
        for side, extra in sides_in_random_order(percent):
            output = output_of(
                sys.executable, IN_PYTHON, extra, seconds / 2, BENCHMARK_THREADS=self.threads
            )
            medians[side] = float(output.splitlines()[-1])
        ratio = medians["candidate"] / medians["base"]
        if ratio > self.THRESHOLD:
            return "slower"
        return "faster" if ratio < 1 / self.THRESHOLD else "same"
