"""Asks pip's finder which files the indexes have of a package. Needs pip 21.2 or later."""

import re
from typing import Any, Dict, List, NamedTuple


class Offer(NamedTuple):
    # Every file, whichever Python it is for, by version.
    files: Dict[Any, List[str]]
    # The versions with a wheel that this Python can use.
    usable: List[Any]


def ask_indexes(names: List[str], python: str, options_file: str) -> Dict[str, Offer]:
    """`options_file` is a requirements file, of which the lines that name indexes count."""
    from pip._internal.cli.cmdoptions import make_target_python
    from pip._internal.commands import create_command
    from pip._internal.req.req_file import parse_requirements
    from pip._vendor.packaging.version import InvalidVersion, Version

    command = create_command("index")
    offers: Dict[str, Offer] = {}

    def ask(options: Any, _: List[str]) -> None:
        with command._build_session(options) as session:
            finder = command._build_package_finder(options, session, make_target_python(options))
            list(parse_requirements(options_file, session, finder, options))
            evaluate = finder.evaluate_links
            seen: List[str] = []

            def note_and_evaluate(link_evaluator: Any, links: Any) -> Any:
                links = list(links)
                seen.extend(link.filename for link in links)
                return evaluate(link_evaluator, links)

            finder.evaluate_links = note_and_evaluate
            for name in names:
                seen.clear()
                wheels = [
                    found for found in finder.find_all_candidates(name) if found.link.is_wheel
                ]
                offers[name] = Offer({}, [Version(str(wheel.version)) for wheel in wheels])
                start = name.replace("-", "[-_.]+")
                for file in seen:
                    named = re.match(start + r"-(\d[^-]*?)(-|\.tar|\.zip)", file, re.IGNORECASE)
                    try:
                        version = Version(named.group(1) if named else "")
                    except InvalidVersion:
                        continue
                    offers[name].files.setdefault(version, []).append(file)

    command.get_available_package_versions = ask
    if command.main(["versions", "--python-version", python, "--retries", "2", "pip"]):
        raise SystemExit("the package indexes could not be searched")
    return offers


def pythons_of(files: List[str]) -> List[str]:
    """The releases of Python that these wheels for Linux are for, oldest first."""
    tags = (re.search(r"-cp3(\d+)-[^-]+-[^-]*linux", file) for file in files)
    return [f"3.{minor}" for minor in sorted({int(tag.group(1)) for tag in tags if tag})]
