"""A script that knows nothing of perfrepro. Its first argument says what it does."""

import itertools
import os
import socket
import subprocess
import sys
import time

import torch
from torch.utils.data import DataLoader

PAUSE = 0.002


def slow_collate(rows):
    time.sleep(PAUSE)
    return torch.stack(rows)


def batches(count=None):
    loader = DataLoader([torch.ones(4)] * (count or 100000), collate_fn=slow_collate)
    return loader if count else iter(loader)


def train(model, optimizer, x):
    model(x).sum().backward()
    optimizer.step()
    optimizer.zero_grad()


class Encoder(torch.nn.Linear):
    def forward(self, x):
        time.sleep(PAUSE)
        return super().forward(x)


def main(kind):
    model = torch.nn.Linear(4, 4)
    if kind == "infers":
        encoder, head = Encoder(4, 4), torch.nn.Softmax(0)
        while True:
            head(encoder(torch.ones(4)))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    if kind == "accumulates":
        for index, x in enumerate(batches()):
            model(x).sum().backward()
            if index % 4 == 3:
                optimizer.step()
    elif kind == "alternates":
        critic = torch.nn.Linear(4, 4)
        of_critic, data = torch.optim.RMSprop(critic.parameters()), batches()
        while True:
            for _ in range(3):
                train(critic, of_critic, next(data))
            train(model, optimizer, next(data))
    elif kind == "validates":
        while True:
            model.eval()
            for x in batches(20):
                model(x)
            model.train()
            for x in batches(30):
                train(model, optimizer, x)
    elif kind == "has_epochs":
        loader, factor = batches(int(os.environ.get("BATCHES", 100000))), os.environ.get("LOSS", 1)
        for _epoch in range(int(os.environ.get("EPOCHS", 2))):
            for x in loader:
                train(model, optimizer, x * float(factor))
            torch.save(model.state_dict(), "last.pt")
    elif kind == "grows":
        for x in batches(40):
            held = torch.ones(int(os.environ.get("MIB", "8")) << 18)
            train(model, optimizer, x * held[0])
            del held
    elif kind == "saves":
        subprocess.Popen(["sleep", "600"], start_new_session=True)
        try:
            for x in batches():
                train(model, optimizer, x)
        finally:
            open("checkpoint", "w").close()
    elif kind == "is_distributed":
        torch.distributed.init_process_group("gloo")
        model = torch.nn.parallel.DistributedDataParallel(model)
        for x in batches():
            train(model, optimizer, x)
    elif kind == "logs":
        if os.environ.get("PORT"):
            listener = socket.socket(socket.AF_UNIX)
            listener.bind("\0" + os.environ["PORT"])
        # A tool's cache is written for real.
        with open(os.path.join(os.environ["NUMBA_CACHE_DIR"], "log"), "a", 1) as log:
            for x in batches():
                print(os.getpid(), file=log)
                train(model, optimizer, x)
    elif kind == "raises":
        for index in itertools.count():
            assert index < 2, "the loss is not finite"
            train(model, optimizer, torch.ones(4))


main(sys.argv[1])
