"""Finds the workload's own packages, and with `git=` takes them from the checkout and nowhere else.

workloads/python_launch.cpp writes the rules into PERFREPRO_IMPORTS. The finders steer imports, and
`facts` then looks at what was really imported, however it got there.
"""

import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, Dict, Optional, Set

from . import pinned
from .inventory import mapped_files
from .sites import is_installed

RULES: Dict[str, Any] = json.loads(os.environ.get("PERFREPRO_IMPORTS", "{}"))
WORK_TREE: str = RULES.get("work_tree", "")
CHECKOUT: str = RULES.get("checkout", "")
HARNESS = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
STANDARD_LIBRARY = os.path.dirname(os.path.realpath(os.__file__))


def lies_in(path: str, folder: str) -> bool:
    return bool(folder) and (path + "/").startswith(folder + "/")


def is_pythons_own(path: str) -> bool:
    return lies_in(os.path.realpath(path), STANDARD_LIBRARY) and not is_installed(path)


def is_in_work_tree(path: str) -> bool:
    """A virtual environment, perfrepro and its cache may all lie in it, and are no part of it."""
    if is_installed(path):
        return False
    path = os.path.realpath(path)
    apart = [CHECKOUT, HARNESS, STANDARD_LIBRARY]
    apart += [os.path.realpath(os.path.join(top, "bin")) for top in (sys.prefix, sys.base_prefix)]
    is_script = os.path.exists(os.path.join(os.path.dirname(path), "..", "pyvenv.cfg"))
    return (
        lies_in(path, WORK_TREE)
        and not any(lies_in(path, folder) for folder in apart)
        and not is_script
    )


def counterpart(path: str) -> str:
    return os.path.normpath(
        os.path.join(CHECKOUT, os.path.relpath(os.path.realpath(path), WORK_TREE))
    )


def holds_code(folder: str, depth: int = 2) -> bool:
    with os.scandir(folder) as entries:
        return any(
            entry.name.endswith(".py")
            or (depth > 1 and entry.is_dir() and holds_code(entry.path, depth - 1))
            for entry in entries
        )


def own_spec(name: str, tree: str) -> Optional[ModuleSpec]:
    """A module of the repository's own, at the top or right below a namespace package."""
    parent = name.rpartition(".")[0]
    if parent and pinned.file_of(parent):
        return None
    folders = [os.path.join(tree, base, *parent.split(".")) for base in RULES["source_folders"]]
    return PathFinder.find_spec(name, [os.path.normpath(folder) for folder in folders])


def file_in(spec: Optional[ModuleSpec]) -> str:
    return str(spec.origin) if spec and spec.has_location else ""


def last_resort(name: str, tree: str) -> Optional[ModuleSpec]:
    """A folder of logs, such as wandb/, must not pass for a package that is not installed."""
    spec = own_spec(name, tree)
    if spec is None or file_in(spec):
        return spec
    try:
        return spec if any(map(holds_code, spec.submodule_search_locations or [])) else None
    except OSError:
        return None


def pinned_modules() -> Set[str]:
    records = filter(None, map(pinned.first_record, RULES["packages"]))
    return {name for record, _ in records for name in pinned.modules_of(record)}


class OwnPackages:
    """Comes last, so whatever a workload imports by itself stays as it is."""

    def find_spec(self, name: str, *_: Any) -> Optional[ModuleSpec]:
        return None if "." in name else last_resort(name, WORK_TREE)


class WorkTree:
    """Comes first beside a revision, since an installed copy may be of any other."""

    def find_spec(self, name: str, *_: Any) -> Optional[ModuleSpec]:
        own = None if "." in name else own_spec(name, WORK_TREE)
        if not file_in(own) or name in pinned_modules():
            return None
        return own if is_installed(file_in(PathFinder.find_spec(name))) else None


