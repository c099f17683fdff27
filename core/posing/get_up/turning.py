"""Turning back to the direction that a character had before it fell."""

import numpy as np

from ...math.transforms import compose, turned
from ...math.vectors import Array
from ..feet import turned_about_z
from ..route import yaw_of

SETTLING_TIME, HALF_TURN_TIME = 0.5, 0.8  # s


def turning_time(placement: Array | None, earlier: Array | None) -> float:
    """The seconds that it takes to turn on the spot from one placement to another."""
    now, before = (np.eye(3) if each is None else each[:3, :3] for each in (placement, earlier))
    return SETTLING_TIME + HALF_TURN_TIME * abs(yaw_of(before @ now.T)) / np.pi


def turned_back(placement: Array, direction: Array, pivot: Array, shares: Array) -> Array:
    """Turns about a point, each its share of the way from a placement's rotation to `direction`."""
    turns = turned_about_z(shares * yaw_of(direction @ placement[:3, :3].T))
    return compose(turns, pivot - turned(turns, pivot))
