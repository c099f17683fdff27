"""Getting up: a performance that begins as the body lies, and ends in the character's animation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anatomy import JointKind
from ..body.figure import LEGS, STANDARD
from ..dynamics.articulation import Articulation
from ..dynamics.layout import FORWARD, leftward
from ..dynamics.terrain import Terrain
from ..math.curves import covering, through
from ..math.transforms import (
    between,
    compose,
    from_rotation_vectors,
    moved,
    smoothstep,
    turned,
    turned_about_z,
    yaw_of,
)
from ..math.vectors import LEVEL, UP, Array, length, unit
from . import layers
from .captured import REJOINING
from .choice import OWN
from .grounding import free_ends, grounded, lying_on_slope
from .key_poses import built_ins
from .performer import Performer
from .reactions import footing
from .record import RATE, Performance
from .relaxing import relaxed
from .steps import room

SETTLING_TIME, HALF_TURN_TIME = 0.5, 0.8  # s of a turn on the spot
SPANS = 53
FRICTION = 7.0  # m/s² by which a sliding body slows
MOVING_FOOT = 0.25  # m/s on a person
RISING = (0.45, 0.6, 0.75, 1.0)  # shares of a get-up at which he needs room
CLEARANCE = 0.22  # of a leg's length, from each of his joints to another character
THINNING = 0.08  # of a leg's length, between the points on others
CROWDED = 2.5  # times as far as for even ground, that he goes for that
_STEPS = np.arange(-8, 9) * 0.04
_SHIFTS = np.array([(x, y, 0.0) for x in _STEPS for y in _STEPS])  # in legs, tried for a place to stand


def turning_time(turn: float) -> float:
    return SETTLING_TIME + HALF_TURN_TIME * abs(turn) / math.pi


@dataclass(frozen=True, eq=False)
class Opening:
    """A way to get up, from the moment in it that is most like the body as it lies."""

    performance: Performance
    entry: float  # s
    yaw: float  # of the performance in the world
    misfit: float


def opening(performer: Performer, animation: Performance, library: Sequence[Performance] = ()) -> Opening:
    """It suits the legs of the animation that follows. The `library` has the artist's clips."""
    lead, ahead = standing_leg(animation), _leg_ahead(animation, -1)
    pose, found = performer.now.on(STANDARD).turns[0], []
    weights = np.zeros(len(pose))
    weights[[chain.upper for chain in STANDARD.limbs.values()]] = 0.03, 0.03, 0.15, 0.15
    weights[[0, STANDARD.chest]] = 1.0
    is_thrown = length(performer.velocity) > 1.5 * performer.figure.pace
    for keyed in (each for each in (*library, *built_ins("get up")) if each.traits.purpose == "get up"):
        for performance in (keyed, keyed.mirrored()):
            if lead is None:
                half_up = int((performance.hips[:, 2] > 0.7 * STANDARD.hips_height).argmax())
                is_awkward = ahead not in (None, _leg_ahead(performance, half_up))
            else:
                is_awkward = lead != _rising_leg(performance)
            for entry in (0.0, *(phase.end for phase in performance.phases[: 0 if is_thrown else -4])):
                turns = pose @ performance.turns[performance.row(entry)].swapaxes(1, 2)
                yaw = yaw_of((turns * weights[:, None, None]).sum(0))
                misfit = float(weights @ (3 - np.trace(turned_about_z(-yaw) @ turns, axis1=1, axis2=2)))
                found.append(Opening(performance, entry, yaw, misfit + 0.15 * entry + 0.5 * is_awkward))
    return min(found, key=lambda each: each.misfit - OWN * each.performance.traits.is_captured)


def _leg_ahead(performance: Performance, row: int) -> int | None:
    """None where the feet are side by side."""
    apart = (performance.grip(LEGS[0]) - performance.grip(LEGS[1]))[row] @ performance.turns[row, 0] @ FORWARD
    return None if abs(apart) < 0.15 * performance.figure.leg else LEGS[int(apart < 0)]


