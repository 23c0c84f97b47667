# scaled_dot_product_attention on 4x72x8, 4x72x8, 4x72x8, 1x72x72 with its backward pass
import statistics
import time

import torch


def bench_op(device):
    x1 = torch.randn((2304,)).mul(0.5).to(device, torch.float16)
    x1 = x1.as_strided((4, 72, 8), (8, 32, 1))
    x1.requires_grad_()
    x2 = torch.randn((2304,)).mul(0.5).to(device, torch.float16)
    x2 = x2.as_strided((4, 72, 8), (8, 32, 1))
    x2.requires_grad_()
    x3 = torch.randn((6848,)).mul(0.5).to(device, torch.float16)
    x3 = x3.as_strided((4, 72, 8), (8, 96, 1))
    x3.requires_grad_()
    x4 = torch.randint(0, 2, (1, 72, 72)).to(device, torch.bool)

    def forward(x1, x2, x3, x4):
        y1 = torch.nn.functional.scaled_dot_product_attention(x1, x2, x3, x4, dropout_p=0.0)
        return [y1]

    def call():
        outputs = forward(x1, x2, x3, x4)
        upstream = [torch.ones_like(y) for y in outputs]
        return torch.autograd.grad(outputs, [x1, x2, x3], upstream, allow_unused=True)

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
