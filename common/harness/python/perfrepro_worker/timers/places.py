"""Says where in the user's code a timer runs. judge/job/timers.cpp names it from that."""

import contextlib
import functools
import numbers
import os
import re
import sys
import zlib
from typing import Any, List, Optional, Tuple

from ..sites import is_installed
from ..stack import value_in

NOT_THE_USERS = (os.path.dirname(os.__file__), os.path.dirname(os.path.dirname(__file__)))
NOTEBOOK_CELL = re.compile(r"<ipython-input-(\d+)-")


@functools.lru_cache(maxsize=None)
def is_users(file: str) -> bool:
    if file.startswith("<"):
        return bool(NOTEBOOK_CELL.match(file))
    return not file.startswith(NOT_THE_USERS) and not is_installed(os.path.abspath(file))


def runs_users_code(frame: Any) -> bool:
    file = frame.f_code.co_filename
    if file == "<string>":
        return sys.argv[:1] == ["-c"] and frame.f_globals.get("__name__") == "__main__"
    return is_users(file)


@functools.lru_cache(maxsize=None)
def line_in(file: str, line: int, is_main: bool) -> str:
    """`NAME@DIGEST`. The digest stays when lines are added above, as in another commit."""
    from .source_text import lines_of

    cell = NOTEBOOK_CELL.match(file)
    stem = re.sub(r"\W", "_", os.path.splitext(os.path.basename(file))[0])
    prefix = f"cell{cell.group(1)}_" if cell else "" if is_main else stem + "_"
    texts = [text.strip() for text in lines_of(file)[:line]] or [str(line)]
    digest = zlib.crc32(f"{prefix} {texts[-1]} {texts.count(texts[-1])}".encode(errors="replace"))
    return f"{prefix}line{line}@{digest:x}"


def line_of(frame: Any) -> str:
    is_main = frame.f_globals.get("__name__") in ("__main__", "__mp_main__")
    return line_in(frame.f_code.co_filename, frame.f_lineno, is_main)


def label_of(value: Any, file: str) -> Optional[str]:
    from .source_text import if_written_in

    if isinstance(value, str):
        return if_written_in(file, value)
    if isinstance(value, (tuple, list)):
        parts = [label_of(part, file) or "" for part in value[:9]]
        return "x".join(parts) if all(parts) and 0 < len(parts) < 9 else None
    is_setting = type(value).__name__ in ("dtype", "device", "memory_format")
    if is_setting or value is None or isinstance(value, numbers.Number):
        return str(value)
    return getattr(value, "__name__", type(value).__name__) if callable(value) else None


def labels_in(frame: Any) -> List[str]:
    from .source_text import parameters_at

    file, labels = frame.f_code.co_filename, []
    for name in parameters_at(file, frame.f_lineno):
        with contextlib.suppress(Exception):
            label = label_of(value_in(frame, name), file)
            if label:
                labels.append(f"{name}={label}")
    return labels


def place_of(frame: Any) -> Tuple[str, str]:
    """The user's innermost line; and the same with its callers, a tab, and their loops' values."""
    lines: List[str] = []
    labels: List[str] = []
    while frame is not None:
        if runs_users_code(frame) and line_of(frame) not in lines:
            lines.append(line_of(frame))
            labels[:0] = labels_in(frame)
        frame = frame.f_back
    lines = lines or ["statement@0"]
    return lines[0], (" ".join(lines) + "\t" + ",".join(labels)).strip()
