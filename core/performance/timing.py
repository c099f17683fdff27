"""Retimes a death to its body's size, its steps and its beats. Holds stretch, and a free fall does not."""

from dataclasses import replace

import numpy as np

from ..math.transforms import smoothstep
from ..math.vectors import UP, Array, unit
from .direction import Direction
from .marks import Miss
from .measures import kneeling_time, standing_time
from .performer import Performer
from .record import MUSCLES, Performance, Timing
from .steps import HASTE, stepping_time

CLUTCHING_TIME = 0.9  # s on its feet, at the least
TOGETHER = 0.3  # s: neighbours land further apart than this
HUMAN_PACES = 0.12  # A clip keeps its own timing on a body whose pace is this near to the usual.
STRETCH = {Timing.HOLD: 1.0, Timing.MOVE: 0.25, Timing.FALL: 0.0}  # each is the power of a common factor
FACTORS = np.geomspace(0.08, 200, 400)[:, None]
SINKING_TIME = 0.4  # s in which the head goes down after the last breath
HEAD_LIFT = 0.3  # rad


def timed(
    performance: Performance, performer: Performer, direction: Direction, steps: int, miss: Miss
) -> tuple[Performance, int]:
    """With the number of steps that there is time for."""
    pace, mark, behavior = performer.figure.pace, direction.mark, direction.behavior
    is_as_made = performance.traits.is_captured and abs(pace - 1) < HUMAN_PACES
    lengths = performance.lengths * (1.0 if is_as_made else pace)
    stretches = np.array([STRETCH[each.timing] for each in performance.phases])
    hold = int(stretches.argmax())

    # Each beat has the share of every phase that comes before it, and the time that is wanted for it.
    beats: list[tuple[Array, float]] = []
    if mark.kneels is not None and (kneels := kneeling_time(performance)) is not None:
        beats.append((_before(performance, kneels), mark.kneels))
    if mark.lands is not None:
        beats.append((_before(performance, performance.lands), mark.lands - miss.late))
    elif behavior.dying_time is not None and not beats:
        beats.append((_before(performance, performance.is_down_at), behavior.dying_time))

    if beats and not mark.is_placed:
        spare = beats[0][1] - 0.8 * (lengths * beats[0][0])[hold + 1 :].sum()
        while steps and 0.85 * stepping_time(steps, pace, performer.speed) >= spare:
            steps -= 1
    stepping = stepping_time(steps, pace, performer.speed) * bool(steps)
    if standing_time(performance):
        least = max(stepping, CLUTCHING_TIME * pace * (behavior.clutch.enabled and not beats))
        lengths[hold] = max(lengths[hold], least - lengths[:hold].sum())
        if steps and lengths[:hold].sum() < least:  # The steps use up most of the hold.
            lengths[hold] -= 0.6 * (lengths[: hold + 1].sum() - least)
    if not beats:
        before = _before(performance, performance.lands)
        lag = float(lengths @ (before - _before(performance, performance.is_down_at)))
        beats.append((before, _free_landing(float(lengths @ before), lag, direction, pace)))

    for before, wanted in beats:
        if abs(wanted - lengths @ before) > 1e-6:
            tried = lengths * FACTORS ** (stretches * (before > 0))
            if steps and stretches[hold]:
                tried[:, hold] = np.maximum(tried[:, hold], HASTE * stepping - tried[:, :hold].sum(1))
            lengths = tried[np.abs(tried @ before - wanted).argmin()]
        stretches = stretches * (before == 0)
    if mark.stills is not None:  # Where there is time to spare, the last breath fills it.
        tried = lengths * np.minimum(FACTORS, 1) ** (2 * stretches * (before == 0))
        lengths = tried[np.abs(tried.sum(1) - (mark.stills - miss.lingers)).argmin()]
    return performance.retimed(lengths), steps


def _before(performance: Performance, time: float) -> Array:
    lengths = performance.lengths
    return np.asarray(np.clip((time - np.cumsum(lengths) + lengths) / np.maximum(lengths, 1e-9), 0, 1))


def _free_landing(own: float, lag: float, direction: Direction, pace: float) -> float:
    """Where no beat says: after all reaches, and with neither hips nor trunk landing with a neighbour's.

    The trunk lands `lag` after the hips.
    """
    wanted = max([own, *(reach.end + 0.4 * pace for reach in direction.reaches)])
    for time in sorted(time for each in direction.neighbours for time in (each.lands, each.is_down_at + lag)):
        wanted = time + TOGETHER if abs(wanted - time) < TOGETHER else wanted
    return wanted


def with_last_breath(performance: Performance, until: float) -> Performance:
    """The fallen body lifts its head and breathes, and lets it sink at this time."""
    figure, pace = performance.figure, performance.figure.pace
    start = performance.lands + 0.25 * pace
    if until < start + 1.5 * SINKING_TIME * pace:
        return performance
    performance = performance.sampled(np.arange(0, max(until, performance.duration), 1 / performance.rate))
    times, strengths = performance.times, performance.strengths.copy()
    rising = smoothstep((times - start) / (0.6 * pace))
    share = rising * smoothstep((until - times) / (SINKING_TIME * pace))
    angles = HEAD_LIFT * share * (1 + 0.25 * np.sin(4.5 * (times - until) / pace))
    axes = unit(np.cross(performance.turns[:, figure.head] @ UP, UP))
    for body, part in ((figure.chest, 0.25), (figure.neck[0], 1.0)):
        performance = performance.with_turn(body, axes * (part * angles)[:, None]) if body else performance
    for muscle, strength in (("trunk", 0.4), ("neck", 0.8)):
        column = MUSCLES.index(muscle)
        strengths[:, column] = np.maximum(strengths[:, column], strength * rising * (times < until))
    return replace(performance, strengths=strengths)
