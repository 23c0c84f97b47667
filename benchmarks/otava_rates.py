"""Scores Apache Otava, at its defaults, on the series that history_rates wrote.

usage: otava_rates.py SERIES.json        after `pip install apache-otava`
"""

import json
import sys
from typing import Any

from otava.series import AnalysisOptions, Metric, Series


def changes_in(levels: list[float], smallest: float) -> list[Any]:
    options = AnalysisOptions()
    options.min_magnitude = smallest
    times = list(range(len(levels)))
    series = Series("case", None, times, {"wall": Metric(-1, 1.0)}, {"wall": levels}, {})
    return list(series.analyze(options).change_points["wall"])


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        kinds = json.load(file)
    # Otava's default, and the smallest change that perfrepro reports on that device.
    for smallest in (0.0, kinds["smallest"]):
        false = sum(len(changes_in(one["levels"], smallest)) for one in kinds["unchanged"])
        steps = sum(
            any(
                abs(found.index - one["night"]) <= 1
                for found in changes_in(one["levels"], smallest)
            )
            for one in kinds["step"]
        )
        print(
            f"smallest change {smallest:.0%}: {30 * false / len(kinds['unchanged']):.2f} false "
            f"changes a year for 30 cases; {steps} of {len(kinds['step'])} steps found and dated"
        )


if __name__ == "__main__":
    main()
