"""Planned steps: a layer that carries any performance along a route, with a foot always planted."""

import math
import random
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from ..body.figure import LEGS, Figure
from ..dynamics.layout import FORWARD, LEFT
from ..dynamics.terrain import WALKABLE, Terrain
from ..math.curves import covering, smoothed
from ..math.transforms import between, from_rotation_vectors, smoothstep, turned, turned_about_z, yaw_of
from ..math.vectors import LEVEL, UP, Array, length, unit
from .grounding import AIRBORNE, free_ends, offsets_between, with_feet_at
from .paths import resampled_way, way_length
from .record import Performance

# Times are in seconds for a person.
STEP_TIME = 0.37
REACTION = 0.09  # before the first foot leaves the ground
TAIL = 0.1  # after the last one lands
LONGEST_SWING = 0.33
HASTE = 0.75  # the share of their usual time to which a beat can shorten steps
STOPPING = 0.9  # in which the hips come to a halt, at the most
SLOWING = 0.6  # in which a runner loses most of the speed
STAGGER_SPEED = 0.85  # m/s
HURRIED = 0.6  # With more extra speed than this share of it, the first steps come sooner.
# Lengths are shares of a leg's.
USUAL_STRIDE, LONGEST_STRIDE = 0.5, 0.76
LIFT = 0.085
STANCE = 0.15  # from the hips' path to each foot
NARROWEST = 0.17  # sideways between the feet, so that the legs do not cross
LAG = 0.64  # by which a planted foot may be left behind the hips, at a walking pace
SWAY, DIP = 0.04, 0.035
WALL_GAP = 0.35  # between the hips and a wall
FOOT_ROOM = 0.2  # between the middle of a foot and a body that it steps over
SHIFTS = np.array([0.0, 0.12, -0.12, 0.24, -0.24, 0.36, -0.36])  # tried along the way, for a free foothold
TURN_PER_STEP = math.radians(60)


@dataclass(frozen=True, eq=False)
class Route:
    """What is added to a performance's own way. With no steps it is only leant and turned over its feet."""

    travel: Array  # of the hips, level
    turn: float  # rad about the vertical
    steps: int
    seconds: float
    velocity: Array  # with which it sets off
    lurch: float = 1.0  # 0 is a sober walk
    closes: bool = True  # the feet end as the performance has them, and not one ahead of the other
    first_leg: int | None = None  # Without one, the stance decides which foot leads.
    # The next two are given at even distances along the way.
    detours: Array = field(default_factory=lambda: np.zeros((2, 3)))  # from the straight line
    headings: Array | None = None  # the turn so far. Without them it turns evenly
    hurdles: Array = field(default_factory=lambda: np.zeros((0, 3)))  # points on bodies that lie in the way

    @property
    def way(self) -> Array:
        return np.linspace(0 * self.travel, self.travel, len(self.detours)) + self.detours

    def places(self, shares: Array) -> Array:
        return resampled_way(self.way, shares * way_length(self.way))

    def directions(self, shares: Array) -> Array:
        return unit(self.places(shares + 0.02) - self.places(shares - 0.02))

    def yaws(self, shares: Array) -> Array:
        if self.headings is None:
            return self.turn * smoothstep(shares)
        return np.interp(shares, np.linspace(0, 1, len(self.headings)), self.headings)


@dataclass(frozen=True)
class _Step:
    leg: int
    start: float
    end: float


def stepping_time(steps: int, pace: float, speed: float = 0.0) -> float:
    """The faster a character is going, the quicker its steps."""
    return (REACTION + steps * STEP_TIME / (1 + 0.1 * max(speed / pace - 1, 0)) + TAIL) * pace


def still_felt(kick: Array, velocity: Array) -> Array:
    """One who is reeling that way already is kept going by another hit, but cannot step any faster."""
    return kick * float(np.clip(1 - 1.5 * (velocity @ kick) / max(kick @ kick, 1e-9), 0.1, 1.0))


def steps_needed(figure: Figure, distance: float, turn: float, *, closes: bool) -> int:
    strides = distance / figure.leg / USUAL_STRIDE
    if strides < 0.3 and abs(turn) < 0.6 * TURN_PER_STEP and not closes:
        return 0
    return max(math.ceil(strides + (0.7 if closes else 0.4)), math.ceil(abs(turn) / TURN_PER_STEP + 0.4), 2)


def run_out(figure: Figure, speed: float) -> float:
    """How far its speed carries it."""
    return max(speed - figure.pace, 0.0) * SLOWING * figure.pace


