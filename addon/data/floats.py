"""Blender stores floats in 32 bits. These functions recover the number that the user entered."""

import math
import struct
from functools import lru_cache

_SINGLE = struct.Struct("f")


def to_stored(value: float, degrees: bool = False) -> float:
    """What a property holds once given `value`. Blender wants angles in radians."""
    return _SINGLE.unpack(_SINGLE.pack(math.radians(value) if degrees else value))[0]


@lru_cache(maxsize=4096)
def from_stored(stored: float, degrees: bool = False) -> float:
    """The shortest decimal that is stored as `stored`, so 0.1 reads back as 0.1."""
    value = math.degrees(stored) if degrees else stored
    for digits in range(1, 10):
        candidate = float(f"{value:.{digits}g}")
        if to_stored(candidate, degrees) == stored:
            return candidate
    return value
