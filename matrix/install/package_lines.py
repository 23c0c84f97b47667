"""Lines of a requirements file, and the installed packages that they are held against.

`package_lines.py SITE...` lists those packages as JSON. Needs pip 21.2 or later.
"""

import json
import re
import subprocess
import sys
from typing import Any, Dict, List, Set, Tuple

from local_files import local_path
from pip._internal.metadata import get_environment
from pip._vendor.packaging.requirements import InvalidRequirement, Requirement
from pip._vendor.packaging.utils import canonicalize_name

# A package's version, and what it requires.
Installed = Dict[str, Tuple[str, List[Any]]]


class Line:
    def __init__(self, text: str, place: str) -> None:
        self.text = text
        self.place = place
        self.shown = f"{place}: '{text}'" if place else text
        self.may_be_left_out = False
        self.name = ""
        self.specifier: Any = None
        self.marker: Any = None
        try:
            requirement = Requirement(re.split(r"\s--", text)[0])
        except InvalidRequirement:
            return
        if requirement.url or not local_path(text):
            self.name = canonicalize_name(requirement.name)
            self.specifier, self.marker = requirement.specifier or None, requirement.marker

    def is_pinned(self) -> bool:
        return any(clause.operator in ("==", "===") for clause in self.specifier or [])

    def allows(self, version: Any) -> bool:
        return not self.specifier or bool(self.specifier.contains(str(version), prereleases=True))


def installed_in(sites: List[str]) -> Installed:
    """A process of its own lists them, because pip remembers what it has once found."""
    listing = subprocess.check_output([sys.executable, "-B", __file__, *sites])
    return {
        name: (version, [Line(need, "") for need in needs])
        for name, (version, needs) in json.loads(listing.decode().splitlines()[-1]).items()
    }


def list_packages(sites: List[str]) -> None:
    found: Dict[str, Tuple[str, List[str]]] = {}
    for package in get_environment(sites).iter_installed_distributions(local_only=False, skip=()):
        try:
            needs = [f"{need.name}{need.specifier}" for need in package.iter_dependencies()]
            found.setdefault(package.canonical_name, (str(package.version), needs))
        except Exception as error:  # the user's environment may hold anything
            print(f"{package.canonical_name} is passed over: {error}", file=sys.stderr)
    print(json.dumps(found))


def unmet_needs(installed: Installed) -> Set[Tuple[str, str]]:
    return {
        (name, need.text)
        for name, (_, needs) in installed.items()
        for need in needs
        if need.name in installed and not need.allows(installed[need.name][0])
    }


if __name__ == "__main__":
    list_packages(sys.argv[1:])
