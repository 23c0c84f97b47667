"""The peers as their users run them, each with its own rule for calling a change."""

from __future__ import annotations

import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from kinds import Pair, Variables

IN_PYTHON = Path(__file__).resolve().parent / "in_python.py"
# The default of compare.py, and of the welch_ttest.py that comes with hyperfine.
LEVEL = 0.05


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


def sides_in_random_order(pair: Pair) -> list[tuple[str, Variables]]:
    return random.sample([("base", pair.base), ("candidate", pair.candidate)], 2)


@dataclass
class Finding:
    """`slower`, `faster`, or `same` for no change reported; and the ratio that the peer found."""

    verdict: str
    ratio: float

    def verdict_at(self, tolerance_percent: float) -> str:
        is_beyond = max(self.ratio, 1 / self.ratio) > 1 + tolerance_percent / 100
        return self.verdict if is_beyond else "same"


def finding_of(p_value: float, ratio: float) -> Finding:
    return Finding("same" if p_value >= LEVEL else "slower" if ratio > 1 else "faster", ratio)


def u_test(compare_py: Path, folder: Path) -> Finding:
    """Of the folder's base.json and candidate.json, which it deletes."""
    files = [folder / name for name in ("base.json", "candidate.json", "dump.json")]
    output_of(sys.executable, compare_py, "-d", files[2], "benchmarks", *files[:2])
    compared = json.loads(files[2].read_text())[0]
    for file in files:
        file.unlink()
    ratio = 1 + statistics.median(change["time"] for change in compared["measurements"])
    return finding_of(compared["utest"]["time_pvalue"], ratio)


def judge_whole_runs(pair: Pair, runs: int, compare_py: Path, folder: Path) -> dict[str, Finding]:
    """hyperfine runs a script. Welch's t test judges its times, and so does compare.py."""
    from scipy.stats import ttest_ind

    times = {}
    for side, variables in sides_in_random_order(pair):
        file = folder / f"{side}.json"
        command = ["hyperfine", "--shell=none", f"--runs={runs}", f"--export-json={file}"]
        output_of(*command, shlex.join(["python", str(pair.workload)]), folder=folder, **variables)
        times[side] = json.loads(file.read_text())["results"][0]["times"]
        run = {"name": "script", "run_type": "iteration", "time_unit": "s"}
        repetitions = [{**run, "real_time": one, "cpu_time": one} for one in times[side]]
        file.write_text(json.dumps({"context": {}, "benchmarks": repetitions}))
    ratio = statistics.mean(times["candidate"]) / statistics.mean(times["base"])
    return {
        "hyperfine": finding_of(ttest_ind(*times.values(), equal_var=False).pvalue, ratio),
        "compare.py": u_test(compare_py, folder),
    }


class Peer(ABC):
    name: str
    overhead_seconds = 0.0

    def judge(self, pair: Pair, seconds: float) -> Finding:
        """A peer cannot stop early, so it is set to take about this long, start-up included."""
        measuring = max(seconds - self.overhead_seconds, seconds / 3)
        started = time.monotonic()
        finding = self.measure(pair, measuring)
        self.overhead_seconds = time.monotonic() - started - measuring
        return finding

    @abstractmethod
    def measure(self, pair: Pair, seconds: float) -> Finding:
        """Measures both sides for this long in all."""


class GoogleBenchmark(Peer):
    """compare.py's U test at its default level, over repetitions of the repro's own program."""

    name = "compare.py"
    REPETITIONS = 10

    def __init__(self, folder: Path, threads: int, program: str, compare_py: Path) -> None:
        self.folder, self.threads, self.program, self.script = folder, threads, program, compare_py

    def measure(self, pair: Pair, seconds: float) -> Finding:
        for side, variables in sides_in_random_order(pair):
            output_of(
                self.program,
                "--device=cpu",
                f"--threads={self.threads}",
                f"--benchmark_repetitions={self.REPETITIONS}",
                f"--benchmark_min_time={seconds / 2 / self.REPETITIONS / 1.4:.3f}",
                f"--benchmark_out={self.folder / side}.json",
                folder=None,
                **variables,
            )
        return u_test(self.script, self.folder)


