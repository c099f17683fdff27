"""Measures how a character was placed in the scene, so that a clip for a game can leave that out."""

import math

import numpy as np

from ..math.transforms import compose, rigid, rotation, swing
from ..math.vectors import UP, Array
from .hierarchy import overall_scale


def turn_and_scale(placement: Array, scale: float | None = None) -> Array:
    """Return the part of a placement that a clip can do without and still fall on level ground.

    That is its turn about Z, its scale, and any quarter turns that stood the character up.
    """
    turn = rigid(placement)[:3, :3]
    axis = int(np.abs(turn[2]).argmax())
    stand_up = swing(np.eye(3)[axis] * np.sign(turn[2, axis]), UP, np.eye(3)[0])
    rest = turn @ stand_up.T
    heading = math.atan2(rest[1, 0] - rest[0, 1], rest[0, 0] + rest[1, 1])
    return compose(rotation(UP, heading) @ stand_up * (scale or overall_scale(placement) or 1.0), np.zeros(3))
