"""Runs a notebook in IPython, with each cell as a case. The file is only read."""

import json
import os
import sys
from typing import Any, List

from ..command import CommandProcess
from ..timeline.recorder import now


def cells_of(path: str) -> List[Any]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            notebook = json.load(file)
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        if language.lower() != "python":
            sys.exit(f"{path} is a notebook in {language}, and only Python's can be run")
        return ["".join(x["source"]) for x in notebook["cells"] if x["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        sys.exit(f"{path} is not a notebook of format 4: {error!r}")


def main(path: str) -> None:
    cells = cells_of(path)
    os.chdir(os.path.dirname(os.path.abspath(path)))
    sys.path[0] = os.getcwd()
    os.environ.setdefault("MPLBACKEND", "Agg")
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.enable_matplotlib = lambda *_: (None, "agg")
    readings = CommandProcess.current.begin_suite()
    for number, source in enumerate(cells, 1):
        if not source.strip():
            continue
        name, counted_before = f"cell{number}", readings.self_counted
        shell.execution_count = number
        readings.begin_case(name)
        with readings.running(name):
            start = now()
            result = shell.run_cell(source, store_history=True)
            seconds = (now() - start) / 1e9
        if not result.success:
            error = result.error_before_exec or result.error_in_exec
            sys.exit(f"cell {number} failed: {type(error).__name__}: {error}")
        if readings.self_counted == counted_before:
            readings.check_gpu(name)
            readings.add("benchmark", name, seconds, 1, start)


if __name__ == "__main__":
    main(sys.argv[1])
