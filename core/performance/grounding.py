"""Puts a performance on the real ground: planted parts stay put, and nothing sinks in or floats."""

from dataclasses import dataclass, replace

import numpy as np

from ..body.figure import ARMS, LEGS
from ..body.ik import STRAIGHTEST
from ..dynamics.layout import FORWARD, LEFT
from ..dynamics.terrain import WALKABLE, Terrain
from ..math.curves import covering, smoothed
from ..math.transforms import from_rotation_vectors, smoothstep, turned
from ..math.vectors import LEVEL, UP, Array, Mask, length, sphere_directions, unit
from .record import Performance, spans

# Lengths are shares of a leg's.
HIGHEST_STEP = 0.45
UNEVEN = 0.13  # Ground that differs by more from that under the feet is left to physics.
AIRBORNE = 0.05
FOLDED = 0.42  # from the hip to the ankle of a leg that is well bent
MOST_DROP = 0.25  # by which the hips are lowered so that a foot can be reached
KNEE_SPEED = 0.5  # a second: a knee that is faster on the ground slides or shuffles
CLEARANCE = 0.004  # m: the collision margin
SHIFTS = np.array([0.0, 0.3, -0.3, 0.6, -0.6])  # of a foot's length, in the search for a tread
LANDING = 0.18  # s in which a foot that begins in the air comes down


@dataclass(frozen=True, eq=False)
class Grounded:
    performance: Performance
    levels: Array  # the height of the ground that it stands on, for each sample
    cut: float  # s: when the set stops fitting it, as at a ledge. Infinity if it never does


@dataclass(frozen=True, eq=False)
class Plant:
    start: int
    stop: int
    place: Array
    tilt: Array  # a rotation vector, from level


def offsets_between(count: int, known: list[tuple[int, int, Array]], release: float = np.inf) -> Array:
    """Values that are given on some spans, from a start to a stop, and that ease from each to the next.

    They begin at zero, and return to it over `release` samples after the last span.
    """
    result, last, value = np.zeros((count, 3)), 0, np.zeros(3)
    for start, stop, values in known:
        result[start:stop] = values
        shares = smoothstep((np.arange(last, start) - last) / max(start - last, 1))[:, None]
        result[last + 1 : start] = (value + shares * (result[start] - value))[1:]
        last, value = stop - 1, result[stop - 1]
    result[last:] = value * (1 - smoothstep(np.arange(count - last) / release))[:, None]
    return result


def with_feet_at(performance: Performance, grips: dict[int, Array], ends: Array) -> Performance:
    """A leg that falls short lifts its heel, and then the hips come down. `ends` fades both out."""
    figure, rate = performance.figure, performance.rate * performance.figure.pace

    def ankles(of: Performance) -> dict[int, Array]:
        return {leg: figure.tip(leg, of.joints, of.turns) + grips[leg] - of.grip(leg) for leg in grips}

    for leg, ankle in ankles(performance).items():
        chain = figure.limbs[leg]
        turns, span = performance.turns[:, chain.end], performance.joints[:, chain.upper] - ankle
        behind = smoothstep((span * turned(turns, FORWARD)).sum(1) / (0.25 * figure.leg))
        short = np.maximum(length(span) - 0.96 * figure.reach(leg), 0) * behind * (turns[:, 2, 2] > 0.6)
        if short.any() and chain.grip.any():
            angles = covering(np.minimum(short / length(chain.grip), 0.7), 0.06 * rate) * ends
            performance = performance.with_turn(chain.end, turned(turns, LEFT) * angles[:, None])
    targets, drops = ankles(performance), np.zeros(len(ends))
    for leg, ankle in targets.items():
        hip = performance.joints[:, figure.limbs[leg].upper]
        own = length(figure.tip(leg, performance.joints, performance.turns) - hip)
        targets[leg] = ankle = _beside_hip(performance, leg, ankle, np.minimum(own, FOLDED * figure.leg))
        reach, span = np.maximum(own, STRAIGHTEST * figure.reach(leg)), hip - ankle
        drop = span[:, 2] - np.sqrt(np.maximum(reach**2 - length(span * LEVEL) ** 2, 0))
        drops = np.maximum(drops, drop * np.minimum(3 * smoothed(1.0 * performance.planted[:, leg], 3), 1))
    drops = covering(np.minimum(drops, MOST_DROP * figure.leg), 0.1 * rate) * ends
    return replace(performance, hips=performance.hips - UP * drops[:, None]).with_tips(targets)


