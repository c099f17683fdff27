"""Two-bone inverse kinematics, for one pose or for a whole track."""

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.layout import Limb
from ..math.transforms import about, compose, from_rotation_vectors, to_angles, transposed, turned
from ..math.vectors import Array, cross, length, unit

STRAIGHTEST = 0.993  # of a limb's length. Nearer to straight, a knee would snap
MOST_BEND = np.radians(157)
REVERSED = -0.3  # rad: a knee that is bent further backwards than this is built that way


def _dot(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("...i,...i", first, second))


def two_bone(
    root: Array, middle: Array, end: Array, hinge: Array, target: Array, pole: Array | None = None
) -> tuple[Array, Array]:
    """The rotations to add to the upper and the lower bone, so that the limb's end is at the target.

    The limb flexes about `hinge`, and its middle then points towards `pole`. Without a pole it swings the
    shortest way, and a limb that is at its target does not change.
    """
    upper, lower = middle - root, end - middle
    aside = _dot(upper, hinge) * _dot(lower, hinge)
    along, across = _dot(upper, lower) - aside, _dot(cross(upper, lower), hinge)
    longest = np.maximum(length(end - root), STRAIGHTEST * (length(upper) + length(lower)))
    distance = np.minimum(length(target - root), longest)
    cosine = distance**2 - _dot(upper, upper) - _dot(lower, lower) - 2 * aside
    now = np.arctan2(across, along)
    wanted = np.arccos(np.clip(cosine / np.maximum(2 * np.hypot(along, across), 1e-12), -1, 1))
    wanted = np.minimum(wanted, np.maximum(np.abs(now), MOST_BEND))
    # A knee that is a little overstretched passes through straight gradually.
    eased = np.where(now >= 0, wanted - now, np.maximum(np.minimum(wanted - now, 3 * (wanted + now)), 0))
    bend = from_rotation_vectors(hinge * np.where(now < REVERSED, -wanted - now, eased)[..., None])
    aim, way = unit(upper + turned(bend, lower)), unit(target - root)
    if pole is None:
        axis = cross(aim, way)
        swing = from_rotation_vectors(unit(axis) * np.arctan2(length(axis), _dot(aim, way))[..., None])
    else:
        swing = _frame(way, pole) @ transposed(_frame(aim, cross(aim, hinge)))
    return swing, swing @ bend


def _frame(aim: Array, pole: Array) -> Array:
    across = unit(pole - aim * _dot(pole, aim)[..., None])
    return np.stack([aim, across, cross(aim, across)], axis=-1)


def with_limb_at(
    articulation: Articulation, limb: Limb, poses: Array, target: Array, pole: Array | None = None
) -> Array:
    """A ragdoll's poses with a wrist or ankle at the target. The hand or foot turns with the limb."""
    root, middle = (
        poses[..., joint.child, :, :] @ joint.in_child
        for joint in (articulation.joints[row] for row in limb.joints[:2])
    )
    start, bend = root[..., :3, 3], middle[..., :3, 3]
    upper, lower = two_bone(start, bend, limb.tip_position(poses), middle[..., :3, 2], target, pole)
    swing = about(upper, start)
    flex = compose(lower, start + turned(upper, bend - start) - turned(lower, bend))
    result = poses.copy()
    for body in limb.bodies:
        result[..., body, :, :] = (swing if body == limb.bodies[0] else flex) @ poses[..., body, :, :]
    return result


def limb_angles(articulation: Articulation, limb: Limb, poses: Array, target: Array, pole: Array) -> Array:
    """The angles of a limb's joints that put its wrist or ankle at the target, with a straight end."""
    reaching = with_limb_at(articulation, limb, poses, target, pole)
    on_parents, on_children = (each[limb.joints, :3, :3] for each in articulation.joint_frames(reaching))
    angles = to_angles(transposed(on_parents) @ on_children)
    angles[1, :2] = angles[2:] = 0.0
    return angles
