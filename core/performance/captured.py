"""Fits one of the artist's clips to a build and to a ground that it was not made for."""

from dataclasses import replace

import numpy as np

from ..body.figure import ARMS, LEGS, STANDARD, Figure
from ..dynamics.terrain import Terrain
from ..math.curves import covering, smoothed
from ..math.transforms import (
    from_rotation_vectors,
    smoothstep,
    to_rotation_vectors,
    transposed,
    turned,
)
from ..math.vectors import LEVEL, UP, Array, length, unit
from .grounding import free_ends
from .layers import with_pose
from .record import RATE, Performance, Timing

# Lengths are in metres on the standard figure, and times in seconds.
REJOINING = 0.4  # after a survivor's clip, by when the animation has taken over
NEAR_BODY = 0.1  # A wrist that is nearer to the trunk or the head belongs to a hand that touches it.
MOST_BEND = 0.6  # rad by which a joint is bent further, to keep the head or a leg out of the ground
BENDS = np.arange(-11, 5) * 0.13  # rad over the whole trunk, which are tried to keep it out of the ground
COARSE = 3  # They are tried on every so many samples.
LEVERED = 0.2  # of a leg's length: a trunk that is deeper in the ground has something stiff on it


def landing_on(performance: Performance, terrain: Terrain) -> Performance:
    """A clip's landing suits only level ground. On any other it lets go in its last descent."""
    figure = performance.figure
    pelvis = performance.hips[:, 2] + (performance.turns[:, 0, 2] @ figure.points[0].T).min(1)
    ground = np.minimum(pelvis, performance.level) - 0.02 * figure.leg
    performance = _with_trunk_clear(performance, ground)
    performance = swung_clear(performance, figure.head, ground) if figure.head else performance
    points = performance.joints[performance.row(performance.lands) :: 8, [*figure.trunk, figure.head]]
    heights = terrain.under(points * LEVEL + UP * (points[..., 2].max() + 0.3 * figure.leg)).heights
    if heights.min() > heights.max() - 0.03 * figure.leg:
        return performance
    lets_go = min(performance.lets_go, max(performance.lands - 0.12 * figure.pace, 0.0))
    return replace(performance, cues={**performance.cues, "physics": lets_go})


def swung_clear(performance: Performance, body: int, ground: Array) -> Performance:
    """With a body swung up about its joint, until it is out of the ground."""
    hull = performance.joints[:, body, None] + performance.figure.points[body] @ transposed(
        performance.turns[:, body]
    )
    depths, lever = (
        np.maximum(ground - hull[..., 2].min(1), 0),
        (hull.mean(1) - performance.joints[:, body]) * LEVEL,
    )
    if not depths.any():
        return performance
    angles = covering(
        np.minimum(depths / np.maximum(length(lever), 1e-6), MOST_BEND), 0.08 * performance.rate
    )
    return performance.with_turn(body, unit(np.cross(lever, UP)) * angles[:, None])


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
    straightness = smoothstep((times - meets) / 0.4 + 1.2) * free_ends(performance, rejoins=False)
    performance = with_pose(performance, np.tile(np.eye(3), (len(figure.parents), 1, 1)), upper, straightness)
    squares = np.column_stack([depths(performance, each) for each in BENDS]) ** 2
    costs = np.asarray(squares + 4 * squares**2 + 0.03 * BENDS**2, float)
    changes = (BENDS[:, None] - BENDS) ** 2
    costs[0, BENDS != 0] = np.inf
    bends = BENDS[_cheapest_path(costs, 0.2 * changes + 20 * changes**3)]
    angles, turns = smoothed(np.interp(times, times[rows], bends), COARSE), performance.turns.copy()
    for body, share in zip(trunk, shares, strict=False):
        # The legs stay as they are, and the arms and the head go with the chest.
        moved = figure.families[body] if body == figure.chest and body else [body]
        turns[:, moved] = from_rotation_vectors(np.outer(angles * share, axis))[:, None] @ turns[:, moved]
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


def with_feet_turned_as(performance: Performance, turns: Array) -> Performance:
    """A foot that begins planted stays as it stands, and does not swivel into the actor's stance."""
    upright = performance.row(next((p.end for p in performance.phases if p.timing is Timing.HOLD), 0.0))
    for leg in LEGS:
        chain, stop = performance.figure.limbs[leg], int(performance.planted[:, leg].argmin())
        if stop and chain.end != chain.lower:
            offset = to_rotation_vectors(turns[chain.end] @ performance.turns[0, chain.end].T)
            shares = 1 - smoothstep((performance.times - min(stop, upright) / RATE) / 0.3)
            performance = performance.with_turn(chain.end, offset * shares[:, None])
    return performance


def with_hands_on_body(performance: Performance, source: Performance) -> Performance:
    """A hand that is at the trunk or the head in the source is so on this build too, however fat or thin."""
    figure, wrists = performance.figure, {}
    bodies = [figure.trunk[0], figure.trunk[len(figure.trunk) // 2], figure.chest, figure.head]
    low, high = _boxes(figure, bodies)
    for arm in (arm for arm in ARMS if arm in figure.limbs):
        shares, weights, places = hand_on_body(source, arm, STANDARD.tip(arm, source.joints, source.turns))
        own_low, own_high = _boxes(STANDARD, [0, 1, 2, 3])
        inside = np.clip(places, own_low, own_high)
        places = (
            low
            + (inside - own_low) / (own_high - own_low) * (high - low)
            + (places - inside) * (figure.reach(arm) / STANDARD.reach(arm))
        )
        points = performance.joints[:, bodies] + turned(performance.turns[:, bodies], places)
        wrists[arm] = (points * weights[..., None]).sum(1), shares
    return with_wrists(performance, wrists)


def _boxes(figure: Figure, bodies: list[int]) -> tuple[Array, Array]:
    return figure.points[bodies].min(1), figure.points[bodies].max(1)


def hand_on_body(clip: Performance, arm: int, wrist: Array) -> tuple[Array, Array, Array]:
    """How far a hand touches its own body; and for each of the trunk's and the head's, its share and place.

    An arm that only hangs beside the body, or lies beside it, is too straight to count.
    """
    chain = STANDARD.limbs[arm]
    places = turned(transposed(clip.turns[:, :4]), wrist[:, None] - clip.joints[:, :4])
    gaps = length(places - np.clip(places, *_boxes(STANDARD, [0, 1, 2, 3])))
    weights = np.exp((gaps.min(1, keepdims=True) - gaps) / 0.03)
    straightness = (clip.turns[:, chain.upper, :, 2] * clip.turns[:, chain.lower, :, 2]).sum(1)
    shares = smoothstep(2 - gaps.min(1) / (0.8 * NEAR_BODY)) * smoothstep((0.7 - straightness) / 0.5)
    return smoothed(shares, 0.06 * clip.rate), weights / weights.sum(1, keepdims=True), places


def with_wrists(clip: Performance, wrists: dict[int, tuple[Array, Array]]) -> Performance:
    """Each is given as a place, and the share of the way to it."""
    for arm, (place, shares) in wrists.items():
        if shares.any():
            clip = clip.with_tips({arm: place}, share=shares)
    return clip
