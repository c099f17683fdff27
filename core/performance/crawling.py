"""Takes a crawl to a mark: its pulls are repeated, and bent along the way there."""

import math
from dataclasses import replace

import numpy as np

from ..body.figure import LEGS
from ..math.curves import covering
from ..math.transforms import smoothstep, turn_between, turned, turned_about_z
from ..math.vectors import LEVEL, Array, length, norm, unit
from .layers import with_pose
from .paths import FloorPlan, resampled_way, way_length
from .record import Performance

# Lengths are shares of a leg's.
LEAST = 0.3  # One that gets no further stays where it is, as in writhing.
TURNING = 1.5  # rad for each leg's length that its pulls would take it
HALF_BODY = 0.7
KNEE_ROOM = 0.35
STEP = 0.02
JOINING = 0.3  # s in which a repeat eases in


def is_crawl(performance: Performance) -> bool:
    return norm((performance.hips[-1] - performance.hips[0]) * LEVEL) > LEAST * performance.figure.leg


def crawled(
    performance: Performance, way: Array, lies: Array, heading: Array | None, floor: FloorPlan
) -> Performance:
    """`way` leads from the hips of a body whose head `lies` in that direction. It ends along `heading`."""
    way = _short_of_walls(way, floor)
    places, yaws = _course(way, lies, heading, performance.figure.leg)
    performance = _repeated(performance, (len(yaws) - 1) * STEP * performance.figure.leg)
    forwards = unit((performance.hips[-1] - performance.hips[0]) * LEVEL)
    own = np.maximum.accumulate((performance.hips - performance.hips[0]) @ forwards)
    rows, steps = own / own[-1] * (len(yaws) - 1), np.arange(len(yaws))
    places = np.column_stack([np.interp(rows, steps, each) for each in places.T])
    own_lie = (performance.joints[0, performance.figure.head] - performance.hips[0]) * LEVEL
    pivots = performance.hips[0] + np.outer(own, forwards)
    to_own = turned_about_z(turn_between(lies, own_lie))
    shifts = performance.hips[0] + turned(to_own, places) - pivots
    performance = performance.moved(np.interp(rows, steps, yaws), pivots, shifts)
    for leg in LEGS:  # A knee does not go out beside a door post.
        chain = performance.figure.limbs[leg]
        joints = (performance.joints[:, [chain.lower, chain.end]] - performance.hips[0]) @ to_own
        gaps = floor.clearances(joints).min(1) / performance.figure.leg
        share = covering(smoothstep((KNEE_ROOM - gaps) / 0.15), 0.4 * performance.rate)
        performance = with_pose(performance, performance.turns[0], (chain.upper, chain.lower), share)
        performance.planted[share > 0, leg] = False
    return performance


def _short_of_walls(way: Array, floor: FloorPlan) -> Array:
    """The head gets there first, so the way ends where that would meet a wall beyond it."""
    total = way_length(way)
    beyond = np.linspace(0, 1.15 * floor.leg, 12)
    is_hit = floor.clearances(resampled_way(way, total + beyond)) < 0.12 * floor.leg
    end = max(total + beyond[is_hit.argmax()] - beyond[-1], 0.0) if is_hit.any() else total
    return resampled_way(way, np.linspace(0, end, len(way)))


def _course(way: Array, lies: Array, heading: Array | None, leg: float) -> tuple[Array, Array]:
    """Where the hips are and how far it has turned, after each small effort. It turns before it goes on."""
    total, step = way_length(way), STEP * leg
    along = np.linspace(0, total, math.ceil(total / step) + 1)
    chords = resampled_way(way, along + HALF_BODY * leg) - resampled_way(way, along - HALF_BODY * leg)
    wanted = np.unwrap([turn_between(lies, each) for each in chords]) * (total > 0.1 * leg)
    if heading is not None:
        rest = math.remainder(turn_between(lies, heading) - wanted[-1], math.tau)
        wanted += rest * smoothstep((along - total) / (0.6 * leg) + 1)
    distances, yaws = [0.0], [0.0]
    while len(yaws) < 2 or distances[-1] < total or abs(wanted[-1] - yaws[-1]) > 0.01:
        askew = float(np.interp(distances[-1], along, wanted)) - yaws[-1]
        yaws.append(yaws[-1] + float(np.clip(askew, -TURNING * STEP, TURNING * STEP)))
        distances.append(min(distances[-1] + step * max(1 - abs(askew), 0.0) ** 2, total))
    return resampled_way(way, np.array(distances)), np.array(yaws)


def _repeated(performance: Performance, distance: float) -> Performance:
    """With the part between its two most alike poses repeated, or left out, so that it goes about so far."""
    hips, leg = performance.hips * LEVEL, performance.figure.leg
    rows = np.arange(performance.row(0.3), performance.row(performance.lets_go), 2)
    shapes = (performance.joints - hips[:, None])[rows].reshape(len(rows), -1) / leg
    ahead = (hips[rows] - hips[rows, None]) @ unit(hips[-1] - hips[0])
    unlike = np.where(ahead > LEAST * leg, length(shapes - shapes[:, None]), np.inf)
    if not np.isfinite(unlike).any():
        return performance
    first, last = rows[list(np.unravel_index(unlike.argmin(), unlike.shape))].tolist()
    gain, period = hips[last] - hips[first], (last - first) / performance.rate
    repeats = max(math.ceil((distance - norm(hips[-1] - hips[0])) / norm(gain) - 0.2), -1)
    parts = [np.arange(first), *[np.arange(first, last)] * (repeats + 1), np.arange(last, len(hips))]
    order = np.concatenate(parts)
    result = performance.sampled(order / performance.rate)
    joins = np.flatnonzero(np.diff(order) != 1) + 1
    hips, turns = result.hips.copy(), result.turns.copy()
    for row in joins:
        hips[row:] += gain * np.sign(repeats)
        tail = replace(result, hips=hips[row - 1 :], turns=turns[row - 1 :])
        course = tail.hips[:1].copy(), tail.turns[:1].copy()
        tail.hips[0], tail.turns[0] = tail.hips[1], tail.turns[1]
        tail = tail.eased_from(*course, JOINING)
        hips[row - 1 :], turns[row - 1 :] = tail.hips, tail.turns
        # A hand or a foot is planted anew, so that no error adds up over the repeats.
        result.planted[row] = False

    def later(time: float) -> float:
        start = first / performance.rate
        return max(time + repeats * period, start) if time > start else time

    phases = {later(each.end): replace(each, end=later(each.end)) for each in performance.phases}
    cues = {name: later(time) for name, time in performance.cues.items()}
    return replace(result, hips=hips, turns=turns, phases=tuple(phases.values()), cues=cues)