def _beside_hip(performance: Performance, leg: int, ankle: Array, nearest: Array) -> Array:
    """A foot that comes too near under the hip slips aside, since the knee can bend no more."""
    span = ankle - performance.joints[:, performance.figure.limbs[leg].upper]
    nearest = nearest * (1 - 0.2 * smoothed(1.0 * performance.planted[:, leg], 6))  # Planted, it slips later.
    short = np.sqrt(np.maximum(nearest**2 - span[:, 2] ** 2, 0)) - length(span * LEVEL)
    return ankle + smoothed(unit(smoothed(span * LEVEL, 3)) * np.maximum(short, 0)[:, None], 3)


def free_ends(performance: Performance, *, rejoins: bool) -> Array:
    """0 on the samples that must stay exactly as they are, and 1 away from them."""
    times = np.minimum(
        performance.times, (performance.duration - performance.times) / 2 if rejoins else np.inf
    )
    return smoothstep(times / (0.15 * performance.figure.pace))


def grounded(performance: Performance, terrain: Terrain, *, rejoins: bool = False) -> Grounded:
    """The first sample is not changed.

    If it `rejoins` an animation, its last sample is only raised to the ground's level there.
    """
    figure, count, level = performance.figure, len(performance.hips), performance.level
    ends, pace = free_ends(performance, rejoins=rejoins), performance.rate * figure.pace
    terrain, still_knees = around(performance, terrain), _still_knees(performance)
    performance = _with_feet_landing(performance, terrain)
    plants, levels, cut = _find_plants(performance, terrain, level, rejoins=rejoins)
    performance = replace(performance, hips=performance.hips + UP * (levels - level)[:, None])
    ceilings = levels + HIGHEST_STEP * figure.leg
    grips = {}
    for limb, found in plants.items():
        tilts = offsets_between(count, [(each.start, each.stop, each.tilt) for each in found], 0.3 * pace)
        if tilts.any():
            performance = performance.with_turn(figure.limbs[limb].end, tilts * ends[:, None])
        own = performance.grip(limb)
        known = [(each.start, each.stop, each.place - own[each.start : each.stop]) for each in found]
        offsets = offsets_between(count, known, 0.4 * pace)
        offsets[:, 2] *= ends if limb in LEGS else 1
        grips[limb] = own + offsets
        # A foot or hand on its way clears the ground, and a stair's edge too.
        gaps = _gaps(performance, terrain, ceilings, [figure.limbs[limb].end], offsets)[0][:, 0]
        lifts = np.maximum(CLEARANCE - gaps, 0) * (gaps > -HIGHEST_STEP * figure.leg)
        lifts = np.maximum(lifts - (1 - ends) * max(lifts[0], lifts[-1] * rejoins), 0)
        grips[limb][:, 2] += np.maximum(
            covering(lifts, 0.06 * pace) * ends * ~performance.planted[:, limb], lifts
        )
    performance = with_feet_at(performance, {leg: grips[leg] for leg in LEGS}, ends)
    for leg in LEGS:
        performance = _with_knee_clear(performance, terrain, ceilings, leg, ends)
    performance, misfit = _resting(performance, terrain, levels, ends)
    performance = _with_knees_planted(performance, terrain, ceilings, still_knees, ends)
    for arm in (arm for arm in ARMS if arm in figure.limbs):
        performance = _with_arm_clear(performance, terrain, ceilings, arm, grips[arm], ends)
    return Grounded(performance, levels, min(cut, misfit))


def around(performance: Performance, terrain: Terrain) -> Terrain:
    """The part of the set that can matter to it."""
    reach = 2 * performance.figure.leg
    return terrain.within(performance.hips.min(0) - (reach, reach, np.inf), performance.hips.max(0) + reach)


