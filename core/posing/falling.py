"""Gives a ragdoll what it acts: a performance, aimed at its mark, and what varies from take to take."""

import math
import random
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..body.figure import HUMAN_LEG
from ..digest import Memo, digest
from ..dynamics.acting import Acting, MusclePose, Release
from ..dynamics.actor import Actor
from ..dynamics.articulation import Articulation, MotionState
from ..dynamics.impulse import Push
from ..dynamics.layout import read_layout
from ..dynamics.scheduler import Scheduler
from ..dynamics.terrain import Terrain
from ..math.transforms import moved, rotation, smoothstep
from ..math.vectors import LEVEL, UP, Array, length, unit
from ..model.behavior import Behavior
from ..model.ragdoll import Ragdoll
from ..performance.deaths import Death, clutch_alone
from ..performance.direction import Direction
from ..performance.flinch import plan_flinch, with_upper_flinch
from ..performance.marks import MarkGauge, Miss
from ..performance.passing import KeyPose, windows
from ..performance.performer import Performer

SHAPING = ("preset", "tone", "fade", "tipping", "straighten", "balance")
TRIES = 4  # falls that are simulated to reach a mark, at the most
GOOD_ENOUGH = 0.62  # of the error at which a mark counts as reached
JERK = 1.0  # m/s: a hit that adds less than this only jerks a body that is dying on its feet
PASSIVE_FALL = 0.7  # s after which a body that does not act is down
KEPT_UP = 0.2  # s by which such a hit puts off its fall

# What makes one take differ from another, besides its seed.
HIT_TURN = math.radians(20)  # the most, to either side
HIT_CHANGE = 0.15  # of its strength
LEAN = 0.3, 0.7  # m/s at the top of a body of human size
TWIST = 1.5  # rad/s, the most
HUMAN_REACH = 1.0  # m from the centre of mass to the farthest point
LIVELY = 1.0  # m/s: a body that is slower than this in mid-fall is nudged less

Result = TypeVar("Result")
Others = Callable[[float, float], Array]
_NOBODY = Direction().others
_deaths = Memo[dict[str, Any]](512)


def fall_settings(ragdoll: Ragdoll, behavior: Behavior) -> tuple[Ragdoll, Behavior]:
    """With what the player does not read at its default, so that editing that solves nothing again."""
    reflexes = Behavior(brace=behavior.brace, writhe=behavior.writhe, dying_time=behavior.dying_time)
    return Ragdoll(**{name: getattr(ragdoll, name) for name in SHAPING}), reflexes


def with_wound(articulation: Articulation, poses: Array, hit: Push) -> Push:
    """The hit, with a position. Where it has none, that is where it enters the struck body."""
    if hit.position is not None:
        return hit
    centre, back = poses[hit.body, :3, 3], -unit(hit.impulse)
    depth = ((moved(poses[hit.body], articulation.bodies[hit.body].points) - centre) @ back).max()
    return replace(hit, position=np.asarray(centre + back * depth))


def perform(scheduler: Scheduler, actor: Actor, frame: int, direction: Direction, terrain: Terrain) -> bool:
    """Direct a ragdoll that has just been added or pushed on this frame. Return whether it acts."""
    release, articulation = actor.release, actor.articulation
    assert release
    layout = read_layout(articulation, release.rest_angles) if articulation.joints else None
    state, mark = scheduler.starting_state(actor, frame), direction.mark
    if layout and layout.is_humanoid and release.ragdoll.tone and scheduler.gravity(frame)[2] < 0:
        performer, age = Performer(articulation, layout, state, terrain), scheduler.age(actor, frame)
        key = digest([performer, replace(direction, library=(), others=_NOBODY)]), direction.library
        choose = partial(_chosen, performer, direction)
        if death := _remembered(key, direction.others, choose) if direction.balance else None:
            _aim(scheduler, actor, frame, death, direction.others, age)
            return True
        if direction.behavior.clutch.enabled and not direction.is_under_way:
            _assign(actor, articulation, clutch_alone(performer, direction), age)
    _key_poses(actor, direction.poses, scheduler.age(actor, frame))
    if mark.position is not None and actor.release:
        actor.release = replace(actor.release, leans=unit((mark.position - state.poses[0, :3, 3]) * LEVEL))
    return False


