"""Poses that the artist has keyed, which a performance passes through."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..body.figure import LEGS, RagdollFigure
from ..math.transforms import between, smoothstep, transposed, turned_about_z
from ..math.vectors import UP, Array
from .record import Performance

APPROACH, DEPARTURE = 0.55, 0.6  # s for a person


@dataclass(frozen=True, eq=False)
class KeyPose:
    time: float  # s
    poses: Array  # (bodies, 4, 4). Where they are, and which way they face, does not count


def windows(keys: Sequence[KeyPose], pace: float) -> list[tuple[float, float]]:
    """The seconds in which each pose comes and goes. No pose reaches as far as the next."""
    gaps = np.diff([0.0, *(each.time for each in keys), math.inf]).clip(0.02).tolist()
    return [(min(APPROACH * pace, gaps[n]), min(DEPARTURE * pace, gaps[n + 1])) for n in range(len(keys))]


def passing_through(performance: Performance, figure: RagdollFigure, keys: Sequence[KeyPose]) -> Performance:
    """Adds the difference to each pose, so that the performance's own motion goes on underneath."""
    for key, (before, after) in zip(keys, windows(keys, figure.pace), strict=True):
        if key.time <= min(performance.lets_go, performance.duration):
            late = performance.times - key.time
            share = smoothstep(1.0 + late / before) * smoothstep(1.0 - late / after)
            turns = figure.read(key.poses[None])[1][0]
            performance = _on_its_feet(performance, _posed(performance, turns, key.time, share))
    return performance


def _posed(performance: Performance, wanted: Array, time: float, share: Array) -> Performance:
    own, turns = performance.turns[performance.row(time)], performance.turns.copy()
    change = own[0] @ wanted[0].T
    facing = turned_about_z(math.atan2(change[1, 0] - change[0, 1], change[0, 0] + change[1, 1]))
    turns[:, 0] = turns[:, 0] @ between(np.eye(3), own[0].T @ facing @ wanted[0], share)
    for body, parent in enumerate(performance.figure.parents[1:], 1):
        joint = transposed(performance.turns[:, parent]) @ performance.turns[:, body]
        change = (own[parent].T @ own[body]).T @ wanted[parent].T @ wanted[body]
        turns[:, body] = turns[:, parent] @ joint @ between(np.eye(3), change, share)
    return replace(performance, turns=turns, strengths=np.maximum(performance.strengths, share[:, None]))


def _on_its_feet(before: Performance, after: Performance) -> Performance:
    """The hips give way, so that the foot that the pose moves least stays put, and nothing sinks in."""
    figure = before.figure
    hips = after.hips + min((before.grip(leg) - after.grip(leg) for leg in LEGS), key=lambda d: abs(d).max())
    after = replace(after, hips=hips)
    old, new = (figure.hulls(each.joints, each.turns)[..., 2].min((1, 2)) for each in (before, after))
    is_posed = (after.turns != before.turns).any((1, 2, 3))
    return replace(after, hips=hips + UP * ((old - new) * is_posed)[:, None])
