# pad, view, conv2d on 8x2x64x64, 2x1x1x2
import statistics
import time

import torch


def bench_op(device):
    x1 = torch.empty((65536,)).uniform_(0, 1).to(device, torch.float32)
    x1 = x1.as_strided((8, 2, 64, 64), (8192, 1, 128, 2))
    x2 = torch.empty((2,)).uniform_(0, 0.25).to(device, torch.float32)
    x2 = x2.as_strided((2, 1, 1, 2), (0, 2, 2, 1))

    def forward(x1, x2):
        y1 = torch.nn.functional.pad(x1, [11, 11, 0, 0], mode="reflect")
        y2 = y1.view(-1, 2, 64, 86)
        y3 = torch.conv2d(y2, x2, groups=2, padding=0, stride=1)
        return [y3]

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
