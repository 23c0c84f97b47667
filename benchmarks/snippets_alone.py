"""Runs the snippets of a sweep's findings of 1.5 times or more as a user would, with no perfrepro.

usage: python benchmarks/snippets_alone.py SWEEP_FOLDER BASE_PYTHON CANDIDATE_PYTHON

The two run at once on one core, so that both meet the same speed of a shared host. A snippet prints
its median call, which sharing the core hardly changes. It shows if it is beyond the tolerance.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

LEAST_RATIO = 1.5


def milliseconds_of(process: "subprocess.Popen[str]") -> float:
    printed = re.search(r": (\S+) ms", process.communicate()[0])
    if printed is None:
        sys.exit(f"{process.args!r} printed no time")
    return float(printed[1])


def main(folder: str, *pythons: str) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    sweep = json.loads(Path(folder, "sweep.json").read_text())
    findings = [x for x in sweep["findings"] if x["verdict"] == "slower"]
    findings = [x for x in findings if x["ratio"] >= LEAST_RATIO]
    shown = 0
    for finding in findings:
        snippet = Path(folder, "findings", finding["name"] + "-snippet.py")
        started = [
            subprocess.Popen([python, "-B", snippet], stdout=subprocess.PIPE, text=True)
            for python in pythons
        ]
        base, candidate = map(milliseconds_of, started)
        shown += candidate / base > 1 + sweep["tolerance_percent"] / 100
        print(f"{finding['name']}: {finding['ratio']:.3g}x, and alone {candidate / base:.3g}x")
    print(f"{shown} of {len(findings)} show")


if __name__ == "__main__":
    main(*sys.argv[1:])