def lying_on_slope(performance: Performance, terrain: Terrain) -> Performance:
    """Tilted to the slope or the stairs under it, for as long as it is low."""
    figure, start = performance.figure, performance.joints[0]
    spots = (start[list(figure.trunk), None] + 0.4 * figure.leg * sphere_directions(16)).reshape(
        -1, 3
    ) * LEVEL
    heights = terrain.under(spots + UP * (start[:, 2].max() + 0.3 * figure.leg)).heights
    is_near = np.abs(heights - performance.level) < figure.leg
    if is_near.sum() < 3 or np.ptp(heights[is_near]) < 0.01:
        return performance
    spots, heights = spots[is_near], heights[is_near]
    gradient = np.linalg.lstsq((spots - spots.mean(0))[:, :2], heights - heights.mean(), rcond=None)[0]
    slope = np.append(gradient, 0.0) / max(float(length(gradient)), 1.0)
    height = (performance.shoulders[:, 2] - performance.level) / figure.hips_height
    shares = smoothstep((1.3 - height) / 0.7) * free_ends(performance, rejoins=False)
    tilt = unit(np.cross(slope, UP)) * np.arctan(length(slope))
    hips = performance.hips + UP * ((performance.hips - performance.hips[0]) @ slope * shares)[:, None]
    return replace(performance, hips=hips).with_turn(0, tilt * shares[:, None])


def _with_feet_landing(performance: Performance, terrain: Terrain) -> Performance:
    """A hand or foot that begins in the air cannot be planted at once."""
    planted, figure = performance.planted.copy(), performance.figure
    for limb in figure.limbs:
        grip = performance.grip(limb)[0]
        if grip[2] - terrain.under(grip + UP * 0.2 * figure.leg).heights > AIRBORNE * figure.leg:
            planted[: performance.row(LANDING * figure.pace), limb] = False
    return replace(performance, planted=planted)


def _find_plants(
    performance: Performance, terrain: Terrain, level: float, *, rejoins: bool
) -> tuple[dict[int, list[Plant]], Array, float]:
    """Each limb's plants, the level of the ground on each sample, and when a plant finds no ground."""
    figure, count, cut, now = performance.figure, len(performance.hips), np.inf, level
    plants: dict[int, list[Plant]] = {limb: [] for limb in figure.limbs}
    rises: dict[int, list[tuple[int, int, Array]]] = {leg: [] for leg in LEGS}
    grips = {limb: performance.grip(limb) for limb in plants}
    touchdowns = sorted((*span, limb) for limb in plants for span in spans(performance.planted[:, limb]))
    for start, stop, limb in touchdowns:
        is_last = rejoins and stop == count and start > 0
        row = count - 1 if is_last else start
        found = _foothold(performance, terrain, limb, row, now, may_shift=0 < row < count - 1)
        if found is None:
            cut = min(cut, start / performance.rate)
        place, height, tilt = found or (grips[limb][row] * LEVEL + UP * now, now, np.zeros(3))
        if is_last:
            place, tilt = grips[limb][row] + UP * (height - level), np.zeros(3)
        plants[limb].append(Plant(start, stop, place, tilt))
        if limb in LEGS:
            now = height
            rises[limb].append((start, stop, UP * (height - level)))
    levels = np.mean([offsets_between(count, each)[:, 2] for each in rises.values()], axis=0)
    levels = smoothed(levels, 0.12 * performance.rate * figure.pace)
    return plants, level + levels - levels[0] * (1 - free_ends(performance, rejoins=False)), cut


