"""Directs a death: fits the chosen performance to the body, its steps, its mark and its beat."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..body.figure import ARMS
from ..dynamics.acting import Acting
from ..dynamics.layout import FORWARD
from ..dynamics.terrain import Terrain
from ..math.transforms import smoothstep, turn_between
from ..math.vectors import LEVEL, UP, length, unit
from ..model.performance import AUTO
from . import builds, layers
from .captured import landing_on, with_hands_on_body
from .choice import Chosen, choose
from .compiling import compiled
from .crawling import crawled, is_crawl
from .direction import Direction
from .grounding import grounded, lying_on_slope
from .marks import Miss
from .measures import lying_way, standing_time
from .passing import on_surface, passing_through
from .paths import FloorPlan
from .performer import Performer
from .record import RATE, Performance, Posture
from .relaxing import relaxed
from .routes import EASING, THROWN, Router
from .steps import room
from .timing import CLUTCHING_TIME, timed, with_last_breath

HARD = 1.8  # m/s that a hit adds: from this on, it can carry a body over what is in its way
SETTING_OFF = 2.5  # s
TAKE = "/take "


def take_seed(seed: str, take: int) -> str:
    return f"{seed}{TAKE}{take}" if take else seed


@dataclass(frozen=True, eq=False)
class Death:
    """A choice that has been made, which can be compiled again with a correction."""

    performer: Performer
    direction: Direction
    choice: Chosen

    @classmethod
    def of(cls, performer: Performer, direction: Direction) -> "Death | None":
        """None for a body that falls without acting."""
        if direction.slumps and direction.mark.is_open and performer.force(direction.hit) < THROWN:
            leaning = replace(direction, name=AUTO, collapses=False, library=(), uses_built_in=True)
            if performer.is_upright and (choice := choose(performer, leaning)):
                return cls(performer, leaning, choice)
        direction = replace(direction, slumps=False)
        behavior, force = direction.behavior, performer.force(direction.hit)
        is_asked = behavior.stagger.enabled or behavior.clutch.enabled or behavior.dying_time is not None
        if direction.collapses or not direction.name:
            is_wanted = (
                is_asked or not direction.mark.is_open or (behavior.brace.enabled and not direction.collapses)
            )
            if not is_wanted or force > THROWN or not (performer.is_upright or direction.is_under_way):
                return None
        is_free = direction.mark.is_open and direction.name in ("", AUTO) and not direction.poses
        if is_free and not is_asked and _is_thrown_over(performer, direction):
            return None
        direction = _with_floor_plan(performer, direction)
        choice = choose(performer, direction)
        # It must fall on the side of its end pose.
        if choice and direction.poses and not direction.mark.face:
            face = float((performer.figure.read(direction.poses[-1].poses[None])[1][0, 0] @ FORWARD)[2])
            if abs(face) > 0.8 and face * (choice.performance.turns[-1, 0] @ FORWARD)[2] < 0.3:
                direction = replace(direction, mark=replace(direction.mark, face=round(face)))
                choice = choose(performer, direction)
        return cls(performer, direction, choice) if choice else None

    def compiled(self, miss: Miss | None = None) -> Acting:
        """`miss` is how far earlier tries were from the mark, in all."""
        performer, direction, miss = self.performer, self.direction, miss or Miss()
        performance, router = self.dressed(), Router(performer, direction, self.choice)
        if performance.traits.stance is Posture.LYING:
            performance = self._crawling(performance, miss)
        performance, steps = timed(performance, performer, direction, router.steps(performance, miss), miss)
        traits = performance.traits
        if traits.stance in (Posture.SEATED, Posture.AIRBORNE):
            performance = self._directed(self._layered(_in_place(performer, performance)), miss)
            return compiled(performer, direction, performance, math.inf)
        if traits.stance is Posture.LYING:
            performance = lying_on_slope(_laid(performer, performance), performer.terrain)
        else:
            performance = router.routed(performance, steps, miss)
        if len(direction.floor.walls) and (steps or traits.stance is Posture.LYING):
            arrives = standing_time(performance) if steps else performance.lets_go
            performance = replace(performance, cues={**performance.cues, "arrives": arrives})
        own = performance = self._layered(performance)
        if traits.purpose == "death":
            performance = builds.with_bulk_clear(performance)
        is_free = direction.mark.is_open and not traits.is_captured
        overbalances = builds.overbalances_at(own, performance) if is_free else math.inf
        if traits.is_captured and traits.purpose == "death":
            performance = landing_on(performance, performer.terrain)
        found = grounded(performance, performer.terrain)
        performance, cut = found.performance, min(found.cut, overbalances)
        cut = min(cut, router.trips_at(performance)) if steps else cut
        if traits.stance is Posture.LYING:
            performance = _rolled_into(performance, performer.terrain, is_long=direction.mark.is_placed)
        performance = self._directed(performance, miss)
        if direction.collapses:  # as the hips begin to drop
            hips = performance.hips[:, 2] - found.levels
            start = performance.row(standing_time(performance))
            cut = min(cut, performance.times[start + (hips[start:] < 0.88 * hips[start]).argmax()])
        if direction.balance < 1:
            cut = min(cut, direction.balance * performance.lets_go)
        return compiled(performer, direction, performance, cut)

    def dressed(self) -> Performance:
        """Varied, and put on the performer's body."""
        performer, choice = self.performer, self.choice
        performance = choice.performance.since(choice.entry) if choice.entry else choice.performance
        # A clip plays as it was made, until the artist asks for another take.
        if not performance.traits.is_captured or TAKE in self.direction.seed:
            performance = layers.varied(performance, self.direction.chance("variety"))
        source, performance = performance, performance.on(performer.figure, performer.now.turns[0])
        if performance.traits.is_captured:
            performance = with_hands_on_body(performance, source)
        moving = (Posture.WALKING, Posture.RUNNING)
        if performance.traits.stance in moving and (
            performer.stance in moving or not performance.traits.is_captured
        ):
            # It goes as far as its speed takes it.
            own = float(length((performance.hips[1] - performance.hips[0]) * LEVEL)) * RATE
            own /= performer.figure.pace
            scale = float(np.clip(performer.speed / max(own, 1e-6), 0.75, 1.3))
            performance = replace(performance, hips=performance.hips * (scale, scale, 1))
        return performance

    def _crawling(self, performance: Performance, miss: Miss) -> Performance:
        performer, mark = self.performer, self.direction.mark
        if mark.position is None or not is_crawl(performance):
            return performance
        way = self.direction.floor.way_to((mark.position - performer.hips) * LEVEL + miss.offset)
        return crawled(
            performance,
            way,
            lying_way(performer.now, 0),
            mark.head_direction(performer.hips),
            self.direction.floor,
        )

    def _directed(self, performance: Performance, miss: Miss) -> Performance:
        """With what must hold exactly, and so goes on last."""
        direction = self.direction
        if direction.mark.stills is not None:
            performance = with_last_breath(performance, direction.mark.stills - miss.lingers)
        performance = passing_through(performance, self.performer.figure, direction.poses)
        for reach in direction.reaches:
            performance = on_surface(layers.with_reach(performance, reach), reach, self.performer.terrain)
        return performance

    def _layered(self, performance: Performance) -> Performance:
        performer, direction = self.performer, self.direction
        if direction.behavior.clutch.enabled and not direction.is_under_way:
            until = min(performance.lets_go, performance.lands - 0.5 * performer.figure.pace)
            performance = _clutching(performer, direction, performance, until)
        if not performance.traits.is_captured:
            if performance.traits.stance is Posture.STANDING and not performance.traits.leans_on:
                performance = layers.with_struggle(performance, direction.chance("struggle"))
            performance = layers.with_overlap(performance, direction.chance("overlap"))
            if performance.traits.purpose == "death" and not performance.traits.leans_on:
                performance = builds.with_loads_held(builds.with_balance(performance))
        if self.choice.entry:  # A hand that is on the body by then has yet to get there.
            shares = smoothstep(performance.times / (EASING * performer.figure.pace))
            performance = replace(performance, touches=performance.touches * shares[:, None, None])
        return layers.with_touches(performance, performer.wound(direction.hit))


