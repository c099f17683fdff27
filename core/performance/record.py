"""The record of a performance, and the ways to warp it: retime, mirror, move, and put it on another body."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np

from ..body.blending import eased_from, eased_into
from ..body.figure import ARMS, LEGS, Figure
from ..body.ik import two_bone
from ..math.transforms import between, compose, from_rotation_vectors, transposed, turned, turned_about_z
from ..math.vectors import LEVEL, Array, Mask

RATE = 48.0  # samples a second, unless a performance has its own
SPOTS = ("wound", "belly", "chest", "throat", "face", "thigh")  # where a hand can touch its own body
MUSCLES = ("trunk", "neck", "arms", "legs")
GROUND = 0.3  # m on a person: the trunk has landed once the shoulders are this low


class Posture(StrEnum):
    """How a body is as a performance begins."""

    STANDING = "standing"
    WALKING = "walking"
    RUNNING = "running"
    CROUCHING = "crouching"
    SEATED = "seated"
    LYING = "lying"
    AIRBORNE = "airborne"


class Timing(StrEnum):
    """How a phase takes being retimed."""

    HOLD = "hold"  # it stretches freely
    MOVE = "move"  # a little
    FALL = "fall"  # not at all, since gravity sets its pace


@dataclass(frozen=True)
class Phase:
    name: str
    end: float  # s
    timing: Timing = Timing.MOVE


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What a performance suits. An empty tuple suits all."""

    title: str = ""
    purpose: str = "death"  # Only a death is chosen by `auto`.
    stance: Posture = Posture.STANDING
    wounds: tuple[str, ...] = ()  # of head, chest, belly, arm and leg. A limb is the left one
    shot_from: tuple[str, ...] = ()  # of front, back, left and right
    force: tuple[float, float] = (0.0, 3.2)  # m/s: the impulse for each kilogram
    leans_on: str = ""  # wall, desk or chair, which it needs and which does not disturb it
    braces: bool = False  # the hands break the fall
    is_captured: bool = False  # it has its own overlap and its own variety

    def mirrored(self) -> Self:
        sides = {"left": "right", "right": "left"}
        return replace(self, shot_from=tuple(sides.get(each, each) for each in self.shot_from))


