"""Times `perfrepro import` on a trace of 50 MB and on one of 500 MB, made by repeating a real one.

usage: python3 benchmarks/large_trace.py build/bin/perfrepro TRACE.json.gz
"""

from __future__ import annotations

import gzip
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any


def write_repeated(events: list[dict[str, Any]], path: Path, megabytes: int) -> int:
    """Each repeat comes a second later, and has links of its own."""
    count = 0
    with path.open("w") as file:
        file.write('{"traceEvents": [\n')
        while file.tell() < megabytes * 10**6:
            for event in events:
                event["ts"] = round(event.get("ts", 0) + 10**6, 3)
                for link in event.get("args", {}).keys() & {"correlation", "Sequence number"}:
                    event["args"][link] += 10**6
                file.write((",\n" if count else "") + json.dumps(event))
                count += 1
        file.write("\n]}\n")
    return count


def main(perfrepro: str, trace: str) -> None:
    with gzip.open(trace) as file:
        events = json.load(file)["traceEvents"]
    with tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch) / "large.json"
        for megabytes in (50, 500):
            count = write_repeated(events, large, megabytes)
            start = time.perf_counter()
            arguments = [perfrepro, "import", str(large), "-o", f"{scratch}/replay.json"]
            _, status, usage = os.wait4(os.posix_spawnp(perfrepro, arguments, os.environ), 0)
            if status != 0:
                sys.exit("the import failed")
            seconds = time.perf_counter() - start
            peak = usage.ru_maxrss * 1024 / 1e6
            print(f"{megabytes} MB, {count:,} events: {seconds:.2f} s, {peak:.0f} MB", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
