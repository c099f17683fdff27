"""What a survivor performs over its animation: a stumble, the way back, and a turn on the spot."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.figure import ARMS, HUMAN_LEG, LEGS
from ..dynamics.layout import LEFT
from ..dynamics.terrain import RayHit, Terrain
from ..math.transforms import smoothstep, turned, turned_about_z, yaw_of
from ..math.vectors import LEVEL, UP, Array, Mask, length, unit
from . import layers
from .captured import REJOINING, with_hands_on_body
from .grounding import free_ends, grounded, offsets_between, with_feet_at
from .key_poses import built_in
from .paths import ELBOW_ROOM, LYING, VEERS
from .performer import Performer
from .record import Performance, Posture, spans
from .steps import FOOT_ROOM, WALL_GAP, Route, room, stepping_time, steps_needed, with_steps

MOST_STEPS = 5
QUICKNESS = 0.85  # of the time that a dying character's steps take
LATEST = 1.4  # times the usual duration, within which a walk puts both feet on the ground
FASTEST = 2.5  # m/s: a harder hit carries a person no further
SHORTEST = 0.12  # of a leg's length, as is the next
UNEVEN = 0.06  # by which the ground may differ under the feet of a pose that it ends in
DISTANCES = (1.0, 0.9, 1.1, 0.8, 1.2, 0.7, 1.3, 0.6, 0.5)  # shares of the route, tried for a place to stand
BEYOND = (1.45, 1.6, 0.35, 0.2)  # and these, where a body lies in the way
STRENGTHS = np.array([1.0, 0.7, 0.4, 0.15, 0.0])  # shares of a kick, tried where others are in the way
RECOVERY = 0.8  # s between a stumble and the way back
CATCHING_UP = 0.3  # m/s by which a walker returns to its path
LONGEST_RETURN = 6.0  # s
SOBER = 1.35  # times as long as a step of a stagger
STRIDE = 1.4  # times as far
LEANING = 1.0  # s against a wall
MOST_LEAN = 0.4  # rad
MOST_SAG = 0.15  # of a leg's length, by which the hips go on towards the wall


def longest_stumble(pace: float) -> float:
    """In seconds."""
    return LATEST * QUICKNESS * stepping_time(MOST_STEPS, pace)


def footing(performance: Performance, row: int, terrain: Terrain, shifts: Array) -> tuple[Array, Array]:
    """For each shift of a standing pose: the height of the ground under its feet, and how uneven that is.

    Toes and heels may hang over an edge, but must not be inside the next stair.
    """
    figure, reach = performance.figure, 0.5 * performance.figure.leg + length(shifts * LEVEL)[:, None]
    feet = figure.hulls(performance.joints[row], performance.turns[row])[
        [figure.limbs[leg].end for leg in LEGS]
    ]
    middles = feet.mean(1, keepdims=True)
    points = np.concatenate([middles[:, 0], (middles + 1.2 * (feet - middles)).reshape(-1, 3)]) * LEVEL
    ground = terrain.under(
        points + shifts[:, None] + UP * (feet[..., 2].min() + np.minimum(reach, figure.leg))[..., None]
    )
    heights = ground.heights + (
        (points - middles.mean(0)) * ground.normals / ground.normals[..., 2:] * LEVEL
    ).sum(-1)
    is_lost = (ground.heights[:, :2] < feet[..., 2].min() + shifts[:, 2:] - reach).any(1) | ground.moving[
        :, :2
    ].any(1)
    return ground.heights[:, :2].mean(1), np.where(is_lost, np.inf, heights.max(1) - heights[:, :2].min(1))


def _carry(speed: float) -> float:
    """How far a stumble goes at this speed, in legs."""
    return 0.15 + 0.6 * min(speed, FASTEST)


def hurdles_among(performer: Performer, others: Array) -> tuple[Array, Array]:
    """The points that he can step over, and the rest."""
    is_low = others[:, 2] < performer.level + LYING * performer.figure.leg
    return others[is_low], others[~is_low]


def _avoiding(kick: Array, others: Array, leg: float) -> Array:
    """The kick, turned or weakened so that its steps keep clear of these points, given from the hips.

    One who is among them already, as in the path of a walker, is taken out of there.
    """
    speed = float(length(kick)) / math.sqrt(leg / HUMAN_LEG)
    points = others[others[:, 2] < 1.3 * leg] * LEVEL / leg
    kicks = (turned_about_z(VEERS) @ kick)[:, None] * STRENGTHS[:, None]
    ends = unit(kicks) * np.array([_carry(speed * each) for each in STRENGTHS])[:, None]
    ways = ends[..., None, :] * np.linspace(0, 1.15, 6)[:, None]
    gaps = length(ways[..., None, :] - points).min(-1, initial=ELBOW_ROOM)
    costs = 2 * ELBOW_ROOM - gaps[..., -1] - np.minimum(gaps.min(-1), gaps[..., 0])
    costs += 0.08 * np.abs(VEERS)[:, None] + 0.2 * (1 - STRENGTHS)
    return np.asarray(kicks.reshape(-1, 3)[costs.argmin()])


def _trodden(performance: Performance, row: int, hurdles: Array, shifts: Array) -> Mask:
    """For each shift of a standing pose: whether a foot is on one of these points."""
    figure = performance.figure
    feet = figure.hulls(performance.joints[row], performance.turns[row])[
        [figure.limbs[leg].end for leg in LEGS]
    ].mean(1)
    gaps = length(((feet + shifts[:, None])[:, :, None] - hurdles) * LEVEL)
    return np.asarray(gaps.min((1, 2), initial=np.inf) < FOOT_ROOM * figure.leg)


def _leaning(steps: Performance, wall: RayHit, arrives: float, *, is_facing: bool) -> Performance:
    """With the hands against the wall, or else the back or a shoulder."""
    figure, times, normal = steps.figure, steps.times, unit(wall.normal * LEVEL)
    arms, waist = {arm: figure.limbs[arm] for arm in ARMS if arm in figure.limbs}, figure.trunk[:2][-1]
    share = smoothstep((times - arrives) / (0.3 * figure.pace) + 1.0) * free_ends(steps, rejoins=False)
    share *= smoothstep((times[-1] - times) / (0.5 * figure.pace))

    def gaps(bodies: list[int]) -> Array:
        return np.asarray((figure.hulls(steps.joints, steps.turns)[:, bodies] - wall.point) @ normal)

    if not is_facing:
        upper = [figure.chest, figure.head, *(chain.upper for chain in arms.values())]
        steps = layers.with_pose(steps, steps.turns[-1], figure.families[waist], 0.8 * share)
        sag = np.clip(gaps([0, *upper]).min((1, 2)) / 2, 0, MOST_SAG * figure.leg) * share
        sagging = replace(steps, hips=steps.hips - normal * sag[:, None])
        steps = with_feet_at(sagging, {leg: steps.grip(leg) for leg in LEGS}, share)
        heights = figure.hulls(steps.joints, steps.turns)[..., 2][:, upper] - steps.joints[:, waist, None, 2:]
        angles = np.clip((gaps(upper) / np.maximum(heights, 0.01 * figure.leg)).min((1, 2)), 0, MOST_LEAN)
        steps = steps.with_turn(waist, np.cross(normal, UP) * (angles * share)[:, None])
    for arm, chain in arms.items():
        if is_facing:
            point = steps.joints[steps.row(arrives), chain.upper]
            point = point - normal * ((point - wall.point) @ normal - 0.03 * figure.leg)
            outwards = turned(steps.turns[:, figure.chest], 0.4 * chain.side * LEFT - UP)
            steps = steps.with_tips({arm: np.tile(point, (len(times), 1))}, {arm: outwards}, share)
        if is_facing and chain.end != chain.lower:  # The fingers turn upwards, so that the hand lies flat.
            fingers = unit(turned(steps.turns[:, chain.end], figure.points[chain.end].mean(0)))
            angles = np.arccos(np.clip(fingers[:, 2], -1, 1)) * share
            steps = steps.with_turn(chain.end, unit(np.cross(fingers, UP)) * angles[:, None])
        inside = np.minimum(gaps([chain.end]).min((1, 2)), 0) * free_ends(steps, rejoins=True)
        steps = steps.with_tips({arm: figure.tip(arm, steps.joints, steps.turns) - normal * inside[:, None]})
    return steps


def stumble(
    performer: Performer, animation: Performance, kick: Array, others: Array, chance: random.Random
) -> Performance | None:
    """Steps along the level velocity `kick` that end in the animation's pose. None where it cannot step.

    The animation begins at the hit, and lasts for `longest_stumble`. `others` are points on other
    characters: it goes round those who are up, and over those who lie.
    """
    figure, terrain = performer.figure, performer.terrain
    hurdles, standing = hurdles_among(performer, others)
    kick = _avoiding(kick, standing - performer.hips, figure.leg) if len(standing) else kick
    if not performer.is_upright or not kick.any():
        return None
    heading = unit(kick)
    pace, speed = figure.pace, min(float(length(kick)) / figure.pace, FASTEST)
    velocity = performer.velocity * LEVEL
    wanted = heading * figure.leg * _carry(speed) * chance.uniform(0.9, 1.1)
    wanted += (0.15 * velocity + 0.6 * heading * max(float(velocity @ heading), 0.0)) * pace
    steps = min(steps_needed(figure, float(length(wanted)), 0.0, closes=True), MOST_STEPS)
    way, seconds = unit(wanted), QUICKNESS * stepping_time(steps, pace, float(length(velocity + kick)))
    ahead = float(performer.direction("front") @ way)
    gap = (WALL_GAP + 0.3 * max(ahead, 0) + 0.15 * (1 - ahead**2)) * figure.leg
    free = (
        room(
            terrain,
            performer.hips,
            way,
            max(BEYOND if len(hurdles) else DISTANCES) * float(length(wanted)) + gap,
            figure.leg,
        )[0]
        - gap
    )
    is_stopped = free < length(wanted) and performer.stance is Posture.STANDING
    wall = terrain.cast(performer.hips + UP * 0.5 * figure.leg, way, free + 1.2 * gap) if is_stopped else None
    if wall := (None if wall and wall.moving else wall):
        steps = min(steps, steps_needed(figure, max(free, 0.0), 0.0, closes=True))
        seconds = QUICKNESS * stepping_time(steps, pace, float(length(kick)))
    end = _both_feet_down(animation, seconds + LEANING * pace * bool(wall))
    base = _on_level(animation.sampled(animation.times[: end + 1]), terrain, performer)
    own = (base.hips[-1] - base.hips[0]) * LEVEL
    seconds = min(seconds, base.duration) if wall else base.duration
    distances = np.minimum(np.array(DISTANCES + BEYOND * bool(len(hurdles))) * length(wanted), free)
    unevenness = footing(base, end, terrain, distances[:, None] * way - own)[1] / figure.leg
    is_trodden = _trodden(base, end, hurdles, distances[:, None] * way - own)
    start, base = performer.pose(base.rate), _balancing(base, min(0.45 + 0.4 * speed, 1.0), chance)
    steady = start.hips[:1] + np.array(
        [0 * UP, (base.hips[1] - base.hips[0]) * LEVEL + np.diff(start.hips, axis=0)[0] * UP]
    )
    eased = base.eased_from(steady, start.turns, 0.3 * pace)
    for index in np.lexsort(((unevenness / 0.01).round(), is_trodden)):
        if distances[index] > SHORTEST * figure.leg and unevenness[index] < UNEVEN:
            push = kick * min(float(distances[index] / length(wanted)), 1.0)
            added = velocity + push - (base.hips[1] - base.hips[0]) * LEVEL * base.rate
            count = min(steps, steps_needed(figure, float(distances[index]), 0.0, closes=True) + 1)
            route = Route(
                way * distances[index] - own, 0.0, count, seconds, added, lurch=0.6, hurdles=hurdles
            )
            stepped = layers.with_overlap(with_steps(eased, route, chance), chance, rejoins=True)
            if math.isinf((found := grounded(stepped, terrain, rejoins=True)).cut):
                done = found.performance
                return _leaning(done, wall, 0.7 * seconds, is_facing=ahead > 0.6) if wall else done
    return None


def suited_clip(
    performer: Performer, library: Sequence[Performance], kick: Array, seed: str, *, in_place: bool
) -> Performance | None:
    """One of the artist's reactions, or its mirror, to a hit from about that side."""
    suited = [
        side
        for clip in library
        if clip.traits.purpose == "reaction" and clip.traits.stance is performer.stance
        if not in_place or length(clip.hips[-1] * LEVEL) < 1.8 * SHORTEST * HUMAN_LEG
        for side in (clip, clip.mirrored())
        if performer.direction(side.traits.shot_from[0]) @ unit(kick) < -0.5
    ]
    return random.Random(f"{seed}/clip").choice(suited) if suited else None


