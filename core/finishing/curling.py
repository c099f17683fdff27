"""Relaxes fingers and toes, and lets the fingers give way on the ground."""

from collections.abc import Sequence

import numpy as np

from ..math.transforms import about, from_rotation_vectors, to_rotation_vectors, transposed, turned
from ..math.vectors import TINY, Array, length, unit
from .clearance import Clearance, smoothed
from .digits import JOINTS, Digit
from .rig import PoseRun

FORWARDS = 0.9  # radians that the ground can curl a joint beyond its relaxed angle
MOST_STEP = 0.3  # radians in one round of the search
ROUNDS = 6
LEAD = 6  # frames before the first touch, over which the smoothing may reach


def relax_fingers(run: PoseRun, digits: Sequence[Digit], weights: Array, shapes: Array) -> None:
    """Blend each digit towards its shape, as `hands` lists them. Both arrays begin with (frames, digits)."""
    # During a fall a hand is rigid, so most frames can take the result of the one before.
    hosts, ends = [digit.host for digit in digits], [digit.bones[-1] for digit in digits]
    grips = (run.tips(ends) - run.heads(hosts))[..., None, :] @ run.matrices[:, hosts, :3, :3]
    grips /= run.rig.size * run.scale**2
    changes = np.abs(np.diff(np.concatenate([grips[:, :, 0], weights[..., None], shapes], -1), axis=0))
    rows = np.append(True, changes.max((1, 2)) > 1e-5)
    with run.on_rows(rows) as part:
        bones, turns, which = _relaxing_turns(part, digits, shapes[rows])
        part.turn(bones, turns * weights[rows][:, which, None])


def relax_toes(run: PoseRun, toes: Sequence[Digit], weights: Array, clearance: Clearance) -> None:
    """Curl the toes as far as the ground lets them. The foot's shape already holds them out of it."""
    bones, turns, _ = _relaxing_turns(run, toes, np.ones((len(weights), len(toes), JOINTS + 1)))
    pivots = run.heads(bones)
    run.turn(bones, clearance.held_back(bones, turns * weights[:, None, None], pivots), pivots)


def _relaxing_turns(
    run: PoseRun, digits: Sequence[Digit], shapes: Array
) -> tuple[list[int], Array, list[int]]:
    """Return the digits' bones, the turn that relaxes each, and the digit that each belongs to."""
    bones = [bone for digit in digits for bone in digit.bones]
    which = [k for k, digit in enumerate(digits) for _ in digit.bones]
    joints = []
    for digit, shape in zip(digits, shapes.swapaxes(0, 1), strict=True):
        angles = (digit.relaxed + (shape[:, :JOINTS] - 1) * digit.curl)[:, : len(digit.bones)]
        joints.append(from_rotation_vectors(angles[..., None] * digit.hinge))
        swing = digit.swings[0] + shape[:, JOINTS:] * (digit.swings[1] - digit.swings[0])
        joints[-1][:, 0] = from_rotation_vectors(swing) @ joints[-1][:, 0]
    parents = run.rotations([run.rig.parents[bone] for bone in bones])
    wanted = parents @ np.concatenate(joints, 1)
    # numpy multiplies by a copy several times more quickly than by a transposed view.
    return bones, to_rotation_vectors(wanted @ transposed(run.rotations(bones)).copy()), which


