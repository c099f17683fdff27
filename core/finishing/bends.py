"""Shares each joint's bend with the bones between its two bodies.

The bodies stay where the physics put them. So a connected bone, whose head Blender holds in place, can only
twist, and no bone moves the head of a connected child. A connected neck is the exception: it bends, and takes
the head a little way with it.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..anatomy import JointKind
from ..math.transforms import (
    about,
    from_rotation_vectors,
    smoothstep,
    to_quaternions,
    translation,
    transposed,
    turned,
)
from ..math.vectors import TINY, Array, length, norm, unit
from .clearance import Clearance
from .rig import FinishingRig, PoseRun

SWING = 0.6  # of a bone's share of a bend. All of it would shear the skin, since the joints cannot move.
MOST_SHIFT = 0.012  # of the body's size, by which a connected neck moves the head
UNTWIST = 0.7  # of an upper arm's or a thigh's twist, which a twist bone at its very top takes back
CURVING = (JointKind.SPINE, JointKind.NECK, JointKind.TAIL)


@dataclass(frozen=True, eq=False)
class _Share:
    bone: int
    carrier: int  # the hitbox bone that it moves with
    other: int  # the hitbox bone that it turns towards
    axis: Array
    pivot: Array
    twist: float
    swing: float = 0.0
    leads: int = -1  # for a bone of a connected neck: the head's body


def share_bends(run: PoseRun, weights: Array, clearance: Clearance, held: Collection[int]) -> None:
    """Only what has changed since the run's first frame is shared, so the animated pose is not disturbed."""
    shares = list(_shares(run.rig, held))
    if not shares:
        return
    bones, others = [each.bone for each in shares], [each.other for each in shares]
    carriers = run.rotations([each.carrier for each in shares])
    relative = transposed(carriers) @ run.rotations(others)
    change = relative @ transposed(relative[0])
    axes = turned(transposed(carriers[0]) @ run.rotations(bones)[0], np.array([each.axis for each in shares]))
    twist, swing = np.array([(each.twist, each.swing) for each in shares]).T[..., None]

    quaternions = to_quaternions(change)
    along, rest = (quaternions[..., 1:] * axes).sum(-1, keepdims=True), quaternions[..., :1]
    whole = unit(quaternions[..., 1:]) * 2 * np.arccos(np.minimum(rest, 1))
    # Near half a turn the twist has no clear direction, so it fades out there.
    twists = axes * 2 * np.arctan2(along, rest) * smoothstep(rest / 0.4)
    swings = whole - axes * (whole * axes).sum(-1, keepdims=True)
    is_led = np.array([each.leads >= 0 for each in shares])
    twists, swings = (
        turned(carriers, each) * weights[:, None, None] for each in (twist * twists, swing * swings)
    )
    pivots = run.points(bones, np.array([each.pivot for each in shares]))
    run.turn(bones, clearance.held_back(bones, twists + swings * ~is_led[:, None], pivots), pivots)
    for head in sorted({each.leads for each in shares} - {-1}):
        neck = [k for k, each in enumerate(shares) if each.leads == head]
        _bend_neck(run, [bones[k] for k in neck], swings[:, neck], head, clearance)


def _bend_neck(run: PoseRun, bones: list[int], turns: Array, head: int, clearance: Clearance) -> None:
    """Turn each bone about its head, and shift the next bones and the head to stay joined to it."""
    skull = run.rig.binding.body_bones[head]
    joints = run.heads([*bones, skull])
    spans = np.diff(joints, axis=1)
    shifts, (normals, room) = np.cross(turns, spans).sum(1), clearance.room([skull])
    # A head on the ground neither sinks nor rises.
    excess = np.maximum(
        length(shifts) / (MOST_SHIFT * clearance.size), np.abs((shifts * normals[:, 0]).sum(-1)) / room[:, 0]
    )
    rotations = from_rotation_vectors(turns * clearance.eased(1 / np.maximum(excess, 1))[:, None, None])
    moves = (turned(rotations, spans) - spans).cumsum(1)
    changes = about(rotations, joints[:, :-1])
    changes[:, 1:, :3, 3] += moves[:, :-1]
    run.move(bones, changes)
    run.move_bodies([head], translation(moves[:, -1:]))


