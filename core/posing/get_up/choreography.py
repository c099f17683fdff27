"""Chooses how a humanoid gets up from the way it lies: its key poses, its leading side and its steps."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from ...math.transforms import rotation, smoothstep, swing, to_rotation_vectors, transposed
from ...math.vectors import UP, Array, length
from ..feet import turned_about_z
from ..route import yaw_of
from . import key_poses as poses
from .curves import rotations_through
from .figure import Figure
from .key_poses import KNEELS, LEAD, PUSHES, REAR, SETTLING, STEP, STEPS_OFF, Part, Plant, Routine

FREE_TURN, TURN_PER_STEP = (
    math.radians(30),
    math.radians(80),
)  # with the first step, and with each further one
GATHERING = 0.14  # the time to get into a key pose that a routine does not begin with
BOTH_DOWN = 0.02  # how long one foot is down before the other leaves the ground
EASING_IN = 0.04  # the share of the time in which he gathers speed
ARM_LAG = 0.015  # the free arms trail the trunk by this share of the time, and the head leads it


@dataclass(frozen=True)
class Opening:
    routine: Routine
    entry: int
    side: int  # that leads: 1 for the left
    heading: float  # the way he faces as he kneels
    misfit: float


@dataclass(frozen=True)
class Stride:
    """The step that the animation is taking as he joins it."""

    side: int = 0  # of the foot that swings; 0 if both stand
    share: float = 0.0  # of the get-up's time, for which it has been swinging


@dataclass(frozen=True, eq=False)
class Choreography:
    """Times are shares of the whole get-up, and each plant's side is the character's own."""

    times: Array
    keys: Array  # (keys, bodies, 3, 3): rotations in the world
    plants: list[Plant]
    kneels: float  # when he is on one knee

    def rotations(self, figure: Figure, shares: Array) -> Array:
        """The bodies' rotations at these times, before they are fitted to the ground."""
        keys, layout = figure.tree.local(self.keys), figure.layout
        shares = shares * (1 - np.exp(-np.maximum(shares, 0) / EASING_IN))
        local = rotations_through(self.times, keys, shares)
        lag = ARM_LAG * np.sin(np.pi * np.clip(shares, 0, 1))
        arms, neck = [body for arm in layout.arms for body in arm.bodies], [row + 1 for row in layout.neck]
        local[:, arms] = rotations_through(self.times, keys[:, arms], shares - lag * (shares > self.kneels))
        local[:, neck] = rotations_through(self.times, keys[:, neck], shares + lag)
        return figure.tree.world(local)


def wrapped(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


def _posed(figure: Figure, key: poses.KeyPose, side: int) -> Array:
    return figure.posed(key if side == LEAD else key.mirrored())


def openings(figure: Figure, lying: Array, slope: Array, *, is_thrown: bool) -> list[Opening]:
    """Every way to begin, with how unlike the body its first pose is. A thrown body has to land first."""
    weights = np.zeros(len(lying))
    weights[[limb.bodies[0] for limb in figure.limbs]] = 0.03
    weights[[leg.bodies[0] for leg in figure.layout.legs]] = 0.15
    weights[[0, figure.layout.chest]] = 1.0
    level, found = swing(slope, UP, UP) @ lying, []
    for routine in poses.ROUTINES if is_thrown else (*poses.ROUTINES, poses.ALREADY_UP):
        for entry in routine.entries[:1] if is_thrown else routine.entries:
            for side in (LEAD, REAR):
                turns = level @ transposed(_posed(figure, routine.keys[entry][1], side))
                heading = yaw_of((turns * weights[:, None, None]).sum(0))
                errors = length(to_rotation_vectors(rotation(UP, -heading) @ turns))
                found.append(Opening(routine, entry, side, heading, float(weights @ errors**2)))
    return found


def step_times(opening: Opening, turn: float, stride: Stride, *, is_level: bool) -> list[float]:
    """When each step begins, and when the last one ends. The rear foot takes the first."""
    steps = max(1 + math.ceil((abs(turn) - FREE_TURN) / TURN_PER_STEP), 1 if is_level else 2)
    steps += stride.side == -opening.side * (-1) ** steps
    durations = [STEP] * steps
    if stride.side and steps > 1:
        # The last step is the animation's own, and may only just have begun.
        durations[-2:] = 1.4 * STEP, min(stride.share, STEP)
    return list(accumulate(durations, initial=STEPS_OFF))


def choreograph(
    figure: Figure,
    opening: Opening,
    ends: tuple[Array, Array],
    slope: Array,
    turn: float,
    steps: list[float],
    *,
    walks_on: bool,
) -> Choreography:
    """`ends` are the rotations as he lies and as he stands, and `turn` is how far he turns on his feet."""
    routine, side = opening.routine, opening.side
    begins = routine.keys[opening.entry][0] - (GATHERING if opening.entry else 0.0)
    lands = steps[-1]
    turns_from = max(KNEELS + 0.05, begins)
    finishes = lands + (0.0 if walks_on else SETTLING)
    keys = list(routine.keys[max(opening.entry, 1) :])
    plants = list(routine.plants)
    if opening.entry:
        plants = [_entered(plant, begins) for plant in plants if plant.end > begins + GATHERING]
    for step, (lifted, landed) in enumerate(pairwise(steps)):
        foot, until = LEAD if step % 2 else REAR, finishes if landed == lands else landed
        plants.append(Plant(Part.FOOT, -foot, lifted, until))
        if landed < finishes:
            plants.append(Plant(Part.FOOT, foot, landed - BOTH_DOWN, until, lifted))
            key = poses.STEPPING if foot == REAR else poses.STEPPING.mirrored()
            keys.append((lifted + 0.6 * (landed - lifted), key))

    def placed(time: float, key: poses.KeyPose) -> Array:
        # He crawls along the slope, but stands upright on it.
        tilt = swing(UP, UP + (slope - UP) * (1 - smoothstep((time - 0.35) / (PUSHES - 0.35))), UP)
        result = _posed(figure, key, side)
        # The head and the chest turn ahead of the hips.
        early = np.zeros(len(result))
        early[[row + 1 for row in figure.layout.spine]] = 0.02
        early[[body for arm in figure.layout.arms for body in arm.bodies]] = 0.02
        early[[row + 1 for row in figure.layout.neck]] = 0.06
        turned = np.clip((time + early - turns_from) / (lands - turns_from), 0, 1)
        return tilt @ turned_about_z(opening.heading + turn * turned) @ result

    def share(time: float) -> float:
        return (time - begins) / (finishes - begins)

    return Choreography(
        np.array([0.0, *(share(time) for time, _ in keys), 1.0]),
        np.array([ends[0], *(placed(time, key) for time, key in keys), ends[1]]),
        [
            Plant(
                p.part,
                p.side * side,
                share(p.start),
                share(p.end),
                None if p.lifted is None else share(p.lifted),
            )
            for p in plants
        ],
        max(share(KNEELS), 0.0),
    )


def _entered(plant: Plant, begins: float) -> Plant:
    """A part that the routine has planted already needs time to get there."""
    if plant.part is Part.SEAT or plant.start > begins + GATHERING:
        return plant
    return replace(plant, start=begins + GATHERING, lifted=begins)
