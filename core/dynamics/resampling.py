"""Converts tracks between the frames of a shot and the fixed steps of the physics."""

import numpy as np

from ..math.transforms import blend
from ..math.vectors import Array

SAME_TIME = 1e-6  # of a step


def resampled(track: Array, times: Array, wanted: Array) -> Array:
    """The poses at the wanted times, from a track that has poses at `times`. It stays at its last."""
    places = np.interp(wanted, times[: len(track)], np.arange(min(len(track), len(times))))
    rows = np.floor(places + SAME_TIME).astype(int)
    result = track[rows]
    between = np.flatnonzero(places - rows > SAME_TIME)
    if len(between):
        shares = (places - rows)[between, None, None]
        result[between] = blend(track[rows[between]], track[rows[between] + 1], shares)
    return result
