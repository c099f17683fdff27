"""Lets bodies that start inside each other pass through each other until they have come apart.

A hand that holds something bulky passes through its own body for good.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...core.dynamics.articulation import RigidBody
from ...core.dynamics.contact import boxes, overlap, touching
from ...core.dynamics.hull_skinning import outline
from ...core.math.transforms import moved
from ...core.math.vectors import Array, spiral_directions
from .articulation import SimArticulation
from .world import World

APART = -0.008  # m: clear of both collision margins
SUNK = 0.012  # m: a body that merely rests on another does not sink this deep
NO_LIMITS = (("type", "GENERIC"), ("disable_collisions", True))
BULKY = 0.15  # of the body's size, through a hand's hull where it is thinnest
MOST_POINTS = 64


class Overlaps:
    def __init__(self, world: World, members: Sequence[SimArticulation]) -> None:
        """Create this before any obstacle or anchor is added, because it relies on the bodies' indices."""
        hulls = [_thinned(body) for member in members for body in member.articulation.bodies]
        count = max(map(len, hulls))
        self._points = np.array([points.take(range(count), axis=0, mode="wrap") for points in hulls])
        owners = np.array([index for index, member in enumerate(members) for _ in member.indices])
        released = np.array([m.is_new or m.was_keyed for m in members])[owners]
        ours = np.array([member.player is not None for member in members])[owners]
        all_boxes = np.concatenate([boxes(member.articulation, member.poses) for member in members])
        close = np.triu(touching(all_boxes, all_boxes, -APART), 1) & (ours[:, None] | ours)
        for member in members:
            for joint in member.articulation.joints:
                close[member.indices[joint.parent], member.indices[joint.child]] = False
        for member in members:
            for hand in _bulky_hands(member):
                for other in set(member.indices) - {hand}:
                    close[hand, other] = close[other, hand] = False
                    world.add_constraint(hand, other, members[0].poses[0], NO_LIMITS)
        pairs = np.argwhere(close)
        depths = self._depths(pairs, np.concatenate([member.poses for member in members]))
        self._pairs = pairs[depths > np.where(released[pairs].any(1), APART, SUNK)]
        self._passes = [
            world.add_constraint(one, other, members[0].poses[0], NO_LIMITS) for one, other in self._pairs
        ]

    def _depths(self, pairs: NDArray[np.intp], poses: Array) -> Array:
        if not len(pairs):
            return np.zeros(0)
        first, second = (moved(poses[side, None], self._points[side]) for side in pairs.T)
        return overlap(first, second, APART)

    def follow(self, poses: Array) -> None:
        apart = self._depths(self._pairs, poses) < APART
        for index in np.flatnonzero(apart)[::-1]:
            constraint = self._passes.pop(index)
            constraint.disable_collisions = False
            constraint.type = "GENERIC"  # setting the type is what makes Blender tell Bullet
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


def _bulky_hands(member: SimArticulation) -> list[int]:
    """The hull around all that such a hand holds is mostly air. The body would come to rest on top of it."""
    if member.player is None:
        return []
    context = member.player.context
    hands = np.array([arm.bodies[-1] for arm in context.layout.arms], np.intp)
    widths = np.ptp(context.articulation.points[hands] @ spiral_directions(64).T, axis=1).min(1)
    return [
        member.indices[hand]
        for hand, width in zip(hands, widths, strict=True)
        if width > BULKY * context.size
    ]


@lru_cache(maxsize=1024)
def _thinned(body: RigidBody) -> Array:
    points = body.points
    return points if len(points) <= MOST_POINTS else points[outline(points, MOST_POINTS)]
