"""Writes the corpus of `perfrepro sweep`. It needs torch, torchvision, timm and transformers.

usage: python benchmarks/corpus/make.py [PART...]
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import elementwise
import indexing
import layers
import linear_algebra
import reductions
from calls import CPU, GPU, Call

CORPUS = Path(__file__).resolve().parents[2] / "corpus"
PARTS = {x.__name__: x for x in (elementwise, reductions, indexing, layers, linear_algebra)}


def name_of(call: Call) -> str:
    words = [call.op.strip("_"), "backward" if call.is_backward else ""]
    for tensor in call.tensors()[:1]:
        words += [tensor.dtype, "x".join(map(str, tensor.shape))]
    return "_".join(filter(None, words))


def write(path: Path, calls: Iterable[Call], device: str, written: set[str]) -> None:
    lines = []
    names: Counter[str] = Counter()
    for call in calls:
        fields = call.as_json()
        if (key := json.dumps(fields)) in written and not call.models:
            continue
        written.add(key)
        names[name := name_of(call)] += 1
        entry = {"name": name if names[name] == 1 else f"{name}_{names[name]}", **fields}
        entry |= {"models": call.models} if call.models else {}
        lines.append(json.dumps(entry, separators=(",", ":")))
    start = f'{{"format":1,"kind":"replay","traced_on":"{device}","ops":[\n'
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".unfinished")
    unfinished.write_text(start + ",\n".join(lines) + "\n]}\n")
    unfinished.replace(path)
    print(f"{path.relative_to(CORPUS)}: {len(lines)} cases")


def main(wanted: list[str]) -> None:
    if unknown := set(wanted) - {*PARTS, "models"}:
        sys.exit(f"unknown part {min(unknown)}; the parts are models, {', '.join(PARTS)}")
    for name in wanted or [*PARTS, "models"]:
        if name == "models":
            import models

            recorded = models.record_models()
            on_cpu, on_gpu = models.for_cpu(recorded), models.for_gpu(recorded)
        else:
            on_cpu, on_gpu = PARTS[name].calls_for(CPU), PARTS[name].calls_for(GPU)
        written: set[str] = set()
        write(CORPUS / f"{name}.json", on_cpu, "cpu", written)
        write(CORPUS / "gpu" / f"{name}.json", on_gpu, "cuda", written)


if __name__ == "__main__":
    main(sys.argv[1:])
