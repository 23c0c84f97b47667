"""The installed packages, which of them this process has loaded, and a digest of the user's code.

It reads a few small files of each package, imports none, and keeps nothing in memory.
"""

import contextlib
import glob
import hashlib
import json
import os
import re
import sys
from typing import Callable, Dict, Iterable, Iterator, Optional, Set

from .sites import is_installed

# Gives the text of one of a package's metadata files, if it has that file.
Reader = Callable[[str], Optional[str]]

# A result has these among its facts too.
LISTED_APART = ("numpy", "timm", "torchaudio", "torchvision", "transformers", "triton")


def packages_in(folder: str) -> Iterator[Reader]:
    if sys.version_info >= (3, 8):
        from importlib.metadata import distributions

        yield from (package.read_text for package in distributions(path=[folder]))
    else:
        for info in glob.glob(os.path.join(glob.escape(folder), "*.*-info")):
            yield lambda name, info=info: read_if_there(os.path.join(info, name).rstrip("/"))


def read_if_there(path: str) -> Optional[str]:
    with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
    return None


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(texts)).encode(errors="replace")).hexdigest()[:8]


def origin_of(read: Reader, folder: str) -> str:
    """Tells apart builds of one version. A URL or a path may be private, so it gives a digest."""
    direct = json.loads(read("direct_url.json") or "{}")
    if direct.get("dir_info", {}).get("editable"):
        return "editable " + digest([direct["url"]])
    if read("PKG-INFO") and not is_installed(folder) and not folder.endswith(".egg"):
        return "editable " + digest([folder])
    # conda's packages name the folder that they were built in.
    if not direct or (read("INSTALLER") or "").strip() == "conda":
        return ""
    if "vcs_info" in direct:
        return "commit " + str(direct["vcs_info"]["commit_id"])[:10]
    # Scripts, bytecode and the installer's own files differ from one environment to the next.
    lines = (read("RECORD") or "").splitlines()
    return "files " + digest(x for x in lines if not re.search(r"^\.\./|\.dist-info/|\.pyc,", x))


def module_files() -> Dict[str, str]:
    files = {}
    for name, module in list(sys.modules.items()):
        # An ordinary look-up would make a lazy module load.
        with contextlib.suppress(AttributeError, KeyError, TypeError):
            files[name] = os.path.abspath(object.__getattribute__(module, "__dict__")["__file__"])
    return files


def mapped_files() -> Set[str]:
    return set(re.findall(r" (/.*)", read_if_there("/proc/self/maps") or ""))


def is_loaded(read: Reader, name: str, is_editable: bool, loaded_here: Set[str]) -> bool:
    """By its files where it lists them, since packages such as NVIDIA's share a top-level name."""
    record = None if is_editable else read("RECORD")
    if record:
        return not loaded_here.isdisjoint(line.partition(",")[0] for line in record.splitlines())
    modules = (read("top_level.txt") or name.replace("-", "_")).split()
    return any(module in sys.modules for module in modules)


def package_facts(loaded: Set[str]) -> Dict[str, str]:
    found: Dict[str, str] = {}
    imported = []
    # setuptools adds its private copies of other packages to the path.
    entries = [x for x in sys.path if isinstance(x, str) and not x.endswith("/_vendor")]
    for folder in map(os.path.abspath, entries):
        roots = {folder + "/", os.path.realpath(folder) + "/"}
        here = {path[len(root) :] for root in roots for path in loaded if path.startswith(root)}
        for read in packages_in(folder):
            # One broken package must cost neither the others nor the measurement.
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                text = read("METADATA") or read("PKG-INFO") or read("") or ""
                name, version = (header(text, field) for field in ("Name", "Version"))
                name = re.sub(r"[-_.]+", "-", name).lower()
                if "pkg." + name in found:
                    continue  # hidden by one earlier on the path
                found["pkg." + name] = version
                origin = origin_of(read, folder)
                if origin:
                    found["pkg." + name] += f" ({origin})"
                if is_loaded(read, name, origin.startswith("editable"), here):
                    imported.append(name)
    return {**found, "pkg_imported": " ".join(sorted(imported))}


def header(text: str, field: str) -> str:
    """Parsing the whole of each package's description would take many times as long."""
    found = re.search(rf"^{field}: *(\S+)", text, re.MULTILINE)
    if not found:
        raise LookupError(field)
    return found.group(1)


def code_digest(modules: Dict[str, str]) -> str:
    """Of the loaded Python files that are neither installed, nor generated, nor perfrepro's."""
    not_own = (
        os.path.dirname(os.__file__) + "/",
        os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + "/",
    )

    def is_own(path: str) -> bool:
        return path.endswith(".py") and not is_installed(path) and not path.startswith(not_own)

    # A script that has ended is no longer among the modules.
    paths = {os.path.abspath(script) for script in getattr(sys, "argv", [])[:1]}
    paths.update(
        path
        for name, path in modules.items()
        if is_own(modules.get(name.partition(".")[0], path))
        and name != "_remote_module_non_scriptable"
    )
    digests = [digest([text]) for text in map(read_if_there, filter(is_own, paths)) if text]
    return digest(digests) if digests else ""


def facts() -> Dict[str, str]:
    apart = {name: str(getattr(sys.modules.get(name), "__version__", "")) for name in LISTED_APART}
    modules = module_files()
    loaded = mapped_files().union(modules.values())
    return {**apart, **package_facts(loaded), "code": code_digest(modules)}
