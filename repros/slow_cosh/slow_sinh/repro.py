# sinh on 16384x1 with its backward pass
import statistics
import time

import torch


def bench_op(device):
    x1 = torch.empty((16384, 1)).uniform_(0, 4).to(device, torch.float32)
    x1.requires_grad_()

    def forward(x1):
        y1 = torch.sinh(x1)
        return [y1]

    def call():
        outputs = forward(x1)
        upstream = [torch.ones_like(y) for y in outputs]
        return torch.autograd.grad(outputs, [x1], upstream, allow_unused=True)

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