class Revision:
    """Comes first, and corrects what the other finders would import."""

    def __init__(self) -> None:
        self.looking: Set[str] = set()
        self.pinned = pinned_modules()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[ModuleSpec]:
        if name in self.looking:
            return None
        self.looking.add(name)
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            specs = (finder.find_spec(name, path, target) for finder in finders)
            spec = self.corrected(name, next((spec for spec in specs if spec), None))
        finally:
            self.looking.discard(name)
        if file_in(spec) and is_in_work_tree(file_in(spec)):
            raise ImportError(lacking(name, file_in(spec)), name=name)
        return spec

    def corrected(self, name: str, spec: Optional[ModuleSpec]) -> Optional[ModuleSpec]:
        if spec is None:
            return last_resort(name, CHECKOUT)
        file = file_in(spec)
        if file and is_in_work_tree(file):
            folder = os.path.dirname(counterpart(file))
            is_package = spec.submodule_search_locations is not None
            moved = PathFinder.find_spec(name, [os.path.dirname(folder) if is_package else folder])
            return next((one for one in (moved, own_spec(name, CHECKOUT)) if file_in(one)), spec)
        if not file or not self.is_foreign_copy(name, file):
            return spec
        own = own_spec(name, CHECKOUT)
        return own if file_in(own) else own_spec(name, WORK_TREE)

    def is_foreign_copy(self, name: str, file: str) -> bool:
        """Whether a module that the repository has is being taken from somewhere else."""
        return (
            name not in self.pinned
            and any(file_in(own_spec(name, tree)) for tree in (CHECKOUT, WORK_TREE))
            and (is_installed(file) or not lies_in(os.path.realpath(file), CHECKOUT))
            and not is_pythons_own(file)
            and not lies_in(os.path.realpath(file), HARNESS)
        )


def lacking(name: str, file: str) -> str:
    shown = os.path.relpath(os.path.realpath(file), WORK_TREE)
    cure = (
        "git= builds nothing, so install each revision into an environment, and compare those"
        if file.endswith(".so")
        else "commit it, or choose a revision that has it"
    )
    return (
        f"{name} is not in commit {RULES['commit'][:12]}, only in the work tree ({shown}): {cure}"
    )


def steer_imports() -> None:
    if not CHECKOUT:
        sys.meta_path.extend([OwnPackages()] if WORK_TREE else [])
        sys.meta_path[:0] = [WorkTree()] if RULES.get("prefers_work_tree") else []
        return
    # PYTHONPATH and most editable installs name folders of the work tree.
    sys.path[:] = [
        counterpart(entry) if os.path.isabs(entry) and is_in_work_tree(entry) else entry
        for entry in sys.path
    ]
    sys.meta_path.insert(0, Revision())


def stray_import() -> str:
    revision = Revision()
    for name in list(sys.modules):
        file = pinned.file_of(name)
        if file and (is_in_work_tree(file) or revision.is_foreign_copy(name, file)):
            return (
                f"the stack declares commit {RULES['commit'][:12]}, but {name} was loaded from "
                f"{file}; have the workload import it by its name, or by a path relative to its own"
            )
    return ""


def stale_library() -> str:
    """A build in the work tree is shared with the checkout, as all that git ignores is."""
    for file in sorted(mapped_files()) if RULES.get("changed_source") else []:
        if ".so" in os.path.basename(file) and is_in_work_tree(file):
            return (
                f"{os.path.relpath(file, WORK_TREE)} was built from the work tree, and commit "
                f"{RULES['commit'][:12]} has another {RULES['changed_source']}: give the command "
                "that builds it as git.build= in the stack, or as --build to bisect"
            )
    return ""


def other_environment() -> str:
    if RULES.get("prefix", "") in ("", os.path.realpath(sys.prefix)):
        return ""
    return (
        f"the command ran the Python of {sys.prefix}, and not the stack's: it must not activate "
        "or make an environment of its own"
    )


def facts() -> Dict[str, str]:
    """Stack::mismatch takes `stray_import` as the reason to refuse the process."""
    stray = other_environment() or pinned.complaint(RULES.get("packages", {}))
    if CHECKOUT:
        stray = stray or stray_import() or stale_library()
    return {"git": RULES.get("commit", ""), "stray_import": stray}