def farthest(figure: Figure, steps: int, speed: float = 0.0) -> float:
    return max(steps - 0.45, 0.2) * LONGEST_STRIDE * figure.leg + run_out(figure, speed) * bool(steps)


def room(terrain: Terrain, hips: Array, way: Array, reach: float, leg: float) -> tuple[float, Array]:
    """The distance along a level way to a wall, a table or a railing, up to `reach`, and its normal."""
    free, normal = reach, -way
    if math.isfinite(terrain.ground_height) and terrain.ground_height < hips[2] - 0.5 * leg:
        return free, normal
    for height in (-0.5, -0.25, -0.12, 0.0, 0.15, 0.5):
        hit = terrain.cast(hips + UP * height * leg, way, free)
        if hit and hit.normal[2] < WALKABLE:
            # A riser has a tread close below it, where a wall or a table has none.
            tread = terrain.under(hit.point - way * 0.05 * leg).heights
            if hit.point[2] - tread > 0.3 * leg:
                free, normal = hit.distance, unit(hit.normal * LEVEL)
    return free, normal


def with_steps(performance: Performance, route: Route, chance: random.Random) -> Performance:
    """The route begins on the first sample."""
    figure, times, pace = performance.figure, performance.times, performance.figure.pace
    end, steps = performance.row(route.seconds), _timed_steps(performance, route, chance)

    def pulse(time: float, width: float) -> Array:
        return np.exp(-(((times - time) / (width * pace)) ** 2))

    # The hips lurch: they are fastest as a foot lands, and slowest while they pass over it.
    late, way = np.minimum(times / route.seconds, 1.0), unit(route.way[1])
    stopping = min(0.38, STOPPING * pace / route.seconds)
    onset = max(float(route.velocity @ way) / (STAGGER_SPEED * pace) - 0.5, -0.5 * (not route.lurch))
    if route.headings is not None:  # A long way has a brisk pace already, which only a runner exceeds.
        onset = min(onset, max(float(route.velocity @ way) * route.seconds / way_length(route.way) - 1, 0.0))

    def covered(onset: float, lurches: Array) -> Array:
        rates = 0.5 + lurches + onset * np.exp(-times / (SLOWING * pace))
        shares = np.cumsum(np.append(0.0, (rates * (1 - smoothstep((late - 1) / stopping + 1)))[:-1]))
        return np.asarray(shares / max(shares[-1], 1e-9))

    if onset > HURRIED:  # The feet keep up with the hips.
        usual, fast = (covered(each, 0 * times)[: end + 1] for each in (0.0, onset - HURRIED))
        sooner = np.interp(usual, fast, times[: end + 1])
        steps = [_Step(s.leg, *np.interp((s.start, s.end), times[: end + 1], sooner)) for s in steps]
    landings = sum((pulse(step.end - 0.06 * pace, 0.15) for step in steps), 0 * times)
    progress = covered(onset, 0.6 * route.lurch * landings)
    path, ways = route.places(progress), route.directions(progress)
    lingering = times * np.exp(-times / (0.2 * pace)) * (1 - late**2) ** 2
    path += (route.velocity - path[1] * performance.rate) * lingering[:, None]
    yaws = route.yaws(0.5 * (progress + late) if route.headings is None else progress)
    if not route.closes and route.steps > 1:  # Its own lunge would outrun the feet, and leave a planned way.
        own = (performance.moved(yaws, performance.hips[end], 0 * path).hips - performance.hips[0]) * LEVEL
        astray = smoothed(own, 0.1 * performance.rate) - np.outer(progress, own[end])
        path -= astray * smoothstep(np.minimum(times, route.seconds - times) / (0.3 * pace))[:, None]
    result = performance.moved(yaws, performance.hips[end], path)
    if not steps:
        return result
    within = smoothstep(np.minimum(times, route.seconds + 0.1 * pace - times) / (0.25 * pace))
    within *= free_ends(performance, rejoins=True)
    sides = {leg: figure.limbs[leg].side for leg in LEGS}
    swings = within * sum(sides[step.leg] * pulse((step.start + step.end) / 2, 0.19) for step in steps)
    grips, turns, planted = {}, result.turns.copy(), result.planted.copy()
    footholds = _footholds(result, route, steps, chance)
    if not route.closes and (lags := _lags(result, route, footholds, ways) * within).any():
        result = replace(result, hips=result.hips - ways * lags[:, None])
        for holds in footholds.values():  # A foot that lands meanwhile does not go as far ahead of them.
            for index, (step, place, turn) in enumerate(holds[:-1]):
                row = result.row(step.end) if step else 0
                excess = float((place - result.hips[row]) @ ways[row]) - LAG * figure.leg
                holds[index] = step, place - ways[row] * np.clip(excess, 0, lags[row]), turn
    for leg, holds in footholds.items():
        body = figure.limbs[leg].end
        grips[leg], turns[:, body], planted[:, leg] = _footsteps(result, route, leg, holds)
    facing = turned_about_z(yaw_of(performance.turns[0, 0]) + yaws)
    left, forward, sway = facing @ LEFT, facing @ FORWARD, (0.6 + 0.4 * route.lurch) * swings[:, None]
    dips = sum(pulse(step.end + 0.06 * pace, 0.11) for step in steps) * DIP + 0.02 * route.lurch
    hips = result.hips - figure.leg * (SWAY * left * sway + UP * (dips * within)[:, None])
    # The hip above a swinging leg drops and goes with it, the chest turns against that, and he leans his way.
    along = (forward * ways).sum(1, keepdims=True)
    tilt = -0.07 * forward * sway - 0.13 * UP * sway * along
    lean = np.cross(UP, ways) * (0.1 * route.lurch * within * (1 - late) + 0.05 * within * landings)[:, None]
    feet = [figure.limbs[leg].end for leg in LEGS]
    result = replace(result, hips=hips, planted=planted).with_turn(0, tilt + lean)
    result = result.with_turn(figure.chest, -1.6 * tilt) if figure.chest else result
    for leg, body in zip(LEGS, feet, strict=True):
        if body != figure.limbs[leg].lower:
            result.turns[:, body] = turns[:, body]
    return with_feet_at(replace(result), grips, free_ends(performance, rejoins=True))