def _rising_leg(performance: Performance) -> int:
    """The one that is the first to be planted for good."""
    return min(LEGS, key=lambda each: np.flatnonzero(~performance.planted[:, each]).max(initial=0))


def standing_leg(animation: Performance) -> int | None:
    """The leg that an animation has planted on its last sample while the other swings."""
    speeds = {
        leg: float(length(np.diff(animation.grip(leg)[-2:], axis=0))[0]) * animation.rate for leg in LEGS
    }
    return (
        min(LEGS, key=speeds.__getitem__)
        if max(speeds.values()) > MOVING_FOOT * animation.figure.pace
        else None
    )


def rise(
    performer: Performer, chosen: Opening, seconds: float, animation: Performance, others: Array
) -> tuple[Performance, Array]:
    """A humanoid's get-up, and what moves the animation to where that ends.

    Its samples are spread evenly over the seconds. `others` are points on the characters around it.
    """
    figure, terrain, start = performer.figure, performer.terrain, performer.pose(RATE)
    performance = chosen.performance.since(chosen.entry).on(figure, start.turns[0])
    # The less the body is like the first pose, the more of the time goes on getting into it.
    lead = np.zeros(round(min(0.12 * chosen.misfit + 0.15 * bool(chosen.entry), 0.45) * RATE))
    times = np.append(lead, performance.times)
    pace, samples = seconds * RATE / len(times), max(round(seconds * RATE), 4)
    performance = performance.sampled(
        np.interp(np.linspace(0, 1, samples + 1), np.linspace(0, 1, len(times)), times)
    )
    level = (
        performer.level
        if math.isfinite(performer.level)
        else performer.articulation.lowest(performer.state.poses)
    )
    origin, easing = performance.hips[0] * LEVEL, (len(lead) / RATE + 0.33) * pace
    performance = performance.moved(chosen.yaw, origin, performer.hips * LEVEL - origin + UP * level)
    stops = float(np.clip(performer.speed / FRICTION, 1e-6, 0.25 * seconds))
    sliding = np.minimum(performance.times, stops)
    performance = performance.moved(
        0.0, origin, performer.velocity * LEVEL * (sliding - sliding**2 / (2 * stops))[:, None]
    )
    performance.planted[: performance.row(max(0.6 * easing, stops))] = False
    walls = _walls(performer, level)
    performance = lying_on_slope(performance, terrain)
    performance = _clear_of(walls, _out_from(others, performance, terrain, walls))
    seat = max(float(terrain.under(performer.hips).heights), level)
    performance, placement, height = _meeting(performance, animation, terrain, seat)
    ending = animation.sampled(animation.duration - np.array([1, 0]) / RATE, RATE)
    performance = performance.eased_into(
        moved(placement, ending.hips),
        placement[:3, :3] @ ending.turns,
        (0.5 + REJOINING * performance.traits.is_captured) * pace,
    )
    if (leg := standing_leg(animation)) is not None:
        performance.planted[performance.row(performance.duration - 0.4 * pace) :, leg ^ 1] = False
    performance = layers.with_touches(performance.eased_from(start.hips, start.turns, easing), None)
    found = grounded(performance, terrain, rejoins=True)
    # On stairs, his last plants need not be on the tread where he ends.
    risen = found.performance.hips[-1, 2] - performance.hips[-1, 2]
    climb = risen if height is None else height - level
    late = smoothstep(np.linspace(-1.0, 1.0, len(performance.hips), dtype=float))
    performance = found.performance.moved(0.0, 0 * UP, np.outer(late * (climb - risen), UP))
    placement[2, 3] += climb
    # The same samples at any length, with one more at each end for the speed there.
    spans = round(seconds * RATE / 2) if performance.traits.is_captured else SPANS
    coarse = performance.sampled(np.linspace(-1, spans + 1, spans + 3) / spans * performance.duration)
    before = figure.read(performer.state.after(-seconds / spans))
    coarse.hips[[0, -1]] = before[0], 2 * coarse.hips[-2] - coarse.hips[-3]
    coarse.turns[[0, -1]] = before[1], between(coarse.turns[-3], coarse.turns[-2], 2.0)
    coarse = relaxed(replace(coarse), terrain, walls)
    return coarse.sampled(coarse.times[1:-1]), placement


