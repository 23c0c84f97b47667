"""Source: how far the program's loops have come and where they will end, read from their source."""

import ast
import contextlib
import functools
import linecache
import os
from typing import Any, Iterator, List, NamedTuple, Optional, Tuple

from ..stack import frames_outermost_first, value_in
from .trainers import counts_of, trainer_in

PURE_CALLS = {"range", "int", "len", "min", "max", "get", "getenv"}
WRAPPERS = {"enumerate", "tqdm", "track"}
LIBRARIES = (os.path.dirname(os.__file__), os.path.dirname(os.path.dirname(__file__)), "<")
LONGEST_LIST_SEARCHED = 1000
# How far a counter goes past its bound, in a loop's own test and in that of a break.
WHILE_TESTS = {ast.Lt: 0, ast.LtE: 1}
BREAK_TESTS = {ast.GtE: 0, ast.Eq: 0, ast.Gt: 1}


class Count(NamedTuple):
    # A `loop` ends the job, and a `limit` only the present pass of an inner loop.
    kind: str
    done: float
    total: float
    place: str


class Bound(NamedTuple):
    """A comparison of a counter that ends a loop."""

    test: Any
    beyond: int
    starts_anew: bool


def name_called(node: Any) -> str:
    if not isinstance(node, ast.Call):
        return ""
    return str(getattr(node.func, "id", None) or getattr(node.func, "attr", ""))


@functools.lru_cache(maxsize=None)
def compiled(node: Any) -> Any:
    """It gives None if evaluating the node might change something."""
    for part in ast.walk(node):
        is_impure_call = isinstance(part, ast.Call) and name_called(part) not in PURE_CALLS
        if is_impure_call or type(part).__name__ in ("NamedExpr", "Yield", "Await"):
            return "None"
    return compile(ast.Expression(node), "<loop>", "eval")


@functools.lru_cache(maxsize=None)
def tree_of(file: str) -> Any:
    try:
        return ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return ast.parse("")


@functools.lru_cache(maxsize=None)
def loops_around(file: str, first_line: int, line: int) -> List[Any]:
    """Of the function that begins at `first_line`, from the outermost."""
    if file.startswith(LIBRARIES) or "-packages" + os.sep in file:
        return []
    return [
        node
        for node in ast.walk(tree_of(file))  # breadth first
        if isinstance(node, (ast.For, ast.While))
        and first_line <= node.lineno <= line
        and line <= max(getattr(part, "lineno", 0) for part in ast.walk(node.body[-1]))
    ]


def comparisons_in(test: Any) -> List[Any]:
    if isinstance(test, ast.BoolOp):
        return [found for part in test.values for found in comparisons_in(part)]
    return [test] if isinstance(test, ast.Compare) and len(test.ops) == 1 else []


def names_in(*nodes: Any) -> Any:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


@functools.lru_cache(maxsize=None)
def bounds_of(loop: Any) -> List[Bound]:
    own_test = getattr(loop, "test", None)
    tests = [(own_test, WHILE_TESTS)] if own_test else []
    statements = list(loop.body)
    for statement in statements:
        if isinstance(statement, (ast.If, ast.With, ast.Try)):
            statements += statement.body
        if isinstance(statement, ast.If) and isinstance(
            statement.body[-1], (ast.Break, ast.Return)
        ):
            tests.append((statement.test, BREAK_TESTS))
    targets = set() if own_test else names_in(loop.target)
    return [
        Bound(
            part, beyond[type(part.ops[0])], test is own_test or bool(targets & names_in(part.left))
        )
        for test, beyond in tests
        for part in comparisons_in(test)
        if type(part.ops[0]) in beyond
    ]


def progress_of_for(frame: Any, loop: Any) -> Optional[Tuple[int, int]]:
    source, index = loop.iter, None
    while name_called(source) in WRAPPERS and source.args:
        if name_called(source) == "enumerate":
            index = value_in(frame, loop.target.elts[0].id)
        source = source.args[0]
    if name_called(source) == "trange":
        items: Any = range(*(value_in(frame, compiled(part)) for part in source.args))
    else:
        items = value_in(frame, compiled(source))
        items = vars(items).get("iterable", items) if hasattr(items, "__dict__") else items
    if "DataLoader" in [name_called(source), *(kind.__name__ for kind in type(items).__mro__)]:
        return 0, 1
    if type(items) not in (range, list, tuple):
        return None
    if index is None:
        value = value_in(frame, loop.target.id)
        if type(items) is range:
            index = items.index(value) if type(value) is int else None
        elif len(items) <= LONGEST_LIST_SEARCHED:
            (index,) = (position for position, item in enumerate(items) if item is value)
    return (index, len(items)) if type(index) is int else None


def counts_of_loop(frame: Any, loop: Any, is_outermost: bool) -> Iterator[Count]:
    """Whatever cannot be evaluated, such as a name that is not bound yet, is left out."""
    file = os.path.basename(frame.f_code.co_filename)
    with contextlib.suppress(Exception):
        progress = isinstance(loop, ast.For) and progress_of_for(frame, loop)
        if progress:
            yield Count("loop" if is_outermost else "limit", *progress, f"{file}:{loop.lineno}")
    for test, beyond, starts_anew in bounds_of(loop):
        with contextlib.suppress(Exception):
            done, total = (value_in(frame, compiled(x)) for x in (test.left, test.comparators[0]))
            if type(done) is int and type(total) in (int, float) and 0 <= done <= total > 0:
                kind = "limit" if starts_anew and not is_outermost else "loop"
                yield Count(kind, done, total + beyond, f"{file}:{test.lineno}")


def find_counts() -> List[Count]:
    """From the outermost loop to the innermost."""
    counts: List[Count] = []
    is_outermost = True
    for frame in frames_outermost_first():
        code = frame.f_code
        for loop in loops_around(code.co_filename, code.co_firstlineno, frame.f_lineno or 0):
            counts += counts_of_loop(frame, loop, is_outermost)
            is_outermost = False
        for done, total, unit in counts_of(trainer_in(frame)):
            counts.append(Count("loop" if is_outermost else "limit", done, total, unit))
    return counts
