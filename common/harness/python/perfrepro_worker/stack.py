"""Looks into the frames of the running program, and leaves them as they were."""

import sys
from typing import Any, Dict, List

OPTIMIZED = 1  # inspect.CO_OPTIMIZED


def frames_outermost_first() -> List[Any]:
    """Without the caller's, which would then refer to itself and keep all their tensors alive."""
    frames: List[Any] = []
    frame: Any = sys._getframe(2)
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def value_in(frame: Any, expression: Any) -> Any:
    variables: Dict[str, Any] = frame.f_locals
    try:
        return eval(expression, frame.f_globals, variables)
    finally:
        # Before 3.13 it is a copy that stays with the frame, and would keep this step's tensors.
        is_ours_alone = type(variables) is dict and sys.getrefcount(variables) <= 3
        if frame.f_code.co_flags & OPTIMIZED and is_ours_alone and sys.gettrace() is None:
            variables.clear()