def _timed_steps(performance: Performance, route: Route, chance: random.Random) -> list[_Step]:
    figure, pace, way = performance.figure, performance.figure.pace, unit(route.way[1])
    grips = {leg: performance.grip(leg)[0] for leg in LEGS}
    lowest, left = min(each[2] for each in grips.values()), performance.turns[0, 0] @ LEFT
    airborne = [leg for leg in LEGS if grips[leg][2] > lowest + AIRBORNE * figure.leg]

    def urge(leg: int) -> float:
        """Going sideways or turning, the leading foot steps first, and otherwise the trailing one."""
        leading = (
            0.35 * float(left @ way) + 0.15 * float(np.clip(route.turn, -1, 1)) + chance.uniform(0, 0.05)
        )
        return figure.leg * figure.limbs[leg].side * leading - float(grips[leg] @ way)

    leg = airborne[0] if airborne else route.first_leg or max(LEGS, key=urge)
    steps, now = list[_Step](), 0.0 if airborne else REACTION * pace
    tiring = min(0.08, 0.5 / max(route.steps, 1)) * route.lurch
    slots = np.array([chance.uniform(0.85, 1.15) * (1 + tiring * n) for n in range(route.steps)])
    if airborne and route.steps > 1:  # A foot that is already out in front comes down at once.
        ahead = float((grips[leg] - grips[leg ^ 1]) @ way) / figure.leg
        slots[0] *= 1 - 0.7 * float(smoothstep(2.0 * ahead + 0.5))
    for slot in slots / max(slots.sum(), 1e-9) * (route.seconds - TAIL * pace - now):
        swing = min(0.85 * slot, LONGEST_SWING * pace / (0.7 + 0.3 * route.lurch))
        is_prompt = not steps and bool(route.lurch)  # A hit does not wait.
        start = now if is_prompt else now + slot - swing
        steps.append(_Step(leg, start, start + swing))
        leg, now = leg ^ 1, now + slot
    return steps


_Hold = tuple[_Step | None, Array, Array]  # the step that leads there, the grip's place and the foot's turn


