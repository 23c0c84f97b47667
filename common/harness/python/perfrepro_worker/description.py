"""Writes what a process of a command has loaded, and whether the stack's settings held."""

import ctypes
import json
import os
import sys
import time
from typing import Any, Dict

from .files import write_whole


def fault_of_settings(wanted: Dict[str, str], settings: Any) -> Dict[str, str]:
    if not wanted:
        return {}
    if settings is None:
        return {
            "failed": f"the stack's setting {min(wanted)} has no effect: it never imports torch"
        }
    import unittest

    try:
        for key in settings.differing_from(wanted):
            settings.apply({key: wanted[key]})
            cause = "did not hold, because the command changes it"
            return {"failed": f"the stack's setting {key}={wanted[key]} {cause}"}
    except Exception as error:
        return {"skipped" if isinstance(error, unittest.SkipTest) else "failed": str(error)}
    return {}


def write_description(folder: str, job: Dict[str, Any], settings: Any) -> None:
    start = time.perf_counter()
    from .compile_log import phase_milliseconds
    from .facts import python_facts

    torch: Any = sys.modules.get("torch")
    described: Dict[str, Any] = fault_of_settings(job["settings"], settings)
    facts = dict(python_facts(), ranks=os.environ.get("WORLD_SIZE", ""))
    # A program with steps of PyTorch's shows whether it uses the GPU. Of any other it is assumed.
    has_steps = torch and os.path.exists(os.path.join(folder, f"{os.getpid()}.spans"))
    on_gpu = job["on_gpu"] and (not has_steps or torch.cuda.is_initialized())
    describe = ctypes.CDLL(job["driver"]).perfrepro_describe
    describe.restype = ctypes.c_char_p
    question = {"facts": facts, "settings": settings.values() if settings else {}, "gpu": on_gpu}
    described["environment"] = json.loads(describe(json.dumps(question).encode()).decode())
    described["compile_ms"] = phase_milliseconds()
    described["seconds"] = time.perf_counter() - start
    write_whole(os.path.join(folder, f"{os.getpid()}.loaded"), json.dumps(described))
