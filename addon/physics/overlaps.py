"""Lets bodies that start inside each other pass through each other until they have come apart.

A hand that holds something bulky passes through its own body, and through the living, for good.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from bpy.types import RigidBodyConstraint
from numpy.typing import NDArray

from ...core.dynamics.articulation import RigidBody
from ...core.dynamics.contact import boxes, envelope, overlap, touching
from ...core.dynamics.hull_skinning import outline
from ...core.math.transforms import moved, translation
from ...core.math.vectors import Array
from .articulation import SimArticulation
from .world import World

APART = -0.008  # m: clear of both collision margins
SUNK = 0.012  # m: a body that merely rests on another does not sink this deep
WEDGED = 0.06  # m: a body that is deeper than this in one that keys move would be shot out
NO_LIMITS = (("type", "GENERIC"), ("disable_collisions", True))
POINTS = 64


def let_pass(world: World, one: int, other: int) -> RigidBodyConstraint:
    """Keep two bodies from colliding, by a constraint that limits nothing."""
    return world.add_constraint(one, other, translation(world.origin), NO_LIMITS)


def end_pass(constraint: RigidBodyConstraint) -> None:
    constraint.disable_collisions = False
    constraint.type = "GENERIC"  # setting the type is what makes Blender tell Bullet


class Overlaps:
    def __init__(self, world: World, members: Sequence[SimArticulation]) -> None:
        """Create this before any obstacle or anchor is added, because it relies on the bodies' indices."""
        self._world, self._pairs, self._passes = world, np.zeros((0, 2), np.intp), list[RigidBodyConstraint]()
        self._bodies = dict(enumerate(body for member in members for body in member.articulation.bodies))
        owners = np.array([index for index, member in enumerate(members) for _ in member.indices])
        released = np.array([m.is_new or m.was_keyed for m in members])[owners]
        ours = np.array([member.player is not None for member in members])[owners]
        all_boxes = np.concatenate([boxes(member.articulation, member.poses) for member in members])
        close = np.triu(touching(all_boxes, all_boxes, -APART), 1) & (ours[:, None] | ours)
        for member in members:
            for joint in member.articulation.joints:
                close[member.indices[joint.parent], member.indices[joint.child]] = False
        for member in members:
            for hand in bulky_hands(member):
                for other in set(member.indices) - {hand}:
                    close[hand, other] = close[other, hand] = False
                    let_pass(world, hand, other)
        pairs = np.argwhere(close)
        depths = self._depths(pairs, np.concatenate([member.poses for member in members])[pairs])
        self._let_pass(pairs[depths > np.where(released[pairs].any(1), APART, SUNK)])

    def add_wedged(self, member: SimArticulation, others: Sequence[tuple[int, RigidBody, Array]]) -> None:
        """Include a member's bodies that are deep in these others, each given with its index and its pose."""
        self._bodies |= {index: body for index, body, _ in others}
        poses = dict(zip(member.indices, member.poses, strict=True)) | {i: pose for i, _, pose in others}
        around = boxes(member.articulation, member.poses)
        close = [
            (member.indices[row], index)
            for index, body, pose in others
            for row in np.flatnonzero(touching(around, envelope(moved(pose, body.points)), -APART))
        ]
        pairs = np.array(close, np.intp).reshape(-1, 2)
        depths = self._depths(pairs, np.array([(poses[one], poses[other]) for one, other in close]))
        self._let_pass(pairs[np.isin(pairs[:, 0], pairs[depths > WEDGED, 0]) & (depths > APART)])

    def _let_pass(self, pairs: NDArray[np.intp]) -> None:
        self._pairs = np.concatenate([self._pairs, pairs])
        self._passes += [let_pass(self._world, one, other) for one, other in pairs]

    def _depths(self, pairs: NDArray[np.intp], poses: Array) -> Array:
        """`poses` has those of each pair."""
        if not len(pairs):
            return np.zeros(0)
        points = np.array([[_thinned(self._bodies[index]) for index in pair] for pair in pairs.tolist()])
        hulls = moved(poses[:, :, None], points)
        return overlap(hulls[:, 0], hulls[:, 1], APART)

    def follow(self, poses: Array) -> None:
        apart = self._depths(self._pairs, poses[self._pairs]) < APART
        for index in np.flatnonzero(apart)[::-1]:
            end_pass(self._passes.pop(index))
        self._pairs = self._pairs[~apart]


def clear_of(member: SimArticulation, dropped: Sequence[SimArticulation]) -> list[int]:
    """The bodies of a character that are neither an arm nor inside something that it has let go."""
    assert member.player
    arms = {body for arm in member.player.context.layout.arms for body in arm.bodies}
    hulls = moved(member.poses[:, None], member.articulation.points)
    is_clear = np.ones(len(hulls), bool)
    for each in dropped:
        points = moved(each.poses[0], _thinned(each.articulation.bodies[0]))
        is_clear &= overlap(hulls, np.tile(points, (len(hulls), 1, 1)), APART) <= APART
    return [body for body in np.flatnonzero(is_clear).tolist() if body not in arms]


def bulky_hands(member: SimArticulation) -> list[int]:
    """By their indices in the world."""
    if member.player is None:
        return []
    return [member.indices[hand] for hand in member.player.context.layout.bulky_hands(member.articulation)]


@lru_cache(maxsize=1024)
def _thinned(body: RigidBody) -> Array:
    """The same number of points for any body."""
    points = body.points if len(body.points) <= POINTS else body.points[outline(body.points, POINTS)]
    return np.resize(points, (POINTS, 3))
