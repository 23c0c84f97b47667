"""SLOW=1 brings one slowdown outside any op. The pauses are sleeps, far above any noise."""

import os
import time

import torch

SLOW = os.environ.get("SLOW") == "1"


def tidy(rows):
    time.sleep(0.04 if SLOW else 0)
    return torch.stack(rows)


def save_progress():
    time.sleep(0.4)


def bench_stalls(device):
    calls = [0]

    def step():
        calls[0] += 1
        time.sleep(0.001)
        if SLOW and calls[0] % 20 == 0:
            save_progress()

    return step


def repeat(x, name):
    for _ in range(2):
        x = x + len(name)
        if name == "breaks":
            torch._dynamo.graph_break()
    return x


def split(x):
    x = x + 1
    torch._dynamo.graph_break()
    return x * 2


def bench_compiled(device):
    x = torch.ones(4)
    looping, splitting = (torch.compile(f, backend="eager") for f in (repeat, split))
    return lambda: [splitting(x)] + [looping(x, name) for name in ("one", "other", "breaks")]


if __name__ == "__main__":
    model = torch.nn.Linear(4, 4)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    rows = [torch.ones(4)] * 100000
    for batch in torch.utils.data.DataLoader(rows, collate_fn=tidy, num_workers=1):
        model(batch).sum().backward()
        optimizer.step()
