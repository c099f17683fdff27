"""Finds which way a character faces, and the direction of a hit from one of its sides."""

import math

import numpy as np

from ..dynamics.layout import FORWARD, Layout
from ..math.transforms import turned_about_z, yaw_of
from ..math.vectors import LEVEL, Array, as_tuple, length, unit
from ..model import HitSide, Vector

DIGITS = 6
STANCE_TURN = math.radians(35)  # A fighting stance turns the trunk up to this far from straight ahead.

# How far the hit's direction is turned from the character's facing, in degrees about Z.
_TURNS = {HitSide.FRONT: 180.0, HitSide.BACK: 0.0, HitSide.LEFT: -90.0, HitSide.RIGHT: 90.0}


def facing(layout: Layout, poses: Array, armature: Array) -> Vector:
    """The level direction in which the trunk faces.

    If an axis of the `armature` matrix points nearly that way, that axis is taken. A game turns the
    character by its axes, whatever its stance.
    """
    trunk = layout.orientation(poses, 0) + layout.orientation(poses, layout.chest)
    forward = turned_about_z(yaw_of(trunk)) @ FORWARD
    axes = unit(np.concatenate([armature[:3, :3].T, -armature[:3, :3].T]))
    nearest = axes[(axes @ forward).argmax()]
    is_near = nearest @ forward > math.cos(STANCE_TURN) and length(nearest * LEVEL) > 0.99
    return as_tuple(unit(nearest * LEVEL) if is_near else forward)


def hit_direction(side: HitSide, forward: Vector) -> Vector:
    """The direction in which a hit from that side travels."""
    return aimed(forward, _TURNS[side])


def aimed(direction: Vector, heading: float, elevation: float | None = None) -> Vector:
    """The direction, turned about Z and with its angle upwards replaced. Both angles are in degrees."""
    x, y, z = direction
    turn = math.atan2(y, x) + math.radians(heading)
    rise = math.atan2(z, math.hypot(x, y)) if elevation is None else math.radians(elevation)
    aim = math.cos(turn) * math.cos(rise), math.sin(turn) * math.cos(rise), math.sin(rise)
    x, y, z = (round(part, DIGITS) + 0.0 for part in aim)
    return x, y, z