def _with_floor_plan(performer: Performer, direction: Direction) -> Direction:
    """A mark that is in a wall or shut off moves to the nearest place that it can get to."""
    mark, leg = direction.mark, performer.figure.leg
    if mark.position is None or math.isinf(performer.level):
        return direction
    start = performer.hips * LEVEL + UP * performer.level
    offset, headroom = (mark.position - start) * LEVEL, 0.7 if performer.stance is Posture.LYING else 1.9
    distance = float(length(offset))
    floor = direction.floor  # A preview passes its last, which serves until the mark has gone some way.
    if not floor.goal.any() or length(floor.goal - offset) > (1 if floor.is_empty else 3) * leg:
        others = direction.others(distance + 4 * leg, min(1.3 * distance / performer.figure.pace, 6.0))
        floor = FloorPlan.of(performer.terrain, start, mark.position, leg, others, headroom * leg)
    shift = floor.nearest(offset) - offset
    towards = None if mark.head_towards is None else mark.head_towards + shift
    return replace(
        direction, floor=floor, mark=replace(mark, position=mark.position + shift, head_towards=towards)
    )


def _is_thrown_over(performer: Performer, direction: Direction) -> bool:
    """Whether a hard hit drives the hips straight into a railing or a table, which acting would stop at."""
    if direction.hit is None or performer.force(direction.hit) < HARD or not performer.is_upright:
        return False
    terrain, hips, leg = performer.terrain, performer.hips, performer.figure.leg
    way, reach = unit(direction.hit.impulse * LEVEL), 0.6 * leg
    is_blocked = room(terrain, hips, way, reach, leg)[0] < reach
    return is_blocked and not terrain.cast(hips + UP * 0.5 * leg, way, 1.2 * reach)


