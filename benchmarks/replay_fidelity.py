"""Traces four models, and holds each one's replay to the model itself in the same minute.

usage: python3 benchmarks/replay_fidelity.py build/bin/perfrepro [MODEL[=TRACE]...]
With =TRACE, that trace of the model is imported in place of a fresh one. It compares device time on
a GPU, and wall time with smaller batches on a CPU. `current` must be this Python's torch.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import nn

Step = Callable[[], object]


def training(model: Any, inputs: Any, labels: Any) -> Step:
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)

    def step() -> None:
        optimizer.zero_grad()
        output = model(inputs)
        scores = output[0] if isinstance(output, tuple) else output
        nn.functional.cross_entropy(scores.flatten(0, -2), labels.flatten()).backward()
        optimizer.step()

    return step


def batch_on(device: str, size: int) -> int:
    return max(size // 16, 1) if device == "cpu" else size


def bench_resnet50(device: str) -> Step:
    import torchvision

    batch = batch_on(device, 32)
    images = torch.randn(batch, 3, 224, 224, device=device)
    labels = torch.randint(1000, (batch,), device=device)
    return training(torchvision.models.resnet50().to(device), images, labels)


def bench_r3d18(device: str) -> Step:
    import torchvision

    dtype = torch.float32 if device == "cpu" else torch.bfloat16
    model = torchvision.models.video.r3d_18().to(device, dtype).eval().requires_grad_(False)
    clips = torch.randn(batch_on(device, 8), 3, 16, 112, 112, device=device, dtype=dtype)
    return lambda: model(clips)


def bench_transformer(device: str) -> Step:
    layer = nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True)
    model = nn.Sequential(
        nn.Embedding(8000, 512), nn.TransformerEncoder(layer, 4), nn.Linear(512, 8000)
    )
    tokens = torch.randint(8000, (batch_on(device, 32), 256), device=device)
    return training(model.to(device), tokens, tokens)


def bench_lstm(device: str) -> Step:
    model = nn.Sequential(nn.Embedding(512, 512), nn.LSTM(512, 512, num_layers=2))
    tokens = torch.randint(512, (128, batch_on(device, 64)), device=device)
    return training(model.to(device), tokens, tokens)


def main(perfrepro: str, models: list[str]) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    figure = "device_ms" if device == "cuda" else "wall_ms"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def result_of(*arguments: str | Path) -> Any:
            command = [perfrepro, *map(str, arguments), "--json", str(folder / "result.json")]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
            result = json.loads((folder / "result.json").read_text())
            (folder / "result.json").unlink()
            return result

        def cases_of(workload: str | Path) -> Any:
            # With a setting named, the stack is not plain `current` and stores no baseline.
            options = ["--stack", "current,dtype=float32", "--device", device, "--no-history"]
            return result_of("run", workload, *options, "--thresholds", folder / "none")["cases"]

        (folder / "none").mkdir()
        for model in models:
            name, _, trace = model.partition("=")
            if not trace:
                trace = str(folder / "trace.json")
                step = globals()["bench_" + name](device)
                for _ in range(3):
                    step()
                with torch.profiler.profile(record_shapes=True) as profile:
                    step()
                profile.export_chrome_trace(trace)
            imported = result_of("import", trace, "-o", folder / "replay.json")
            total, *ops = cases_of(folder / "replay.json")
            own = cases_of(f"{__file__}/{name}")[0][figure]
            print(
                f"{name}: {len(ops)} ops cover {imported['coverage']:.1%}; {figure} of the replay "
                f"{total[figure]:.4g}, of the model {own:.4g}, {total[figure] / own - 1:+.1%}"
            )
            for op in ops:
                if "fault" in op:
                    print(f"  {op['name']} ({op['traced_share']:.1%}): {op['reason']}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:] or ["resnet50", "r3d18", "transformer", "lstm"])
