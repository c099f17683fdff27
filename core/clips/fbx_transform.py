"""Converts between a node's matrix and the three channels that FBX keys.

Besides those channels, an FBX node has fixed rotations and pivots, which we hold as an array of shape (6, 3)
in the order of `PIVOTS`. Its matrix is

    T · RotationOffset · RotationPivot · PreRotation · R · PostRotation⁻¹ · RotationPivot⁻¹
      · ScalingOffset · ScalingPivot · S · ScalingPivot⁻¹
"""

import numpy as np

from ..math.transforms import compose, from_angles, rotation, to_angles, turned
from ..math.vectors import Array
from .hierarchy import Node, split

PIVOTS = (
    b"PreRotation",
    b"PostRotation",
    b"RotationOffset",
    b"RotationPivot",
    b"ScalingOffset",
    b"ScalingPivot",
)
ROTATION_ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX", "XYZ")


def pivots_of(node: Node) -> Array:
    return np.zeros((len(PIVOTS), 3)) if node.pivots is None else node.pivots


def _pivot_shift(pivots: Array, rotations: Array, scales: Array) -> Array:
    _, _, turn_offset, turn_pivot, scale_offset, scale_pivot = pivots
    return (
        turn_offset + turn_pivot + turned(rotations, scale_offset + scale_pivot * (1 - scales) - turn_pivot)
    )


def node_matrix(position: Array, degrees: Array, scale: Array, pivots: Array, order: str) -> Array:
    turn = np.eye(3)
    for axis in map("XYZ".index, order):
        turn = rotation(np.eye(3)[axis], np.radians(degrees[axis])) @ turn
    before, after = from_angles(np.radians(pivots[:2]))
    turn = before @ turn @ after.T
    return compose(turn * scale, position + _pivot_shift(pivots, turn, scale))


def channel_matrices(local: Array, pivots: Array) -> Array:
    """Return T · R · S of the channels that give these matrices on a node with these pivots."""
    if not pivots.any():
        return local
    positions, rotations, scales = split(local)
    before, after = from_angles(np.radians(pivots[:2]))
    basis = before.T @ rotations @ after * scales[..., None, :]
    return compose(basis, positions - _pivot_shift(pivots, rotations, scales))


def euler_angles(rotations: Array) -> Array:
    """Return the XYZ angles of several rotations, exactly even where Y is a quarter turn."""
    angles = to_angles(rotations)
    level = np.hypot(rotations[:, 0, 0], rotations[:, 1, 0])
    angles[:, 1] = np.arctan2(-rotations[:, 2, 0], level)
    # Straight up or down, x and z turn about one axis, and only their sum or difference is known.
    locked = level < 1e-7
    angles[locked, 0] = np.arctan2(-rotations[locked, 1, 2], rotations[locked, 1, 1])
    angles[locked, 2] = 0.0
    return angles
