"""Cases for the stand-in GPU. A call launches the recorded work once, or REPEATS times."""

import os

import torch


def launch():
    for _ in range(int(os.environ.get("REPEATS", "1"))):
        torch.cuda.launch_recorded_call()


def launch_under_profiler():
    with torch.profiler.profile():
        launch()


def bench_plain(device):
    return launch


def bench_after_profiling(device):
    launch_under_profiler()
    return launch


def bench_profiled_call(device):
    return launch_under_profiler


def bench_plain_again(device):
    return launch


def bench_idle(device):
    return lambda: None
