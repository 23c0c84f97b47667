# conv_transpose1d on 1x128x1382, 128x1x16 (lengths from 846 to 1382)
import itertools
import statistics
import time

import torch


def bench_op(device):
    x1 = torch.randn((1, 128, 1382)).mul(0.0625).to(device, torch.float32)
    x2 = torch.randn((128, 1, 16)).mul(0.03125).to(device, torch.float32)
    calls = itertools.count()

    def forward(x1, x2):
        y1 = torch.conv_transpose1d(x1, x2, stride=8, padding=0, output_padding=0)
        return [y1]

    def call():
        n = 846 + next(calls) * 7919 % 537
        return forward(x1.narrow(2, 0, n).contiguous(), x2)

    return call


if __name__ == "__main__":
    torch.set_num_threads(1)
    call = bench_op("cpu")
    times = []
    while len(times) < 6 or sum(times) < 0.5:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    print(f"torch {torch.__version__}: {1e3 * statistics.median(times):.4g} ms")