def react(performer: Performer, animation: Performance, clip: Performance) -> Performance | None:
    """The clip, ending in the animation's pose. None where the set leaves no room for it."""
    figure, terrain, pace = performer.figure, performer.terrain, performer.figure.pace
    times = animation.times[: animation.row(clip.duration * pace) + 1]
    source = clip.sampled(times / pace, animation.rate)
    played = with_hands_on_body(source.on(figure, performer.now.turns[0]), source)
    played = played.moved(performer.yaw, 0 * UP, performer.hips * LEVEL + UP * performer.level)
    base, start = _on_level(animation.sampled(times), terrain, performer), performer.pose(animation.rate)
    travel = (played.hips[-1] - base.hips[-1]) * LEVEL
    base = base.moved(0.0, 0 * UP, travel * (length(travel) > 2 * SHORTEST * figure.leg))
    needed = float(length(travel)) + WALL_GAP * figure.leg
    free = room(terrain, performer.hips, unit(travel), needed, figure.leg)[0] if travel.any() else needed
    if free < needed or footing(base, -1, terrain, np.zeros((1, 3)))[1][0] > UNEVEN * figure.leg:
        return None
    turn = yaw_of(base.turns[-1, 0] @ played.turns[-1, 0].T)
    played = played.moved(turn * smoothstep(times / times[-1]), played.hips, 0 * played.hips)
    played = played.eased_from(start.hips, start.turns, 0.3 * pace)
    played = played.eased_into(
        base.hips[-2:], base.turns[-2:], min(2 * REJOINING, 0.8 * clip.duration) * pace
    )
    found = grounded(played, terrain, rejoins=True)
    return found.performance if math.isinf(found.cut) else None


