"""Source: how far the program's outermost loop has come, and where it will end.

It reads that from a trainer of transformers or Lightning, or from the source of a `for` or `while`.
"""

import ast
import functools
import linecache
import os
import sys
from typing import Any, Callable, Dict, List, Optional, Tuple

# The iterations that are done, and how many there will be.
Progress = Optional[Tuple[float, float]]
Evaluate = Callable[[Any], Any]

PURE_CALLS = {"range", "int", "len", "min", "max", "get", "getenv"}
WRAPPERS = {"enumerate", "tqdm", "track"}
LIBRARIES = (os.path.dirname(os.__file__), os.path.dirname(os.path.dirname(__file__)), "<")
OPTIMIZED = 1  # inspect.CO_OPTIMIZED


def name_called(node: Any) -> str:
    if not isinstance(node, ast.Call):
        return ""
    return str(getattr(node.func, "id", None) or getattr(node.func, "attr", ""))


@functools.lru_cache(maxsize=None)
def compiled(node: Any) -> Any:
    """None if evaluating it might change something."""
    for part in ast.walk(node):
        is_impure_call = isinstance(part, ast.Call) and name_called(part) not in PURE_CALLS
        if is_impure_call or type(part).__name__ in ("NamedExpr", "Yield", "Await"):
            return None
    return compile(ast.Expression(node), "<loop>", "eval")


@functools.lru_cache(maxsize=None)
def tree_of(file: str) -> Any:
    try:
        return ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return ast.parse("")


@functools.lru_cache(maxsize=None)
def outermost_loop(code: Any, line: int) -> Any:
    file = code.co_filename
    if file.startswith(LIBRARIES) or "-packages" + os.sep in file:
        return None
    for node in ast.walk(tree_of(file)):  # breadth first
        if isinstance(node, (ast.For, ast.While)) and node.lineno >= code.co_firstlineno:
            last = max(getattr(part, "lineno", 0) for part in ast.walk(node.body[-1]))
            if node.lineno <= line <= last:
                return node
    return None


def progress_of_for(loop: ast.For, evaluate: Evaluate) -> Progress:
    source: Any = loop.iter
    while name_called(source) in WRAPPERS and source.args:
        source = source.args[0]
    if name_called(source) == "DataLoader":
        return 0, 1
    if name_called(source) == "trange":
        items = range(*map(evaluate, source.args))
    else:
        items = evaluate(source)
        items = vars(items).get("iterable", items) if hasattr(items, "__dict__") else items
    if any(kind.__name__ == "DataLoader" for kind in type(items).__mro__):
        return 0, 1
    if not isinstance(items, range) or not isinstance(loop.target, ast.Name):
        return None
    value = evaluate(loop.target.id)
    return (items.index(value), len(items)) if type(value) is int else None


def progress_of_while(loop: ast.While, evaluate: Evaluate) -> Progress:
    exits: List[Any] = [
        part.test
        for part in loop.body
        if isinstance(part, ast.If) and isinstance(part.body[-1], ast.Break)
    ]
    tests = [(loop.test, {ast.Lt: 0, ast.LtE: 1})] + [(t, {ast.GtE: 0, ast.Gt: 1}) for t in exits]
    for test, more in tests:
        if isinstance(test, ast.Compare) and len(test.ops) == 1 and type(test.ops[0]) in more:
            done, total = evaluate(test.left), evaluate(test.comparators[0])
            if type(done) is int and type(total) in (int, float):
                return done, total + more[type(test.ops[0])]
    return None


def progress_of_trainer(trainer: Any) -> Progress:
    if getattr(getattr(trainer, "state", None), "max_steps", 0) > 0:  # transformers
        return trainer.state.global_step, trainer.state.max_steps
    if trainer.max_steps > 0:  # Lightning
        return trainer.global_step, trainer.max_steps
    return (trainer.current_epoch, trainer.max_epochs) if trainer.max_epochs > 0 else None


def progress_in(frame: Any, loop: Any) -> Progress:
    variables: Dict[str, Any] = frame.f_locals

    def evaluate(node: Any) -> Any:
        code = node if isinstance(node, str) else compiled(node)
        return code and eval(code, frame.f_globals, variables)

    try:
        if isinstance(loop, ast.For):
            return progress_of_for(loop, evaluate)
        return progress_of_while(loop, evaluate) if loop else progress_of_trainer(variables["self"])
    except Exception:  # a name that is not bound yet, or a trainer of another kind
        return None
    finally:
        # Before 3.13 it is a copy that stays with the frame, and would keep this step's tensors.
        is_ours_alone = type(variables) is dict and sys.getrefcount(variables) <= 3
        if frame.f_code.co_flags & OPTIMIZED and is_ours_alone and sys.gettrace() is None:
            variables.clear()


def find_progress() -> Optional[Tuple[float, float, str]]:
    """With the place of the loop. A loop of unknown length hides those inside it."""
    frames = []
    frame: Any = sys._getframe(1)
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    for frame in reversed(frames):
        code = frame.f_code
        loop = outermost_loop(code, frame.f_lineno)
        is_trainer = code.co_name in ("fit", "train") and code.co_filename.endswith("trainer.py")
        found = progress_in(frame, loop) if loop or is_trainer else None
        if found:
            place = f"{os.path.basename(code.co_filename)}:{loop.lineno}" if loop else "trainer"
            return (float(found[0]), float(found[1]), place)
        if loop:
            return None
    return None
