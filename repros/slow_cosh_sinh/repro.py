# cosh, sinh on 64x256x1, 64x256x1
import statistics
import time

import torch


def bench_op(device):
    x1 = torch.empty((64, 256, 1)).uniform_(0, 1).to(device, torch.float32)
    x2 = torch.empty((64, 256, 1)).uniform_(0, 1).to(device, torch.float32)

    def forward(x1, x2):
        y1 = torch.cosh(x1)
        y2 = torch.sinh(x2)
        return [y1, y2]

    def call():
        return forward(x1, x2)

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
