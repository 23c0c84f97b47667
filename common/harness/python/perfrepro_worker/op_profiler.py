"""Lists a call's ops with PyTorch's profiler, where there is no compiler to build the recorder.

The list is good for counting work. It holds no times.
"""

import json
import os
from typing import Any, Dict, List, Optional, Tuple

ARGUMENT_KEYS = ("Input Dims", "Input Strides", "Input type", "Concrete Inputs")

# The name of an op that begins, with its arguments as members of a JSON object. None ends one.
Mark = Optional[Tuple[str, str]]


def running_profiler(on_gpu: bool) -> Any:
    from torch.profiler import ProfilerActivity, profile

    activities = [ProfilerActivity.CPU] + [ProfilerActivity.CUDA] * on_gpu
    profiler = profile(activities=activities, record_shapes=True)
    profiler.__enter__()
    return profiler


def require_arguments(op: Dict[str, Any], is_on_gpu: bool) -> None:
    """Too little work would make too tight a limit, so an incomplete count is refused."""
    name, known = op["name"], op.get("args", {})
    if known.get("Input Dims") and "Concrete Inputs" not in known:
        raise RuntimeError("before torch 2.1 that needs CMake and a C++ compiler")
    is_list = known.get("Input type", [])[:1] == ["TensorList"]
    # On a CPU these call an op for each tensor, and those are counted.
    is_loop = name.startswith("aten::_foreach_") and not is_on_gpu
    if is_list and not known["Input Dims"][0] and name.startswith("aten::") and not is_loop:
        raise RuntimeError(
            f"PyTorch's profiler leaves out the many tensors of {name}, so that needs CMake and a "
            "C++ compiler"
        )


def marks_of(ops: List[Dict[str, Any]]) -> List[Mark]:
    """One thread after another, with each op around those that it called."""
    marks: List[Mark] = []
    open_ends: List[Tuple[str, float]] = []
    for op in sorted(ops, key=lambda op: (str(op["tid"]), op["ts"], -op["dur"])):
        thread = str(op["tid"])
        while open_ends and open_ends[-1] <= (thread, op["ts"]):
            open_ends.pop()
            marks.append(None)
        known = {key: value for key, value in op.get("args", {}).items() if key in ARGUMENT_KEYS}
        marks.append((op["name"], json.dumps(known)[1:-1]))
        open_ends.append((thread, op["ts"] + op["dur"]))
    marks.extend(None for _ in open_ends)
    return marks


class OpProfiler:
    """The adapters' answers to two of the driver's questions."""

    def start_profiler(self) -> None:
        self.profiler = running_profiler(on_gpu=False)

    def stop_profiler(self) -> List[Mark]:
        import tempfile

        import torch

        self.profiler.__exit__(None, None, None)
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "trace.json")
            self.profiler.export_chrome_trace(path)
            with open(path, encoding="utf-8") as file:
                events = json.load(file)["traceEvents"]
        ops = [event for event in events if event.get("cat") == "cpu_op"]
        for op in ops:
            require_arguments(op, torch.cuda.is_initialized())
        return marks_of(ops)
