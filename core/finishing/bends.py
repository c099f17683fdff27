"""Shares each joint's bend with the bones between its two bodies, and lets collarbones follow the arms.

The bodies stay exactly where the physics put them. So a connected bone, whose head Blender holds in place,
can only twist, and no bone moves the head of a connected child.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..anatomy import JointKind
from ..math.transforms import smoothstep, to_quaternions, to_rotation_vectors, transposed, turned
from ..math.vectors import TINY, Array, norm, unit
from .rig import FinishingRig, PoseRun

SWING = 0.6  # of a bone's share of a bend. All of it would shear the skin, since the joints cannot move.
SHRUG = 0.14  # radians that a collarbone turns for each unit that the arm's direction changes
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
    shrug: float = 0.0


def share_bends(run: PoseRun, weights: Array, bends: float, shoulders: float) -> None:
    """Only what has changed since the run's first frame is shared, so the animated pose is not disturbed."""
    rig = run.rig
    shares = [each for each in _shares(rig) if (shoulders if each.shrug else bends)]
    if not shares:
        return
    bones, others = [each.bone for each in shares], [each.other for each in shares]
    carriers = run.rotations([each.carrier for each in shares])
    relative = transposed(carriers) @ run.rotations(others)
    change = relative @ transposed(relative[0])
    axes = turned(transposed(carriers[0]) @ run.rotations(bones)[0], np.array([each.axis for each in shares]))
    twist, swing, shrug = np.array([(each.twist, each.swing, each.shrug) for each in shares]).T[..., None]

    quaternions, whole = to_quaternions(change), to_rotation_vectors(change)
    along, rest = (quaternions[..., 1:] * axes).sum(-1, keepdims=True), quaternions[..., :1]
    # Near half a turn the twist has no clear direction, so it fades out there.
    twists = axes * 2 * np.arctan2(along, rest) * smoothstep(rest / 0.4)
    swings = whole - axes * (whole * axes).sum(-1, keepdims=True)
    arms = turned(relative, unit(rig.tips[others] - rig.heads[others]))
    turns = bends * (twist * twists + swing * swings) + shoulders * shrug * np.cross(axes, arms - arms[0])
    pivots = run.points(bones, np.array([each.pivot for each in shares]))
    run.turn(bones, turned(carriers, turns) * weights[:, None, None], pivots)


def _shares(rig: FinishingRig) -> Iterator[_Share]:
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
        for place, (bone, following) in enumerate(zip(path, [*path[1:], last], strict=False), 1):
            head, end = rig.heads[bone], tails.get(bone, rig.heads[following])
            axis, share, is_free = unit(end - head), place / (len(path) + 1), not rig.connected[bone]
            if joint.kind in CURVING:
                pivot = end if bone in tails else (head + end) / 2
                yield _Share(bone, first, last, axis, pivot, share, SWING * share * is_free)
            elif joint.kind is JointKind.SHOULDER:
                if following == last and is_free and abs(axis @ rig.left) > 0.4:
                    yield _Share(bone, first, last, axis, end, 0.0, shrug=SHRUG)
            elif joint.kind is not JointKind.HIP:
                yield _Share(bone, first, last, axis, head, share)
        if joint.kind in (JointKind.ELBOW, JointKind.KNEE, JointKind.WRIST, JointKind.ANKLE):
            above = binding.body_parents[joint.parent]
            is_upper = joint.kind in (JointKind.ELBOW, JointKind.KNEE) and above >= 0
            yield from _twist_bones(rig, first, last, binding.body_bones[above] if is_upper else -1, taken)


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
