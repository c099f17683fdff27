"""What goes on top of a performance: variety, overlap, hands on the body, a clutch, a reach and a pose."""

import math
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..body.figure import ARMS, LEGS, Figure
from ..dynamics.layout import FORWARD, LEFT
from ..math.curves import smoothed, sprung
from ..math.transforms import between, smoothstep, transposed, turned
from ..math.vectors import UP, Array, cross, length, unit
from .grounding import free_ends
from .record import MUSCLES, SPOTS, Performance, Timing

CURL = math.radians(30)  # of a clutch, over the whole spine
SWAY = 0.04  # of a leg's length, by which the hips waver
SLIP = 0.13  # of a leg's length, by which a hand slides down from a high wound
LINGERING_TIME = 1.3  # s
REACHING_TIME, SLIPPING_TIME = 0.35, 0.25  # s
MOST_LEAN = math.radians(40)  # towards what is out of reach
# Where each spot is: its height from the hips (0) to the shoulders (1), and how far it is to the hand's side.
SPOT_PLACES = {"belly": (0.33, 0.1), "chest": (0.75, -0.1), "throat": (1.1, 0.0)}


@dataclass(frozen=True, eq=False)
class Wound:
    body: int
    point: Array  # from that body's joint, in the neutral stance


@dataclass(frozen=True, eq=False)
class Reach:
    """A hand, a foot or the head is on a point from `start` to `end`, in seconds."""

    body: int
    start: float
    end: float
    times: Array
    points: Array


def varied(performance: Performance, chance: random.Random) -> Performance:
    """Another actor's rendering: each phase has another length, and the limbs are flung elsewhere."""
    spreads = {Timing.HOLD: 0.38, Timing.MOVE: 0.13, Timing.FALL: 0.0}
    factors = [math.exp(chance.uniform(-1, 1) * spreads[each.timing]) for each in performance.phases]
    performance = performance.retimed(performance.lengths * factors)
    figure, times = performance.figure, performance.times
    if performance.traits.purpose != "death" or performance.traits.leans_on:
        return performance
    early, late = smoothstep(times / 0.3), smoothstep((times - performance.lets_go) / 0.45)
    falling = smoothstep((times - performance.lands + 0.7) / 0.7)

    def turned_by(body: int, axis: Array, degrees: Array) -> Performance:
        axes = turned(performance.turns[:, figure.parents[body]], axis)
        return performance.with_turn(body, axes * np.radians(degrees)[:, None])

    def draw(most: float) -> float:
        return chance.uniform(-most, most)

    performance = turned_by(figure.chest, UP, early * (1 - late) * draw(8))
    performance = turned_by(figure.head, UP, early * draw(14))
    kicking = smoothstep((times - performance.lands + 0.1) / 0.2)
    for leg in LEGS:  # Each leg kicks up less than it might.
        bodies, calm = figure.families[figure.limbs[leg].upper], chance.uniform(0, 0.6)
        performance = with_pose(performance, performance.turns[-1], bodies, calm * kicking)
    # The limbs swing about the vertical of the body as it ends, so that they still end on the ground.
    lies_flat = abs(performance.turns[-1, figure.chest, 2, 1]) > 0.7
    vertical, sweep = FORWARD if lies_flat else LEFT, draw(20)
    if waist := figure.trunk[:2][-1]:
        performance = turned_by(waist, vertical, late * draw(14))
    for limb, chain in figure.limbs.items():
        if limb in ARMS:
            is_free = 1 - smoothed(1.0 * performance.planted[:, limb], 8)
            hanging = performance.turns[-1, figure.chest].T @ performance.turns[-1, chain.upper] @ -UP
            out = math.degrees(math.atan2(chain.side * hanging[0], -hanging[2]))
            swing = (float(np.clip(out + draw(55), 12, 165)) - out) * chain.side if lies_flat else draw(40)
            performance = turned_by(chain.upper, vertical, falling * is_free * swing)
            for axis in (FORWARD, LEFT):
                performance = turned_by(chain.upper, axis, early * (1 - falling) * is_free * draw(13))
        else:
            performance = turned_by(chain.upper, vertical, late * (sweep + draw(12 if lies_flat else 20)))
        upper, lower = (performance.turns[:, body] for body in (chain.upper, chain.lower))
        bends = np.arccos(np.clip((upper[..., 2] * lower[..., 2]).sum(-1), -1, 1))
        change = (
            np.minimum(bends, 1.9 - bends).clip(0)
            * draw(0.7)
            * np.maximum(late, 0.5 * early * (limb in ARMS))
        )
        performance = performance.with_turn(chain.lower, turned(upper, chain.hinge) * change[:, None])
    return performance


