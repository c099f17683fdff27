"""Chooses the performance that suits the wound, the pose, the room around and the direction."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

import numpy as np

from ..body.figure import ARMS, LEGS, STANDARD
from ..dynamics.layout import FORWARD
from ..math.transforms import turn_between, turned_about_z, yaw_of
from ..math.vectors import LEVEL, UP, Array, length, unit
from . import key_poses
from .direction import Direction, find
from .measures import can_step, kneeling_time, lying_way, own_steps, retimed_range, standing_time, stride
from .paths import TIGHT, way_length
from .performer import Performer
from .record import Performance, Posture, Traits
from .steps import HASTE, TURN_PER_STEP, farthest, room, stepping_time, steps_needed

VARIETY = 0.3  # how much a worse fit may cost and still be drawn now and then
OWN = 1.5  # by which one of the artist's clips may fit worse than a built-in, and still be chosen
UNLIKE = 2.2  # a pose that costs more than this is not in the performance
WALL_REACH = 1.5  # of a leg's length: a wall that is this near is fallen against
LONG_WAY = 3.0  # of a leg's length: on a longer way to a mark, it turns to face where it goes
HEADINGS = np.radians(np.arange(-180, 180, 10))


@dataclass(frozen=True, eq=False)
class Chosen:
    performance: Performance  # on the standard figure
    entry: float  # s into it
    turn: float  # rad by which it is turned from the way that the performer faces
    wall: Array | None = None  # level, from the hips to the wall that it leans on


@dataclass(frozen=True, eq=False)
class _Candidate:
    """One side of a performance. A built-in is made only if its traits leave it a chance."""

    name: str
    traits: Traits
    is_mirrored: bool
    own: Performance | None

    @property
    def performance(self) -> Performance:
        found = self.own or key_poses.built_in(self.name)
        return _mirrored(found) if self.is_mirrored else found


_mirrored = cache(Performance.mirrored)


def choose(performer: Performer, direction: Direction) -> Chosen | None:
    """None where nothing suits."""
    judge, best, least, drawn = _Judge(performer, direction), None, math.inf, []
    for candidate in _candidates(direction):
        chance = direction.chance(f"{candidate.name}/{candidate.is_mirrored}")
        luck = VARIETY * math.log(-math.log(chance.uniform(1e-9, 1 - 1e-9)))
        drawn.append((judge.least_cost(candidate) + luck, candidate))
    for cost, candidate in sorted(drawn, key=lambda each: each[0]):
        if cost >= least:
            break
        further, choice = judge.further_cost(candidate.performance, least - cost)
        if cost + further < least:
            best, least = choice, cost + further
    return best


def costs(performer: Performer, direction: Direction) -> dict[str, float]:
    """How badly each death that is possible at all suits, on its better side."""
    judge, found = _Judge(performer, direction), dict[str, float]()
    for candidate in _candidates(direction):
        if (cost := judge.least_cost(candidate)) < found.get(candidate.name, math.inf):
            cost += judge.further_cost(candidate.performance)[0]
        if cost < found.get(candidate.name, math.inf):
            found[candidate.name] = cost
    return found


def _candidates(direction: Direction) -> Iterator[_Candidate]:
    named = find(direction.name, direction)
    own = [named] if named else [each for each in direction.library if each.traits.purpose == "death"]
    found = [_Candidate(each.name, each.traits, False, each) for each in own]
    if not named and (direction.uses_built_in or not found):
        found += (
            _Candidate(name, key_poses.traits_of(name), False, None) for name in key_poses.names_for("death")
        )
    for each in found:
        yield each
        if not (named and named.traits.is_captured):  # A clip that is asked for by name plays as it was made.
            yield replace(each, traits=each.traits.mirrored(), is_mirrored=True)


def _features(turns: Array, heights: Array, climbs: Array) -> Array:
    """A row for each pose, whichever way it faces. Like poses have rows that are near."""
    legs = (getattr(STANDARD.limbs[leg], part) for leg in LEGS for part in ("upper", "lower"))
    yaws = np.array([yaw_of(each) for each in turns[:, 0]])
    ups = turned_about_z(-yaws)[:, None] @ turns[:, [0, STANDARD.chest, *legs], :, 2:]
    return np.column_stack([ups.reshape(len(yaws), -1), math.sqrt(60) * heights, math.sqrt(0.5) * climbs])


@lru_cache(maxsize=1024)
def _entries(performance: Performance) -> tuple[Array, Array] | None:
    """The times at which it can be joined, and the features of its poses then."""
    first, stop = performance.row(performance.phases[0].end), performance.row(performance.lets_go - 0.1)
    if stop <= first:
        return None
    heights = performance.hips[first : stop + 1, 2] / STANDARD.hips_height
    climbs = np.diff(heights) * performance.rate
    return performance.times[first:stop], _features(performance.turns[first:stop], heights[:-1], climbs)


class _Judge:
    """Each fault of a performance has a cost. At 1 it is a worse fit, and at 3 it is a poor one."""

    def __init__(self, performer: Performer, direction: Direction) -> None:
        self._performer, self._direction, hit = performer, direction, direction.hit
        self._scale = performer.figure.leg / STANDARD.leg
        kick = hit.impulse / performer.articulation.masses.sum() / performer.figure.pace if hit else 0 * UP
        self._force, self._push = float(length(kick)), unit(kick * LEVEL)
        self._drive = unit(self._push + performer.velocity * LEVEL * (performer.speed > 0.5))
        self._wound, self._limb = performer.wound_name(hit), performer.limb_of(hit.body) if hit else None
        self._busy, self._is_named = performer.busy_arms(hit), find(direction.name, direction) is not None
        self._ways = {each: performer.direction(each) for each in ("front", "back", "left", "right")}
        self._is_pushed = bool(self._push.any())
        self._against = {side: float(way @ self._push) for side, way in self._ways.items()}
        self._is_behavior = not direction.name or direction.collapses
        self._weight = (
            0.5 if direction.mark.is_placed and not self._is_named else 1.0
        )  # beside the mark's cost
        self._wound_weight = 0.3 if direction.is_under_way else 1.0
        self._rooms: dict[int, tuple[float, Array]] = {}

    @cached_property
    def _pose(self) -> Performance:
        return self._performer.now.on(STANDARD)

    @cached_property
    def _features(self) -> Array:
        performer, figure = self._performer, self._performer.figure
        height = (performer.hips[2:] - performer.level) / figure.hips_height
        return _features(self._pose.turns[:1], height, performer.velocity[2:] / figure.pace)

    def _room(self, way: Array) -> tuple[float, Array]:
        performer, sector = self._performer, round(turn_between(FORWARD, way) / math.tau * 16)
        if sector not in self._rooms:
            leg, way = performer.figure.leg, turned_about_z(sector * math.tau / 16) @ FORWARD
            hips = performer.hips * LEVEL + UP * max(performer.hips[2], performer.level + 0.7 * leg)
            self._rooms[sector] = room(performer.terrain, hips, way, 4 * leg, leg)
        return self._rooms[sector]

    def least_cost(self, candidate: _Candidate) -> float:
        """The part of its cost that its traits decide."""
        direction, traits = self._direction, candidate.traits
        if self._is_behavior and traits.stance in (Posture.WALKING, Posture.RUNNING, Posture.AIRBORNE):
            return math.inf
        if direction.slumps and traits.leans_on != "wall":
            return math.inf
        cost = self._stance_cost(traits.stance) + self._wound_cost(candidate) - OWN * traits.is_captured
        cost += 4.0 * any(each.performs == candidate.name for each in direction.neighbours)
        if traits.leans_on and not self._is_named:
            cost += self._support_cost(traits.leans_on)
        return self._weight * cost

    def further_cost(self, performance: Performance, most: float = math.inf) -> tuple[float, Chosen]:
        """The part that its motion decides, which is never negative. It may be cut short at `most`."""
        performer, direction, traits = self._performer, self._direction, performance.traits
        entry, cost = self._entry(performance)
        if self._weight * cost >= most:
            return math.inf, Chosen(performance, entry, 0.0)
        rest = performance.since(entry) if entry else performance
        cost += self._busy_cost(performance) + self._behavior_cost(rest) + self._beat_cost(rest)
        facing = turned_about_z(performer.yaw - (yaw_of(rest.turns[0, 0]) if entry else 0.0))
        if performer.stance is Posture.STANDING:  # It had better not begin with the other foot ahead.
            cost += float(np.clip(-12 * stride(rest) * stride(self._pose), 0, 1))
        if traits.leans_on == "desk" and not self._is_named:
            ahead = np.asarray(performer.hips + (facing @ FORWARD + UP) * 0.6 * performer.figure.leg, float)
            cost += float(performer.terrain.under(ahead).heights <= performer.hips[2])
        if traits.leans_on == "wall":
            way = facing @ FORWARD * math.copysign(1, rest.hips[-1] @ FORWARD)
            if (wall := self._wall(way)) is None:
                return cost if self._is_named else math.inf, Chosen(performance, entry, 0.0)
            turn = turn_between(way, wall)
            return cost + 0.5 * abs(turn), Chosen(performance, entry, turn, wall)
        if direction.mark.is_placed:
            extra, turn = self._mark_cost(rest, facing)
            return self._weight * cost + extra, Chosen(performance, entry, turn)
        head = facing @ ((rest.joints[-1, STANDARD.head] - rest.hips[0]) * LEVEL) * self._scale
        turn = 0.0
        if performer.is_upright and not entry and not traits.is_captured:
            askew = turn_between(self._suited(traits), -self._push) if self._push.any() else 0.0
            share = 1.0 if traits.braces and direction.behavior.brace.enabled else 0.6
            turn = share * float(np.clip(askew, -0.8, 0.8)) + direction.chance("turn").uniform(-0.25, 0.25)
        if not traits.leans_on:
            distance = float(length(head)) + 0.2 * performer.figure.leg
            cost += 4 * max(1 - self._room(turned_about_z(turn) @ head)[0] / distance, 0.0)
        if not direction.name:  # Behaviors alone carry a body along the hit.
            cost += (
                3 * (1 - float(unit(head) @ self._drive)) * bool(self._drive.any()) * (self._wound != "leg")
            )
        return cost, Chosen(performance, entry, turn)

    def _stance_cost(self, own: Posture) -> float:
        stance, low = self._performer.stance, (Posture.LYING, Posture.SEATED)
        if self._direction.is_under_way and own not in low:
            return 0.0
        if own is stance or (own is Posture.AIRBORNE and stance not in low):
            return 0.0
        if own is Posture.STANDING and stance is Posture.CROUCHING:
            return 0.5
        if own is Posture.STANDING and self._performer.is_upright:
            return 0.7 if stance is Posture.WALKING else 2.5
        is_possible = self._is_named and stance not in (*low, Posture.AIRBORNE) and own not in low
        return 0.0 if is_possible else math.inf

    def _entry(self, performance: Performance) -> tuple[float, float]:
        """When in the performance it begins, and what that costs."""
        stance, own = self._performer.stance, performance.traits.stance
        if self._direction.is_under_way and own not in (Posture.LYING, Posture.SEATED):
            return self._nearest_pose(performance)
        if own is not Posture.STANDING or own is stance:
            return 0.0, 0.0
        if stance is Posture.CROUCHING:
            return self._nearest_pose(performance)
        return 0.0, 9.0 * (
            self._performer.is_upright and not standing_time(performance)
        )  # for steps to stop in

    def _nearest_pose(self, performance: Performance) -> tuple[float, float]:
        if (entries := _entries(performance)) is None:
            return 0.0, math.inf
        times, gaps = entries[0], entries[1] - self._features
        costs = np.einsum("ij,ij->i", gaps, gaps)
        best = int((costs + 0.25 * times).argmin())
        # One who crouches had better ease into one of the artist's clips than not act at all.
        is_possible = costs[best] < UNLIKE or (
            performance.traits.is_captured and not self._direction.is_under_way
        )
        cost = 2 * float(costs[best]) if is_possible else math.inf
        return float(times[best]), cost

    def _suited(self, traits: Traits) -> Array:
        """Of the directions that it suits being shot from, the nearest to that of the hit."""
        ways = [self._ways[each] for each in traits.shot_from]
        return min(ways, key=lambda way: float(way @ self._push), default=-self._push)

    def _wound_cost(self, candidate: _Candidate) -> float:
        traits, wounds = candidate.traits, candidate.traits.wounds
        cost = 0.6 * wounds.index(self._wound) if self._wound in wounds else 3.0 if wounds else 0.3
        if self._limb is not None and self._wound in wounds:
            cost += 3.0 * (self._limb % 2 != candidate.is_mirrored)
        if self._is_pushed and traits.shot_from:
            sides = [self._against[each] for each in traits.shot_from]
            cost += 3.0 * (1 + min(sides)) + 0.6 * (sides[0] > min(sides))
        cost += 5 * max(traits.force[0] - self._force, self._force - traits.force[1], 0)
        return self._wound_weight * cost

    def _busy_cost(self, performance: Performance) -> float:
        used = (float(performance.touches[:, arm].max()) for arm in ARMS if arm in self._busy)
        return self._wound_weight * 0.8 * sum(used)

    def _behavior_cost(self, performance: Performance) -> float:
        direction, behavior, traits = self._direction, self._direction.behavior, performance.traits
        if not self._is_behavior:
            return 0.0
        is_forwards = (
            float(performance.turns[-1, 0, 2, 1]) > -0.5 or float(self._drive @ self._ways["front"]) > -0.3
        )
        cost = 7.0 * (behavior.brace.enabled and is_forwards and not traits.braces and self._wound != "leg")
        # The steps have had their time.
        cost += 2.0 * max(performance.lands - standing_time(performance) - 1.0, 0.0)
        return cost + 9.0 * (
            own_steps(performance) > 0 or not (standing_time(performance) or direction.is_under_way)
        )

    def _beat_cost(self, performance: Performance) -> float:
        """A beat that the performance can be retimed to costs nothing, so moving it keeps the choice."""
        mark, pace, cost = self._direction.mark, self._performer.figure.pace, 0.0
        lands = performance.lands
        if mark.lands is None and (dying := self._direction.behavior.dying_time) is not None:
            cost = 1.5 * abs(math.log(max(dying, 0.1) / max(lands * pace, 0.1)))
            mark, lands = replace(mark, lands=dying), performance.is_down_at  # A seated hold is too late.
        kneels = None if mark.kneels is None else kneeling_time(performance)
        cost += 12.0 * (mark.kneels is not None and kneels is None)
        own_start = start = 0.0
        for own, wanted in ((kneels, mark.kneels), (lands, mark.lands)):
            if own is not None and wanted is not None:
                seconds = max(wanted - start, 0.05)
                nearest = float(np.clip(seconds, *retimed_range(performance, own_start, own) * pace))
                cost += 9 * abs(math.log(seconds / max(nearest, 0.05)))
                own_start, start = own, wanted
        return cost

    def _support_cost(self, support: str) -> float:
        """If the support is there."""
        if support == "wall":
            return math.inf if self._direction.mark.is_placed else -1.5
        return -1.0 * (support == "desk")

    def _wall(self, way: Array) -> Array | None:
        """From the hips to a high wall on this side that the hit drives it into. In a corner, the squarer."""
        performer, leg, found = self._performer, self._performer.figure.leg, []
        drive, reach = self._drive if self._drive.any() else way, (4 if self._is_named else WALL_REACH) * leg
        for ray in (way, unit(way + drive), drive):
            distance, normal = room(performer.terrain, performer.hips, ray, 1.5 * reach, leg)
            gap = distance * float(ray @ -normal)
            is_driven = (
                drive @ normal < -0.3
                and way @ normal < -0.45
                and gap < reach * min(0.3 - float(drive @ normal), 1)
            )
            is_high = performer.terrain.cast(performer.hips + UP * 0.5 * leg, ray, distance + 0.15 * leg)
            if distance < 1.5 * reach and (self._is_named or (is_driven and is_high)):
                found.append(-normal * gap)
        return found[0] if found else None

    @cached_property
    def _arrival(self) -> float:
        """The turn with which it comes to the end of a long way to its mark."""
        floor = self._direction.floor
        way = floor.way_to(floor.goal)
        is_long = way_length(way) > (LONG_WAY + 1) * floor.leg
        return turn_between(self._ways["front"], way[-1] - way[-min(len(way), 10)]) * is_long

    def _mark_cost(self, performance: Performance, facing: Array) -> tuple[float, float]:
        """The cost of the best turn, and that turn."""
        performer, mark, figure = self._performer, self._direction.mark, self._performer.figure
        face = -float(performance.turns[-1, 0, 2, 1])
        cost = 30 * max(0.8 - mark.face * face, 0) * abs(mark.face)
        wanted, lies = mark.head_direction(performer.hips), facing @ lying_way(performance)
        turns = HEADINGS if wanted is None else np.array([turn_between(lies, wanted)])
        steps = self._direction.most_steps * can_step(performance)
        askew = np.abs((turns - self._arrival + math.pi) % math.tau - math.pi)
        costs = 0.6 * askew + 8 * np.maximum(np.abs(turns) - 0.6 - 1.5 * steps * TURN_PER_STEP, 0)
        if mark.position is not None:
            own = facing @ ((performance.hips[-1] - performance.hips[0]) * LEVEL) * self._scale
            offset = (mark.position - performer.hips) * LEVEL
            travels = offset - turned_about_z(turns) @ own
            floor = self._direction.floor
            distances = floor.distances(travels)
            if not floor.is_empty:  # It needs room to fall.
                rows = np.linspace(performance.row(standing_time(performance)), len(performance.hips) - 1, 8)
                body = (performance.joints[rows.astype(int)] - performance.hips[-1]).reshape(-1, 3) * LEVEL
                gaps = floor.clearances(
                    offset + self._scale * body @ (turned_about_z(turns) @ facing).swapaxes(1, 2)
                )
                costs += 12 * np.maximum(1 - gaps.min(1) / (TIGHT * figure.leg), 0)
            costs += 0.5 * distances / figure.leg + 1.0 * np.maximum(-travels @ self._drive, 0) / figure.leg
            costs += 25 * np.maximum(distances - farthest(figure, steps, performer.speed), 0) / figure.leg
            if mark.lands is not None:  # The steps and the fall after them must fit before the beat.
                counts = [min(steps_needed(figure, each, 0.0, closes=False), steps) for each in distances]
                stepping = HASTE * np.array([stepping_time(n, figure.pace) * bool(n) for n in counts])
                falling = retimed_range(performance, standing_time(performance), performance.lands)[0]
                costs += 25 * np.maximum(stepping + falling * figure.pace - mark.lands, 0)
        return cost + float(costs.min()) + 0.7 * own_steps(performance), float(turns[costs.argmin()])
