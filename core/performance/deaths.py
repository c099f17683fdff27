"""Directs a death: fits the chosen performance to the body, its steps, its mark and its beat."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..body.figure import ARMS, LEGS
from ..dynamics.acting import Acting
from ..dynamics.layout import FORWARD
from ..math.transforms import turned_about_z, yaw_of
from ..math.vectors import LEVEL, UP, Array, length, unit
from . import layers
from .captured import landing_on, with_feet_turned_as, with_hands_on_body
from .choice import Chosen, Direction, choose, own_steps, standing_time
from .compiling import compiled
from .grounding import grounded, lying_on_slope
from .marks import Miss
from .performer import Performer
from .record import RATE, Performance, Posture, Timing
from .relaxing import relaxed
from .steps import (
    SLOWING,
    STAGGER_SPEED,
    TURN_PER_STEP,
    WALL_GAP,
    Route,
    farthest,
    room,
    stepping_time,
    steps_needed,
    with_steps,
)

THROWN = 3.2  # m/s: a hit that adds more than this takes a person off their feet
EASING = 0.4  # s in which a body leaves its own pose
CLUTCHING_TIME = 0.9  # s on its feet, at the least
MISPLACED = 0.3  # of a leg's length, by which the feet may stand otherwise than the performance has them
TOGETHER = 0.3  # s: neighbours land further apart than this
HUMAN_PACES = 0.12  # A clip keeps its own timing on a body whose pace is this near to the usual.
STRETCH = {Timing.HOLD: 1.0, Timing.MOVE: 0.25, Timing.FALL: 0.0}


@dataclass(frozen=True, eq=False)
class Death:
    """A choice that has been made, which can be compiled again with a correction."""

    performer: Performer
    direction: Direction
    choice: Chosen

    @classmethod
    def of(cls, performer: Performer, direction: Direction) -> "Death | None":
        """None for a body that falls without acting."""
        behavior, force = direction.behavior, _force(performer, direction)
        is_asked = behavior.stagger.enabled or behavior.clutch.enabled or behavior.dying_time is not None
        if direction.collapses or not direction.name:
            is_wanted = (
                is_asked or not direction.mark.is_open or (behavior.brace.enabled and not direction.collapses)
            )
            if not is_wanted or force > THROWN or not (performer.is_upright or direction.is_under_way):
                return None
        choice = choose(performer, direction)
        return cls(performer, direction, choice) if choice else None

    def compiled(self, miss: Miss | None = None) -> Acting:
        """`miss` is how far earlier tries were from the mark, in all."""
        performer, direction, miss = self.performer, self.direction, miss or Miss()
        performance, steps = self._timed(self._dressed(), miss)
        traits = performance.traits
        if traits.stance in (Posture.SEATED, Posture.AIRBORNE):
            return compiled(performer, direction, self._layered(_in_place(performer, performance)), math.inf)
        if traits.stance is Posture.LYING:
            performance = lying_on_slope(_laid(performer, performance), performer.terrain)
        else:
            performance = self._routed(performance, steps, miss)
        performance = self._layered(performance)
        found = grounded(performance, performer.terrain)
        performance, cut = found.performance, found.cut
        if traits.is_captured and traits.purpose == "death":
            performance = landing_on(performance, performer.terrain)
        if traits.stance is Posture.LYING:
            coarse = performance.sampled(performance.times[::2], RATE / 2)
            performance = relaxed(coarse, performer.terrain, np.zeros((0, 4)))
        for reach in direction.reaches:
            performance = layers.with_reach(performance, reach)
        if direction.collapses:  # as the hips begin to drop
            hips = performance.hips[:, 2] - found.levels
            start = performance.row(standing_time(performance))
            cut = min(cut, performance.times[start + (hips[start:] < 0.88 * hips[start]).argmax()])
        if direction.balance < 1:
            cut = min(cut, direction.balance * performance.lets_go)
        return compiled(performer, direction, performance, cut)

    def _dressed(self) -> Performance:
        """Varied, and put on the performer's body."""
        performer, choice = self.performer, self.choice
        performance = choice.performance.since(choice.entry) if choice.entry else choice.performance
        performance = layers.varied(performance, self.direction.chance("variety"))
        source, performance = performance, performance.on(performer.figure, performer.now.turns[0])
        if performance.traits.is_captured:
            performance = with_hands_on_body(performance, source)
        moving = (Posture.WALKING, Posture.RUNNING)
        if performance.traits.stance in moving and (
            performer.stance in moving or not performance.traits.is_captured
        ):  # It goes as far as its speed takes it.
            own = (
                float(length((performance.hips[1] - performance.hips[0]) * LEVEL))
                * RATE
                / performer.figure.pace
            )
            scale = float(np.clip(performer.speed / max(own, 1e-6), 0.75, 1.3))
            performance = replace(performance, hips=performance.hips * (scale, scale, 1))
        return performance

    def _steps(self, performance: Performance, miss: Miss) -> int:
        performer, direction, stagger = self.performer, self.direction, self.direction.behavior.stagger
        if not standing_time(performance) or performance.traits.stance not in (
            Posture.STANDING,
            Posture.CROUCHING,
        ):
            return 0
        figure, force = performer.figure, _force(performer, direction)
        for_speed = (
            0 if performer.stance is Posture.STANDING else 2 if performer.speed < 3 * figure.pace else 3
        )
        if (aimed := self._aimed_travel(performance, miss)) is not None:
            needed = steps_needed(figure, float(length(aimed)), self.choice.turn, closes=False)
            return min(max(needed, for_speed), direction.most_steps)
        if direction.mark.is_placed:
            return min(
                max(steps_needed(figure, 0, self.choice.turn, closes=False), for_speed), direction.most_steps
            )
        wound = performer.wound_name(direction.hit)
        most = math.ceil(stagger.steps * direction.balance) * stagger.enabled
        most = min(most, 1) if wound == "leg" or force > 0.75 * THROWN else most
        if (direction.name and not direction.collapses) or direction.is_under_way:
            chance = direction.chance("steps")
            is_free = not (own_steps(performance) or performance.traits.is_captured or direction.is_under_way)
            does = is_free and wound not in ("head", "leg") and chance.random() < 0.15 + 0.3 * force
            most = chance.randint(min(2, most), most) * does
        return max(most, for_speed)

    def _timed(self, performance: Performance, miss: Miss) -> tuple[Performance, int]:
        """Retimed to the body's size, to its steps and to the beat.

        Holds stretch, and a free fall does not.
        """
        performer, direction, pace = self.performer, self.direction, self.performer.figure.pace
        steps, behavior = self._steps(performance, miss), direction.behavior
        stretches = np.array([STRETCH[each.timing] for each in performance.phases])
        is_as_made = performance.traits.is_captured and abs(pace - 1) < HUMAN_PACES
        lengths = performance.lengths * (1.0 if is_as_made else pace)
        is_timed = behavior.dying_time is not None and direction.mark.lands is None
        beat = performance.is_down_at if is_timed else performance.lands
        starts = np.cumsum(performance.lengths) - performance.lengths
        before = np.clip((beat - starts) / np.maximum(performance.lengths, 1e-9), 0, 1)
        hold, stands = int(stretches.argmax()), bool(standing_time(performance))
        wanted = behavior.dying_time if direction.mark.lands is None else direction.mark.lands - miss.late
        while wanted is not None and steps and not direction.mark.is_placed:
            if (
                0.85 * stepping_time(steps, pace, performer.speed)
                + 0.8 * (lengths * before)[hold + 1 :].sum()
                < wanted
            ):
                break
            steps -= 1
        least = stepping_time(steps, pace, performer.speed) * bool(steps)
        if stands:
            least = max(least, CLUTCHING_TIME * pace * (behavior.clutch.enabled and wanted is None))
            lengths[hold] = max(lengths[hold], least - lengths[:hold].sum())
            lengths[hold] -= (
                (lengths[: hold + 1].sum() - least) * 0.6 * bool(steps) * (lengths[:hold].sum() < least)
            )
        lands = float(lengths @ before)
        if wanted is None:
            wanted = max([lands, *(reach.end + 0.4 * pace for reach in direction.reaches)])
            for _, time in sorted(direction.neighbours, key=lambda each: each[1]):
                wanted = time + TOGETHER if abs(wanted - time) < TOGETHER else wanted
        if abs(wanted - lands) > 1e-6:
            factors = np.geomspace(0.08, 200, 400)[:, None] ** (stretches * (before > 0))
            tried = lengths * factors
            if stands and steps:
                tried[:, hold] = np.maximum(tried[:, hold], 0.75 * least - tried[:, :hold].sum(1))
            lengths = tried[np.abs(tried @ before - wanted).argmin()]
        return performance.retimed(lengths), steps

    def _facing(self, performance: Performance) -> float:
        """The turn that makes the performance face as the performer does."""
        return self.performer.yaw - (yaw_of(performance.turns[0, 0]) if self.choice.entry else 0.0)

    def _aimed_travel(self, performance: Performance, miss: Miss) -> Array | None:
        """What must be added to the performance's own way, to end on the mark or at the wall."""
        performer, mark, wall = self.performer, self.direction.mark, self.choice.wall
        turn = turned_about_z(self._facing(performance) + self.choice.turn + miss.turn)
        own = turn @ ((performance.hips - performance.hips[0]) * LEVEL).T
        if wall is not None:
            # Its back or its chest comes as far as the wall, and no further.
            up = slice(0, performance.row(performance.lets_go) + 1)
            hulls = performance.figure.hulls(performance.joints[up], performance.turns[up])
            hulls = hulls[:, list(performance.figure.trunk)] - performance.hips[0]
            return np.asarray(wall - unit(wall) * (hulls @ (turn.T @ unit(wall))).max())
        if mark.position is None:
            return None
        return np.asarray((mark.position - performer.hips) * LEVEL + miss.offset - own[:, -1])

    def _routed(self, performance: Performance, steps: int, miss: Miss) -> Performance:
        """Put where the performer stands, eased in from its pose, and carried along its steps."""
        performer, hit, pace = self.performer, self.direction.hit, self.performer.figure.pace
        aimed, origin = self._aimed_travel(performance, miss), performance.hips[0] * LEVEL
        shift = performer.hips * LEVEL - origin + UP * performer.level
        performance = performance.moved(self._facing(performance), origin, shift)
        own_velocity = (performance.hips[1] - performance.hips[0]) * LEVEL * RATE
        velocity = performer.velocity * LEVEL - own_velocity
        if steps:
            velocity += hit.impulse * LEVEL / performer.articulation.masses.sum() if hit else 0.0
            route = self._stagger(performance, steps, velocity, aimed, self.choice.turn + miss.turn)
        else:
            route = self._on_the_spot(performance, velocity, aimed, self.choice.turn + miss.turn)
        # The route turns it about its hips at the route's end, which the travel has not allowed for.
        pivot = (performance.hips[performance.row(route.seconds)] - performance.hips[0]) * LEVEL
        route = replace(route, travel=route.travel + turned_about_z(route.turn) @ pivot - pivot)
        start = performer.pose(RATE)  # The route takes up its level velocity.
        if performance.traits.is_captured and not route.steps and performer.stance is Posture.STANDING:
            performance = with_feet_turned_as(performance, start.turns[0])
        steady = start.hips[0] + np.array(
            [0 * UP, own_velocity / RATE + (start.hips[1] - start.hips[0]) * UP]
        )
        eased = performance.eased_from(steady, start.turns, EASING * pace)
        return with_steps(eased, route, self.direction.chance("steps"))

    def _stagger(
        self, performance: Performance, steps: int, velocity: Array, aimed: Array | None, turn: float
    ) -> Route:
        performer, figure, chance = self.performer, self.performer.figure, self.direction.chance("route")
        pace, speed, travel = figure.pace, float(length(velocity)), aimed
        seconds = min(standing_time(performance), 1.5 * stepping_time(steps, pace))
        if travel is None:
            drift = performer.direction("front") * chance.uniform(0.1, 0.3)
            drift += performer.direction("left") * chance.uniform(-0.2, 0.2)
            distance = 0.9 * STAGGER_SPEED * pace * stepping_time(steps, pace) * chance.uniform(0.9, 1.15)
            distance += max(speed - STAGGER_SPEED * pace, 0) * SLOWING * pace * 0.8
            travel = unit(velocity / pace + drift * (0.3 if speed > 0.2 else 1)) * distance
        way, distance = unit(travel), min(float(length(travel)), farthest(figure, steps, performer.speed))
        if self.choice.wall is None and distance:
            gap = (WALL_GAP + 0.35 * max(float(performer.direction("front") @ way), 0)) * figure.leg
            free = max(room(performer.terrain, performer.hips, way, distance + gap, figure.leg)[0] - gap, 0)
            steps, distance = max(math.ceil(steps * free / distance - 0.1), 1), free
        most, hit = 0.6 + 1.5 * steps * TURN_PER_STEP, self.direction.hit
        wounded = performer.limb_of(hit.body) if hit else None
        first_leg = wounded ^ 1 if wounded is not None and wounded in LEGS else None
        return Route(
            way * distance,
            float(np.clip(turn, -most, most)),
            steps,
            seconds,
            velocity,
            closes=False,
            first_leg=first_leg,
        )

    def _on_the_spot(
        self, performance: Performance, velocity: Array, aimed: Array | None, turn: float
    ) -> Route:
        """It goes down over its own feet. Where those stand unlike the performance's, one is drawn in."""
        performer, figure, pace = self.performer, self.performer.figure, self.performer.figure.pace
        turn, seconds = (
            float(np.clip(turn, -0.6, 0.6)),
            max(min(performance.lets_go, performance.lands, 1.2 * pace), 0.3 * pace),
        )
        if aimed is not None:
            return Route(
                aimed / max(float(length(aimed)) / (0.35 * figure.leg), 1), turn, 0, seconds, velocity
            )
        if performer.stance is not Posture.STANDING or self.choice.entry:
            return Route(velocity * 0.12 * pace, turn, 0, seconds, velocity)
        pivot = performance.hips[0]
        gaps = {
            leg: (
                performer.now.grip(leg)[0] - pivot - turned_about_z(turn) @ (performance.grip(leg)[0] - pivot)
            )
            * LEVEL
            for leg in LEGS
        }
        middle, stands = np.mean(list(gaps.values()), axis=0), min(standing_time(performance), 0.55 * pace)
        is_apart = length(gaps[LEGS[0]] - gaps[LEGS[1]]) > MISPLACED * figure.leg
        if not (
            is_apart and stands > 0.3 * pace and performance.planted[: performance.row(stands), 2:].all()
        ):
            return Route(middle, turn, 0, seconds, velocity)
        push = unit(self.direction.hit.impulse) if self.direction.hit else 0 * UP
        staying = max(
            LEGS, key=lambda leg: float(gaps[leg] @ (push + 0.3 * unit(performance.hips[-1] - pivot)))
        )
        return Route(gaps[staying], turn, 1, stands, velocity, lurch=0.4, first_leg=staying ^ 1)

    def _layered(self, performance: Performance) -> Performance:
        performer, direction = self.performer, self.direction
        if direction.behavior.clutch.enabled and not direction.is_under_way:
            until = min(performance.lets_go, performance.lands - 0.5 * performer.figure.pace)
            performance = _clutching(performer, direction, performance, until)
        if not performance.traits.is_captured:
            performance = layers.with_overlap(performance, direction.chance("overlap"))
        return layers.with_touches(performance, performer.wound(direction.hit))


