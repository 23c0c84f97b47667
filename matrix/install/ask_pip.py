"""Asks pip's own code about requirements and indexes, and prints the answer as one line of JSON.

    ask_pip.py parse FILE          the entries of a requirements file, which must be in UTF-8
    ask_pip.py versions ARGUMENTS  what `pip index versions ARGUMENTS` finds

Needs Python 3.6 or later. Parsing needs pip 20, and listing versions pip 21.2.
"""

import json
import re
import shlex
import sys
from typing import Any, Dict, List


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
        }
    return {}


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


def list_versions(arguments: List[str]) -> int:
    from pip._internal.cli.cmdoptions import make_target_python
    from pip._internal.commands import create_command

    command = create_command("index")
    if command.parser.has_option("--json"):
        return int(command.main(["versions", "--json", *arguments]))

    # Before 25.1 pip prints only prose, so ask the finder that the command would ask.
    def print_versions(options: Any, names: List[str]) -> None:
        with command._build_session(options) as session:
            finder = command._build_package_finder(options, session, make_target_python(options))
            found = {candidate.version for candidate in finder.find_all_candidates(names[0])}
        if not found:
            sys.exit(f"No matching distribution found for {names[0]}")
        print(json.dumps({"versions": [str(version) for version in sorted(found, reverse=True)]}))

    command.get_available_package_versions = print_versions
    return int(command.main(["versions", *arguments]))


if __name__ == "__main__":
    if sys.argv[1] == "parse":
        parse(sys.argv[2])
    else:
        sys.exit(list_versions(sys.argv[2:]))
