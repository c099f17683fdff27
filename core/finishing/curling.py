"""Relaxes fingers and toes, and lets them give way on the ground."""

from collections.abc import Sequence

import numpy as np

from ..math.transforms import from_rotation_vectors, to_rotation_vectors, transposed, turned
from ..math.vectors import TINY, Array, length, unit
from .digits import JOINTS, Digit
from .ground import GroundPlanes, planes_under
from .rig import PoseRun

FORWARDS = 0.9  # radians that the ground can curl a joint beyond its relaxed angle
MOST_STEP = 0.3  # radians in one round of the search
ROUNDS = 6
GROUND_REACH = 0.08  # of the body's size: how far below a surface a fingertip is still lifted on to it
SMOOTHING = 0.03  # s


def relax(run: PoseRun, digits: Sequence[Digit], weights: Array, curls: Array) -> None:
    """Blend each digit towards its relaxed pose, scaled by `curls`. Both arrays are (frames, digits)."""
    for joint in range(JOINTS):
        chosen = [k for k, digit in enumerate(digits) if joint < len(digit.bones)]
        if not chosen:
            break
        bones = [digits[k].bones[joint] for k in chosen]
        turns = np.array([digits[k].hinge * digits[k].relaxed[joint] for k in chosen])
        parents = run.rotations([run.rig.parents[bone] for bone in bones])
        wanted = parents @ from_rotation_vectors(turns * curls[:, chosen, None])
        missing = to_rotation_vectors(wanted @ transposed(run.rotations(bones)))
        run.turn(bones, missing * weights[:, chosen, None])


def give_way(
    run: PoseRun, digits: Sequence[Digit], weights: Array, maps: Sequence[GroundPlanes], times: Array
) -> None:
    """Bend each digit as little as will lift it out of the ground, within what its joints allow."""
    rig, scale = run.rig, run.scale
    bones = [digit.bones[min(joint, len(digit.bones) - 1)] for digit in digits for joint in range(JOINTS)]
    shape = len(times), len(digits), JOINTS, 3
    tips = run.tips(bones).reshape(shape)
    normals, offsets = planes_under(maps, tips, GROUND_REACH * rig.size * scale)
    offsets = offsets + scale * rig.radii[bones].reshape(shape[1:3])
    touching = ((tips * normals).sum(-1) < offsets).any(-1) & (weights > 0)
    if not touching.any():
        return
    # Each digit has four axes: sideways at its first joint, and then each joint's hinge.
    pivots = run.heads(bones).reshape(shape)[:, :, [0, *range(JOINTS)]]
    hinges = turned(run.rotations(bones), np.repeat([digit.hinge for digit in digits], JOINTS, 0)).reshape(
        shape
    )
    aside = unit(np.cross(hinges[:, :, :1], tips[:, :, :1] - pivots[:, :, :1]))
    axes = np.concatenate([aside, hinges], 2)
    exists = np.arange(-1, JOINTS) < np.array([[len(digit.bones)] for digit in digits])
    lower = -np.array([[digit.sideways, *digit.backwards] for digit in digits]) * exists
    upper = np.array([[digit.sideways, *[FORWARDS] * JOINTS] for digit in digits]) * exists
    which = touching.nonzero()[1]
    angles = np.zeros(axes.shape[:-1])
    given = (each[touching] for each in (tips, pivots, axes, normals, offsets))
    angles[touching] = _lifting_angles(*given, lower=lower[which], upper=upper[which])
    turns = axes * (_smoothed(angles, times) * weights[..., None])[..., None]
    for axis in reversed(range(JOINTS + 1)):
        if chosen := np.flatnonzero(exists[:, axis]).tolist():
            run.turn([digits[k].bones[max(axis - 1, 0)] for k in chosen], turns[:, chosen, axis])


def _lifting_angles(
    tips: Array, pivots: Array, axes: Array, normals: Array, offsets: Array, *, lower: Array, upper: Array
) -> Array:
    """Search by damped least squares, from the deepest point. Each row is one digit on one frame."""
    rows, angles = np.arange(len(tips)), np.zeros(lower.shape)
    moves = np.arange(-1, JOINTS) <= np.arange(JOINTS)[:, None]  # by tip and axis
    damping = (0.1 * length(tips[:, -1] - pivots[:, 0])) ** 2 + TINY
    for _ in range(ROUNDS):
        rotations, points = from_rotation_vectors(axes * angles[..., None]), tips.copy()
        for axis in reversed(range(JOINTS + 1)):
            first, pivot = max(axis - 1, 0), pivots[:, axis, None]
            points[:, first:] = (points[:, first:] - pivot) @ transposed(rotations[:, axis]) + pivot
        depths = offsets - (points * normals).sum(-1)
        deepest = depths.argmax(1)
        arms = points[rows, deepest, None] - pivots
        lifts = (np.cross(axes, arms) * normals[rows, deepest, None]).sum(-1) * moves[deepest]
        lifts *= np.where(lifts > 0, angles < upper, angles > lower)
        steps = lifts * (np.maximum(depths.max(1), 0) / ((lifts**2).sum(1) + damping))[:, None]
        angles = np.clip(angles + np.clip(steps, -MOST_STEP, MOST_STEP), lower, upper)
    return angles


def _smoothed(angles: Array, times: Array) -> Array:
    """Blur over time, so that a finger never snaps from one way of yielding to another."""
    total, count = angles.copy(), np.ones(len(times))
    for shift in range(1, len(times)):
        shares = np.exp(-0.5 * ((times[shift:] - times[:-shift]) / SMOOTHING) ** 2)
        if shares.max() < 0.01:
            break
        total[shift:] += shares[:, None, None] * angles[:-shift]
        total[:-shift] += shares[:, None, None] * angles[shift:]
        count[shift:] += shares
        count[:-shift] += shares
    return total / count[:, None, None]