def _foothold(
    performance: Performance, terrain: Terrain, limb: int, row: int, level: float, *, may_shift: bool
) -> tuple[Array, float, Array] | None:
    """The place, the ground's height and the tilt. None over a ledge, and on steep or moving ground."""
    figure, chain = performance.figure, performance.figure.limbs[limb]
    grip, turn = performance.grip(limb)[row], performance.turns[row, chain.end]
    hull = performance.joints[row, chain.end] + figure.points[chain.end] @ turn.T - grip
    along = unit(turn @ FORWARD * LEVEL) * float(np.ptp(figure.points[chain.end], axis=0).max())
    spots = grip * LEVEL + (SHIFTS if may_shift else SHIFTS[:1])[:, None] * along
    reach = HIGHEST_STEP * figure.leg
    ground = terrain.under(spots[:, None] + np.concatenate([[0 * UP], hull * LEVEL]) + UP * (level + reach))
    middle, normals = ground.heights[:, 0], ground.normals[:, 0]
    if ground.heights[0].max() < level - reach or ground.moving[0].any() or normals[0, 2] < WALKABLE:
        return None
    # How far the ground under each point is above the plane under the grip. Toes may hang over an edge.
    steps = ground.heights[:, 1:] - middle[:, None] + normals[:, :2] @ hull[:, :2].T / normals[:, 2:]
    costs = (np.maximum(steps.max(1), 0) * 3 + np.clip(-steps, 0, 0.02).mean(1)).round(3)
    best = int(np.where(ground.heights.max(1) < level - reach, np.inf, costs).argmin())  # not a floor below
    height = float(middle[best] + max(steps[best].max(), 0))
    axis = np.cross(UP, normals[best])
    tilt = unit(axis) * np.arcsin(min(float(length(axis)), 1.0))
    lowest = float((hull @ from_rotation_vectors(tilt).T)[:, 2].min())
    return spots[best] + UP * (height + lowest + CLEARANCE), height, tilt


def _gaps(
    performance: Performance,
    terrain: Terrain,
    ceilings: Array,
    bodies: list[int],
    shifts: Array | None = None,
) -> tuple[Array, Array]:
    """(samples, bodies): how far each is above the ground, and the height of its lowest point."""
    turns = performance.turns[:, bodies].swapaxes(-1, -2)
    points = performance.joints[:, bodies, None] + performance.figure.points[bodies] @ turns
    points = points if shifts is None else points + shifts[:, None, None]
    lowest = points[..., 2].min(-1)
    if len(terrain.triangles) and np.ptp(terrain.triangles[..., 2]) < 1e-6:
        return lowest - terrain.triangles[0, 0, 2], lowest
    heights = terrain.under(points * LEVEL + UP * ceilings[:, None, None, None]).heights
    return (points[..., 2] - heights).min(-1), lowest


def _with_knee_clear(
    performance: Performance, terrain: Terrain, ceilings: Array, leg: int, ends: Array
) -> Performance:
    """As the hips go down beside a foot, the knee slides forwards. Else it bears them, as in kneeling."""
    figure, chain, joints = performance.figure, performance.figure.limbs[leg], performance.joints
    hip, knee = joints[:, chain.upper], joints[:, chain.lower]
    axis = unit(figure.tip(leg, joints, performance.turns) - hip)
    spoke = knee - hip - axis * ((knee - hip) * axis).sum(1, keepdims=True)
    down, rising = -spoke[:, 2], np.cross(axis, spoke)[:, 2]  # for each radian about the axis
    depths = np.maximum(-_gaps(performance, terrain, ceilings, [chain.upper, chain.lower])[0].min(1), 0)
    forwards = (np.cross(UP, axis) * turned(performance.turns[:, 0], FORWARD) * LEVEL).sum(1)
    radius = np.maximum(np.hypot(down, rising), 1e-6)
    forwards += 3 * (rising / radius) ** 3  # One that has swung well aside goes on that way.
    wanted = np.arccos(np.clip((down - depths) / radius, -0.3, 1))
    angles = np.maximum(wanted - np.arctan2(rising * np.sign(forwards), down), 0) * np.sign(forwards)
    angles *= smoothstep((np.abs(forwards) - 0.12) / 0.25)
    angles = smoothed(angles * (depths > 0), 0.04 * performance.rate) * ends
    turns, bodies = performance.turns.copy(), [chain.upper, chain.lower]
    turns[:, bodies] = from_rotation_vectors(axis * angles[:, None])[:, None] @ turns[:, bodies]
    return replace(performance, turns=turns)


