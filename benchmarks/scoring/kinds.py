"""The kinds of trial: which workload is compared, and which variables each side is given."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXTRA_WORK = HERE / "extra_work"
PREFETCHING = HERE / "prefetching"
CALL_MILLISECONDS = (1, 3, 10)
# A plain number is also a kind: that many percent of steady extra work.
SLOWDOWNS = ("stall5", "stall20", "stall50", "growth", "storage", "prefetch")
UNCHANGED = ("loader", "garbage", "compile", "transformer")

Variables = dict[str, int]


@dataclass(frozen=True)
class Pair:
    workload: Path
    base: Variables
    candidate: Variables
    options: tuple[str, ...] = ()


def is_kind(kind: str) -> bool:
    return kind.isdigit() or kind in SLOWDOWNS + UNCHANGED


def suits_peers(kind: str) -> bool:
    return kind.isdigit() or kind.startswith("stall")


def is_unchanged(kind: str) -> bool:
    return kind == "0" or kind in UNCHANGED


def rank_of(kind: str) -> tuple[bool, bool, int]:
    """The order of a table: unchanged pairs first, and steady work first among its like."""
    place = int(kind) if kind.isdigit() else (SLOWDOWNS + UNCHANGED).index(kind)
    return not is_unchanged(kind), not kind.isdigit(), place


def pair_for(kind: str, index: int, images_per_millisecond: float) -> Pair:
    """The length of a call goes round CALL_MILLISECONDS as the index of the trial rises."""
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
