"""Lets the collarbones follow the arms, so that a raised arm lifts its shoulder.

The hand stays exactly where the physics put it, and the elbow takes up the difference.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from ..anatomy import JointKind
from ..math.transforms import about, aimed_rotations, from_rotation_vectors, smoothstep, transposed, turned
from ..math.vectors import TINY, Array, length, unit
from .clearance import Clearance
from .rig import FinishingRig, PoseRun

SHRUG = 0.17  # radians that a collarbone turns for each unit that the arm's direction changes
MOST_BEND = 0.3  # radians by which an elbow bends or straightens to keep the hand in place
STRAIGHT = 0.1  # radians: an elbow with less bend than this gives less
HOVER = 0.008  # of the body's size, by which an arm that lies on the ground may rise


@dataclass(frozen=True, eq=False)
class Collarbone:
    bone: int
    chest: int  # the hitbox bones at its two ends
    arm: int
    bodies: tuple[int, ...]  # the upper arm, the forearm and the hand, or none if the shoulder must stay
    hinge: Array  # the elbow's axis, in the upper arm's bone


def find_collarbones(rig: FinishingRig, held: Collection[int]) -> Iterator[Collarbone]:
    """An arm whose upper part or forearm is among the `held` bodies stays as it is."""
    binding = rig.binding
    below = {(joint.parent, joint.kind): joint for joint in binding.joints}
    for joint in binding.joints:
        chest, arm = binding.body_bones[joint.parent], binding.body_bones[joint.child]
        bone = rig.parents.get(arm, -1)
        if joint.kind is not JointKind.SHOULDER or bone < 0 or bone in rig.parts:
            continue
        is_fork = len(rig.framework.intersection(rig.children[bone])) > 1
        if is_fork or abs(unit(rig.heads[arm] - rig.heads[bone]) @ rig.left) < 0.4:
            continue
        elbow = below.get((joint.child, JointKind.ELBOW))
        wrist = elbow and below.get((elbow.child, JointKind.WRIST))
        is_free = not rig.connected[arm] or binding.bone_parents[arm] == bone
        if elbow and wrist and is_free and joint.child not in held and elbow.child not in held:
            yield Collarbone(
                bone, chest, arm, (joint.child, elbow.child, wrist.child), elbow.in_parent[:3, 2]
            )
        elif not rig.connected[bone]:
            yield Collarbone(bone, chest, arm, (), np.zeros(3))


def shrug(
    run: PoseRun, collarbones: list[Collarbone], weights: Array, clearance: Clearance, acted: Array
) -> None:
    """Only what has changed since the run's first frame counts, so the animated pose is not disturbed.

    They follow the arms, unless a clip has `acted` them: (frames, 2 sides, 2) in rad upwards and forwards.
    Where the shoulder cannot move all the way, the collarbone makes the rest of its turn about the shoulder.
    """
    rig, bones, arms = run.rig, [each.bone for each in collarbones], [each.arm for each in collarbones]
    chests, shoulders = run.rotations([each.chest for each in collarbones]), run.heads(arms)
    spans, into_chests = shoulders - run.heads(bones), transposed(chests)
    directions = turned(into_chests, unit(run.tips(arms) - shoulders))
    turns = np.cross(turned(into_chests[0], unit(spans[0])), directions - directions[0])
    turns *= SHRUG
    if acted.any():
        outwards = unit(rig.heads[arms] - rig.heads[bones])
        angles = (acted - acted[0])[:, (outwards @ rig.left < 0).astype(int)]
        turns = np.cross(outwards, angles @ np.array([rig.up, np.cross(rig.left, rig.up)]))
    turns = turned(chests, turns) * weights[:, None, None]
    shares, shifts = np.zeros(turns.shape[:2]), np.zeros(turns.shape)
    if lifted := [k for k, each in enumerate(collarbones) if each.bodies]:
        limbs = _Arms(run, [collarbones[k] for k in lifted])
        share = limbs.possible_share(np.cross(turns[:, lifted], spans[:, lifted]), clearance)
        ends = turned(from_rotation_vectors(turns[:, lifted] * share[..., None]), spans[:, lifted])
        shares[:, lifted], shifts[:, lifted] = share, limbs.move(ends - spans[:, lifted])
    shares = np.where([rig.connected[bone] for bone in bones], shares, 1)
    changes = about(from_rotation_vectors(turns * shares[..., None]), shoulders)
    changes[..., :3, 3] += shifts
    run.move(bones, changes)


class _Arms:
    """Arms whose shoulders move while their wrists stay."""

    def __init__(self, run: PoseRun, collarbones: list[Collarbone]) -> None:
        self._run, self._bodies = run, np.array([each.bodies for each in collarbones]).T
        self._bones = np.array(run.rig.binding.body_bones)[self._bodies]
        joints = run.heads(self._bones.ravel().tolist()).reshape(-1, *self._bones.shape, 3)
        self._shoulders, self._elbows, self._wrists = joints.swapaxes(0, 1)
        axes = run.matrices[:, self._bones[0], :3, :3]
        upper, lower = self._elbows - self._shoulders, self._wrists - self._elbows
        # A mirrored character's hinge is reversed along with its other axes.
        self._hinges = unit(turned(axes, np.array([each.hinge for each in collarbones])))
        self._hinges *= np.sign(np.linalg.det(axes[0]))[:, None]
        # The squared distance from shoulder to wrist is `middle + swing * cos(bend)`.
        along = (upper * self._hinges).sum(-1) * (lower * self._hinges).sum(-1)
        cosine, sine = (upper * lower).sum(-1) - along, (np.cross(upper, lower) * self._hinges).sum(-1)
        self._middle = (upper**2 + lower**2).sum(-1) + 2 * along
        self._swing, self._bends = 2 * np.hypot(cosine, sine) + TINY, np.arctan2(sine, cosine)
        self._upper, self._lower = upper, lower

    def _reach(self, bends: Array) -> Array:
        return np.sqrt(np.maximum(self._middle + self._swing * np.cos(bends), 0))

    def possible_share(self, shifts: Array, clearance: Clearance) -> Array:
        """How much of these movements of the shoulders the elbows and the ground allow."""
        arms, bends = self._upper + self._lower, np.abs(self._bends)
        stretch = -(shifts * unit(arms)).sum(-1)
        limits = np.where(stretch > 0, np.maximum(bends - MOST_BEND, 0.3 * bends), bends + MOST_BEND)
        spare = np.abs(self._reach(np.minimum(limits, np.pi)) - length(arms))
        shares = np.minimum(spare / (np.abs(stretch) + TINY), 1)
        shares *= smoothstep(self._bends / STRAIGHT)  # An elbow must not bend backwards.
        normals, room = clearance.room(self._bones[:2].ravel().tolist())
        moves = np.concatenate(self._solve(shifts * shares[..., None])[:2], 1)
        rises, room = (moves * normals).sum(-1), np.tile(np.minimum(*np.split(room, 2, axis=1)), 2)
        excess = np.maximum(-rises / room, rises / (room + HOVER * clearance.size))
        # Squared, because a nearly straight elbow moves with the square root of the shoulder's movement.
        return clearance.eased(shares / np.maximum(np.maximum(*np.split(excess, 2, axis=1)), 1) ** 2)

    def _solve(self, shifts: Array) -> tuple[Array, Array, Array, Array]:
        """Return how the shoulders and the elbows move, and the rotations of the upper arms and forearms."""
        wanted = self._upper + self._lower - shifts
        bends = np.arccos(np.clip(((wanted**2).sum(-1) - self._middle) / self._swing, -1, 1))
        turns = np.copysign(bends, self._bends) - self._bends
        bending = from_rotation_vectors(self._hinges * turns[..., None])
        arms = self._upper + turned(bending, self._lower)
        aiming = aimed_rotations(unit(arms), unit(wanted))
        shoulders = self._wrists - turned(aiming, arms)
        elbows = shoulders + turned(aiming, self._upper)
        return shoulders - self._shoulders, elbows - self._elbows, aiming, aiming @ bending

    def move(self, shifts: Array) -> Array:
        """Move the shoulders as nearly like this as the arms can reach, and return how they have moved."""
        shifts, _, upper, lower = self._solve(shifts)
        changes = about(np.concatenate([upper, lower], 1), np.tile(self._wrists, (2, 1)))
        changes[:, : upper.shape[1], :3, 3] = self._shoulders + shifts - turned(upper, self._shoulders)
        self._run.move_bodies(self._bodies[:2].ravel().tolist(), changes)
        return shifts
