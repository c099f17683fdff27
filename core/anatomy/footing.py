"""Finds the frame on which a character's feet show the height of the ground that it falls onto."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..math.vectors import EARTH_GRAVITY, Array

STEADY = 0.2  # s: Feet that stay level for this long before and after a frame are on the ground.
LEVEL = 0.03  # Feet count as level if their height varies by less than this share of the character's size.
LONGEST_JUMP = 2.0  # s
LONGEST_DROP = 6.0  # s
FREE_FALL = 0.2  # s: The shortest time at the acceleration of gravity that counts as a free fall.


def grounded_frame(joints_on: Callable[[range], Array], frame: int, fps: float) -> int:
    """Return `frame` or one near it on which the feet are on the ground. In a jump, that is one of its ends.

    `joints_on` returns the world positions of the character's joints on some frames, as (frames, joints, 3).
    """
    reach = max(round(STEADY * fps), 1)
    joints = joints_on(range(frame - reach, frame + reach + 1))
    feet = joints[..., 2].min(1)
    if np.ptp(feet) <= LEVEL * np.ptp(joints[reach], axis=0).max():
        return frame - reach + int(feet.argmin())
    reach = max(round(LONGEST_JUMP * fps), 2)
    first = frame - reach
    heights = joints_on(range(first, frame + reach + 1))[..., 2]
    feet = heights.min(1)
    # Take the lowest point of each window around the frame, and then the highest of those. This removes a
    # jump, which is shorter than a window, and keeps a ramp or stairs as they are.
    windows = sliding_window_view(feet, reach + 1)
    best = int(windows.min(1).argmax())
    found = best + int(windows[best].argmin())
    if _falls_freely(heights.mean(1), reach, fps):
        onward = joints_on(range(frame, frame + round(LONGEST_DROP * fps)))[..., 2].min(1)
        if onward[landing := _landing(onward)] < feet[found]:
            return frame + landing
    return first + found


def _falls_freely(heights: Array, index: int, fps: float) -> bool:
    """Return whether the body accelerates downwards as under gravity, for some time around this index."""
    count = max(round(FREE_FALL * fps), 2)
    accelerations = np.diff(heights[max(index - count, 0) : index + count + 1], 2) * fps**2
    is_free = np.abs(accelerations + EARTH_GRAVITY) < 0.3 * EARTH_GRAVITY
    return bool(sliding_window_view(is_free, count).all(1).any())


def _landing(feet: Array) -> int:
    """Return the index at which the first descent ends."""
    descends = np.append(np.diff(feet) < 0, False)
    start = int(descends.argmax())
    return start + int(descends[start:].argmin())
