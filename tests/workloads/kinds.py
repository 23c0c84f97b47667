"""Workloads that are not one steady call, and whose effects show without timing them."""

import asyncio
import os
import subprocess
import time
import unittest

import torch

CHANGED = os.environ.get("CHANGED") == "1"


def loader(context):
    data = torch.utils.data.DataLoader(range(10**7), num_workers=1, multiprocessing_context=context)
    batches = iter(data)
    return lambda: next(batches)


def bench_forked_loader(device):
    return loader("fork")


def bench_spawned_loader(device):
    return loader("spawn")


def bench_leak(device):
    kept = []

    def call():
        block = torch.ones(1 << 16)
        if CHANGED:
            kept.append(block)
        time.sleep(0.002)

    return call


def bench_nan(device):
    return lambda: torch.randn(1000).index_fill(
        0, torch.tensor([1]), float("nan" if CHANGED else 0)
    )


def bench_coroutine(device):
    async def step():
        await asyncio.sleep(0)
        raise unittest.SkipTest("it ran to its end")

    return step


def bench_generator(device):
    def tokens():
        yield from range(100)
        raise unittest.SkipTest("it ran to its end")

    return tokens


def bench_async_generator(device):
    async def tokens():
        yield 1
        raise unittest.SkipTest("it ran to its end")

    return tokens


def bench_leaves_children(device):
    children = [subprocess.Popen(["sleep", "1000"], start_new_session=own) for own in (False, True)]
    with open(os.environ["KINDS_LOG"], "w") as log:
        log.write(str([child.pid for child in children]))
    return lambda: time.sleep(1000)