def _both_feet_down(animation: Performance, seconds: float) -> int:
    """A sample after about that long on which the animation has both feet down, as nearly as it does."""
    usual, last = seconds * animation.rate, len(animation.hips) - 1
    rows = np.arange(min(math.ceil(0.9 * usual), last), min(math.ceil(LATEST * usual), last) + 1)
    highest = np.maximum(*(animation.grip(leg)[rows, 2] for leg in LEGS))
    return int(rows[(highest / animation.figure.leg + 0.03 * np.abs(rows / usual - 1)).argmin()])


def _on_level(animation: Performance, terrain: Terrain, performer: Performer | None = None) -> Performance:
    """Without the stairs that the animation climbs, and beginning where the performer is, if there is one."""
    (first, last), unevenness = np.array(
        [footing(animation, row, terrain, np.zeros((1, 3))) for row in (0, -1)]
    )[..., 0].T
    if np.isinf(unevenness).any():  # It was keyed in the air, so its own feet tell its level.
        first = last = min(animation.grip(leg)[:, 2].min() for leg in LEGS)
    hips = animation.hips - UP * (last - first) * (animation.times / animation.duration)[:, None]
    level = replace(
        animation, hips=hips, level=float(first), planted=np.tile([False, False, True, True], (len(hips), 1))
    )
    if performer is None:
        return level
    return level.moved(0.0, 0 * UP, (performer.hips - hips[0]) * LEVEL + UP * (performer.level - first))