def _resting(
    performance: Performance, terrain: Terrain, levels: Array, ends: Array
) -> tuple[Performance, float]:
    """Raises the hips until the body is clear of the ground, and lowers them while it rests on it."""
    figure, pace = performance.figure, performance.rate * performance.figure.pace
    ceilings, limbs = levels + HIGHEST_STEP * figure.leg, figure.limbs
    loose = {body for limb, chain in limbs.items() for body in figure.families[chain.upper] if limb in ARMS}
    loose |= {body for leg in LEGS for body in figure.families[limbs[leg].end]}
    heavy = [*figure.trunk, *figure.neck, *(b for leg in LEGS for b in (limbs[leg].upper, limbs[leg].lower))]
    heavy = [body for body in heavy if body not in loose]
    ankles = {leg: figure.tip(leg, performance.joints, performance.turns) for leg in LEGS}
    is_held = {leg: smoothed(1.0 * performance.planted[:, leg], 0.1 * pace)[:, None] for leg in LEGS}
    gaps, lowest = _gaps(performance, terrain, ceilings, heavy)
    heights, low = lowest - levels[:, None], 0.12 * figure.leg
    is_upper = np.array([body not in (limbs[leg].lower for leg in LEGS) for body in heavy])
    misfits = (np.minimum(gaps, heights) < low) & (np.abs(gaps - heights) > UNEVEN * figure.leg) & is_upper
    misfit = float(performance.times[misfits.any(1).argmax()]) if misfits.any() else np.inf
    start, rise = performance, np.zeros(len(ends))
    is_keyed = smoothstep((performance.lets_go + 0.2 - performance.times) / 0.15)  # Physics does the rest.
    for attempt in range(4):
        needed = CLEARANCE - gaps.min(1)
        # A knee that can bend no further presses its foot into the ground.
        pressed = -_gaps(performance, terrain, ceilings, [limbs[leg].end for leg in LEGS])[0].min(1)
        needed = np.where(pressed > 2 * CLEARANCE, np.maximum(needed, np.minimum(1.5 * pressed, low)), needed)
        # Where it has had to be lifted, it is not lowered again.
        sinks = start.resting * smoothed(1.0 * (rise < CLEARANCE), 0.04 * pace) * (attempt < 2)
        needed = np.where(needed > 0, needed, np.maximum(needed, -MOST_DROP * figure.leg) * sinks)
        if np.abs(needed * ends * is_keyed).max() < 1e-3:
            break
        rise = rise + np.maximum(smoothed(needed, 0.04 * pace), needed) * ends * is_keyed
        # A foot that is not planted comes up with the hips, but does not go down with them.
        lifted = {leg: ankles[leg] + UP * np.maximum(rise, 0)[:, None] * (1 - is_held[leg]) for leg in LEGS}
        performance = replace(start, hips=start.hips + UP * rise[:, None]).with_tips(lifted)
        gaps = _gaps(performance, terrain, ceilings, heavy)[0]
    return performance, misfit


def _still_knees(performance: Performance) -> Mask:
    """(samples, 2): which knees hardly move, under hips that are still up. A slide plants nothing."""
    figure, chains = performance.figure, [performance.figure.limbs[leg] for leg in LEGS]
    knees = performance.joints[:, [chain.lower for chain in chains]]
    speeds = length(np.gradient(smoothed(knees * LEVEL, 2), axis=0)) * performance.rate
    is_under = performance.turns[:, [chain.upper for chain in chains], 2, 2] > 0.35
    is_low = knees[..., 2] - performance.level < 0.3 * figure.leg
    return np.asarray((speeds < KNEE_SPEED * figure.leg) & is_under & is_low & performance.planted.any())