def give_way(
    run: PoseRun, digits: Sequence[Digit], weights: Array, shapes: Array, clearance: Clearance
) -> None:
    """Bend each digit as little as will lift it out of the ground, within what its joints allow."""
    rig, scale = run.rig, run.scale
    padded = np.array([(digit.bones + digit.bones[-1:] * JOINTS)[:JOINTS] for digit in digits])
    tips = run.tips(padded.ravel().tolist()).reshape(-1, *padded.shape, 3)
    normals, offsets = clearance.planes(tips[:, :, -1])
    offsets = offsets[..., None] + scale * rig.radii[padded]
    touching = (turned(tips, normals) < offsets).any(-1) & (weights > 0)
    if not touching.any():
        return
    chosen, rows = touching.any(0), slice(max(int(touching.any(1).argmax()) - LEAD, 0), None)
    digits, padded = [digits[k] for k in np.flatnonzero(chosen)], padded[chosen]
    tips, normals, offsets, touching, weights, shapes = (
        each[rows, chosen] for each in (tips, normals, offsets, touching, weights, shapes)
    )
    part, bones = run.view(rows), padded.ravel().tolist()
    # Each digit has four axes: sideways at its first joint, and then each joint's hinge.
    heads = part.heads(bones).reshape(tips.shape)
    hinges = turned(part.rotations(padded[:, 0].tolist()), np.array([digit.hinge for digit in digits]))
    aside = unit(np.cross(hinges, tips[:, :, 0] - heads[:, :, 0]))
    axes = np.stack([aside, hinges], 2)
    exists = np.arange(-1, JOINTS) < np.array([[len(digit.bones)] for digit in digits])
    lower = -np.array([[digit.sideways, *digit.backwards] for digit in digits]) * exists
    upper = np.array([[digit.sideways, *[FORWARDS] * JOINTS] for digit in digits]) * exists
    which, angles = touching.nonzero()[1], np.zeros((*touching.shape, JOINTS + 1))
    given = (each[touching] for each in (tips, heads, axes, normals, offsets))
    lower = lower[which]  # A joint that is straighter already has less left to give.
    lower[:, 1:] += (1 - shapes[touching][:, :JOINTS]) * (np.array([d.curl for d in digits]) * exists[:, 1:])[
        which
    ]
    angles[touching] = _lifting_angles(*given, lower=lower, upper=upper[which])
    angles = smoothed(angles, clearance.times[rows]) * weights[..., None]
    turns = hinges[:, :, None] * angles[..., 1:, None]
    rotations = from_rotation_vectors(turns)
    rotations[:, :, 0] = from_rotation_vectors(aside * angles[..., :1]) @ rotations[:, :, 0]
    real = exists[:, 1:]
    part.move(padded[real].tolist(), about(rotations[:, real], heads[:, real]))


def _lifting_angles(
    tips: Array, heads: Array, axes: Array, normals: Array, offsets: Array, *, lower: Array, upper: Array
) -> Array:
    """Search by damped least squares, from the deepest point. Each row is one digit on one frame.

    The joints of a digit share one hinge, so points in the plane of its curl are held as complex numbers.
    """
    aside, hinge = axes[:, 0], axes[:, 1]
    frame = np.stack([np.cross(aside, hinge), aside, hinge], 1)
    points, (ahead, across, along) = (tips - heads[:, :1]) @ transposed(frame), turned(frame, normals).T
    spans, heights = np.diff(points[..., 0] + 1j * points[..., 1], prepend=0), points[..., 2]
    levels = offsets - (heads[:, 0] * normals).sum(-1, keepdims=True)
    rows, angles = np.arange(len(tips)), np.zeros(lower.shape)
    lifts, moves = np.empty(lower.shape), np.arange(JOINTS) <= np.arange(JOINTS)[:, None]  # by tip and joint
    damping = (0.1 * length(points[:, -1])) ** 2 + TINY
    for _ in range(ROUNDS):
        up = (along + 1j * ahead) * np.exp(-1j * angles[:, 0])  # the normal, seen from the digit
        flat = up.imag - 1j * across
        bent = spans * np.exp(1j * angles[:, 1:].cumsum(1))
        ends = bent.cumsum(1)
        depths = levels - (ends * flat[:, None]).real - heights * up.real[:, None]
        deepest = depths.argmax(1)
        end = ends[rows, deepest]
        lifts[:, 0] = heights[rows, deepest] * up.imag - end.real * up.real
        lifts[:, 1:] = -((end[:, None] - ends + bent) * flat[:, None]).imag * moves[deepest]
        lifts *= np.where(lifts > 0, angles < upper, angles > lower)
        steps = lifts * (np.maximum(depths[rows, deepest], 0) / ((lifts**2).sum(1) + damping))[:, None]
        angles = np.clip(angles + np.clip(steps, -MOST_STEP, MOST_STEP), lower, upper)
    return angles
