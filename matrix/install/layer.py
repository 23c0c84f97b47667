"""Installs the packages of FOLDER/job.json into the virtual environment FOLDER; see layer.hpp.

usage: layer.py FOLDER

It writes its notes to outcome.json, or the lines that cannot be had to `refusal`. Needs Python 3.6
and pip 21.2, or later.
"""

import json
import os
import re
import subprocess
import sys
from typing import Any, Dict, List, Optional, Tuple

from local_files import copy_project, local_path
from package_lines import Installed, Line, installed_in, unmet_needs
from pip._vendor.packaging.utils import canonicalize_name
from wheel_offers import Offer, ask_indexes, pythons_of


class Layer:
    def __init__(self, folder: str, job: Dict[str, Any]) -> None:
        self.folder = folder
        self.kind, self.python, self.sites = job["kind"], job["python"], job["sites"]
        self.before = installed_in(self.sites)
        environment = {"python_version": self.python, "extra": ""}
        lines = [Line(line["text"], line["place"]) for line in job["lines"]]
        self.lines = [
            line for line in lines if not line.marker or line.marker.evaluate(environment)
        ]
        keyed = [line.name for line in self.lines if self.kind == "keyed"]
        constraints = [Line(text, "") for text in job["constraints"]]
        self.constraints = [line for line in constraints if line.name not in keyed]
        self.notes: List[str] = []
        self.refusals: List[str] = []
        self.loosened: Dict[str, Tuple[Line, str]] = {}

    def can_give_way(self, line: Line) -> bool:
        return bool(line.specifier) and (bool(line.place) or self.kind == "carried")

    def loosen(self, line: Line, cause: str) -> None:
        extras = re.match(r"[\w.-]+\s*(\[[^]]*\])", line.text)
        line.text, line.specifier = line.name + (extras.group(1) if extras else ""), None
        self.loosened[line.name] = (line, cause)

    def refuse(self, line: Line, cause: str) -> None:
        self.refusals.append(f"{line.shown} cannot be had: {cause}")

    def take_local_files(self) -> None:
        for number, line in enumerate(self.lines):
            path = local_path(line.text)
            if not path or (line.text.startswith("-") and not re.match("--?e", line.text)):
                continue
            extras = re.search(r"\[[\w, -]*\]", line.text)
            if os.path.isdir(path):
                copy = os.path.join(self.folder, "sources", str(number), os.path.basename(path))
                copy_project(path, copy)
                line.text = copy + (extras.group() if extras else "")
            elif not os.path.exists(path) and line.name and line.place:
                # What `pip freeze` prints for a package that conda installed.
                line.may_be_left_out = True
                self.loosen(line, "it names no version, only a path on another machine")
            elif not os.path.exists(path):
                self.refuse(line, f"there is no {path}")

    def yield_to_torch(self) -> None:
        torch, needs = self.before.get("torch", ("", []))
        for line in list(self.lines):
            own = {"torch": torch.split("+")[0], "python": self.python}.get(line.name)
            if own is not None:
                self.lines.remove(line)
                # Only Python's minor release is chosen, so any of its patches will do.
                if own and not any(line.allows(own + end) for end in ("", ".99")):
                    self.refuse(line, f"the stack has {line.name} {own}; add ,{line.name}=VERSION")
            elif self.can_give_way(line) and line.is_pinned():
                pin = next(iter(line.specifier)).version.replace(".*", "")
                for need in needs + self.constraints:
                    if line.specifier and need.name == line.name and not need.allows(pin):
                        self.loosen(line, f"torch {torch} needs {need.text}")

    def is_met(self, line: Line) -> bool:
        return line.name in self.before and line.allows(self.before[line.name][0])

    def check_offers(self) -> None:
        for line in self.lines:
            line.may_be_left_out = line.may_be_left_out or self.kind == "carried"
        checked = [
            line
            for line in self.lines
            if line.name
            and "@" not in line.text
            and not self.is_met(line)
            and (line.place or self.kind != "added")
        ]
        if not checked:
            return
        options = self.write("options.txt", [x for x in self.lines if x.text.startswith("-")])
        offers = ask_indexes(sorted({line.name for line in checked}), self.python, options)
        if not any(offer.files for offer in offers.values()) and not self.has_an_index(options):
            sys.exit("no package index could be reached")
        for line in checked:
            self.check_offer(line, offers[line.name])

    def has_an_index(self, options: str) -> bool:
        return bool(ask_indexes(["pip"], self.python, options)["pip"].files)

    def check_offer(self, line: Line, offer: Offer) -> None:
        if not offer.files and line.may_be_left_out:
            self.lines.remove(line)
            self.loosened.pop(line.name, None)
            self.notes.append(f"{line.shown} is left out, because no index has {line.name}")
            return
        cause = self.why_not_offered(line, offer)
        if cause and offer.files and self.kind in ("added", "carried") and line.specifier:
            self.loosen(line, cause)
        elif cause:
            self.refuse(line, cause)

    def why_not_offered(self, line: Line, offer: Offer) -> Optional[str]:
        if not offer.files:
            return f"no index has a package {line.name}"
        files = [
            name for version in offer.files if line.allows(version) for name in offer.files[version]
        ]
        if not files:
            newest = ", ".join(str(version) for version in sorted(offer.files)[-3:])
            return f"no index has that version, and the newest are {newest}"
        # A release with no wheel at all is meant to be built from its source.
        if any(map(line.allows, offer.usable)) or not any(x.endswith(".whl") for x in files):
            return None
        pythons = pythons_of(files)
        cause = f"it has no wheel for Python {self.python}"
        if not pythons or self.python in pythons:
            return cause + " on this machine" + ("" if pythons else "; python= chooses another")
        nearest = min(pythons, key=lambda other: abs(int(other[2:]) - int(self.python[2:])))
        return f"{cause}, only for {', '.join(pythons)}; add ,python={nearest} to the stack"

    def write(self, name: str, lines: List[Line]) -> str:
        with open(os.path.join(self.folder, name), "w", encoding="utf-8") as file:
            file.writelines(line.text + "\n" for line in lines)
        return file.name

    def pip_install(self, lines: List[Line], *options: str) -> Tuple[bool, str]:
        command = [sys.executable, "-m", "pip"]
        if os.path.realpath(sys.prefix) != os.path.realpath(self.folder):
            command += ["--python", os.path.join(self.folder, "bin", "python")]
        command += ["install", "--prefer-binary", "--progress-bar", "off", *options]
        command += ["-r", self.write("requirements.txt", lines)]
        command += ["-c", self.write("constraints.txt", self.constraints)]
        log = ""
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as pip:
            for printed in pip.stdout or []:
                sys.stdout.buffer.write(printed)
                sys.stdout.flush()
                log += printed.decode(errors="replace")
        return pip.returncode == 0, log

    def install(self) -> None:
        # pip would pass over a rebuilt wheel if the stack has the same version of it.
        wheels = [line for line in self.lines if (local_path(line.text) or "").endswith(".whl")]
        if wheels and not self.pip_install(wheels, "--no-deps", "--ignore-installed")[0]:
            sys.exit(1)
        while self.lines:
            is_done, log = self.pip_install(self.lines)
            if is_done:
                return
            named = map(canonicalize_name, re.findall(r"The user requested ([\w.-]+)", log))
            clashing = [x for name in named for x in self.lines if x.name == name and x.specifier]
            if not clashing or not self.can_give_way(clashing[0]):
                sys.exit(1)
            others = re.findall(rf"(?im)^\s*(\S+ \S+ depends on {clashing[0].name}\b.*)", log)
            cause = others[0].strip() if others else "it clashes with another line"
            if self.kind == "listed":
                return self.refuse(clashing[0], cause)
            self.loosen(clashing[0], cause)

    def move_dependents(self) -> Installed:
        """pip leaves a package in place even if the new ones are not what it requires."""
        after = installed_in(self.sites)
        asked = {line.name for line in self.lines} | {"torch"}
        broken = {name for name, _ in unmet_needs(after) - unmet_needs(self.before)} - asked
        if broken:
            lines = self.lines + [Line(name, "") for name in sorted(broken)]
            self.pip_install(lines, "--only-binary", ",".join(broken))
            after = installed_in(self.sites)
        for name, need in sorted(unmet_needs(after) - unmet_needs(self.before)):
            self.notes.append(f"{name} {after[name][0]} requires {need}, which it does not get")
        return after

    def sum_up(self, after: Installed) -> None:
        for name, (line, cause) in self.loosened.items():
            self.notes.append(f"{line.shown} gave way to {after.get(name, ['none'])[0]}: {cause}")
        asked = {line.name for line in self.lines}
        # Where there was nothing, all is new, and that is no news.
        names_new = self.kind == "keyed" and bool(set(self.before) - {"pip", "setuptools"})
        moved = [
            f"{name} {self.before.get(name, ['none'])[0]} -> {version}"
            for name, (version, _) in sorted(after.items())
            if name not in asked
            and (self.before[name][0] != version if name in self.before else names_new)
        ]
        if moved:
            cause = (
                ", ".join(x.text for x in self.lines) if self.kind == "keyed" else "its packages"
            )
            self.notes.append(f"for {cause}, these had to move too: {', '.join(moved)}")


def main(folder: str) -> None:
    with open(os.path.join(folder, "job.json"), encoding="utf-8") as file:
        layer = Layer(folder, json.load(file))
    layer.take_local_files()
    layer.yield_to_torch()
    layer.check_offers()
    if not layer.refusals:
        layer.install()
    if layer.refusals:
        with open(os.path.join(folder, "refusal"), "w", encoding="utf-8") as file:
            file.write("\n".join(layer.refusals))
        sys.exit(1)
    layer.sum_up(layer.move_dependents())
    with open(os.path.join(folder, "outcome.json"), "w") as file:
        json.dump({"notes": layer.notes}, file)


if __name__ == "__main__":
    main(sys.argv[1])