def with_overlap(performance: Performance, chance: random.Random, *, rejoins: bool = False) -> Performance:
    """The chest, the head, the arms and the hands swing on as the body stops and starts, and tremble."""
    figure, rate = performance.figure, performance.rate * performance.figure.pace
    # For each body: the way to its mass from its joint, its spring in rad/s, and its degrees of trembling.
    springs = [(figure.trunk[:2][-1], 0.55 * UP, 16, 1.2), (figure.head, 0.32 * UP, 13, 2.0)]
    for chain in (figure.limbs[arm] for arm in ARMS if arm in figure.limbs):
        springs += [
            (chain.upper, -0.6 * UP, 9, 2.5),
            (chain.end, -0.3 * UP, 12, 4.0 * (chain.end != chain.lower)),
        ]
    accelerations = np.gradient(np.gradient(performance.joints, axis=0), axis=0) * performance.rate**2
    # After physics has taken over there is real overlap.
    ends = free_ends(performance, rejoins=rejoins) * smoothstep(
        (performance.lets_go + 0.3 - performance.times) / 0.3
    )
    for body, lever, frequency, trembling in springs:
        if body == 0 or not trembling:
            continue
        torques = np.cross(turned(performance.turns[:, body], lever), -accelerations[:, body]) / (
            lever @ lever
        )
        swings = np.pad(np.clip(torques / frequency**2, -0.6, 0.6), ((1, 0), (0, 0)))
        waves = np.array([[chance.uniform(2, 11), chance.uniform(0, math.tau)] for _ in range(9)]).T
        noise = np.sin(performance.times[:, None] * waves[0] + waves[1]) * (4 / waves[0]) ** 0.7
        vectors = sprung(swings, frequency / rate, 0.45)[1:] + noise.reshape(-1, 3, 3).mean(1) * math.radians(
            trembling
        )
        performance = performance.with_turn(body, vectors * ends[:, None])
    return performance


def with_struggle(performance: Performance, chance: random.Random) -> Performance:
    """For as long as it is up, the knees give and catch, the trunk sways and the arms grope."""
    figure, times = performance.figure, performance.times / performance.figure.pace
    share = smoothstep(times / 0.45) * smoothstep((performance.lands / figure.pace - 0.3 - times) / 0.4)

    def waves(slowest: float = 2.5, fastest: float = 5.5) -> Array:
        rates, phases = np.array([(chance.uniform(slowest, fastest), chance.uniform(0, 7)) for _ in "xyz"]).T
        return np.asarray(np.sin(times[:, None] * rates + phases) * share[:, None])

    # An arm that was doing something does not forget it at once.
    arms = [figure.limbs[arm].upper for arm in ARMS if arm in figure.limbs]
    for body in arms:
        kept = chance.uniform(0.2, 0.7) * smoothstep(times / 0.15) * smoothstep(1.0 - times / LINGERING_TIME)
        performance = with_pose(performance, performance.turns[0], figure.families[body], kept)

    height = (performance.hips[:, 2] - performance.level) / figure.hips_height
    is_up = smoothstep((height - 0.6) / 0.25)
    sway = waves(3.5, 6.0) * is_up[:, None]
    shift = SWAY * (sway * (1, 1, 0.6) - 0.5 * UP * (share * is_up)[:, None]) * figure.leg
    performance = replace(performance, hips=performance.hips + shift)
    performance = performance.with_tips(
        {leg: figure.tip(leg, performance.joints, performance.turns) - shift for leg in LEGS}
    )
    # The trunk leans against the hips, which keeps the weight over the feet.
    turns = {figure.trunk[:2][-1]: 0.14 * (cross(sway, UP) + waves()), figure.head: 0.12 * waves()}
    for body, vectors in (turns | {arm: 0.2 * waves() for arm in arms}).items():
        performance = performance.with_turn(body, vectors) if body else performance
    return performance


