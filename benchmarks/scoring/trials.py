"""The record of one trial, and the table that sums up many."""

from __future__ import annotations

import statistics
from collections import Counter
from dataclasses import dataclass

from kinds import is_unchanged, rank_of

OURS = "perfrepro"
VERDICTS = ("slower", "faster", "same", "inconclusive")


@dataclass
class Trial:
    tool: str
    kind: str
    verdict: str
    seconds: float
    ratio: float | None = None
    # A peer's verdict on the same measurement, if changes within our tolerance are ignored.
    at_tolerance: str | None = None
    # The rest is perfrepro's alone. `processes` counts one side, and `call_ms` is the base's.
    low: float | None = None
    high: float | None = None
    processes: int | None = None
    call_ms: float | None = None
    tolerance_percent: float | None = None
    reason: str | None = None


def row(kind: str, tool: str, trials: list[Trial], verdicts: list[str]) -> str:
    counts = Counter(verdict if verdict in VERDICTS else "failed" for verdict in verdicts)
    ratios = [trial.ratio for trial in trials if trial.ratio is not None]
    processes = [trial.processes for trial in trials if trial.processes]
    seconds = [trial.seconds for trial in trials]
    cells = [
        f"steady {kind}%" if kind.isdigit() else kind,
        "unchanged" if is_unchanged(kind) else "slower",
        tool,
        len(trials),
        *(counts[verdict] for verdict in (*VERDICTS, "failed")),
        f"{min(ratios):.3f} to {max(ratios):.3f}" if ratios else "",
        f"{statistics.median(processes):g}" if processes else "",
        f"{statistics.median(seconds):.1f} s",
        f"{max(seconds):.1f} s",
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def table(trials: list[Trial]) -> str:
    figures = ["Trials", *VERDICTS, "failed", "Ratios", "Processes", "Median", "Longest"]
    lines = [
        "| Kind | Truth | Tool | " + " | ".join(figures) + " |",
        "|---|---|---|" + "--:|" * len(figures),
    ]
    for *_, kind, tool in sorted(
        {(rank_of(t.kind), t.tool != OURS, t.kind, t.tool) for t in trials}
    ):
        own = [trial for trial in trials if (trial.kind, trial.tool) == (kind, tool)]
        lines.append(row(kind, tool, own, [trial.verdict for trial in own]))
        if tolerant := [trial.at_tolerance for trial in own if trial.at_tolerance]:
            lines.append(row(kind, f"{tool}, at our tolerance", own, tolerant))
    return "\n".join(lines)
