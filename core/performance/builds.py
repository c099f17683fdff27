"""Fits a performance to a build that is unlike a person's: a huge head, a stiff cape, a sword in the hand."""

from dataclasses import replace

import numpy as np

from ..body.figure import ARMS
from ..dynamics.terrain import Terrain
from ..math.curves import covering, smoothed
from ..math.transforms import between, from_rotation_vectors, smoothstep, transposed, turned_about_z, yaw_of
from ..math.vectors import LEVEL, UP, Array, length, unit
from .grounding import free_ends
from .layers import with_pose
from .record import Performance

TOP_HEAVY = 1.5  # of the hips' height: a body that stands taller above its hips cannot bend as far
MOST_BEND = 0.6  # rad by which a joint is bent further, to keep the head or a leg out of the ground
BENDS = np.arange(-11, 5) * 0.13  # rad over the whole trunk, which are tried to keep it out of the ground
COARSE = 3  # They are tried on every so many samples.
LEVERED = 0.2  # of a leg's length: a trunk that is deeper in the ground has something stiff on it


def with_balance(performance: Performance) -> Performance:
    """While it is up, a top-heavy body bends less, or its weight would hang far outside its feet."""
    figure, upright = performance.figure, np.tile(np.eye(3), (len(performance.figure.parents), 1, 1))
    above = float(figure.standing[figure.head, :, 2].max())
    less = min(1 - TOP_HEAVY * figure.hips_height / above, 0.55)
    if less <= 0:
        return performance
    share = less * smoothstep((performance.lands - performance.times) / (0.4 * figure.pace) - 0.5)
    share *= free_ends(performance, rejoins=False)
    performance = with_pose(performance, upright, (*figure.trunk, *figure.neck), share)
    pelvis, turns = performance.turns[:, 0], performance.turns.copy()
    level = turned_about_z(np.array([yaw_of(each) for each in pelvis]))
    bodies = [body for body in range(len(upright)) if body not in figure.leg_bodies]
    turns[:, bodies] = (between(pelvis, level, share) @ transposed(pelvis))[:, None] @ turns[:, bodies]
    return replace(performance, turns=turns)


def with_loads_held(performance: Performance) -> Performance:
    """A laden hand goes to no wound, and swings less until the fall. A sword would go through the head."""
    figure, touches = performance.figure, performance.touches.copy()
    share = 0.7 * smoothstep((performance.lands - performance.times) / (0.4 * figure.pace))
    for arm in figure.laden_arms:
        touches[:, arm] = 0
        bodies = figure.families[figure.limbs[arm].upper]
        performance = replace(with_pose(performance, performance.turns[0], bodies, share), touches=touches)
    return performance


def load_lands_at(performance: Performance, terrain: Terrain) -> float:
    """When a weapon or a shield first meets the ground. Infinity if none does."""
    grips = [performance.grip(arm) for arm in performance.figure.laden_arms]
    above = UP * 2 * performance.figure.leg
    is_in = np.any([grip[:, 2] < terrain.under(grip + above).heights for grip in grips], axis=0)
    return float(performance.times[is_in.argmax()]) if is_in.any() else np.inf


def overbalances_at(own: Performance, fitted: Performance) -> float:
    """When it has been leant too far for the rest of a slow death to be held. Infinity if it never is."""
    chest = own.figure.chest
    is_leaning = (own.turns[:, chest, :, 2] * fitted.turns[:, chest, :, 2]).sum(1) < np.cos(MOST_BEND)
    time = float(own.times[is_leaning.argmax()])
    return time if is_leaning.any() and own.lands - time > 0.7 * own.figure.pace else np.inf


def with_bulk_clear(performance: Performance) -> Performance:
    """With the trunk, the head and the loads out of the ground that the pelvis lands on."""
    figure = performance.figure
    pelvis = performance.hips[:, 2] + (performance.turns[:, 0, 2] @ figure.points[0].T).min(1)
    ground = np.minimum(pelvis, performance.level) - 0.02 * figure.leg
    performance = _with_shoulders_clear(_with_trunk_clear(performance, ground), ground)
    for body in filter(None, (figure.head, *(figure.limbs[arm].end for arm in figure.laden_arms))):
        performance = swung_clear(performance, body, ground)
    return performance


