"""Holds perfrepro's time for a matrix product to plain timing, in each framework that it knows.

    perfrepro run benchmarks/framework_matmul.py/jax_returned --stack jax-0.10
    python benchmarks/framework_matmul.py jax PERFREPRO STACK [OPTION...]

The second form needs a Python with that framework. It alternates plain timing, which waits for
each result, with runs of perfrepro. None of the callables waits: one returns its result, one keeps
it and one drops it. PyTorch/XLA never computes a dropped result, so it has no such case.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

SIZE = int(os.environ.get("MATMUL_SIZE", "768"))
Product = Callable[[], Any]


def product_in(framework: str, device: str) -> tuple[Product, Callable[[Any], object]]:
    """The product, and how its users wait for it."""
    if framework == "jax":
        import jax

        array = jax.random.normal(jax.random.PRNGKey(0), (SIZE, SIZE))
        return lambda: array @ array, lambda result: result.block_until_ready()
    if framework == "tensorflow":
        import tensorflow as tf

        tf.config.experimental.set_synchronous_execution(False)
        tensor = tf.random.normal((SIZE, SIZE))
        return lambda: tf.matmul(tensor, tensor), lambda result: result._numpy()
    import torch

    matrix = torch.randn(SIZE, SIZE, device=device)
    if framework == "torch":
        return lambda: matrix @ matrix, lambda _: device != "cpu" and torch.cuda.synchronize()
    import torch_xla

    matrix = matrix.to(torch_xla.device())
    return lambda: matrix @ matrix, lambda _: torch_xla.sync(wait=True)


def case_for(framework: str, way: str) -> Callable[[str], Product]:
    def set_up(device: str) -> Product:
        product, _ = product_in(framework, device)
        kept: dict[str, Any] = {}
        ways: dict[str, Product] = {
            "returned": product,
            "kept": lambda: kept.update(result=product()),
            "dropped": lambda: product() is None,
        }
        return ways[way]

    return set_up


def ways_of(framework: str) -> list[str]:
    return ["returned", "kept"] + ["dropped"] * (framework != "xla")


for known in ("torch", "tensorflow", "jax", "xla"):
    globals().update({f"bench_{known}_{way}": case_for(known, way) for way in ways_of(known)})


def plain_ms(product: Product, wait: Callable[[Any], object]) -> float:
    times: list[float] = []
    while sum(times) < 1.5:
        start = time.perf_counter()
        wait(product())
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def main(framework: str, perfrepro: str, stack: str, *options: str) -> None:
    product, wait = product_in(framework, "cuda" if "cuda" in options else "cpu")
    cases = [f"{__file__}/{framework}_{way}" for way in ways_of(framework)]
    plain = [plain_ms(product, wait)]
    ours: dict[str, list[float]] = {}
    for _ in range(int(os.environ.get("ROUNDS", "3"))):
        with tempfile.NamedTemporaryFile() as result:
            command = [perfrepro, "run", *cases, "--stack", stack, "--no-history", *options]
            subprocess.run([*command, "--json", result.name], check=True, stdout=subprocess.DEVNULL)
            with open(result.name) as file:
                for case in json.load(file)["cases"]:
                    ours.setdefault(case["name"], []).extend(x["wall_ms"] for x in case["samples"])
        plain.append(plain_ms(product, wait))
    expected = statistics.median(plain)
    print(f"plain timing: {expected:.4g} ms ({min(plain):.4g} to {max(plain):.4g})")
    for name, times in ours.items():
        found = statistics.median(times)
        print(f"{name}: {found:.4g} ms, {found / expected - 1:+.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