def _walls(performer: Performer, level: float) -> Array:
    """Rows of a normal and a distance from the origin.

    A body that lies past a post is not held back by it.
    """
    leg, found = performer.figure.leg, []
    hips = performer.hips * LEVEL + UP * (level + 0.7 * leg)
    for way in turned_about_z(np.arange(8) * math.tau / 8)[..., 0]:
        distance, normal = room(performer.terrain, hips, way, 1.5 * leg, leg)
        wall = np.append(normal, normal @ (hips + way * distance))
        if distance < 1.5 * leg and (performer.now.joints[0] @ normal).min() > wall[3]:
            found.append(wall)
    return np.array(found).reshape(-1, 4)


def _clear_of(walls: Array, performance: Performance) -> Performance:
    for wall in walls:
        depths = wall[3] - (performance.figure.hulls(performance.joints, performance.turns) @ wall[:3]).min(
            (1, 2)
        )
        shifts = wall[:3] * covering(np.maximum.accumulate(np.maximum(depths, 0)), 0.15 * RATE)[:, None]
        performance = performance.moved(0.0, 0 * UP, shifts)
    return performance


def _out_from(others: Array, performance: Performance, terrain: Terrain, walls: Array) -> Performance:
    """He draws himself to the nearest place with room to kneel and to stand, while he is still low."""
    leg, rows = performance.figure.leg, [performance.row(each * performance.duration) for each in RISING]
    own, shifts = performance.joints[rows].reshape(-1, 3), CROWDED * leg * _SHIFTS
    # In legs from where he rises, and thinned out.
    middle = own.mean(0)
    points = THINNING * np.unique(np.round((others - middle) / leg / THINNING), axis=0)
    points = points[length(points) < 2.5]

    def crowding(shift: Array) -> float:
        joints = (own + shift - middle) / leg
        squares = ((points**2).sum(1) - 2 * joints @ points.T).min(1, initial=np.inf) + (joints**2).sum(1)
        return float(np.maximum(CLEARANCE - np.sqrt(np.abs(squares)), 0).sum())

    if not crowding(np.zeros(3)):
        return performance
    is_walled = ((performance.hips[-1] + shifts) @ walls[:, :3].T < walls[:, 3] + CLEARANCE * leg).any(1)
    is_lost = np.isinf(footing(performance, -1, terrain, shifts)[1])
    shifts = shifts[~(is_walled | is_lost) | ~shifts.any(1)]
    shift = min(shifts, key=lambda each: crowding(each) + float(length(each)) / leg)
    return performance.moved(0.0, 0 * UP, shift * _early(performance)[:, None])


def _early(performance: Performance) -> Array:
    """The share of a shift on each sample. It is over before he rises."""
    return smoothstep(2 * performance.times / performance.duration) * free_ends(performance, rejoins=False)


