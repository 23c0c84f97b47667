"""Describes the interpreter that runs this file, as one line of JSON. Needs Python 3.6 or later.

It does not import torch, which would take seconds.
"""

import glob
import importlib.util
import json
import os
import sys
from typing import List


def folder_of(package: str) -> str:
    """Where a package would be imported from, or the empty string."""
    spec = importlib.util.find_spec(package)
    return next(iter(spec.submodule_search_locations or []), "") if spec else ""


def package_folders() -> List[str]:
    sites = [folder for folder in sys.path if folder.endswith("-packages")]
    # A stack from PyPI has torch and all that it needs in a plain folder, from `pip --target`.
    beside_torch = os.path.dirname(folder_of("torch"))
    is_installed = glob.glob(glob.escape(beside_torch) + "/torch-*.dist-info")
    return sites + [beside_torch] if is_installed and beside_torch not in sites else sites


def main() -> None:
    answer = {
        "version": "{}.{}".format(*sys.version_info),
        "full_version": "{}.{}.{}".format(*sys.version_info),
        "prefix": os.path.realpath(sys.prefix),
        "sites": package_folders(),
        "torch": folder_of("torch"),
        "has_pip": bool(folder_of("pip")),
        "has_venv": bool(folder_of("venv")),
        "has_other_framework": bool(folder_of("tensorflow") or folder_of("jax")),
        "has_cuda_packages": bool(folder_of("nvidia") or folder_of("jax_plugins")),
    }
    # A start-up file of the user's may have printed something first.
    print("\n" + json.dumps(answer))


if __name__ == "__main__":
    main()
