"""What recording a script's timeline adds to its steps. usage: watching_cost.py cpu|cuda

Two processes differ by far more than the recording costs, so one process takes steps with and
without the hooks by turns. With tiny tensors the host is the bottleneck, which is the worst case.
With large ones, a GPU has a queue of work that hides the cost.
"""

import itertools
import pathlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import torch
from torch.utils.data import DataLoader

sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / "common/harness/python"))
from perfrepro_worker.timeline.recorder import Recorder  # noqa: E402
from perfrepro_worker.timeline.watcher import Watcher  # noqa: E402

TURNS = 100
# Long enough to hold whatever the recorder does now and then.
SECONDS_OF_A_TURN = 0.11
HOOKED: list[tuple[Any, str]] = [
    (torch.nn.Module, "__call__"),
    (torch.autograd, "backward"),
    (torch.optim.SGD, "step"),
    (torch.utils.data.dataloader._BaseDataLoaderIter, "__next__"),
]


def training_step(layers: int, width: int, device: str) -> Callable[[], None]:
    parts = [(torch.nn.Linear(width, width), torch.nn.ReLU()) for _ in range(layers)]
    model = torch.nn.Sequential(*itertools.chain(*parts)).to(device)
    optimizer, loss = torch.optim.SGD(model.parameters(), lr=1e-3), torch.nn.MSELoss()
    rows = torch.ones(1, width, width, device=device).expand(10**8, -1, -1)
    batches = iter(DataLoader(rows, batch_size=1))

    def step() -> None:
        batch = next(batches)
        optimizer.zero_grad()
        loss(model(batch), batch).backward()
        optimizer.step()

    return step


def seconds_per_step(step: Callable[[], None], hooks: list[Any], count: int) -> float:
    for (owner, name), hook in zip(HOOKED, hooks, strict=True):
        setattr(owner, name, hook)
    start = time.perf_counter()
    for _ in range(count):
        step()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


def main(device: str, folder: pathlib.Path) -> None:
    torch.set_num_threads(1)
    training_step(1, 1, device)()  # PyTorch wraps an optimizer's step when the first one is made
    plain = [getattr(*hooked) for hooked in HOOKED]
    (folder / "requests.json").write_text("{}")
    recorder = Watcher(Recorder(str(folder)), {}, lambda: None).recorder
    training_step(1, 1, device)()
    watched = [getattr(*hooked) for hooked in HOOKED]
    print("modules  width  plain step  added  95% interval")
    for layers, width in [(2, 16), (24, 16), (2, 2048 if device == "cuda" else 512)]:
        step = training_step(layers, width, device)
        count = int(SECONDS_OF_A_TURN / seconds_per_step(step, watched, 100)) + 1
        times, ratios = [], []
        for _ in range(TURNS):
            before = seconds_per_step(step, plain, count)
            recorder.next_write += int(1e9 * before * count)  # the plain turn brings none nearer
            ratios.append(seconds_per_step(step, watched, count) / before - 1)
            times.append(before)
        low, high = sorted(ratios)[39], sorted(ratios)[60]  # of the median of 100
        step_ms, added = 1e3 * statistics.median(times), statistics.median(ratios)
        print(f"{2 * layers:7} {width:6}  {step_ms:7.2f} ms  {added:5.1%}  {low:.1%} to {high:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], pathlib.Path(scratch))