def clutch_alone(performer: Performer, direction: Direction) -> Acting:
    """For a body that falls without a performance: only the hand, the trunk and the head act."""
    seconds = (direction.behavior.dying_time or CLUTCHING_TIME * performer.figure.pace) + 0.3
    held = performer.now.sampled(np.zeros(round((seconds + 0.4) * RATE)), RATE)
    held = replace(held, strengths=0 * held.strengths, cues={"physics": 0.0})
    held = layers.with_touches(
        _clutching(performer, direction, held, seconds), performer.wound(direction.hit)
    )
    return replace(compiled(performer, direction, held, math.inf), is_whole=False)


def _clutching(
    performer: Performer, direction: Direction, performance: Performance, until: float
) -> Performance:
    """With the free hand that is nearer to the wound, or that the performance has there already."""
    wound, busy = performer.wound(direction.hit), performer.busy_arms(direction.hit)
    aside = float(wound.point[0]) / performer.figure.leg if wound else 0.0
    arms = [arm for arm in ARMS if arm in performer.figure.limbs]
    if not arms:
        return performance
    arm = max(
        arms, key=lambda arm: (arm not in busy, performance.touches[:, arm].max(), aside * (1 - 2 * arm))
    )
    return layers.with_clutch(performance, arm, direction.behavior.clutch.curl, until)


def _in_place(performer: Performer, performance: Performance) -> Performance:
    """One who sits keeps its seat and its legs. One in the air is flown by physics."""
    start, figure = performer.pose(RATE), performer.figure
    performance = performance.moved(performer.yaw, 0 * UP, 0 * UP)
    turns = performance.turns.copy()
    if performance.traits.stance is Posture.SEATED:
        turns[:, figure.leg_bodies] = start.turns[0, figure.leg_bodies]
    performance = replace(performance, hips=np.tile(start.hips[0], (len(turns), 1)), turns=turns)
    return performance.eased_from(start.hips[:1], start.turns[:1], 0.6 * EASING * figure.pace)


def _rolled_into(performance: Performance, terrain: Terrain, *, is_long: bool) -> Performance:
    """Relaxing is dear, so a long crawl has it only while the body rolls over and sets off."""
    coarse = performance.sampled(performance.times[::2], RATE / 2)
    stop = coarse.row(SETTING_OFF * performance.figure.pace) if is_long else len(coarse.hips)
    start = relaxed(coarse.sampled(coarse.times[:stop]), terrain, np.zeros((0, 4)))
    coarse.hips[:stop], coarse.turns[:stop] = start.hips, start.turns
    return replace(coarse)


def _laid(performer: Performer, performance: Performance) -> Performance:
    """Along the body as it lies. The further it has to roll over, the longer it takes to get into it."""
    start, figure = performer.pose(RATE), performer.figure
    ways = [(each.joints[0, figure.head] - each.hips[0]) * LEVEL for each in (performance, start)]
    yaw = turn_between(*ways)
    origin = performance.hips[0] * LEVEL
    performance = performance.moved(yaw, origin, performer.hips * LEVEL - origin + UP * performer.level)
    roll = 0.5 - 0.5 * float(performance.turns[0, 0] @ FORWARD @ (start.turns[0, 0] @ FORWARD))
    lead = np.zeros(round(1.6 * roll * figure.pace * RATE))
    performance = performance.sampled(np.append(lead, performance.times))
    seconds = len(lead) / RATE + EASING * figure.pace
    performance.planted[: performance.row(seconds)] = False
    # The legs straighten first, or it would have to climb over its own knees.
    legs = figure.leg_bodies
    eased = performance.eased_from(start.hips, start.turns, seconds)
    return layers.with_pose(eased, performance.turns, legs, smoothstep(performance.times / (0.5 * seconds)))