def _with_knees_planted(
    performance: Performance, terrain: Terrain, ceilings: Array, still: Mask, ends: Array
) -> Performance:
    """A knee that is still on the ground stays where it came down. The hips and the foot give instead."""
    if not still.any():
        return performance
    figure, joints, pace = performance.figure, performance.joints, performance.rate * performance.figure.pace
    shifts, weights = np.zeros((2, len(ends), 3)), np.zeros((2, len(ends), 1))
    for side, chain in enumerate(figure.limbs[leg] for leg in LEGS):
        knee = joints[:, chain.lower] * LEVEL
        gaps = _gaps(performance, terrain, ceilings, [chain.upper])[0][:, 0]
        found = [(a, b) for a, b in spans(still[:, side] & (gaps < 2 * AIRBORNE * figure.leg)) if b - a > 3]
        offsets = [knee[start] - knee[start:stop] for start, stop in found]
        for (start, stop), offset in zip(found, offsets, strict=True):
            shares = smoothstep(1 - (np.arange(len(ends)) - stop) / (0.4 * pace))[start:, None]
            shifts[side, start:] += np.pad(offset, ((0, len(ends) - stop), (0, 0)), "edge") * shares
            weights[side, start:stop] = 1
        weights[side] = smoothed(weights[side], 0.1 * pace) + 1e-3
    shifts *= ends[:, None] / np.maximum(length(shifts) / (MOST_DROP * figure.leg), 1)[..., None]
    hips = performance.hips + (shifts * weights).sum(0) / weights.sum(0)
    ankles, poles = {}, {}
    for leg, shift in zip(LEGS, shifts, strict=True):
        chain, ankle = figure.limbs[leg], figure.tip(leg, joints, performance.turns)
        knee = joints[:, chain.lower] + shift
        ankles[leg] = knee + unit(ankle - knee) * length(chain.tip)
        hip = joints[:, chain.upper] + hips - performance.hips
        # A straight leg has no plane of its own, so there the kneecap tells.
        kneecap = np.cross(turned(performance.turns[:, chain.upper], chain.hinge), hip - knee)
        poles[leg] = knee - (hip + ankles[leg]) / 2 + 0.02 * kneecap
    shares = smoothstep(covering(length(shifts).max(0), 0.05 * pace) / 0.002)
    return replace(performance, hips=hips).with_tips(ankles, poles, shares)


def _with_arm_clear(
    performance: Performance,
    terrain: Terrain,
    ceilings: Array,
    arm: int,
    grip: Array,
    ends: Array,
) -> Performance:
    """The hand is at its grip as far as it is held, and an arm that would be in the ground swings up."""
    figure, chain = performance.figure, performance.figure.limbs[arm]
    planted = performance.planted[:, arm, None]
    held = np.maximum(smoothed(1.0 * planted, 0.1 * performance.rate * figure.pace), planted)
    if held.any():
        wrist = figure.tip(arm, performance.joints, performance.turns)
        performance = performance.with_tips({arm: wrist + held * (grip - performance.grip(arm))})
    for body, bodies in ((chain.upper, [chain.upper]), (chain.lower, figure.families[chain.lower])):
        depths = np.maximum(-_gaps(performance, terrain, ceilings, bodies)[0].min(1), 0) * ends
        if depths.any():
            far = performance.joints[:, chain.lower] if body == chain.upper else performance.grip(arm)
            bone = far - performance.joints[:, body]
            slope = np.arcsin(np.clip(bone[:, 2] / length(bone), -1, 1))
            wanted = np.arcsin(
                np.clip((bone[:, 2] + np.minimum(depths, 0.2 * figure.leg)) / length(bone), -1, 1)
            )
            swings = unit(np.cross(bone, UP)) * ((wanted - slope) * (1 - held[:, 0]))[:, None]
            performance = performance.with_turn(
                body, smoothed(swings, 0.05 * performance.rate) * ends[:, None]
            )
    # One that hangs straight down has no way to swing, so its elbow gives.
    depths = -_gaps(performance, terrain, ceilings, figure.families[chain.lower])[0].min(1)
    depths = np.clip(depths - 2 * CLEARANCE, 0, 0.3 * figure.leg) * (1 - held[:, 0]) * ends
    if depths.any():
        wrist = figure.tip(arm, performance.joints, performance.turns)
        performance = performance.with_tips(
            {arm: wrist + UP * covering(depths, 0.05 * performance.rate)[:, None]}
        )
    return performance