def _remembered(key: Hashable, others: Others, work: Callable[[Others], Result]) -> Result:
    """An earlier result serves while the other characters are where they were when it asked about them."""
    known, asked = _deaths.get(key, dict), []

    def noting(distance: float, seconds: float) -> Array:
        asked.append((distance, seconds, points := others(distance, seconds)))
        return points

    if not known or not all(np.array_equal(others(*question), then) for *question, then in known["asked"]):
        known.update(result=work(noting), asked=asked)
    result: Result = known["result"]
    return result


def _among(death: Death, others: Others) -> Death:
    return replace(death, direction=replace(death.direction, others=others))


def _chosen(performer: Performer, direction: Direction, others: Others) -> Death | None:
    """It is returned without the others, through which it would keep the whole shot in memory."""
    death = Death.of(performer, replace(direction, others=others))
    return death and _among(death, _NOBODY)


def _compiled(death: Death, aim: Miss, others: Others) -> Acting:
    return _among(death, others).compiled(aim)


def _assign(actor: Actor, articulation: Articulation, acting: Acting, age: float) -> None:
    assert actor.release
    actor.release = replace(
        actor.release, acting=acting.retimed(lambda times: times + age), drops_at_once=False
    )
    actor.articulation = articulation.widen_limits(acting.poses)


def _key_poses(actor: Actor, keys: tuple[KeyPose, ...], age: float) -> None:
    """Leave to the muscles those poses that its performance has not reached as it lets go."""
    release, poses = actor.release, []
    if not (keys and release and actor.articulation.joints):
        return
    actor.articulation = actor.articulation.widen_limits(np.array([each.poses for each in keys]))
    acting = release.acting if release.acting and release.acting.name else None
    pace = (
        math.sqrt(read_layout(actor.articulation, release.rest_angles).leg_length / HUMAN_LEG)
        if acting
        else 1
    )
    for key, (before, after) in zip(keys, windows(keys, pace), strict=True):
        reached = left = age + key.time
        if key is keys[-1] and reached > (acting.lands - 0.1 if acting else age + PASSIVE_FALL):
            left = max(reached, acting.ages[-1] if acting else 0.0) + after
        if not acting or reached > acting.lets_go:
            ages = reached - before, reached - 0.3 * before, left + 0.1 * after, left + after
            poses.append(MusclePose(actor.articulation.angles(key.poses), ages))
    actor.release = replace(release, key_poses=tuple(poses))


def _aim(scheduler: Scheduler, actor: Actor, frame: int, death: Death, others: Others, age: float) -> None:
    """Only the landing is left to physics, so a mark is mostly met at once.

    Else the aim moves by the miss.
    """
    articulation, mark, aim = actor.articulation, death.direction.mark, Miss()
    gauge, tried = MarkGauge(articulation, death.performer.layout, mark), list[tuple[float, Acting]]()
    for _ in range(TRIES):
        acting = _remembered((death, digest(aim)), others, partial(_compiled, death, aim))
        _assign(actor, articulation, acting, age)
        _key_poses(actor, death.direction.poses, age)
        if mark.is_open:
            return
        frames = math.ceil((max(acting.ages[-1], mark.stills or 0.0) + 3) / scheduler.seconds(frame))
        job = scheduler.job_alone(actor, frames, mark.position)
        track = scheduler.solver.simulate([job])[0].tracks[0]
        miss = gauge.miss(track, job.environment.times(len(track)))
        tried.append((gauge.error(miss), acting))
        if tried[-1][0] < GOOD_ENOUGH or (len(tried) > 1 and abs(tried[-1][0] - tried[-2][0]) < 0.02):
            break
        late, lingers = aim.late + miss.late, aim.lingers + miss.lingers
        aim = Miss(aim.offset + 0.9 * miss.offset, aim.turn + 0.9 * miss.turn, late=late, lingers=lingers)
    _assign(actor, articulation, min(tried, key=lambda each: each[0])[1], age)
    _key_poses(actor, death.direction.poses, age)


