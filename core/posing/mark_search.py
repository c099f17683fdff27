"""Searches for the steps and the fall that end on a mark.

Nothing pulls the body there. Each trial is an ordinary fall with other steps. The trials come in rounds,
which may be simulated side by side. Each round moves the end of the steps by as much as the best trial of the
last one missed, and its trials draw different chances. The first trial that is good enough wins, so the
result is the same on any number of cores.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np

from ..dynamics.actor import Actor
from ..dynamics.job import SimJob, SimResult, Steering, on_frame
from ..dynamics.layout import FORWARD
from ..dynamics.scheduler import Scheduler
from ..math.vectors import LEVEL, UP, Array, length, unit
from .feet import turned_about_z
from .marks import REACHED_FACE, FallMark, MarkGauge, Miss
from .route import turn_between

ROUNDS = (1, 2, 2, 2, 3)  # how many trials each has
MOST_SECONDS = 45.0  # of physics in all trials together
GOOD_ENOUGH = 0.6  # of the error at which a mark counts as reached
USUAL_TRAVEL = 1.2  # of a leg's length, as are the next two
CARRY_FORWARDS = 0.85  # how far the pelvis goes on after the last step
CARRY_BACKWARDS = 0.65
LEEWAY = math.radians(55)  # between the way that it goes and the way that it falls, where that is left open
MOST_CORRECTION = math.radians(50)


def steer(scheduler: Scheduler, actor: Actor, mark: FallMark) -> Steering:
    """How a character who has just been released reaches its mark. The answer is saved as a fall is."""
    assert actor.release
    behavior = actor.release.behavior
    writhing = behavior.writhe.duration * behavior.writhe.enabled
    seconds = 6 + 0.4 * behavior.stagger.steps + (behavior.dying_time or 0.0) + writhing
    job = scheduler.job_alone(actor, math.ceil(seconds / scheduler.seconds(actor.first)), mark.position)
    frames = np.arange(job.frames)
    changing = [on_frame(rows, frames) for rows in (job.environment.seconds, job.environment.gravity)]
    changing += [on_frame(each.track, frames) for each in job.obstacles]

    def search(version: int) -> list[Array]:
        found = MarkSearch(job, mark).run(scheduler.solver.rehearse)
        return [np.array([*found.travel, *found.fall, found.face, found.variation])]

    (row,) = scheduler.solver.remembered(actor.name, (mark, job, changing), search)
    return _steering(row[:3], row[3:6], round(row[6]), round(row[7]))


def _steering(travel: Array, fall: Array, face: int, variation: int) -> Steering:
    """Rounded, so that it is the same after it has been saved."""
    return Steering(np.round(travel.astype(float), 3), np.round(fall.astype(float), 3), face, variation)


class MarkSearch:
    """`job` holds the character alone with the set."""

    def __init__(self, job: SimJob, mark: FallMark) -> None:
        (body,) = job.inputs
        assert body.release
        self._job, self._mark, self._body, self._release = job, mark, body, body.release
        self._gauge = MarkGauge(body.articulation, body.release, mark)
        self._leg = self._gauge.leg

    def run(self, rehearse: Callable[[Sequence[SimJob]], Iterator[SimResult]]) -> Steering:
        """The best steering that is found."""
        guess, seconds, last_error = self._first_guess(), 0.0, math.inf
        tried: list[tuple[float, Steering, Miss]] = []
        for count in ROUNDS:
            steerings = [guess, *(replace(guess, variation=len(tried) + index) for index in range(1, count))]
            for steering, result in zip(steerings, rehearse(list(map(self._trial, steerings))), strict=True):
                seconds += float(self._job.environment.times(len(result.tracks[0]))[-1])
                miss = self._gauge.miss(result.tracks[0][-1])
                tried.append((self._gauge.error(miss), steering, miss))
                if tried[-1][0] < GOOD_ENOUGH or seconds >= MOST_SECONDS:
                    return min(tried, key=itemgetter(0))[1]
            error, steering, miss = min(tried[-count:], key=itemgetter(0))
            guess = self._corrected(steering, miss, len(tried), is_progress=error < 0.85 * last_error)
            last_error = error
        return min(tried, key=itemgetter(0))[1]

    def _trial(self, steering: Steering) -> SimJob:
        body = replace(self._body, release=replace(self._release, steering=steering))
        return replace(self._job, inputs=(body,))

    def _first_guess(self) -> Steering:
        mark, layout, release = self._mark, self._gauge.layout, self._release
        poses = release.state.poses
        hips = self._gauge.pelvis(poses)
        forward = unit(layout.orientation(poses, 0) @ FORWARD * LEVEL)
        push = release.push.impulse / self._body.articulation.masses.sum() if release.push else 0.0
        driven = unit((release.state.linear[0] + push) * LEVEL + 0.05 * forward)
        offset = None if mark.position is None else (mark.position - hips) * LEVEL
        going = driven if offset is None else unit(offset + 0.1 * self._leg * driven)
        fall = mark.head_direction(hips)
        face = mark.face or (1 if forward @ (going if fall is None else fall) < 0 else -1)
        if fall is None:
            # It falls a little aside from its path, if that saves turning round.
            aside = np.clip(turn_between(going, -face * forward) / 2, -LEEWAY, LEEWAY)
            fall = turned_about_z(float(aside)) @ going
        carry = fall * self._leg * (CARRY_BACKWARDS if face > 0 else CARRY_FORWARDS)
        travel = going * USUAL_TRAVEL * self._leg if offset is None else offset - carry
        return _steering(travel, fall, face, 0)

    def _corrected(self, steering: Steering, miss: Miss, fresh: int, *, is_progress: bool) -> Steering:
        """Where its chances have not helped, they are replaced by the variation `fresh`."""
        is_right_side = miss.face > REACHED_FACE
        share = 0.9 if is_right_side and is_progress else 0.5
        turn = share * float(np.clip(miss.turn, -MOST_CORRECTION, MOST_CORRECTION))
        shift = share * miss.offset / max(float(length(miss.offset)) / self._leg, 1.0)
        fall = turned_about_z(turn) @ steering.fall
        # Turning the fall carries the pelvis round too.
        shift -= np.cross(UP, steering.fall) * turn * CARRY_BACKWARDS * self._leg * miss.offset.any()
        variation = steering.variation if is_right_side and is_progress else fresh
        return _steering(steering.travel + shift, fall, steering.face, variation)
