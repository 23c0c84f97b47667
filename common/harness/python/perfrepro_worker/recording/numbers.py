"""Writes numbers so coarsely that they are no longer the user's."""

import math
from typing import Callable, Union

# Sizes, counts and axes must stay exact, and nearly all are under this.
LARGEST_EXACT = 4096
# These stand for "no bound", as at the end of a slice.
ENDS_OF_INT64 = (-(2**63), 2**63 - 1)


def coarse(value: Union[int, float], is_size: Callable[[int], bool]) -> Union[int, float]:
    if isinstance(value, float):
        return float(f"{value:.0e}")
    is_exact = abs(value) <= LARGEST_EXACT or is_size(abs(value)) or value in ENDS_OF_INT64
    return value if is_exact else int(float(f"{value:.0e}"))


def spell_number(value: Union[int, float]) -> str:
    return repr(value) if math.isfinite(value) else f'float("{value}")'


def index_bound(most: int) -> int:
    """Rounded down, since a greater index than any that was seen may be out of range."""
    return 1 << min((max(most, 0) + 1).bit_length() - 1, 49)


def power_of_two(value: float) -> float:
    """The next that is not below it."""
    return 2.0 ** math.ceil(math.log2(value)) if 0 < value < 1e30 else 1
