"""Fits one of the artist's clips to a build and to a ground that it was not made for."""

from dataclasses import replace

import numpy as np

from ..body.figure import ARMS, LEGS, STANDARD, Figure
from ..dynamics.terrain import Terrain
from ..math.curves import smoothed
from ..math.transforms import (
    smoothstep,
    to_rotation_vectors,
    transposed,
    turned,
)
from ..math.vectors import LEVEL, UP, Array, length
from .record import RATE, Performance, Timing

# Lengths are in metres on the standard figure, and times in seconds.
REJOINING = 0.4  # after a survivor's clip, by when the animation has taken over
NEAR_BODY = 0.1  # A wrist that is nearer to the trunk or the head belongs to a hand that touches it.


def landing_on(performance: Performance, terrain: Terrain) -> Performance:
    """A clip's landing suits only level ground. On any other it lets go in its last descent."""
    figure = performance.figure
    points = performance.joints[performance.row(performance.lands) :: 8, [*figure.trunk, figure.head]]
    heights = terrain.under(points * LEVEL + UP * (points[..., 2].max() + 0.3 * figure.leg)).heights
    if heights.min() > heights.max() - 0.03 * figure.leg:
        return performance
    lets_go = min(performance.lets_go, max(performance.lands - 0.12 * figure.pace, 0.0))
    return replace(performance, cues={**performance.cues, "physics": lets_go})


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
