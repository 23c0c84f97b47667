"""The __init__.py of a fake release: it imports the real torch, and gives it another version."""

import ctypes
import importlib
import re
import sys
from pathlib import Path


def relabel(package: Path) -> None:
    release = (package / "build-version").read_text().strip()
    # perfrepro tells LibTorches apart by this file, so each fake release loads a copy of its own.
    ctypes.CDLL(str(package / "lib" / "libc10.so"))
    sys.path[:] = [folder for folder in sys.path if Path(folder).resolve() != package.parent]
    del sys.modules["torch"]
    torch = importlib.import_module("torch")
    configuration = re.sub(r"TORCH_VERSION=[^,\s]*", "", torch.__config__.show())
    torch.__config__.show = lambda: f"{configuration} TORCH_VERSION={release}, "
    vars(torch)["__version__"] = release


relabel(Path(__file__).resolve().parent)