def _footholds(
    performance: Performance, route: Route, steps: list[_Step], chance: random.Random
) -> dict[int, list[_Hold]]:
    figure, end, pace = performance.figure, performance.row(route.seconds), performance.figure.pace
    own = {leg: (performance.grip(leg), performance.turns[:, figure.limbs[leg].end]) for leg in LEGS}
    holds: dict[int, list[_Hold]] = {leg: [(None, grip[0], turns[0])] for leg, (grip, turns) in own.items()}
    level = min(min(grip[0, 2], grip[end, 2]) for grip, _ in own.values())
    stride = route.directions(np.ones(1))[0] * way_length(route.way) / max(route.steps, 1)
    apart = 0.35 * stride * (not route.closes)
    for number, step in enumerate(steps, 1 - len(steps)):
        chain, (grip, turns) = figure.limbs[step.leg], own[step.leg]
        if number >= -1:
            holds[step.leg].append(
                (step, grip[end] + apart * (0.4 if number else 1) * (2 * number + 1), turns[end])
            )
            continue
        landing, later = performance.hips[[performance.row(step.end + each * pace) for each in (0, 0.22)]]
        yaw = yaw_of(performance.turns[performance.row(step.end + 0.15 * pace), 0])
        turn = turned_about_z(yaw + chain.side * chance.uniform(0.05, 0.35))
        ahead, outward = (later - landing) * LEVEL, turned_about_z(yaw) @ LEFT * chain.side
        point = landing + ahead / max(float(length(ahead)) / (0.4 * figure.leg), 1.0) + turn @ chain.grip
        point += outward * STANCE * figure.leg * chance.uniform(0.8, 1.3)
        point += outward * max(
            NARROWEST * figure.leg - float((point - holds[step.leg ^ 1][-1][1]) @ outward), 0
        )
        if len(route.hurdles):
            places = point + np.outer(SHIFTS * figure.leg, unit(ahead))
            gaps = length((places[:, None] - 0.5 * turn @ chain.grip - route.hurdles) * LEVEL).min(1)
            point = places[np.minimum(gaps, FOOT_ROOM * figure.leg).argmax()]
        holds[step.leg].append((step, point * LEVEL + UP * level, turn))
    return holds


def _lags(performance: Performance, route: Route, footholds: dict[int, list[_Hold]], ways: Array) -> Array:
    """How far the hips must wait for a foot that is still planted behind them, or they would have to sink."""
    figure, lags = performance.figure, np.zeros(len(ways))
    allowed = LAG + 0.15 * max(float(length(route.velocity)) / figure.pace - 1.5, 0)
    for holds in footholds.values():
        for (_, place, _), (step, _, _) in pairwise(holds):
            assert step
            row = performance.row(step.start + 0.03 * figure.pace)
            behind = float((performance.hips[row] - place) @ ways[row]) / figure.leg
            lags[row] = np.clip(behind - allowed, 0, 0.4) * figure.leg
    return covering(lags, 0.2 * performance.rate * figure.pace)


def _footsteps(
    performance: Performance, route: Route, leg: int, holds: list[_Hold]
) -> tuple[Array, Array, Array]:
    """One foot's grip, its turn, and whether it is planted. After the route it is the performance's."""
    figure, times, count = performance.figure, performance.times, len(performance.times)
    own, own_turns = performance.grip(leg), performance.turns[:, figure.limbs[leg].end]
    grip, turns = np.tile(holds[0][1], (count, 1)), np.tile(holds[0][2], (count, 1, 1))
    planted, end = np.ones(count, bool), performance.row(route.seconds)
    for number, (step, place, turn) in enumerate(holds):
        if step:
            shares = np.clip((times - step.start) / (step.end - step.start), 0, 1)
            eased, arc = smoothstep(shares), np.maximum(np.sin(np.pi * shares**0.85), 0) ** 1.5
            stride = min(float(length(place - grip[-1])) / (0.3 * figure.leg) + 0.3, 1.0)
            grip += eased[:, None] * (place - grip)
            lift = LIFT * figure.leg * (0.6 + 0.5 * 0.7**number) * stride * arc
            lift *= 0.65 if route.steps == 1 else 1.0  # It only catches itself.
            gaps = length((grip[(shares > 0) & (shares < 1), None] - route.hurdles) * LEVEL)
            if len(tops := route.hurdles[(gaps < FOOT_ROOM * figure.leg).any(0), 2]):
                lift = np.maximum(lift, (tops.max() - place[2] + 0.12 * figure.leg) * smoothstep(1.6 * arc))
            grip[:, 2] += lift
            turns = between(turns, turn, eased)
            droop = turned(turns, LEFT) * (0.35 * stride * arc * (1 - shares))[:, None]  # The toes hang.
            turns = from_rotation_vectors(droop) @ turns
            planted &= (shares <= 0) | (shares >= 1)
    release = 0.5 * performance.rate * figure.pace
    grip[end:] = (own + offsets_between(count, [(end, end + 1, grip[end] - own[end])], release))[end:]
    turns[end:] = between(
        turns[end], own_turns[end:], smoothstep(np.arange(count - end, dtype=float) / release * 3)
    )
    planted[end:] = performance.planted[end:, leg]
    return grip, turns, planted
