"""Plans the way that a dying character takes on its feet: how many steps, where to, and round what."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..body.figure import LEGS
from ..math.transforms import turned_about_z, yaw_of
from ..math.vectors import LEVEL, UP, Array, length, unit
from .captured import with_feet_turned_as
from .choice import Chosen, Direction, own_steps, standing_time
from .marks import Miss
from .performer import Performer
from .record import RATE, Performance, Posture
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
    still_felt,
    way_round,
    with_steps,
)

THROWN = 3.2  # m/s: a hit that adds more than this takes a person off their feet
EASING = 0.4  # s in which a body leaves its own pose
# Lengths are shares of a leg's.
MISPLACED = 0.3  # by which the feet may stand otherwise than the performance has them
SHOULDER = 0.4  # the room that is needed to either side
DETOURS = (0.0, 0.4, -0.4, 0.75, -0.75, 1.1, -1.1, 1.5, -1.5)


@dataclass(frozen=True, eq=False)
class Router:
    performer: Performer
    direction: Direction
    choice: Chosen

    def steps(self, performance: Performance, miss: Miss) -> int:
        performer, direction, stagger = self.performer, self.direction, self.direction.behavior.stagger
        is_up = performance.traits.stance in (Posture.STANDING, Posture.CROUCHING)
        if not (is_up and standing_time(performance)):
            return 0
        figure, force = performer.figure, performer.force(direction.hit)
        for_speed = (performer.stance is not Posture.STANDING) * (2 + (performer.speed >= 3 * figure.pace))
        if (aimed := self.aimed_travel(performance, miss)) is not None or direction.mark.is_placed:
            distance = 0.0 if aimed is None else _way_length(aimed, self._detour(aimed))
            needed = steps_needed(figure, distance, self.choice.turn, closes=False)
            return min(max(needed, for_speed), direction.most_steps)
        wound = performer.wound_name(direction.hit)
        most = math.ceil(stagger.steps * direction.balance) * stagger.enabled
        most = min(most, 1) if wound == "leg" or force > 0.75 * THROWN else most
        if (direction.name and not direction.collapses) or direction.is_under_way:
            chance = direction.chance("steps")
            is_free = not (own_steps(performance) or performance.traits.is_captured or direction.is_under_way)
            does = is_free and wound not in ("head", "leg") and chance.random() < 0.15 + 0.3 * force
            most = chance.randint(min(2, most), most) * does
        return max(most, for_speed)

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

    def routed(self, performance: Performance, steps: int, miss: Miss) -> Performance:
        """Put where the performer stands, eased in from its pose, and carried along its steps."""
        performer, hit, pace = self.performer, self.direction.hit, self.performer.figure.pace
        aimed, origin = self.aimed_travel(performance, miss), performance.hips[0] * LEVEL
        shift = performer.hips * LEVEL - origin + UP * performer.level
        performance = performance.moved(self._facing(performance), origin, shift)
        own_velocity = (performance.hips[1] - performance.hips[0]) * LEVEL * RATE
        velocity = performer.velocity * LEVEL - own_velocity
        if steps:
            kick = hit.impulse * LEVEL / performer.articulation.masses.sum() if hit else 0 * UP
            velocity += still_felt(kick, velocity)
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
        detour = 0 * UP if aimed is None else self._detour(aimed)
        way, distance = unit(travel), min(float(length(travel)), farthest(figure, steps, performer.speed))
        if self.choice.wall is None and distance and not detour.any():
            gap = (WALL_GAP + 0.35 * max(float(performer.direction("front") @ way), 0)) * figure.leg
            free = max(room(performer.terrain, performer.hips, way, distance + gap, figure.leg)[0] - gap, 0)
            steps, distance = max(math.ceil(steps * free / distance - 0.1), 1), free
        most, hit = 0.6 + 1.5 * steps * TURN_PER_STEP, self.direction.hit
        wounded = performer.limb_of(hit.body) if hit else None
        first_leg = wounded ^ 1 if wounded is not None and wounded in LEGS else None
        turn = float(np.clip(turn, -most, most))
        return Route(
            way * distance, turn, steps, seconds, velocity, closes=False, first_leg=first_leg, detour=detour
        )

    def _detour(self, travel: Array) -> Array:
        """By how much the way to a mark bows at its middle, to go round what stands in it."""
        performer, leg, side = self.performer, self.performer.figure.leg, np.cross(UP, unit(travel))
        if self.choice.wall is not None or length(travel) < leg:
            return 0 * UP
        longest = farthest(performer.figure, self.direction.most_steps, performer.speed)
        for detour in (side * leg * each for each in DETOURS):
            if detour.any() and _way_length(travel, detour) > longest:
                break
            points = performer.hips + way_round(travel, detour, np.linspace(0, 1, 5))
            if all(self._is_clear(start, end) for start, end in pairwise(points)):
                return np.asarray(detour)
        return 0 * UP

    def _is_clear(self, start: Array, end: Array) -> bool:
        terrain, leg, way = self.performer.terrain, self.performer.figure.leg, unit(end - start)
        reach, shoulder = float(length(end - start)), np.cross(UP, way) * SHOULDER * leg
        return all(
            room(terrain, start + each * shoulder, way, reach, leg)[0] >= reach
            for each in (0, 1, -1, 0.5, -0.5)
        )

    def _on_the_spot(
        self, performance: Performance, velocity: Array, aimed: Array | None, turn: float
    ) -> Route:
        """It goes down over its own feet. Where those stand unlike the performance's, one is drawn in."""
        performer, figure, pace = self.performer, self.performer.figure, self.performer.figure.pace
        turn = float(np.clip(turn, -0.6, 0.6))
        seconds = max(min(performance.lets_go, performance.lands, 1.2 * pace), 0.3 * pace)
        if aimed is not None:
            return Route(
                aimed / max(float(length(aimed)) / (0.35 * figure.leg), 1), turn, 0, seconds, velocity
            )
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


def _way_length(travel: Array, detour: Array) -> float:
    return float(length(np.diff(way_round(travel, detour, np.linspace(0, 1, 9)), axis=0)).sum())
