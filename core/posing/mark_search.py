"""Searches for the steps and the fall that end on a mark.

Nothing pulls the body there. Each trial is an ordinary fall with other steps. The next trial moves the end of
those steps by as much as the last one missed, and draws its chances anew if that does not help.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..dynamics.actor import Actor
from ..dynamics.job import SimJob, SimResult, Steering, on_frame
from ..dynamics.layout import FORWARD
from ..dynamics.scheduler import Scheduler
from ..math.vectors import LEVEL, UP, Array, length, unit
from .feet import turned_about_z
from .marks import REACHED_FACE, FallMark, MarkGauge, Miss
from .route import turn_between

MOST_TRIALS = 10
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

    def run(self, rehearse: Callable[[SimJob], SimResult]) -> Steering:
        """The best steering that is found."""
        steering, seconds = self._first_guess(), 0.0
        tried: list[tuple[float, Steering]] = []
        while len(tried) < MOST_TRIALS and seconds < MOST_SECONDS:
            body = replace(self._body, release=replace(self._release, steering=steering))
            track = rehearse(replace(self._job, inputs=(body,))).tracks[0]
            seconds += float(self._job.environment.times(len(track))[-1])
            miss = self._gauge.miss(track[-1])
            error = self._gauge.error(miss)
            is_progress = not tried or error < 0.85 * tried[-1][0]
            tried.append((error, steering))
            if error < GOOD_ENOUGH:
                break
            steering = self._corrected(steering, miss, is_progress=is_progress)
        return min(tried, key=lambda pair: pair[0])[1]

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

    def _corrected(self, steering: Steering, miss: Miss, *, is_progress: bool) -> Steering:
        is_right_side = miss.face > REACHED_FACE
        share = 0.9 if is_right_side and is_progress else 0.5
        turn = share * float(np.clip(miss.turn, -MOST_CORRECTION, MOST_CORRECTION))
        shift = share * miss.offset / max(float(length(miss.offset)) / self._leg, 1.0)
        fall = turned_about_z(turn) @ steering.fall
        # Turning the fall carries the pelvis round too.
        shift -= np.cross(UP, steering.fall) * turn * CARRY_BACKWARDS * self._leg * miss.offset.any()
        variation = steering.variation + (not (is_right_side and is_progress))
        return _steering(steering.travel + shift, fall, steering.face, variation)
