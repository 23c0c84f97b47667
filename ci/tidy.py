"""Runs clang-tidy on every C++ source. usage: ci/tidy.py BUILD_FOLDER CUDA_STACK_BUILD_FOLDER

Nearly all of clang-tidy's time goes on the headers of LibTorch and other libraries, so sources are
checked in groups that read them once: the unity file of each target, and one file of all repros.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r"^#include (<.*>)$", re.MULTILINE)


def compile_commands(build: Path) -> dict[Path, list[str]]:
    entries = json.loads((build / "compile_commands.json").read_text())
    return {Path(entry["file"]): shlex.split(entry["command"])[1:] for entry in entries}


def flags_of(command: list[str]) -> list[str]:
    return [flag for flag in command[: command.index("-o")] if flag != "-Werror"]


def write_all_repros(file: Path) -> None:
    """Each repro gets a namespace of its own, once its headers have been read outside of it."""
    folders = [*ROOT.glob("repros/*/"), *ROOT.glob("tests/repros/*/")]
    sources = sorted(source for folder in folders for source in folder.glob("*.cpp"))
    headers = sorted(header for folder in folders for header in folder.glob("*.hpp"))
    libraries = {name for source in sources for name in INCLUDE.findall(source.read_text())}
    lines = [f"#include {name}" for name in ["<perfrepro/repro.hpp>", *sorted(libraries)]]
    lines += [f'#include "{header}"' for header in headers]
    lines += [f'#include "{path}"' for path in sorted(ROOT.glob("common/harness/torch/*.cpp"))]
    for index, source in enumerate(sources):
        lines += [f"namespace repro{index} {{", f'#include "{source}"', "}"]
    file.write_text("\n".join(lines) + "\n")


def check(source: Path, flags: list[str]) -> bool:
    command = [
        "clang-tidy",
        "--quiet",
        f"--config-file={ROOT / '.clang-tidy'}",
        str(source),
        "--",
        *flags,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    print(done.stdout + (done.stderr if done.returncode != 0 else ""), end="", flush=True)
    return done.returncode == 0


def main(build: Path, stack_build: Path) -> int:
    of_stack = compile_commands(stack_build)
    repros = build / "all_repros.cpp"
    write_all_repros(repros)
    jobs = {repros: flags_of(of_stack[ROOT / "common/harness/torch/main.cpp"])}
    abi_check = ROOT / "matrix/project/nvidia_abi_check.cpp"
    jobs[abi_check] = flags_of(of_stack[abi_check])
    jobs.update({source: flags_of(command) for source, command in compile_commands(build).items()})
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(check, jobs.keys(), jobs.values()))) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