def is_carried(scheduler: Scheduler, actor: Actor, frame: int, margin: float = 0.15) -> bool:
    """Whether it is on its performance, which holds it up for some seconds yet. Settle its track first."""
    acting, age = actor.release and actor.release.acting, scheduler.age(actor, frame)
    if not acting or age > acting.lets_go - margin:
        return False
    return bool(
        length((acting.at(age)[0] - actor.poses(frame))[0, :3, 3]) < 0.1 * actor.articulation.radii[0]
    )


def is_jerked(scheduler: Scheduler, actor: Actor, frame: int) -> bool:
    """Whether a light hit would only make it flinch, since it is still dying on its feet or its knees."""
    acting = actor.release and actor.release.acting
    if not (acting and acting.name) or actor.gone is not None or scheduler.age(actor, frame) > acting.lets_go:
        return False
    return is_carried(scheduler, actor, frame)


def jerk(scheduler: Scheduler, actor: Actor, frame: int, push: Push, *, may_wait: bool) -> bool:
    """Make a dying body flinch from a light hit, and stay up longer. Return whether it did."""
    release, articulation = actor.release, actor.articulation
    if length(push.impulse) > JERK * articulation.masses.sum() or not is_jerked(scheduler, actor, frame):
        return False
    assert release and release.acting
    scheduler.push(actor, frame, None)
    acting, age = release.acting, scheduler.age(actor, frame)
    layout = read_layout(articulation, release.rest_angles)
    sinking = (acting.at(age)[0] - acting.at(age + 0.3)[0])[0, 2, 3] / layout.leg_length

    wait = KEPT_UP * (may_wait and sinking < 0.15)
    acting = acting.retimed(lambda times: times + wait * smoothstep((times - age) / (1.5 * KEPT_UP)))
    flinch = plan_flinch(articulation, layout, actor.poses(frame), push, 1.5)
    poses = with_upper_flinch(articulation, layout, acting.poses, flinch, acting.ages - age)
    actor.release = replace(release, acting=replace(acting, poses=poses))
    return True


def varied_hit(hit: Push, seed: str) -> Push:
    """A new seed alone changes little where a hit decides the fall, so a take also turns the hit a little."""
    chance = random.Random(f"{seed}/hit")
    turn = rotation(UP, chance.uniform(-HIT_TURN, HIT_TURN))
    return replace(hit, impulse=turn @ hit.impulse * (1 + chance.uniform(-HIT_CHANGE, HIT_CHANGE)))


def with_lean(release: Release, articulation: Articulation) -> Release:
    """A take of a passive fall starts with a slight lean and twist."""
    state = release.state
    linear, spin = _lean_and_twist(articulation, state.poses, release.seed)
    return replace(release, state=MotionState(state.poses, state.linear + linear, state.angular + spin))


def nudges(articulation: Articulation, state: MotionState, seed: str) -> list[Push]:
    """The pushes that start a take in the middle of a fall. A body that lies still gets none."""
    share = min(float(np.average(length(state.linear), weights=articulation.masses)) / LIVELY, 1.0)
    impulses = _lean_and_twist(articulation, state.poses, seed)[0] * articulation.masses[:, None] * share
    return [Push(body, impulse) for body, impulse in enumerate(impulses) if impulse.any()]


def _lean_and_twist(articulation: Articulation, poses: Array, seed: str) -> tuple[Array, Array]:
    """Each body's velocity, and the spin of all, as the whole turns about the ground beneath it."""
    chance, centre = random.Random(f"{seed}/lean"), articulation.centre(poses)
    reach = float((length(poses[:, :3, 3] - centre) + articulation.radii).max())
    pace = math.sqrt(reach / HUMAN_REACH)  # Large bodies move faster, and turn more slowly.
    heading = chance.uniform(0, math.tau)
    axis = np.array([math.cos(heading), math.sin(heading), 0.0])
    spin = axis * chance.uniform(*LEAN) * pace / (2 * reach) + UP * chance.uniform(-TWIST, TWIST) / pace
    pivot = np.append(centre[:2], articulation.lowest(poses))
    return np.cross(spin, poses[:, :3, 3] - pivot), spin
