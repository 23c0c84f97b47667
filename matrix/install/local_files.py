"""Finds the files and folders that lines of a requirements file name.

    local_files.py digest LINE...    prints a digest of their content
    local_files.py stage COPY LINE   prints the line as uv is to get it, or the path that is missing

Needs Python 3.6 or later.
"""

import hashlib
import json
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import sys
import urllib.parse
from typing import Dict, Iterator, List, Optional, Set

OPTION = r"(-[ecrf]|--editable|--constraint|--requirement|--find-links)[= ]*"
PRODUCTS = re.compile(r"(^(build|dist)|(^|/)(\.git|\.tox|__pycache__)|\.egg-info)(/|$)")


def local_path(line: str) -> Optional[str]:
    """What a line names on this machine, whether or not that exists."""
    text = os.path.expandvars(line)
    option = re.match(OPTION, text)
    if option:
        text = " ".join(shlex.split(text[option.end() :]))
    address = re.search(r"(?:^|@ *)(file:[^\s;#]+)", text)
    if address:
        text = urllib.parse.unquote(urllib.parse.urlparse(address.group(1)).path)
    text = re.sub(r"(\[[\w, -]*\])?\s*(;.*| --.*)?$", "", text)
    is_path = option or re.search(r"/|^\.|\.(whl|zip|tar\.\w+)$", text)
    if not is_path or "://" in text or text.startswith("-"):
        return None
    return os.path.abspath(os.path.expanduser(text))


def source_files(folder: str) -> List[str]:
    """What a build would read, relative to the folder: all but what git ignores or a build left."""
    names: List[str] = []
    if shutil.which("git"):
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        done = subprocess.run(listing, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE)  # noqa: UP022
        names = [name for name in os.fsdecode(done.stdout).split("\0") if name]
    return sorted(x for name in names or os.listdir(folder) for x in files_below(folder, name))


def files_below(folder: str, name: str) -> Iterator[str]:
    path = os.path.join(folder, name)
    if PRODUCTS.search(name) or os.path.exists(f"{folder}/{name.split('/')[0]}/pyvenv.cfg"):
        return
    if os.path.isfile(path):
        yield name
    for entry in os.listdir(path) if os.path.isdir(path) else []:
        yield from files_below(folder, os.path.join(name, entry))


def copy_project(folder: str, copy: str) -> None:
    """uv builds a folder where it lies, and would leave build/ and *.egg-info in the user's."""
    for name in source_files(folder):
        os.makedirs(os.path.dirname(os.path.join(copy, name)), exist_ok=True)
        shutil.copy2(os.path.join(folder, name), os.path.join(copy, name))
    if os.path.exists(os.path.join(folder, ".git")):  # setuptools-scm reads the version there
        os.symlink(os.path.join(folder, ".git"), os.path.join(copy, ".git"))


def contents(line: str, seen: Set[str]) -> Iterator[bytes]:
    path = local_path(line)
    yield os.fsencode(os.path.expandvars(line))
    if not path or path in seen or not os.path.exists(path):
        return
    seen.add(path)
    files = [path]
    if os.path.isdir(path):
        holds_wheels = line.startswith(("-f", "--find-links"))
        names = sorted(os.listdir(path)) if holds_wheels else source_files(path)
        files = [os.path.join(path, name) for name in names]
    for name in filter(os.path.isfile, files):
        yield os.fsencode(name)
        with open(name, "rb") as file:
            yield from iter(lambda: file.read(1 << 20), b"")
    if re.match("-[cr]|--constraint|--requirement", line):
        with open(path, errors="replace") as text:
            for inner in text:
                nested = re.match(r"\s*(?:-[cr]|--constraint|--requirement)[= ]*(\S+)", inner)
                if nested:
                    named = os.path.join(os.path.dirname(path), nested.group(1))
                    yield from contents("-c " + shlex.quote(named), seen)


def digest_of(lines: List[str]) -> str:
    digest = hashlib.sha256()
    for line in lines:
        for part in contents(line, set()):
            digest.update(part)
    return digest.hexdigest()


def stage(copy: str, line: str) -> Dict[str, str]:
    """Nothing is installed in editable mode, and uv runs in another folder."""
    path, option = local_path(line), re.match(OPTION, line)
    is_editable = option and option.group(1) in ("-e", "--editable")
    if not path:
        return {"line": line[option.end() :] if option and is_editable else line}
    if option and not is_editable:
        is_passed_over = option.group(1) in ("-f", "--find-links") and not os.path.exists(path)
        return {"line": "" if is_passed_over else f"{option.group(1)} {path}"}
    if not os.path.exists(path):
        return {"missing": path}
    if os.path.isdir(path):
        copy_project(path, copy)
        path = copy
    extras, marker = re.search(r"\[[\w, -]*\]", line), re.search(r";.*?(?= --|$)", line)
    parts = [extras.group() if extras else "", " " + marker.group() if marker else ""]
    return {"line": pathlib.Path(path).as_uri() + "".join(parts)}


if __name__ == "__main__":
    print(digest_of(sys.argv[2:]) if sys.argv[1] == "digest" else json.dumps(stage(*sys.argv[2:])))