def with_clutch(performance: Performance, arm: int, curl: float, until: float) -> Performance:
    """The trunk curls, a hand goes to the wound, and the head looks down at it."""
    figure, times = performance.figure, performance.times / performance.figure.pace
    share = smoothstep((times - 0.1) / 0.25) * smoothstep((until / figure.pace + 0.3 - times) / 0.4)
    touches, strengths = performance.touches.copy(), performance.strengths.copy()
    touches[:, arm] *= 1 - share[:, None]
    touches[:, arm, SPOTS.index("wound")] += share
    strengths[:, :2] = np.maximum(strengths[:, :2], share[:, None])
    planted = performance.planted.copy()
    planted[share > 0, arm] = False
    performance = replace(performance, touches=touches, strengths=strengths, planted=planted)
    # A trunk that the performance curls already is curled no further.
    own = np.arccos(
        np.clip((performance.turns[:, 0, :, 2] * performance.turns[:, figure.chest, :, 2]).sum(1), -1, 1)
    )
    bends = {body: np.maximum(CURL * curl - own, 0) / len(figure.trunk[1:]) for body in figure.trunk[1:]}
    bends |= {body: 0.45 * smoothstep((1.15 - times) / 0.35) / len(figure.neck) for body in figure.neck}
    for body, angles in bends.items():
        performance = performance.with_turn(
            body, performance.turns[:, body, :, 0] * (angles * share)[:, None]
        )
    return performance


def with_touches(performance: Performance, wound: Wound | None) -> Performance:
    """Puts the hands on the body's own surface, however fat or thin it is."""
    figure = performance.figure
    for arm in (arm for arm in ARMS if arm in figure.limbs and performance.touches[:, arm].any()):
        chain, weights = figure.limbs[arm], performance.touches[:, arm]
        total, targets = weights.sum(1), np.zeros_like(performance.hips)
        hand = float(length(figure.points[chain.end]).max()) if chain.end != chain.lower else 0.0
        # The longer it presses, the further the hand slides and the elbow sinks.
        tired = smoothstep(total.cumsum() / (LINGERING_TIME * figure.pace * performance.rate))[:, None]
        for column in np.flatnonzero(weights.any(0)):
            body, point = _spot(figure, SPOTS[column], arm, wound)
            # The wrist stops short of the spot, so that the palm lies on it.
            is_high = body == figure.head or SPOTS[column] == "throat"
            short = -0.9 * UP + 0.4 * chain.side * LEFT if is_high else chain.side * LEFT + 0.15 * UP
            point = np.asarray(
                point + short * min(0.45 * hand, 0.1 * figure.leg) + FORWARD * 0.035 * figure.leg, float
            )
            is_slipping = body == figure.chest and not is_high and not performance.traits.is_captured
            slid = point - UP * SLIP * figure.leg * (0.3 + tired) * is_slipping
            place = performance.joints[:, body] + turned(performance.turns[:, body], slid)
            targets += place * (weights[:, column] / np.maximum(total, 1e-9))[:, None]
        chest, shoulder = performance.turns[:, figure.chest], performance.joints[:, chain.upper]
        targets = np.where(total[:, None] > 0, targets, shoulder + turned(chest, FORWARD))
        pole = turned(chest, (1.0 - 0.8 * tired) * chain.side * LEFT - UP + 0.15 * FORWARD)
        performance = performance.with_tips(
            {arm: targets}, {arm: pole}, smoothed(np.minimum(total, 1), 1) * (total > 0)
        )
    return performance


