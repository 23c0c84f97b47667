"""Tells installed packages from the user's own code."""

import functools
import os
import sys


@functools.lru_cache(maxsize=None)
def holds_a_stacks_wheels(folder: str) -> bool:
    """A stack from PyPI has torch and all that it needs in a plain folder, from `pip --target`."""
    names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    return any(name.startswith("torch-") and name.endswith(".dist-info") for name in names)


def is_installed(path: str) -> bool:
    """Of a file or a folder."""
    path += "/"
    above = [x for x in sys.path if isinstance(x, str) and x and path.startswith(x + "/")]
    return (
        "/site-packages/" in path
        or "/dist-packages/" in path
        or any(map(holds_a_stacks_wheels, above))
    )
