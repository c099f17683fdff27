"""Smooth curves through keys."""

import numpy as np

from ...math.transforms import to_quaternions, without_flips
from ...math.vectors import Array, unit


def through(times: Array, keys: Array, at: Array) -> Array:
    """A cubic curve that passes through each key without stopping there. Keys may have any shape."""
    slopes = np.gradient(keys, times, axis=0)
    at = np.clip(at, times[0], times[-1])
    index = np.clip(np.searchsorted(times, at, "right") - 1, 0, len(times) - 2)
    shape = (-1, *[1] * (keys.ndim - 1))
    span = np.diff(times)[index].reshape(shape)
    share = (at - times[index]).reshape(shape) / span
    eased = keys[index] + share * share * (3 - 2 * share) * (keys[index + 1] - keys[index])
    return np.asarray(
        eased + span * share * (1 - share) * ((1 - share) * slopes[index] - share * slopes[index + 1])
    )


def rotations_through(times: Array, keys: Array, at: Array) -> Array:
    """The same for rotation matrices."""
    w, x, y, z = np.moveaxis(unit(through(times, without_flips(to_quaternions(keys)), at)), -1, 0)
    rows = (
        (0.5 - y * y - z * z, x * y - w * z, x * z + w * y),
        (x * y + w * z, 0.5 - x * x - z * z, y * z - w * x),
        (x * z - w * y, y * z + w * x, 0.5 - x * x - y * y),
    )
    return 2 * np.moveaxis(np.array(rows), (0, 1), (-2, -1))
