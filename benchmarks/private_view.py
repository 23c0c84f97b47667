"""What the private view of files costs, beside a data folder of 100,000 files and a 5 GB file.

usage: python3 benchmarks/private_view.py build/lib/perfrepro-view FOLDER [ROUNDS]

FOLDER is filled once and kept. Each job runs plainly and in a view by turns.
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from subprocess import PIPE

FOLDERS, FILES, FILE_BYTES, LARGE_MIB = 100, 1000, 16384, 4769

# Each runs after a checkpoint was saved, so that the view is no longer empty.
JOBS = {
    "read 100,000 files of 16 kB": (
        "for name in names:\n    with open(name, 'rb') as file: file.read()"
    ),
    "list them, with their sizes": (
        "sum(os.path.getsize(f'{d}/{f}') for d, _, files in os.walk('data') for f in files)"
    ),
    "read 5 GB": "with open('large.bin', 'rb') as file:\n    while file.read(1 << 20): pass",
    "save 200 MB": "with open('last.pt', 'wb') as file: file.write(block)",
    "write 1,000 small files": "for n in range(1000): open(f'{out}/{n}', 'w').close()",
}
TIMED = f"""
import os, tempfile, time
names = [f'data/{{d}}/{{f}}' for d in range({FOLDERS}) for f in range({FILES})]
block = bytes(200 * 10**6)
open('best.pt', 'w').close()
with tempfile.TemporaryDirectory(dir='.') as out:
    start = time.perf_counter()
    exec(os.environ['JOB'])
    print(time.perf_counter() - start)
"""


def fill(folder: Path) -> None:
    if (folder / "large.bin").exists():
        return
    for number in range(FOLDERS):
        (folder / "data" / str(number)).mkdir(parents=True, exist_ok=True)
        for name in range(FILES):
            (folder / "data" / str(number) / str(name)).write_bytes(os.urandom(FILE_BYTES))
    block = os.urandom(1 << 20)
    with (folder / "large.bin").open("wb") as file:
        for _ in range(LARGE_MIB):
            file.write(block)
    os.sync()


def main(launcher: str, folder: str, rounds: str = "21") -> None:
    fill(Path(folder))
    with tempfile.TemporaryDirectory() as layers:
        view = [os.path.abspath(launcher), layers, "--", sys.executable]

        def run(in_view: bool, code: str, job: str = "") -> float:
            """The figure that it prints, or else the time from its start to its exit."""
            start = time.perf_counter()
            words = [*(view if in_view else []), sys.executable, "-c", code]
            printed = subprocess.check_output(words, cwd=folder, env={**os.environ, "JOB": job})
            return float(printed or time.perf_counter() - start)

        jobs = {"start Python": ("pass", ""), **{name: (TIMED, job) for name, job in JOBS.items()}}
        for name, (code, job) in jobs.items():
            run(False, code, job)
            pairs = [
                {in_view: run(in_view, code, job) for in_view in (turn % 2 == 0, turn % 2 != 0)}
                for turn in range(int(rounds))
            ]
            plain, viewed = (statistics.median(p[side] for p in pairs) for side in (False, True))
            low, ratio, high = statistics.quantiles([p[True] / p[False] for p in pairs], n=4)
            print(
                f"{name}: {plain * 1e3:.1f} ms plain, {viewed * 1e3:.1f} ms in a view, "
                f"{ratio:.3f}x (quartiles {low:.3f} and {high:.3f})",
                flush=True,
            )

        moves = "import os; os.rename('large.bin', 'a'); os.rename('data', 'b'); print(); input()"
        words = [*view, sys.executable, "-uc", moves]
        with subprocess.Popen(words, cwd=folder, stdin=PIPE, stdout=PIPE) as mover:
            assert mover.stdout is not None
            mover.stdout.readline()
            kept = sum(file.lstat().st_size for file in Path(layers).rglob("*"))
            mover.communicate(b"\n")
        print(f"stored by a view that has moved all of it: {kept / 1e3:.0f} kB")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
