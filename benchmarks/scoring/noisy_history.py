"""Times `perfrepro bisect` over 40 commits, one of which makes a noisy script 2.2 times slower.

usage: noisy_history.py PERFREPRO TRIALS
"""

from __future__ import annotations

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMITS = 40
SCRIPT = """import random, time, torch
from torch.utils.data import DataLoader
from pace import FACTOR
seconds = 0.005 * FACTOR * random.SystemRandom().lognormvariate(0, 0.15)
model = torch.nn.Linear(8, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for epoch in range(1000):
    for x in DataLoader(torch.randn(80, 8), batch_size=4):
        time.sleep(seconds)
        optimizer.zero_grad()
        model(x).sum().backward()
        optimizer.step()
"""


def make_history(folder: Path, culprit: int) -> list[str]:
    def git(*arguments: str) -> str:
        author = ["-c", "user.name=scoring", "-c", "user.email=scoring@localhost"]
        return subprocess.check_output(["git", *author, *arguments], cwd=folder, text=True)

    git("init", "--quiet")
    (folder / "train.py").write_text(SCRIPT)
    for number in range(COMMITS + 1):
        (folder / "pace.py").write_text(f"FACTOR = {2.2 if number >= culprit else 1}\n")
        (folder / "version").write_text(str(number))
        git("add", ".")
        git("commit", "--message", str(number))
    return git("rev-list", "--reverse", "HEAD").split()


def main(program: str, trials: str) -> None:
    for _ in range(int(trials)):
        culprit = random.randint(1, COMMITS)
        with tempfile.TemporaryDirectory() as folder:
            commits = make_history(Path(folder), culprit)
            command = [program, "bisect", f"git={commits[0]}", f"git={commits[-1]}", "--no-history"]
            command += ["--json", "found.json", "--", "python", "train.py"]
            started = time.monotonic()
            subprocess.run(command, cwd=folder, check=False)
            found = json.loads((Path(folder) / "found.json").read_text())
        is_right = commits[culprit].startswith(found.get("first_bad") or "nothing")
        print(f"{'right' if is_right else 'not right'}, in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