def _meeting(
    performance: Performance, animation: Performance, terrain: Terrain, seat: float
) -> tuple[Performance, Array, float | None]:
    """The animation is put on the foot that he rises on, and both go to the nearest even ground.

    The height of that is returned too, if there is any. `seat` is that of what his hips lie on.
    """
    leg = _rising_leg(performance)
    turn = turned_about_z(yaw_of(performance.turns[-1, 0]) - yaw_of(animation.turns[-1, 0]))
    sole = min(
        animation.grip(each)[len(animation.hips) // 2 :, 2].min() for each in LEGS
    )  # A runner may be in the air.
    offset = (performance.grip(leg)[-1] - turn @ animation.grip(leg)[-1]) * LEVEL + UP * (
        performance.level - sole
    )
    shifts = _SHIFTS * performance.figure.leg
    # Lying up a stair, he may end several treads above his feet.
    above = performance.grip(leg)[-1] * LEVEL + UP * (seat + 0.3 * performance.figure.leg)
    higher = max(float(terrain.under(above).heights) - performance.level, 0.0)
    placed = animation.moved(yaw_of(turn), 0 * UP, offset + UP * higher)
    heights, unevenness = footing(placed, -1, terrain, 0 * shifts[:1])
    best, shift = 0, np.zeros(3)
    if not unevenness[0] < 1e-3:
        heights, unevenness = footing(placed, -1, terrain, shifts)
        shift = shifts[best := int((np.minimum(unevenness, 1) + 0.1 * length(shifts)).argmin())]
        performance = performance.moved(0.0, offset, shift * _early(performance)[:, None])
    height = float(heights[best]) if math.isfinite(unevenness[best]) else None
    return performance, compose(turn, offset + shift), height


@dataclass(frozen=True)
class _CreaturePose:
    """Of a body that is no humanoid, in degrees from standing."""

    pitch: float  # of the pelvis, forwards
    bends: Mapping[JointKind, float]


_K = JointKind
CROUCH = _CreaturePose(35, {_K.HIP: 118, _K.KNEE: 115, _K.ANKLE: 25, _K.SPINE: 10, _K.NECK: -30})
ON_BELLY = _CreaturePose(0, {_K.HIP: 70, _K.KNEE: 120, _K.ELBOW: 100, _K.WRIST: 60, _K.SHOULDER: 30})
HALF_UP = _CreaturePose(-12, {_K.HIP: 45, _K.KNEE: 70, _K.ELBOW: 20})


def creature_rise(articulation: Articulation, lying: Array, standing: Array, count: int) -> Array:
    """So many poses of any other body: it rolls on to its belly and rises."""
    left, own = unit(leftward(articulation, standing) * LEVEL), articulation.angles(standing)
    trunk = [joint.child for joint in articulation.joints if joint.kind in (_K.SPINE, _K.NECK)]
    is_upright = bool(trunk) and unit((standing[trunk[0]] - standing[0])[:3, 3])[2] > 0.7
    postures = (replace(CROUCH, pitch=70), CROUCH) if is_upright else (ON_BELLY, HALF_UP)
    times, shares = np.array([0.0, 0.3, 0.6, 1.0]), np.linspace(0, 1, count)
    bends = np.radians(
        [[each.bends.get(joint.kind or _K.OTHER, 0) for joint in articulation.joints] for each in postures]
    )
    keys = np.array([articulation.angles(lying), *(own + bends[..., None] * (0, 0, 1)), own])
    angles = through(times, keys.reshape(4, -1), shares).reshape(count, -1, 3)
    pitches = through(times, np.radians([0.0, *(each.pitch for each in postures), 0.0])[:, None], shares)
    turns = between(
        lying[0, :3, :3],
        from_rotation_vectors(left * pitches) @ standing[0, :3, :3],
        smoothstep(shares / 0.3),
    )
    places = lying[0, :3, 3] + smoothstep(shares)[:, None] * (standing - lying)[0, :3, 3]
    return articulation.posed(compose(turns, places), angles)


def lifts(articulation: Articulation, poses: Array, terrain: Terrain, otherwise: float) -> Array:
    """How far each pose must be raised to touch the ground, or the height `otherwise` where there is none."""
    points = poses[:, :, None, :3, 3] + turned(poses[:, :, None, :3, :3], articulation.points)
    reach = float(articulation.radii.max())
    heights = terrain.under(points * LEVEL + UP * (otherwise + 2 * reach)).heights
    return np.asarray(
        (np.where(heights < otherwise - 4 * reach, otherwise, heights) - points[..., 2]).max((1, 2))
    )