def _balancing(base: Performance, effort: float, chance: random.Random) -> Performance:
    """With the trunk hunched and the arms out."""
    keyed = built_in("stumble").mirrored() if chance.random() < 0.5 else built_in("stumble")
    late, figure = base.times / base.duration, base.figure
    turns = keyed.sampled(late * keyed.duration).on(figure, base.turns[0]).turns
    share = effort * smoothstep(base.times / (0.15 * figure.pace)) * smoothstep((1 - late) / 0.5)
    return layers.with_pose(base, turns, set(range(len(figure.parents))) - set(figure.leg_bodies), share)


def is_walking(animation: Performance) -> bool:
    return any(np.ptp(animation.grip(leg), axis=0).max() > 0.25 * animation.figure.leg for leg in LEGS)


def returning_time(animation: Performance, shift: Array) -> float:
    """The seconds of `way_back`. A second of the animation is enough to tell."""
    figure, distance = animation.figure, float(length(shift))
    if is_walking(animation):
        return min(distance / CATCHING_UP / figure.pace + 0.5, LONGEST_RETURN) * figure.pace
    return SOBER * stepping_time(steps_needed(figure, distance / STRIDE, 0.0, closes=True), figure.pace)


def way_back(
    animation: Performance, shift: Array, terrain: Terrain, hurdles: Array, chance: random.Random
) -> Performance:
    """From the animation moved by `shift` to the animation.

    A walker veers, and one who stands takes steps.
    """
    if not is_walking(animation):
        base = _on_level(animation, terrain).moved(0.0, 0 * UP, shift)
        return _sober_steps(base, -shift * LEVEL, 0.0, terrain, hurdles, chance)
    count = len(animation.hips)
    shifts = shift * (1 - smoothstep(animation.times / animation.duration))[:, None]
    grips, planted = {}, animation.planted.copy()
    for leg in LEGS:
        own = animation.grip(leg)
        planted[:, leg] = length(np.gradient(own, axis=0)) * animation.rate < 0.35 * animation.figure.pace
        known = [(0, 1, 0 * shift), (count - 1, count, -shift)]
        known[1:1] = (
            (start, stop, shifts[0 if not start else -1 if stop == count else (start + stop) // 2] - shift)
            for start, stop in spans(planted[:, leg])
        )
        grips[leg] = own + shift + (offsets_between(count, known) if len(known) > 3 else shifts - shift)
    veering = replace(animation, hips=animation.hips + shifts, planted=planted)
    return with_feet_at(veering, grips, free_ends(veering, rejoins=True))


def turn_on_the_spot(
    animation: Performance, turn: float, terrain: Terrain, chance: random.Random
) -> Performance:
    return _sober_steps(_on_level(animation, terrain), 0 * UP, turn, terrain, np.zeros((0, 3)), chance)


def _sober_steps(
    base: Performance, travel: Array, turn: float, terrain: Terrain, hurdles: Array, chance: random.Random
) -> Performance:
    steps = steps_needed(base.figure, float(length(travel)) / STRIDE, turn, closes=True)
    route = Route(travel, turn, steps, base.duration, 0 * UP, lurch=0.0, hurdles=hurdles)
    return grounded(with_steps(base, route, chance), terrain, rejoins=True).performance