def swung_clear(performance: Performance, body: int, ground: Array) -> Performance:
    """With a body swung up about its joint, until it is out of the ground."""
    hull = performance.joints[:, body, None] + performance.figure.points[body] @ transposed(
        performance.turns[:, body]
    )
    depths = np.maximum(ground - hull[..., 2].min(1), 0)
    if not depths.any():
        return performance
    lever = hull.mean(1) - performance.joints[:, body]
    return performance.with_turn(body, _swings(depths, lever, MOST_BEND, 0.08 * performance.rate))


def _swings(depths: Array, levers: Array, most: float, samples: float) -> Array:
    """Rotation vectors that raise the end of each lever by that depth, eased over so many samples."""
    levers = levers * LEVEL
    angles = covering(np.minimum(depths / np.maximum(length(levers), 1e-6), most), samples)
    return unit(np.cross(levers, UP)) * angles[:, None]


def _with_trunk_clear(performance: Performance, ground: Array) -> Performance:
    """A pack or a stiff cape would lever the body into the air. It leans sooner, with a straight back."""
    figure, trunk, rows = performance.figure, performance.figure.trunk, slice(None, None, COARSE)
    upper, times = [*trunk, *figure.neck], performance.times
    shares = np.minimum(np.arange(1, len(upper) + 1) / len(trunk), 1)
    axis = unit(np.cross(performance.joints[-1, figure.head] - performance.hips[-1], UP))
    # The head can keep itself out by so much.
    nod = MOST_BEND * float(length(figure.points[figure.head].mean(0))) * np.isin(upper, figure.neck)

    def depths(of: Performance, bend: float) -> Array:
        turns = of.turns[rows].copy()
        turns[:, upper] = from_rotation_vectors(np.outer(bend * shares, axis)) @ turns[:, upper]
        lowest = (figure.points[upper] @ turns[:, upper, 2, :, None]).min((2, 3))
        heights = figure.joints(of.hips[rows], turns)[:, upper, 2] + lowest + nod
        return np.asarray(np.maximum(ground[rows] - heights.min(1), 0) / figure.leg)

    if (own := depths(performance, 0.0)).max() < LEVERED:
        return performance
    meets = times[rows][(own > LEVERED / 4).argmax()]
    straightness = smoothstep((times - meets) / 0.5 + 1.4) * free_ends(performance, rejoins=False)
    performance = with_pose(performance, np.tile(np.eye(3), (len(figure.parents), 1, 1)), upper, straightness)
    squares = np.column_stack([depths(performance, each) for each in BENDS]) ** 2
    costs = np.asarray(squares + 4 * squares**2 + 0.015 * BENDS**2, float)
    changes = (BENDS[:, None] - BENDS) ** 2
    costs[0, BENDS != 0] = np.inf
    bends = BENDS[_cheapest_path(costs, 0.5 * changes + 50 * changes**3)]
    angles, turns = smoothed(np.interp(times, times[rows], bends), COARSE), performance.turns.copy()
    angles *= smoothstep(times / 0.25)
    for body, share in zip(trunk, shares, strict=False):
        # The legs stay as they are, and the arms and the head go with the chest.
        moved = figure.families[body] if body == figure.chest and body else [body]
        turns[:, moved] = from_rotation_vectors(np.outer(angles * share, axis))[:, None] @ turns[:, moved]
    return replace(performance, turns=turns)


def _with_shoulders_clear(performance: Performance, ground: Array) -> Performance:
    """On its side, a body whose shoulders are wider than its hips bends at the waist."""
    figure, joints, waist = performance.figure, performance.joints, performance.figure.trunk[:2][-1]
    arms = [chain.upper for arm, chain in figure.limbs.items() if arm in ARMS]
    if not (arms and waist):
        return performance
    radius = float(np.ptp(figure.points[arms, :, :2], axis=1).mean()) / 2
    depths = np.maximum(ground + radius - joints[:, arms, 2].min(1), 0)
    turns, bodies = performance.turns.copy(), [*figure.trunk[1:], *figure.families[figure.chest][1:]]
    lever = performance.shoulders - joints[:, waist]
    bend = from_rotation_vectors(_swings(depths, lever, 0.4, 0.06 * performance.rate))
    turns[:, bodies] = bend[:, None] @ turns[:, bodies]
    return replace(performance, turns=turns)


def _cheapest_path(costs: Array, changes: Array) -> list[int]:
    """A column for each row, where `changes` is what it costs to go from one column to another."""
    totals = costs.copy()
    for row in reversed(range(len(costs) - 1)):
        totals[row] += (changes + totals[row + 1]).min(1)
    path = [int(totals[0].argmin())]
    for row in totals[1:]:
        path.append(int((changes[path[-1]] + row).argmin()))
    return path
