"""The kinds of trial: which workload is compared, and which variables each side is given."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXTRA_WORK = HERE / "extra_work"
PREFETCHING = HERE / "prefetching"
CALL_MILLISECONDS = (1, 3, 10)
# A plain number is also a kind: that many percent of steady extra work. So is a script of scripts/
# with such a number, as in `dense:25`, or `noisy:50/20` for a stall after every 20th step.
SLOWDOWNS = ("stall5", "stall20", "stall50", "growth", "storage", "prefetch")
NAMED = (*SLOWDOWNS, "loader", "garbage", "compile", "transformer")

Variables = dict[str, int]


@dataclass(frozen=True)
class Pair:
    workload: Path
    base: Variables
    candidate: Variables
    options: tuple[str, ...] = ()


def is_kind(kind: str) -> bool:
    return kind in NAMED or re.fullmatch(r"\d+|\w+:\d+(/\d+)?", kind) is not None


def pair_of_scripts(script: str, percent: str, period: str = "1") -> Pair:
    # SIDE keeps the two stacks apart, as a user's are, so that neither reuses the other's runs.
    base = {"EXTRA_PERCENT": 0, "SIDE": 0, "STALL_EVERY": int(period)}
    candidate = {**base, "EXTRA_PERCENT": int(percent), "SIDE": 1}
    return Pair(HERE / "scripts" / f"{script}.py", base, candidate)


def pair_for(kind: str, index: int, images_per_millisecond: float) -> Pair:
    """The length of a call goes round CALL_MILLISECONDS as the index of the trial rises."""
    if ":" in kind:
        return pair_of_scripts(*re.split("[:/]", kind))
    if kind.isdigit():
        return Pair(EXTRA_WORK, {"EXTRA_PERCENT": 0}, {"EXTRA_PERCENT": int(kind)})
    if kind == "compile":
        return Pair(HERE / "uneven.py" / "compiled", {}, {})
    if kind == "transformer":
        return Pair(HERE / "transformer.py", {}, {}, ("--with", "transformers"))

    milliseconds = CALL_MILLISECONDS[index % len(CALL_MILLISECONDS)]
    size = {"IMAGES": max(1, round(milliseconds * images_per_millisecond))}

    def changing(workload: Path, variable: str, base: int, candidate: int) -> Pair:
        return Pair(workload, {**size, variable: base}, {**size, variable: candidate})

    if kind.startswith("stall"):
        return changing(EXTRA_WORK, "STALL_EVERY", 0, int(kind.removeprefix("stall")))
    if kind == "growth":
        return changing(EXTRA_WORK, "GROWTH_PERCENT", 0, 1)
    if kind == "garbage":
        return Pair(HERE / "uneven.py" / "garbage", size, size)
    # A fast read hides behind the step. A slow one takes as long as two steps, and a millisecond
    # more for what the loader itself adds to a step.
    fast, slow = 500 * milliseconds, 2000 * milliseconds + 1000
    workload = PREFETCHING if kind == "prefetch" else HERE / "uneven.py" / "loader"
    return changing(workload, "READ_MICROSECONDS", fast, fast if kind == "loader" else slow)
