"""Runs the `time_` benchmarks of one file of an asv suite, or of all that asv.conf.json names."""

import functools
import gc
import importlib
import inspect
import itertools
import re
import sys
from pathlib import Path
from typing import Any, Dict, Iterator, List, Tuple

from ..command import CommandProcess
from .repeating import repeat

# A benchmark looks for its attributes in its function, its instance and its module, in that order.
Owners = List[Any]


def files_of(path: Path) -> List[Path]:
    if path.suffix == ".py":
        return [path]
    # The file has comments, so it is not JSON.
    settings = path.read_text(encoding="utf-8-sig")
    named = re.search(r'^(?:(?!//).)*"benchmark_dir"\s*:\s*"([^"]*)"', settings, re.MULTILINE)
    return sorted((path.parent / (named.group(1) if named else "benchmarks")).rglob("*.py"))


def import_file(file: Path) -> Any:
    names, root = [] if file.stem == "__init__" else [file.stem], file.parent
    while (root / "__init__.py").exists():
        names, root = [root.name, *names], root.parent
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    return importlib.import_module(".".join(names))


def is_timed(name: str) -> bool:
    return bool(re.match("time_|Time[A-Z_]", name))


def benchmarks_in(module: Any) -> Iterator[Tuple[str, Any, str]]:
    """The name, the class if there is one, and the function's own name."""
    prefix = module.__name__.split(".", 1)[-1]
    for name, member in list(vars(module).items()):
        if name.startswith("_") or getattr(member, "__module__", "") != module.__name__:
            continue
        if inspect.isclass(member) and not inspect.isabstract(member):
            for method in filter(is_timed, dir(member)):
                yield f"{prefix}.{name}.{method}", member, method
        elif inspect.isfunction(member) and is_timed(name):
            yield f"{prefix}.{name}", None, name


def all_of(owners: Owners, name: str) -> List[Any]:
    return [getattr(owner, name) for owner in owners if getattr(owner, name, None) is not None]


def combinations(owners: Owners) -> Iterator[Tuple[str, Tuple[Any, ...]]]:
    lists = list(next(iter(all_of(owners[:-1], "params")), []))
    if lists and not isinstance(lists[0], (list, tuple)):
        lists = [lists]
    seen: List[str] = []
    for values in itertools.product(*lists):
        text = " ".join(re.sub(" at 0x[0-9a-f]+", "", ", ".join(map(repr, values))).split())
        seen.append(text)
        number = f" #{seen.count(text)}" if seen.count(text) > 1 else ""
        yield f"({text}{number})" if values else "", values


def call_each(functions: List[Any], values: Tuple[Any, ...]) -> None:
    for function in functions:
        function(*values)


def owners_of(module: Any, kind: Any, function: str) -> Owners:
    instances = [kind()] if kind else []
    return [getattr((instances or [module])[0], function), *instances, module]


def run(readings: Any, name: str, owners: Owners, values: Any, caches: Dict[Any, Any]) -> None:
    for make in all_of(owners, "setup_cache")[:1]:
        key = getattr(make, "__func__", make)
        if key not in caches:
            caches[key] = make()
        values = values if caches[key] is None else (caches[key], *values)
    setups, teardowns = all_of(owners, "setup")[::-1], all_of(owners, "teardown")

    def set_up() -> None:
        call_each(setups, values)
        gc.disable()

    def tear_down() -> None:
        gc.enable()
        call_each(teardowns, values)

    # As in asv, each call has a setup of its own, since it may use up what that has made.
    calls = 1 if setups else next(iter(all_of(owners[:-1], "number")), 0)
    try:
        repeat(readings, name, functools.partial(owners[0], *values), set_up, tear_down, calls)
    finally:
        gc.enable()


def main(path: Path) -> None:
    readings = CommandProcess.current.begin_suite(has_own_timers=False)
    found = [(x, *one) for x in map(import_file, files_of(path)) for one in benchmarks_in(x)]
    if not found:
        sys.exit(f"{path} has no benchmark whose name begins with time_")
    caches: Dict[Any, Any] = {}
    for module, name, kind, function in found:
        for suffix, values in combinations(owners_of(module, kind, function)):
            if not readings.is_wanted(name + suffix):
                continue
            readings.begin_case(name + suffix)
            try:
                run(readings, name + suffix, owners_of(module, kind, function), values, caches)
            except Exception as error:
                if type(error).__name__ not in ("NotImplementedError", "SkipNotImplemented"):
                    readings.fail(name + suffix, f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
