"""Reads from the user's source what a line does with a clock, and which loops are around it."""

import ast
import functools
import linecache
import sys
from typing import Any, List, NamedTuple, Optional

from ..timeline.loops import name_called, names_in

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Module)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class ClockUse(NamedTuple):
    """Of the reading that a line takes."""

    is_returned: bool
    is_stored: bool
    # Compiled expressions that are subtracted from it.
    starts: List[Any]
    is_summed: bool


@functools.lru_cache(maxsize=None)
def lines_of(file: str) -> List[str]:
    if file != "<string>":
        return linecache.getlines(file)
    with open("/proc/self/cmdline", encoding="utf-8", errors="replace") as words:
        return words.read().split("\0")[-len(sys.argv) - 1].splitlines(keepends=True)


@functools.lru_cache(maxsize=None)
def nodes_of(file: str) -> List[Any]:
    """From the outermost to the innermost, each with its `parent`."""
    try:
        nodes: List[Any] = list(ast.walk(ast.parse("".join(lines_of(file)))))
    except (SyntaxError, ValueError):
        return []
    for node in nodes:
        for child in ast.iter_child_nodes(node):
            setattr(child, "parent", node)  # noqa: B010
    return nodes


def scope_of(node: Any) -> Any:
    while not isinstance(node.parent, FUNCTIONS):
        node = node.parent
    return node.parent


def text_of(node: Any) -> str:
    return ast.dump(node).replace("Store()", "Load()")


def is_difference(node: Any) -> bool:
    """One that is only compared is a deadline."""
    return (
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Sub)
        and not isinstance(getattr(node, "parent"), ast.Compare)  # noqa: B009
        and isinstance(node.right, (ast.Name, ast.Attribute, ast.Subscript))
        and not any(isinstance(part, ast.Call) for part in ast.walk(node.right))
    )


def targets_of(node: Any) -> List[Any]:
    if isinstance(node, ast.Assign):
        return list(node.targets)
    return [node.target] if isinstance(node, ast.AnnAssign) else []


def differences_from(assignment: Any, target: Any, nodes: List[Any]) -> List[Any]:
    """Those before the variable is assigned again. An attribute may be read in any function."""
    text = text_of(target)
    uses = [x for x in nodes if is_difference(x) and text_of(x.left) == text]
    scope, first = scope_of(assignment), assignment.lineno
    later = [
        x.lineno
        for x in nodes
        if text in map(text_of, targets_of(x)) and scope_of(x) is scope and x.lineno > first
    ]
    last = min(later, default=sys.maxsize)
    near = [x for x in uses if scope_of(x) is scope and first <= x.lineno <= last]
    return near if near or isinstance(target, ast.Name) else uses


def is_summed(node: Any) -> bool:
    """Into a total, by a loop whose counter cannot serve to leave out its first passes."""
    while isinstance(node, ast.expr):
        node = getattr(node, "parent")  # noqa: B009
    loop = node.parent
    if not isinstance(node, ast.AugAssign) or not isinstance(loop, ast.For):
        return False
    tests = [x.test for x in ast.walk(loop) if isinstance(x, (ast.If, ast.IfExp))]
    return not names_in(*tests) & names_in(loop.target)


@functools.lru_cache(maxsize=None)
def clock_use_at(file: str, line: int) -> ClockUse:
    nodes = nodes_of(file)
    is_returned = is_stored = False
    differences = []
    for call in nodes:
        if not isinstance(call, ast.Call) or call.lineno != line:
            continue
        user = getattr(call, "parent")  # noqa: B009
        is_returned = is_returned or isinstance(user, (ast.Return, ast.Lambda))
        is_stored = is_stored or bool(targets_of(user)) or isinstance(user, ast.Tuple)
        if is_difference(user):
            differences.append(user)
        for target in targets_of(user):
            differences += differences_from(user, target, nodes)
    starts = [compile(ast.Expression(x.right), "<timer>", "eval") for x in differences]
    return ClockUse(is_returned and not starts, is_stored, starts, any(map(is_summed, differences)))


def exponents_in(body: List[Any]) -> Any:
    powers = [x for part in body for x in ast.walk(part) if isinstance(x, ast.BinOp)]
    return names_in(*(x.right for x in powers if isinstance(x.op, (ast.Pow, ast.LShift))))


def parameters_of(loop: Any, body: List[Any]) -> List[str]:
    """A counter only repeats the work, unless it has a stride or is an exponent."""
    target, source = loop.target, loop.iter
    while name_called(source) in ("enumerate", "tqdm") and source.args:
        if name_called(source) == "enumerate":
            target = target.elts[-1] if isinstance(target, ast.Tuple) else ast.Tuple([], ast.Load())
        source = source.args[0]
    counts = name_called(source) in ("range", "trange", "count") and len(source.args) < 3
    used = exponents_in(body) if counts else names_in(*body)
    return [x.id for x in ast.walk(target) if isinstance(x, ast.Name) and x.id in used]


def holds_line(parts: List[Any], line: int) -> bool:
    lines = [x.lineno for part in parts for x in ast.walk(part) if hasattr(x, "lineno")]
    return bool(min(lines) <= line <= max(lines))


@functools.lru_cache(maxsize=None)
def parameters_at(file: str, line: int) -> List[str]:
    """The variables of the loops around a line, in its own function, that choose its work."""
    names: List[str] = []
    for node in nodes_of(file):
        if isinstance(node, FUNCTIONS[:2]) and holds_line(node.body, line):
            names = []
        elif isinstance(node, ast.For) and holds_line(node.body, line):
            names += parameters_of(node, node.body)
        elif isinstance(node, COMPREHENSIONS):
            body = [node.value if isinstance(node, ast.DictComp) else node.elt]
            for loop in node.generators if holds_line(body, line) else []:
                names += parameters_of(loop, body)
    return names


@functools.lru_cache(maxsize=1024)
def if_written_in(file: str, text: str) -> Optional[str]:
    """A case's name is shared, so it holds no text that came from the user's data."""
    is_word = len(text) <= 40 and text.isprintable() and " " not in text
    source = "".join(lines_of(file))
    return text if is_word and (f'"{text}"' in source or f"'{text}'" in source) else None
