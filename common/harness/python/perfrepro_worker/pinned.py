"""Holds what was imported to the packages that a stack's `pkg.` keys name."""

import contextlib
import functools
import glob
import os
import re
import sys
from typing import Dict, List, Optional, Tuple


def file_of(name: str) -> str:
    """Empty unless that module is imported, and from a file. It wakes no lazy module."""
    try:
        path = object.__getattribute__(sys.modules[name], "__dict__").get("__file__")
    except (AttributeError, KeyError):
        return ""
    is_real = isinstance(path, str) and (os.path.isabs(path) or name == "__main__")
    return str(os.path.abspath(path)) if is_real else ""


def first_record(package: str) -> Optional[Tuple[str, str]]:
    """The folder of the metadata that Python would find for a package, and the version in it."""
    for site in sys.path:
        with contextlib.suppress(OSError):
            for entry in sorted(os.listdir(site or ".")):
                named = re.fullmatch(r"([^-]+)-([^-]+)(-.*)?\.(dist|egg)-info", entry)
                if named and re.sub("[_.]+", "-", named.group(1)).lower() == package:
                    return os.path.join(site, entry), named.group(2)
    return None


def modules_of(record: str) -> List[str]:
    """Its packages at every level, and its modules at the top."""
    with contextlib.suppress(OSError), open(os.path.join(record, "RECORD"), "rb") as file:
        pattern = r"^(?:([\w/]+)/__init__\.py|(\w+)\.(?:py|[^/,]*so)),"
        found = re.findall(pattern, file.read().decode(errors="replace"), re.MULTILINE)
        return [(package or module).replace("/", ".") for package, module in found]
    with contextlib.suppress(OSError), open(os.path.join(record, "top_level.txt")) as names:
        return names.read().split()
    return []


@functools.lru_cache(maxsize=None)
def distribution_of(module: str) -> str:
    """The name that it is installed under, as scikit_learn for sklearn."""
    for site in sys.path:
        for record in glob.glob(os.path.join(glob.escape(site), "*.dist-info")):
            if module in modules_of(record):
                return os.path.basename(record).partition("-")[0]
    return module


def complaint(packages: Dict[str, str]) -> str:
    """Empty if all is well."""
    for package, version in packages.items():
        declared = f"the stack declares {package} {version}"
        found = first_record(package)
        if not found:
            return f"{declared}, but the process has none"
        site = os.path.dirname(found[0])
        if found[1] != version:
            return f"{declared} but found {found[1]} in {site}; take that off PYTHONPATH"
        for name in modules_of(found[0]):
            path = file_of(name)
            if path and not path.startswith(os.path.join(os.path.abspath(site), "")):
                return (
                    f"{declared} but loaded {path}, which comes first on the import path; "
                    "take it off PYTHONPATH, or move the workload away from it"
                )
    return ""