class Asv(Peer):
    """`asv continuous` with its defaults: two interleaved rounds, 10% and a U test."""

    name = "asv"
    ROUNDS = 2

    def __init__(self, folder: Path, threads: int) -> None:
        self.project, self.threads = folder / "asv", threads
        (self.project / "benchmarks").mkdir(parents=True)
        (self.project / "benchmarks" / "__init__.py").touch()
        shutil.copy(IN_PYTHON, self.project / "benchmarks")
        # "Installing" a commit gives the environment that commit's variables.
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
                "{build_dir}/variables.json {env_dir}"
            ],
        }
        (self.project / "asv.conf.json").write_text(json.dumps(configuration))
        self.git("init")
        self.commit({})
        self.asv("machine", "--yes")
        self.asv("setup")
        # asv's environment is to use this Python's torch, and not install another.
        packages = "\n".join(path for path in sys.path if path.endswith("-packages"))
        (own,) = self.project.glob("env/*/lib/python*/site-packages")
        (own / "host.pth").write_text(packages + "\n")

    def git(self, *arguments: str) -> str:
        author = ["-c", "user.name=scoring", "-c", "user.email=scoring@localhost"]
        return output_of("git", *author, *arguments, folder=self.project).strip()

    def commit(self, variables: Variables) -> str:
        (self.project / "variables.json").write_text(json.dumps(variables))
        self.git("add", "variables.json")
        self.git("commit", "--allow-empty", "--message", str(variables))
        return self.git("rev-parse", "HEAD")

    def seconds_of(self, commit: str) -> float:
        (file,) = self.project.glob(f"results/*/{commit[:8]}-*.json")
        stored = json.loads(file.read_text())
        (columns,) = stored["results"].values()
        return float(columns[stored["result_columns"].index("result")][0])

    def asv(self, *arguments: str) -> str:
        return output_of(
            *(sys.executable, "-m", "asv", *arguments),
            folder=self.project,
            HOME=self.project,
            BENCHMARK_THREADS=self.threads,
        )

    def measure(self, pair: Pair, seconds: float) -> Finding:
        repeat = f"repeat=(5, 100000, {seconds / 2 / self.ROUNDS:.3f})"
        commits = (self.commit(pair.base), self.commit(pair.candidate))
        output = self.asv("continuous", *commits, "--show-stderr", "--attribute", repeat)
        if "failed" not in output:
            ratio = self.seconds_of(commits[1]) / self.seconds_of(commits[0])
            shutil.rmtree(self.project / "results")
            for sign, verdict in [
                ("PERFORMANCE DECREASED", "slower"),
                ("PERFORMANCE INCREASED", "faster"),
                ("NOT SIGNIFICANTLY CHANGED", "same"),
            ]:
                if sign in output:
                    return Finding(verdict, ratio)
        raise RuntimeError("asv gave no verdict:\n" + output)


class TorchTimer(Peer):
    """The medians of torch.utils.benchmark, one process a side, under TorchBench's 7% rule."""

    name = "torch.utils.benchmark"
    THRESHOLD = 1.07

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def measure(self, pair: Pair, seconds: float) -> Finding:
        medians = {}
        for side, variables in sides_in_random_order(pair):
            output = output_of(
                sys.executable,
                IN_PYTHON,
                json.dumps(variables),
                seconds / 2,
                BENCHMARK_THREADS=self.threads,
            )
            medians[side] = float(output.splitlines()[-1])
        ratio = medians["candidate"] / medians["base"]
        if ratio > self.THRESHOLD:
            return Finding("slower", ratio)
        return Finding("faster" if ratio < 1 / self.THRESHOLD else "same", ratio)