@dataclass(frozen=True, eq=False, kw_only=True)
class Performance:
    """The arrays have a row for each sample. From a source it is on level ground at 0, and faces -Y."""

    name: str
    figure: Figure
    hips: Array  # (samples, 3)
    turns: Array  # (samples, bodies, 3, 3)
    planted: Mask  # (samples, 4): the hands and feet that stay where they are
    resting: Array  # (samples,): 1 while the knees, the seat or the trunk are on the ground
    touches: Array  # (samples, 2, spots): how far each hand is on each spot
    strengths: Array  # (samples, muscles): 1 is firm
    phases: tuple[Phase, ...] = ()
    cues: Mapping[str, float] = field(default_factory=dict)  # s: when `physics` takes over, and `drop`
    traits: Traits = Traits()
    small_joints: Array | None = None  # (samples, 2, n): a clip's, as in `Capture`
    rate: float = RATE
    level: float = 0.0  # the height of the ground that it begins on

    @classmethod
    def of(cls, name: str, figure: Figure, hips: Array, turns: Array, rate: float = RATE) -> Self:
        """With no contacts, and with firm muscles."""
        count = len(hips)
        return cls(
            name=name,
            figure=figure,
            hips=hips,
            turns=turns,
            planted=np.zeros((count, 4), bool),
            resting=np.zeros(count),
            touches=np.zeros((count, 2, len(SPOTS))),
            strengths=np.ones((count, len(MUSCLES))),
            rate=rate,
        )

    @cached_property
    def times(self) -> Array:
        return np.arange(len(self.hips)) / self.rate

    @property
    def duration(self) -> float:
        return (len(self.hips) - 1) / self.rate

    @property
    def lets_go(self) -> float:
        return self.cues.get("physics", self.duration)

    def row(self, time: float) -> int:
        return min(max(round(time * self.rate), 0), len(self.hips) - 1)

    @cached_property
    def joints(self) -> Array:
        return self.figure.joints(self.hips, self.turns)

    @cached_property
    def shoulders(self) -> Array:
        """The point between them."""
        uppers = [self.figure.limbs[arm].upper for arm in ARMS if arm in self.figure.limbs]
        return np.asarray(self.joints[:, uppers or [self.figure.head]].mean(1))

    @cached_property
    def lands(self) -> float:
        """When the trunk lands. If it never does, when the hips are lowest."""
        if "lands" in self.cues:
            return self.cues["lands"]
        is_down = self.shoulders[:, 2] - self.level < GROUND * self.figure.pace**2
        if not is_down.any():
            is_down = self.hips[:, 2] < self.hips[:, 2].min() + 0.03 * self.figure.leg
        return float(self.times[is_down.argmax()])

    @cached_property
    def is_down_at(self) -> float:
        """When the hips or the trunk are on the ground, whichever comes first."""
        is_down = self.hips[:, 2] - self.level < GROUND * self.figure.pace**2
        return min(float(self.times[is_down.argmax()]), self.lands) if is_down.any() else self.lands

    def grip(self, limb: int) -> Array:
        """Where a hand or foot is: the point that stays put, at the height of its lowest point."""
        chain, figure = self.figure.limbs[limb], self.figure
        turns = self.turns[:, chain.end]
        point = figure.tip(limb, self.joints, self.turns) + turned(turns, chain.grip)
        point[:, 2] = self.joints[:, chain.end, 2] + (turns[:, 2] @ figure.points[chain.end].T).min(1)
        return point

    def sampled(self, times: Array, rate: float | None = None) -> Self:
        """A performance whose samples are this one's at these rising times."""
        rate = rate or self.rate
        places = np.clip(times * self.rate, 0, len(self.hips) - 1)
        rows = np.minimum(places.astype(int), max(len(self.hips) - 2, 0))
        following, shares = np.minimum(rows + 1, len(self.hips) - 1), places - rows

        def mixed(values: Array) -> Array:
            weights = shares.reshape(-1, *[1] * (values.ndim - 1))
            return values[rows] + weights * (values[following] - values[rows])

        def now(time: float) -> float:
            return round(float(np.interp(time, times, np.arange(len(times)) / rate)), 6)

        return replace(
            self,
            hips=mixed(self.hips),
            turns=between(self.turns[rows], self.turns[following], shares[:, None]),
            planted=self.planted[np.rint(places).astype(int)],
            resting=mixed(self.resting),
            touches=mixed(self.touches),
            strengths=mixed(self.strengths),
            small_joints=None if self.small_joints is None else mixed(self.small_joints),
            phases=tuple(replace(each, end=now(each.end)) for each in self.phases if each.end > times[0]),
            cues={name: now(time) for name, time in self.cues.items()},
            rate=rate,
        )

    def since(self, time: float) -> Self:
        return self.sampled(self.times[min(self.row(time), len(self.hips) - 2) :])

    def retimed(self, seconds: Array) -> Self:
        """With each phase lasting so long. Its pace changes gradually."""
        old, new = (np.append(0.0, ends) for ends in ([each.end for each in self.phases], np.cumsum(seconds)))
        times = np.interp(np.arange(max(round(new[-1] * self.rate), 1) + 1) / self.rate, new, old)
        padded = np.pad(times, 3, "reflect", reflect_type="odd")
        return self.sampled(np.convolve(padded, np.hanning(9)[1:-1] / 4, "valid"))

    @property
    def lengths(self) -> Array:
        """The seconds of each phase."""
        return np.diff([0.0, *(each.end for each in self.phases)])

    def mirrored(self) -> Self:
        """Left for right. The figure must have both arms."""
        order, limbs, flip = np.arange(self.turns.shape[1]), self.figure.limbs, np.array([-1.0, 1.0, 1.0])
        for limb, chain in limbs.items():
            other = limbs[limb ^ 1]
            order[[chain.upper, chain.lower, chain.end]] = other.upper, other.lower, other.end
        return replace(
            self,
            hips=self.hips * flip,
            turns=self.turns[:, order] * flip * flip[:, None],
            planted=self.planted[:, [1, 0, 3, 2]],
            touches=self.touches[:, ::-1],
            small_joints=None if self.small_joints is None else self.small_joints[:, ::-1],
            traits=self.traits.mirrored(),
        )

    def moved(self, yaw: float | Array, pivot: Array, shift: Array) -> Self:
        """Turned about a vertical through the pivot and then shifted, as a whole or sample by sample."""
        turn = turned_about_z(yaw)
        hips = pivot + turned(turn, self.hips - pivot) + shift
        level = self.level + float(shift[2]) if shift.ndim == 1 else self.level
        return replace(self, hips=hips, turns=turn[..., None, :, :] @ self.turns, level=level)

    def on(self, figure: Figure, pose: Array | None = None) -> Self:
        """For another build.

        The bodies that this figure lacks, such as a tail, stay as in the turns `pose`.
        """
        own, known = self.figure, {}
        pairs = (own.trunk, figure.trunk), ((own.chest, *own.neck), (figure.chest, *figure.neck))
        for sources, bodies in pairs[::-1]:
            for body, place in zip(bodies, np.linspace(0, len(sources) - 1, len(bodies)), strict=True):
                first, second = (self.turns[:, sources[int(each)]] for each in (place, np.ceil(place)))
                known[body] = between(first, second, place % 1) if place % 1 else first
        # Where the thighs hang on the spine, as a Biped's do, a bend below them would swing the hips.
        base = figure.parents[figure.limbs[LEGS[0]].upper]
        known |= {body: known[0] for body in figure.trunk[:-1] if body <= base}
        for limb in own.limbs.keys() & figure.limbs.keys():
            for part in ("end", "lower", "upper"):
                known[getattr(figure.limbs[limb], part)] = self.turns[:, getattr(own.limbs[limb], part)]
        for body, parent in enumerate(figure.parents):
            if body not in known:
                known[body] = known[parent] if pose is None else known[parent] @ pose[parent].T @ pose[body]
        scale = np.where(LEVEL, figure.leg / own.leg, figure.hips_height / own.hips_height)
        turns = np.stack([known[body] for body in range(len(known))], axis=1)
        return replace(self, figure=figure, hips=self.hips * scale, turns=turns)

    def with_turn(self, body: int, vectors: Array) -> Self:
        """With a body and all that hangs on it turned further, by rotation vectors in the world."""
        turns, family = self.turns.copy(), self.figure.families[body]
        turns[:, family] = from_rotation_vectors(vectors)[:, None] @ turns[:, family]
        return replace(self, turns=turns)

    def with_tips(
        self,
        targets: Mapping[int, Array],
        poles: Mapping[int, Array] | None = None,
        share: Array | None = None,
    ) -> Self:
        """With these limbs' wrists or ankles at the targets, or a share of the way there.

        A foot or a planted hand keeps its turn, and a free hand turns with its arm.
        """
        turns, joints = self.turns.copy(), self.joints
        for limb, target in targets.items():
            chain, tip = self.figure.limbs[limb], self.figure.tip(limb, joints, self.turns)
            hinge, pole = turned(turns[:, chain.upper], chain.hinge), poles[limb] if poles else None
            upper, lower = two_bone(joints[:, chain.upper], joints[:, chain.lower], tip, hinge, target, pole)
            if share is not None:
                flex = between(np.eye(3), transposed(upper) @ lower, share)
                upper = between(np.eye(3), upper, share)
                lower = upper @ flex
            turns[:, chain.upper] = upper @ turns[:, chain.upper]
            moving = self.figure.families[chain.lower] if poles and limb not in LEGS else [chain.lower]
            turns[:, moving] = lower[:, None] @ turns[:, moving]
        return replace(self, turns=turns)

    def eased_from(self, hips: Array, turns: Array, seconds: float) -> Self:
        """Beginning as another source is on the first sample, and on the second if that is given too."""
        track = eased_from(
            self.figure.parents, _matrices(hips, turns), _matrices(self.hips, self.turns), seconds * self.rate
        )
        return replace(self, hips=track[:, 0, :3, 3], turns=track[..., :3, :3])

    def eased_into(self, hips: Array, turns: Array, seconds: float) -> Self:
        """Ending as another source is on the last two samples."""
        track = eased_into(
            self.figure.parents, _matrices(self.hips, self.turns), _matrices(hips, turns), seconds * self.rate
        )
        return replace(self, hips=track[:, 0, :3, 3], turns=track[..., :3, :3])


def _matrices(hips: Array, turns: Array) -> Array:
    return compose(turns, hips[:, None])


def spans(mask: Mask) -> list[tuple[int, int]]:
    """The start and the stop of each run of true rows."""
    padded = np.concatenate(([False], mask, [False]))
    edges = np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)
    return [(start, stop) for start, stop in edges.tolist()]
