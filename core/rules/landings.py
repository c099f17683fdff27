"""Finds falls in an animation, from the object's height on each frame."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..math.vectors import EARTH_GRAVITY

SLOWEST = 3.0
"""A descent that takes more than this many times as long as a free fall is stairs, a ladder or a lift."""
DESCENDING = 0.5  # m/s
EASING = 0.2  # The seconds at each end of a fall during which it may be slower than DESCENDING.
LOWEST = 0.25  # m: A smaller drop is a step, not a fall.
CUT = 0.8
"""A drop with this share of its height in one frame is a cut to another place."""


def find_landings(heights: Sequence[float], fps: float) -> Iterator[tuple[int, float]]:
    """For each fall, the index of the frame on which it ends, and how far it was."""
    drops = [above - below for above, below in pairwise(heights)]
    easing, index = math.ceil(EASING * fps), 0
    while index < len(drops):
        start = index
        while index < len(drops) and drops[index] * fps > DESCENDING:
            index += 1
        if start < index < len(drops):
            top = _eased(drops, range(start - 1, max(start - 1 - easing, -1), -1))
            bottom = _eased(drops, range(index, min(index + easing, len(drops))))
            height = heights[start - top] - heights[index + bottom]
            is_fall = (index - start) / fps <= SLOWEST * math.sqrt(2 * height / EARTH_GRAVITY)
            if height >= LOWEST and is_fall and max(drops[start:index]) < CUT * height:
                # Round the height. With Blender's 32-bit numbers, a fall of exactly the minimum height could
                # come out too low.
                yield index, round(height, 4)
        index += 1


def _eased(drops: Sequence[float], indices: range) -> int:
    """Return for how many of these frames the descent continues."""
    return next((count for count, index in enumerate(indices) if drops[index] <= 0), len(indices))
