"""What can be read from a performance: its steps, how long it stays up, and how it lies."""

from functools import lru_cache

import numpy as np

from ..body.figure import LEGS
from ..dynamics.layout import FORWARD
from ..math.transforms import turned_about_z, yaw_of
from ..math.vectors import LEVEL, Array, length, unit
from .marks import first_kneeling
from .record import Performance, Posture, Timing, spans

# The least and the most of its own length that a phase takes well.
RETIMING = {Timing.HOLD: (0.2, 100.0), Timing.MOVE: (0.7, 1.3), Timing.FALL: (1.0, 1.0)}


@lru_cache(maxsize=256)
def own_steps(performance: Performance) -> int:
    """A shuffle is no step, and nor is a foot that is dragged as it falls."""
    figure, count = performance.figure, 0
    is_up = performance.hips[:, 2] - performance.level > 0.72 * figure.hips_height
    for leg in LEGS:
        rows = [start for start, _ in spans(performance.planted[: performance.row(performance.lets_go), leg])]
        if rows := [row for row in rows if row and is_up[row]]:
            ankles = performance.joints[[0, *rows], figure.limbs[leg].end] * LEVEL
            count += int((length(np.diff(ankles, axis=0)) > 0.24 * figure.leg).sum())
    return count


def standing_time(performance: Performance) -> float:
    """Until the end of its first hold on its feet, which is where steps can go. 0 if it has none."""
    hold = next((each for each in performance.phases if each.timing is Timing.HOLD), None)
    is_up = (
        hold
        and performance.hips[performance.row(hold.end), 2] - performance.level
        > 0.72 * performance.figure.hips_height
    )
    return hold.end if hold and is_up and hold.end <= performance.lets_go else 0.0


def can_step(performance: Performance) -> bool:
    is_up = performance.traits.stance in (Posture.STANDING, Posture.CROUCHING)
    return is_up and bool(standing_time(performance))


def kneeling_time(performance: Performance) -> float | None:
    """When a knee reaches the ground, if that is well before the trunk does."""
    figure, up = performance.figure, slice(0, performance.row(performance.lands) + 1)
    knees = performance.joints[up, [figure.limbs[leg].lower for leg in LEGS], 2].min(1)
    heights = (np.array([knees, performance.shoulders[up, 2]]) - performance.level) / figure.leg
    row = first_kneeling(*heights)
    return None if row is None else float(performance.times[row])


def retimed_range(performance: Performance, start: float, end: float) -> Array:
    """The least and the most seconds that a part of it takes well."""
    ends = np.array([0.0, *(each.end for each in performance.phases)])
    return np.asarray(np.diff(ends.clip(start, end)) @ [RETIMING[each.timing] for each in performance.phases])


@lru_cache(maxsize=256)
def stride(performance: Performance) -> float:
    """By how much its left foot is ahead of the right one as it begins."""
    left, right = (performance.joints[0, performance.figure.limbs[leg].end] for leg in LEGS)
    return float((left - right) @ turned_about_z(yaw_of(performance.turns[0, 0])) @ FORWARD)


def lying_way(performance: Performance, row: int = -1) -> Array:
    """The level direction from the hips to the head."""
    return unit((performance.joints[row, performance.figure.head] - performance.hips[row]) * LEVEL)
