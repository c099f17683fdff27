"""What the artist asks of a performance on its way: poses to pass through, and things to rest a hand on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..body.figure import ARMS, LEGS, RagdollFigure
from ..dynamics.terrain import Terrain
from ..math.transforms import between, smoothstep, transposed, turned, turned_about_z, yaw_of
from ..math.vectors import LEVEL, UP, Array, sphere_directions, unit
from .grounding import free_ends
from .layers import REACHING_TIME, SLIPPING_TIME, Reach
from .record import Performance

APPROACH, DEPARTURE = 0.55, 0.6  # s for a person
# Lengths are shares of a leg's.
ON_TOP = 0.08  # a spot that is this near to a surface is on it
CLEARING = 0.1  # how far above that the hand comes in
ELBOW = 0.06  # its radius
ELBOW_LIFTS = (-0.2, 0.2, 0.6, 1.2)  # the slopes at which it may point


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
    facing = turned_about_z(yaw_of(change))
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


def on_surface(performance: Performance, reach: Reach, terrain: Terrain) -> Performance:
    """A hand that reaches for a table top or a ledge comes over its edge, and lies flat on it."""
    figure, leg = performance.figure, performance.figure.leg
    arms = (n for n in ARMS if n in figure.limbs and reach.body in figure.families[figure.limbs[n].upper])
    spot = reach.points[np.abs(reach.times - reach.start).argmin()]
    top = float(terrain.under(spot + UP * ON_TOP * leg).heights)
    if (arm := next(arms, None)) is None or top < spot[2] - ON_TOP * leg:
        return performance
    chain, times, pace = figure.limbs[arm], performance.times, figure.pace
    coming = (times - reach.start) / (REACHING_TIME * pace) + 1.0
    stays = smoothstep((reach.end - times) / (SLIPPING_TIME * pace) + 1.0) * free_ends(
        performance, rejoins=False
    )
    rising, arriving = smoothstep(coming + 1.0) * stays, smoothstep(coming) * stays

    # The hand rises before it moves in, and comes down with its heel on the spot.
    way, radius = unit((spot - performance.joints[:, chain.upper]) * LEVEL), ELBOW * leg
    wrists = figure.tip(arm, performance.joints, performance.turns) + way * radius * arriving[:, None] ** 2
    height = top + 0.5 * np.ptp(figure.points[chain.end], axis=0).min()
    height += CLEARING * leg * smoothstep((reach.start - times) / (0.15 * pace) + 0.5)
    wrists[:, 2] = np.maximum(wrists[:, 2], height)
    # The elbow goes outwards, and as high as it must to clear the edge.
    for lift in ELBOW_LIFTS:
        lifted = performance.with_tips(
            {arm: wrists}, {arm: chain.side * np.cross(UP, way) + lift * UP}, rising
        )
        elbows = lifted.joints[(arriving > 0) & (times < reach.end), chain.lower]
        around = (elbows[:, None] + radius * sphere_directions(8)) * LEVEL + UP * (top + radius)
        if (terrain.under(around).heights < elbows[:, 2:] - radius).all():
            break
    performance = lifted
    if chain.end == chain.lower:
        return performance
    # In the neutral stance the fingers point down, and the palm faces the thigh.
    fingers = unit(turned(performance.turns[:, chain.lower], chain.tip) * LEVEL)
    back = np.broadcast_to(chain.side * UP, fingers.shape)
    flat = np.stack([back, np.cross(-fingers, back), -fingers], -1)
    turns = performance.turns.copy()
    turns[:, chain.end] = between(turns[:, chain.end], flat, arriving)
    return replace(performance, turns=turns)