def _spot(figure: Figure, name: str, arm: int, wound: Wound | None) -> tuple[int, Array]:
    """A body, and a point on its front. For a wound in the back, that is at the same height."""
    side, thigh = figure.limbs[arm].side, figure.limbs[LEGS[arm]].upper
    if name == "wound" and wound:
        limb = next(
            (n for n, chain in figure.limbs.items() if wound.body in figure.families[chain.upper]), None
        )
        if limb is None:
            return _front(figure, wound.body, wound.point)
        if limb != arm:  # Nobody reaches a shin while standing.
            upper = figure.limbs[limb].upper
            return _front(figure, upper, -UP * 0.2 * figure.reach(limb))
    if name == "thigh":
        return _front(figure, thigh, -UP * 0.3 * figure.leg)
    if name == "face":
        return _front(
            figure, figure.head, figure.points[figure.head].mean(0) + side * LEFT * 0.03 * figure.leg
        )
    joints = figure.joints(np.zeros(3), np.tile(np.eye(3), (len(figure.parents), 1, 1)))
    height, aside = SPOT_PLACES.get(name, SPOT_PLACES["chest"])
    point = joints[figure.limbs[arm].upper] * (aside, 0, height)
    body = max((each for each in figure.trunk if joints[each, 2] <= point[2]), default=0)
    return _front(figure, body, point - joints[body])


def _front(figure: Figure, body: int, point: Array) -> tuple[int, Array]:
    hull = figure.points[body]
    low, high = hull.min(0), hull.max(0)
    return body, np.array(
        [np.clip(point[0], 0.3 * low[0], 0.3 * high[0]), 0.92 * low[1], min(point[2], high[2])]
    )


def with_reach(performance: Performance, reach: Reach) -> Performance:
    """The part goes to the point, stays, and slips off. The trunk leans where an arm is too short."""
    figure, times, pace = performance.figure, performance.times, performance.figure.pace
    share = smoothstep((times - reach.start) / (REACHING_TIME * pace) + 1.0)
    share *= smoothstep((reach.end - times) / (SLIPPING_TIME * pace) + 1.0) * free_ends(
        performance, rejoins=False
    )
    points = np.column_stack([np.interp(times, reach.times, each) for each in reach.points.T])
    limb = next((n for n, chain in figure.limbs.items() if reach.body in figure.families[chain.upper]), None)
    waist = figure.trunk[:2][-1]
    if limb not in LEGS and waist:
        start = performance.joints[:, figure.head if limb is None else figure.limbs[limb].upper]
        short = np.maximum(
            length(points - start) - (0.1 * figure.leg if limb is None else figure.reach(limb)), 0
        )
        lever = start - performance.joints[:, waist]
        angles = np.minimum(short / length(lever), MOST_LEAN) * share
        performance = performance.with_turn(waist, unit(np.cross(lever, points - start)) * angles[:, None])
    if limb is None:
        return performance
    chain, planted, touches = figure.limbs[limb], performance.planted.copy(), performance.touches.copy()
    planted[share > 0, limb] = False
    strengths, column = performance.strengths.copy(), MUSCLES.index("arms" if limb in ARMS else "legs")
    strengths[:, column] = np.maximum(strengths[:, column], share)
    way = unit(points - performance.joints[:, chain.upper])
    points = points - way * min(0.35 * float(length(figure.points[chain.end]).max()), 0.08 * figure.leg)
    outwards = chain.side * LEFT * 0.6 - UP - 0.3 * FORWARD if limb in ARMS else FORWARD + UP
    poles = {limb: turned(performance.turns[:, figure.parents[chain.upper]], outwards)}
    performance = replace(performance, planted=planted, touches=touches, strengths=strengths)
    return performance.with_tips({limb: points}, poles, share)


def with_pose(performance: Performance, turns: Array, bodies: Iterable[int], share: Array) -> Performance:
    """With these bodies' joints a share of the way to how other turns have them."""
    parents, result = performance.figure.parents, performance.turns.copy()
    chosen = set(bodies)
    for body, parent in enumerate(parents[1:], 1):
        joint = transposed(performance.turns[:, parent]) @ performance.turns[:, body]
        if body in chosen:
            joint = between(joint, transposed(turns[..., parent, :, :]) @ turns[..., body, :, :], share)
        result[:, body] = result[:, parent] @ joint
    return replace(performance, turns=result)
