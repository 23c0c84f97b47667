"""Asks pip's own code about requirements and indexes, and prints the answer as one line of JSON.

    ask_pip.py parse FILE              the entries of a requirements file, which must be in UTF-8
    ask_pip.py versions ARGUMENTS      what `pip index versions ARGUMENTS` finds
    ask_pip.py cuda VERSION OPTIONS    the CUDA of that torch's wheel, found with those options
    ask_pip.py releases NAME PYTHON OPTIONS   a package's releases, and which have a wheel

`ask_pip.py install PYTHON ARGUMENTS` runs `pip install ARGUMENTS` for another release of Python.

Needs Python 3.6 or later. Parsing needs pip 20, and asking an index pip 21.2.
"""

import json
import os
import re
import shlex
import sys
import zipfile
from typing import Any, Callable, Dict, List


def describe_requirement(text: str) -> Dict[str, Any]:
    """The name is left out for a path or an address."""
    from pip._vendor.packaging.requirements import InvalidRequirement, Requirement
    from pip._vendor.packaging.utils import canonicalize_name

    # The version asked of torch is dropped, so a spelling that pip refuses does no harm there.
    for attempt in (text, re.split("[<>=!~]", text)[0]):
        try:
            requirement = Requirement(attempt.strip())
        except InvalidRequirement:
            continue
        return {
            "name": canonicalize_name(requirement.name),
            "pinned": any(clause.operator in ("==", "===") for clause in requirement.specifier),
            "wanted": "@" if requirement.url else str(requirement.specifier) + text[len(attempt) :],
            "elsewhere": bool(
                requirement.marker and not requirement.marker.evaluate({"extra": ""})
            ),
            "invalid": attempt != text and not re.fullmatch("(py)?torch", attempt.strip().lower()),
        }
    return {"invalid": not re.search(r"/|^\.|\$\{|\.(whl|zip|gz|bz2|xz)\b", text)}


def describe_line(line: str) -> Dict[str, Any]:
    from pip._internal.req import req_file

    requirement, option_text = req_file.break_args_options(line)
    if requirement:
        return describe_requirement(requirement)
    try:
        options, _ = req_file.build_parser().parse_args(shlex.split(option_text))
    except (req_file.OptionParsingError, ValueError):
        return {"invalid": True}
    return {"includes": options.requirements, "constraints": options.constraints}


def parse(file: str) -> None:
    from pip._internal.req import req_file

    # Only comments are likely to hold bytes of another encoding.
    with open(file, encoding="utf-8", errors="replace") as stream:
        numbered = enumerate(stream.read().splitlines(), start=1)
    # Variables such as ${TOKEN} stay as they are, so that their values are never stored.
    entries = [
        {"number": number, "line": line, **describe_line(line.replace("\t", " "))}
        for number, line in req_file.ignore_comments(req_file.join_lines(numbered))
    ]
    print(json.dumps({"entries": entries}))


def ask_finder(arguments: List[str], ask: Callable[[Any, Any, str], Dict[str, Any]]) -> int:
    """Prints what `ask` makes of the finder, session and name of `pip index versions ARGUMENTS`."""
    from pip._internal.cli.cmdoptions import make_target_python
    from pip._internal.commands import create_command

    command = create_command("index")

    def print_answer(options: Any, names: List[str]) -> None:
        with command._build_session(options) as session:
            finder = command._build_package_finder(options, session, make_target_python(options))
            print(json.dumps(ask(finder, session, names[0])))

    command.get_available_package_versions = print_answer
    return int(command.main(["versions", *arguments]))


def list_versions(arguments: List[str]) -> int:
    from pip._internal.commands import create_command

    command = create_command("index")
    if command.parser.has_option("--json"):
        return int(command.main(["versions", "--json", *arguments]))

    # Before 25.1 pip prints only prose, so ask the finder that the command would ask.
    def versions(finder: Any, _session: Any, name: str) -> Dict[str, Any]:
        found = {candidate.version for candidate in finder.find_all_candidates(name)}
        if not found:
            sys.exit(f"No matching distribution found for {name}")
        return {"versions": [str(version) for version in sorted(found, reverse=True)]}

    return ask_finder(arguments, versions)


def read_cuda(version: str, options: List[str]) -> int:
    from pip._internal.network.lazy_wheel import HTTPRangeRequestUnsupported, LazyZipOverHTTP
    from pip._vendor.packaging.specifiers import SpecifierSet

    def cuda(finder: Any, session: Any, name: str) -> Dict[str, Any]:
        best = finder.find_best_candidate(name, SpecifierSet(f"=={version}")).best_candidate
        if best is None:
            sys.exit(f"the index has no wheel of {name} {version}")
        link = best.link
        try:
            file = (
                open(link.file_path, "rb")  # noqa: SIM115
                if link.is_file
                else LazyZipOverHTTP(link.url_without_fragment, session)
            )
        except HTTPRangeRequestUnsupported:
            sys.exit("the index does not serve parts of a wheel")
        with file, zipfile.ZipFile(file) as wheel:
            text = wheel.read("torch/version.py").decode()
        named = re.search(r"^cuda\b[^=\n]*= *['\"]([0-9.]+)", text, re.MULTILINE)
        return {"cuda": named.group(1) if named else ""}

    return ask_finder(["torch", *options], cuda)


def list_releases(package: str, python: str, options: List[str]) -> int:
    from wheel_offers import ask_indexes

    offer = ask_indexes([package], python, os.devnull)[package]

    def releases(finder: Any, session: Any, name: str) -> Dict[str, Any]:
        best = finder.find_best_candidate(name).best_candidate
        headers = session.head(best.link.url, allow_redirects=True).headers if best else {}
        return {
            "versions": [str(version) for version in offer.files if not version.is_prerelease],
            "with_wheel": [str(version) for version in offer.usable],
            "bytes": int(headers.get("Content-Length", 0)),
        }

    return ask_finder([package, *options], releases)


def install(python: str, arguments: List[str]) -> int:
    from pip._internal.cli.main import main
    from pip._vendor.packaging import markers

    # --python-version chooses the wheels, but pip still judges markers by the Python that runs it.
    environment = {
        **markers.default_environment(),
        "python_version": python,
        "python_full_version": f"{python}.0",
        "implementation_version": f"{python}.0",
    }
    markers.default_environment = environment.copy
    return int(main(["install", "--python-version", python, *arguments]))


if __name__ == "__main__":
    if sys.argv[1] == "parse":
        parse(sys.argv[2])
    elif sys.argv[1] == "cuda":
        sys.exit(read_cuda(sys.argv[2], sys.argv[3:]))
    elif sys.argv[1] == "releases":
        sys.exit(list_releases(sys.argv[2], sys.argv[3], sys.argv[4:]))
    elif sys.argv[1] == "install":
        sys.exit(install(sys.argv[2], sys.argv[3:]))
    else:
        sys.exit(list_versions(sys.argv[2:]))