def clutch_alone(performer: Performer, direction: Direction) -> Acting:
    """For a body that falls without a performance: only the hand, the trunk and the head act."""
    seconds = (direction.behavior.dying_time or CLUTCHING_TIME * performer.figure.pace) + 0.3
    held = performer.now.sampled(np.zeros(round((seconds + 0.4) * RATE)), RATE)
    held = replace(held, strengths=0 * held.strengths, cues={"physics": 0.0})
    held = layers.with_touches(
        _clutching(performer, direction, held, seconds), performer.wound(direction.hit)
    )
    return replace(compiled(performer, direction, held, math.inf), is_whole=False)


def _force(performer: Performer, direction: Direction) -> float:
    impulse = float(length(direction.hit.impulse)) if direction.hit else 0.0
    return impulse / float(performer.articulation.masses.sum()) / performer.figure.pace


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
        legs = [body for leg in LEGS for body in figure.families[figure.limbs[leg].upper]]
        turns[:, legs] = start.turns[0, legs]
    performance = replace(performance, hips=np.tile(start.hips[0], (len(turns), 1)), turns=turns)
    return performance.eased_from(start.hips[:1], start.turns[:1], 0.6 * EASING * figure.pace)


def _laid(performer: Performer, performance: Performance) -> Performance:
    """Along the body as it lies. The further it has to roll over, the longer it takes to get into it."""
    start, figure = performer.pose(RATE), performer.figure
    ways = [(each.joints[0, figure.head] - each.hips[0]) * LEVEL for each in (performance, start)]
    yaw = math.atan2(float(np.cross(*ways)[2]), float(ways[0] @ ways[1]))
    origin = performance.hips[0] * LEVEL
    performance = performance.moved(yaw, origin, performer.hips * LEVEL - origin + UP * performer.level)
    roll = 0.5 - 0.5 * float(performance.turns[0, 0] @ FORWARD @ (start.turns[0, 0] @ FORWARD))
    lead = np.zeros(round(0.9 * roll * figure.pace * RATE))
    performance = performance.sampled(np.append(lead, performance.times))
    seconds = len(lead) / RATE + EASING * figure.pace
    performance.planted[: performance.row(seconds)] = False
    return performance.eased_from(start.hips, start.turns, seconds)