def _shares(rig: FinishingRig, held: Collection[int]) -> Iterator[_Share]:
    binding, taken = rig.binding, set()
    # Of all a bone's children, only the connected ones can be at its tail for certain.
    tails = {
        parent: binding.rest[bone, :3, 3]
        for bone, parent in enumerate(binding.bone_parents)
        if rig.connected[bone]
    }
    for joint in sorted(binding.joints, key=lambda joint: joint.kind not in CURVING):
        first, last = binding.body_bones[joint.parent], binding.body_bones[joint.child]
        line = rig.above(last)
        if first not in line:
            continue
        path = [bone for bone in reversed(line[1 : line.index(first)]) if bone not in taken]
        taken.update(path)
        if joint.kind in CURVING:  # A bone that also carries limbs must stay with them.
            forks = [k for k, bone in enumerate(path) if _carries_limbs(rig, bone)]
            path = path[max(forks, default=-1) + 1 :]
        is_leading = (
            joint.kind is JointKind.NECK and joint.child not in held and _leads(rig, path, joint.child)
        )
        for place, (bone, following) in enumerate(zip(path, [*path[1:], last], strict=False), 1):
            head, end = rig.heads[bone], tails.get(bone, rig.heads[following])
            axis, share, is_free = unit(end - head), place / (len(path) + 1), not rig.connected[bone]
            if is_leading:
                yield _Share(bone, first, last, axis, head, share, share, joint.child)
            elif joint.kind in CURVING:
                pivot = end if bone in tails else (head + end) / 2
                yield _Share(bone, first, last, axis, pivot, share, SWING * share * is_free)
            elif joint.kind not in (JointKind.HIP, JointKind.SHOULDER):
                yield _Share(bone, first, last, axis, head, share)
        if joint.kind in (JointKind.ELBOW, JointKind.KNEE, JointKind.WRIST, JointKind.ANKLE):
            above = binding.body_parents[joint.parent]
            is_upper = joint.kind in (JointKind.ELBOW, JointKind.KNEE) and above >= 0
            yield from _twist_bones(rig, first, last, binding.body_bones[above] if is_upper else -1, taken)


def _leads(rig: FinishingRig, neck: list[int], head: int) -> bool:
    """Whether a neck can bend only by moving the head, and nothing else would have to move."""
    binding = rig.binding
    line = [*neck, binding.body_bones[head]]
    return (
        head not in binding.body_parents
        and any(rig.connected[bone] for bone in neck)
        and all(len(rig.framework.intersection(rig.children[bone])) == 1 for bone in neck)
        and all(
            binding.bone_parents[bone] == above or not rig.connected[bone] for above, bone in pairwise(line)
        )
    )


def _carries_limbs(rig: FinishingRig, bone: int) -> bool:
    """Some rigs parent the collarbones to the neck, which still bends as a neck does."""
    return len(rig.framework.intersection(rig.children[bone])) > 1 and "neck" not in rig.words(bone)


def _twist_bones(rig: FinishingRig, limb: int, end: int, trunk: int, taken: set[int]) -> Iterator[_Share]:
    """The bones beside a limb that lie along it. They follow `trunk` if there is one, and else `end`."""
    span = rig.heads[end] - rig.heads[limb]
    axis, reach = unit(span), max(norm(span), TINY)
    for bone in rig.branches(limb):
        if bone in taken or not re.search(r"(?<!no )(?:twist|roll)", rig.words(bone)):
            continue
        taken.add(bone)
        place = float(
            np.clip(((rig.heads[bone] + rig.tips[bone]) / 2 - rig.heads[limb]) @ axis / reach, 0, 1)
        )
        other, share = (trunk, UNTWIST * (1 - place)) if trunk >= 0 else (end, place)
        yield _Share(bone, limb, other, axis, rig.heads[bone], share)
