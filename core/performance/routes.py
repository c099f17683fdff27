"""Plans the way that a dying character takes on its feet: how many steps, where to, and round what."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..body.figure import LEGS
from ..math.transforms import smoothstep, turn_between, turned_about_z, yaw_of
from ..math.vectors import LEVEL, UP, Array, length, norm, unit
from .captured import with_feet_turned_as
from .choice import LONG_WAY, Chosen
from .direction import Direction
from .marks import Miss
from .measures import can_step, own_steps, standing_time
from .paths import freest, resampled_way, way_length
from .performer import Performer
from .record import RATE, Performance, Posture
from .steps import (
    HASTE,
    SLOWING,
    STAGGER_SPEED,
    TURN_PER_STEP,
    WALL_GAP,
    Route,
    farthest,
    room,
    run_out,
    stepping_time,
    steps_needed,
    still_felt,
    with_steps,
)

THROWN = 3.2  # m/s: a hit that adds more than this takes a person off their feet
EASING = 0.4  # s in which a body leaves its own pose
FOOTWORKS = 6  # that are tried, for one that steps over a body without tripping
# Lengths are shares of a leg's.
MISPLACED = 0.3  # by which the feet may stand otherwise than the performance has them
TRIPPING = 0.07  # A foot that comes this near to another body is caught by it.


@dataclass(frozen=True, eq=False)
class Router:
    performer: Performer
    direction: Direction
    choice: Chosen

    def steps(self, performance: Performance, miss: Miss) -> int:
        performer, direction, stagger = self.performer, self.direction, self.direction.behavior.stagger
        if not can_step(performance):
            return 0
        figure, force = performer.figure, performer.force(direction.hit)
        walks = performance.traits.stance is Posture.WALKING  # It has steps of its own.
        must_stop = performer.stance is not Posture.STANDING and not walks
        for_speed = must_stop * (2 + (performer.speed >= 3 * figure.pace))
        if (aimed := self.aimed_travel(performance, miss)) is not None or direction.mark.is_placed:
            return min(max(self._steps_to(performance, aimed, miss), for_speed), direction.most_steps)
        if walks:
            return 0
        wound = performer.wound_name(direction.hit)
        most = math.ceil(stagger.steps * direction.balance) * stagger.enabled
        most = min(most, 1) if wound == "leg" or force > 0.75 * THROWN else most
        if (direction.name and not direction.collapses) or direction.is_under_way:
            chance = direction.chance("steps")
            is_free = not (own_steps(performance) or performance.traits.is_captured or direction.is_under_way)
            does = is_free and wound not in ("head", "leg") and chance.random() < 0.15 + 0.3 * force
            most = chance.randint(min(2, most), most) * does
        return max(most, for_speed)

    def _steps_to(self, performance: Performance, aimed: Array | None, miss: Miss) -> int:
        figure, speed, lands = self.performer.figure, self.performer.speed, self.direction.mark.lands
        distance = 0.0 if aimed is None else way_length(self._way(performance, aimed, miss))
        if aimed is not None and steps_needed(figure, distance, self.choice.turn, closes=False):
            # These steps replace its own, and so must cover that way too.
            distance = max(distance, norm(aimed + self._own_way(performance, miss)))
        distance -= 0.5 * min(run_out(figure, speed), distance)  # A runner's strides are long.
        steps = steps_needed(figure, distance, self.choice.turn, closes=False)
        falling = (performance.lands - standing_time(performance)) * figure.pace
        while (  # To meet a beat it takes fewer and longer ones.
            lands is not None
            and steps > 2
            and HASTE * stepping_time(steps, figure.pace, speed) + falling > lands
            and farthest(figure, steps - 1) > distance
        ):
            steps -= 1
        return steps

    def _facing(self, performance: Performance) -> float:
        """The turn that makes the performance face as the performer does."""
        return self.performer.yaw - (yaw_of(performance.turns[0, 0]) if self.choice.entry else 0.0)

    def aimed_travel(self, performance: Performance, miss: Miss) -> Array | None:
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

    def placed(self, performance: Performance) -> Performance:
        """Put where the performer stands, and facing as it does."""
        performer, origin = self.performer, performance.hips[0] * LEVEL
        shift = performer.hips * LEVEL - origin + UP * performer.level
        return performance.moved(self._facing(performance), origin, shift)

    def route(self, performance: Performance, steps: int, miss: Miss) -> Route:
        """What is added to the way of the performance, once that is `placed`."""
        performer, hit, turn = self.performer, self.direction.hit, self.choice.turn + miss.turn
        aimed, placed = self.aimed_travel(performance, miss), self.placed(performance)
        velocity = performer.velocity * LEVEL - _velocity(placed)
        if steps:
            kick = hit.impulse * LEVEL / performer.articulation.masses.sum() if hit else 0 * UP
            velocity += still_felt(kick, velocity)
            way = None if aimed is None else self._way(performance, aimed, miss)
            route = self._stagger(placed, steps, velocity, way, turn)
        else:
            route = self._on_the_spot(placed, velocity, aimed, turn)
        # The route turns it about its hips at the route's end, which the travel has not allowed for.
        pivot = (placed.hips[placed.row(route.seconds)] - placed.hips[0]) * LEVEL
        return replace(route, travel=route.travel + turned_about_z(route.turn) @ pivot - pivot)

    def routed(self, performance: Performance, steps: int, miss: Miss) -> Performance:
        """Put where the performer stands, eased in from its pose, and carried along its steps."""
        performer, pace = self.performer, self.performer.figure.pace
        route, performance = self.route(performance, steps, miss), self.placed(performance)
        own_velocity = _velocity(performance)
        start = performer.pose(RATE)  # The route takes up its level velocity.
        if performance.traits.is_captured and not route.steps and performer.stance is Posture.STANDING:
            performance = with_feet_turned_as(performance, start.turns[0])
        steady = start.hips[0] + np.array(
            [0 * UP, own_velocity / RATE + (start.hips[1] - start.hips[0]) * UP]
        )
        eased = performance.eased_from(steady, start.turns, EASING * pace)
        chance, tried = self.direction.chance("steps"), list[tuple[float, Performance]]()
        while len(tried) < FOOTWORKS and not (tried and math.isinf(tried[-1][0])):
            stepped = with_steps(eased, route, chance)
            tried.append((self.trips_at(stepped) if route.steps else math.inf, stepped))
        return max(tried, key=lambda each: each[0])[1]

    def trips_at(self, performance: Performance) -> float:
        """When a foot is caught by a body that it could neither go round nor step over."""
        hurdles, figure = self._hurdles, performance.figure
        rows = np.arange(performance.row(EASING * figure.pace), performance.row(standing_time(performance)))
        if not (len(hurdles) and len(rows)):
            return math.inf
        feet = np.array([performance.grip(leg)[rows] for leg in LEGS])
        is_caught = (length(feet[:, :, None] - hurdles).min(2) < TRIPPING * figure.leg).any(0)
        is_caught &= length(performance.hips[rows] - performance.hips[0]) > 0.3 * figure.leg
        return float(performance.times[rows[is_caught.argmax()]]) if is_caught.any() else math.inf

    @property
    def _hurdles(self) -> Array:
        return self.direction.floor.hurdles + self.performer.hips * LEVEL + UP * self.performer.level

    def _own_way(self, performance: Performance, miss: Miss) -> Array:
        """How far the performance goes by itself while it is on its feet."""
        turn = turned_about_z(self._facing(performance) + self.choice.turn + miss.turn)
        row = performance.row(standing_time(performance))
        return np.asarray(turn @ ((performance.hips[row] - performance.hips[0]) * LEVEL))

    def _way(self, performance: Performance, aimed: Array, miss: Miss) -> Array:
        """What the steps add to the performance's own way, as evenly spaced points."""
        own = self._own_way(performance, miss)
        way = self.direction.floor.way_to(aimed + own)
        return way - np.linspace(0 * own, own, len(way))

    def _stagger(
        self, performance: Performance, steps: int, velocity: Array, way: Array | None, turn: float
    ) -> Route:
        performer, figure, hit = self.performer, self.performer.figure, self.direction.hit
        seconds = min(standing_time(performance), 1.5 * stepping_time(steps, figure.pace))
        if way is None:
            travel, steps = self._free_travel(performance, steps, velocity)
            way = np.array([0 * UP, travel])
        distance = min(way_length(way), farthest(figure, steps, performer.speed))
        is_long = distance > (LONG_WAY if len(way) == 2 else 0.5 * LONG_WAY) * figure.leg
        way = resampled_way(way, np.linspace(0, distance, max(len(way), 24 * is_long)))
        wounded = performer.limb_of(hit.body) if hit else None
        first_leg = wounded ^ 1 if wounded is not None and wounded in LEGS else None
        most = 0.6 + 1.5 * steps * TURN_PER_STEP
        headings = self._headings(way, turn) if is_long and self.direction.mark.is_placed else None
        return Route(
            way[-1],
            float(np.clip(turn, -most, most) if headings is None else headings[-1]),
            steps,
            seconds,
            velocity,
            closes=False,
            first_leg=first_leg,
            detours=way - np.linspace(way[0], way[-1], len(way)),
            headings=headings,
            hurdles=self._hurdles,
        )

    def _free_travel(self, performance: Performance, steps: int, velocity: Array) -> tuple[Array, int]:
        """Along the hit, past other characters and short of a wall. With the steps that are left."""
        performer, figure, chance = self.performer, self.performer.figure, self.direction.chance("route")
        pace, speed = figure.pace, float(length(velocity))
        drift = performer.direction("front") * chance.uniform(0.1, 0.3)
        drift += performer.direction("left") * chance.uniform(-0.2, 0.2)
        distance = 0.9 * STAGGER_SPEED * pace * stepping_time(steps, pace) * chance.uniform(0.9, 1.15)
        distance += max(speed - STAGGER_SPEED * pace, 0) * SLOWING * pace * 0.8
        distance = min(distance, farthest(figure, steps, performer.speed))
        way = unit(velocity / pace + drift * (0.3 if speed > 0.2 else 1))
        own = performance.hips[performance.row(standing_time(performance))] - performance.hips[0]
        shorter = min(0.2 * distance + max(float(own @ way), 0.0), 0.45 * distance)
        distance -= shorter * float(performer.direction("left") @ way) ** 2  # Sideways steps are short.
        reach = distance + figure.leg  # with room to fall
        others = self.direction.others(reach + figure.leg, 0.0) - performer.hips
        veer, share = freest(way * reach, others, figure.leg)
        way = turned_about_z(veer) @ way
        gap = (WALL_GAP + 0.35 * max(float(performer.direction("front") @ way), 0)) * figure.leg
        free = room(performer.terrain, performer.hips, way, min(share * reach, distance) + gap, figure.leg)[0]
        free = max(free - gap, 0)
        return way * free, max(math.ceil(steps * free / distance - 0.1), 1)

    def _headings(self, way: Array, turn: float) -> Array:
        """On a long way it faces where it goes, or backs along it, and then turns to fall."""
        front, legs = self.performer.direction("front"), way_length(way) / self.performer.figure.leg
        along, options = np.linspace(0, legs, len(way)), []
        for sign in (1, -1):
            veers = np.unwrap([turn_between(front, sign * each) for each in np.gradient(way, axis=0)])
            last = math.remainder(turn - veers[-1], math.tau)
            options.append((abs(veers[0]) + abs(last) + 0.6 * legs * (sign < 0), veers, last))
        _, veers, last = min(options, key=lambda each: each[0])
        setting_off, arriving = (min(0.6 + 0.6 * abs(each), legs) for each in (veers[0], last))
        veers -= veers[0] * (1 - smoothstep(along / setting_off))
        return np.asarray(veers + last * smoothstep((along - legs) / arriving + 1))

    def _on_the_spot(
        self, performance: Performance, velocity: Array, aimed: Array | None, turn: float
    ) -> Route:
        """It goes down over its own feet. Where those stand unlike the performance's, one is drawn in."""
        performer, figure, pace = self.performer, self.performer.figure, self.performer.figure.pace
        turn = float(np.clip(turn, -0.6, 0.6))
        seconds = max(min(performance.lets_go, performance.lands, 1.2 * pace), 0.3 * pace)
        if aimed is not None:
            # One who dives or is thrown may go a little further or less far.
            most = max(0.35 * figure.leg, 0.3 * norm((performance.hips[-1] - performance.hips[0]) * LEVEL))
            return Route(aimed / max(norm(aimed) / most, 1), turn, 0, seconds, velocity)
        if performer.stance is not Posture.STANDING or self.choice.entry:
            return Route(velocity * 0.12 * pace, turn, 0, seconds, velocity)
        pivot = performance.hips[0]
        own = {leg: pivot + turned_about_z(turn) @ (performance.grip(leg)[0] - pivot) for leg in LEGS}
        gaps = {leg: (performer.now.grip(leg)[0] - own[leg]) * LEVEL for leg in LEGS}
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


def _velocity(performance: Performance) -> Array:
    """With which it begins, level."""
    return np.asarray((performance.hips[1] - performance.hips[0]) * LEVEL * performance.rate)
