"""Measures a clip, and names what would keep an animator from using it."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from ..body.figure import HUMAN_LEG
from ..dynamics.articulation import Articulation
from ..dynamics.layout import Layout
from ..math.transforms import moved
from ..math.vectors import Array, length
from ..model.behavior import Behavior
from ..model.clip_set import ClipKind
from ..model.owners import Character
from ..performance.steps import stepping_time

HUMAN_SIZE = 1.8  # m: lengths and times are scaled to a body of this size
STILL = 0.03  # m/s
SLOW = 3.5  # s in which a passive fall has come to rest
PERFORMING = 2.0  # s that a slow performance takes longer than a passive fall
CLUTCHING = 1.0  # s that a clutch may keep a body up
LONGEST_FALL = 10.0  # s, beyond what its behaviors take
LEAST_REACTION = 0.02  # m that some part moves in a reaction that a player can see
FALLING = 0.05  # m that the centre of mass has dropped when a fall has begun
DEEPEST = 0.07  # m that a body may dip under the floor on its way


class Flag(StrEnum):
    NO_FALL = "no_fall"
    RESTLESS = "restless"
    SLOW = "slow"
    UPRIGHT = "upright"
    RAISED = "raised"
    SUNK = "sunk"
    OVERBENT = "overbent"
    BOUNCES = "bounces"
    NO_REACTION = "no_reaction"
    NO_STEPS = "no_steps"
    NOT_STANDING = "not_standing"


@dataclass(frozen=True)
class Measures:
    end_speed: float  # m/s, of the fastest body as the clip ends; 0 once it rests
    settle_time: float  # s
    end_height: float  # height of the centre of mass, from 0 (lying flat) to 1 (standing)
    end_peak: float  # m from the top of the heaviest part up to the centre of the highest
    plunge: float  # m under the floor, at the worst
    sink: float  # m under the floor, at the end
    overbend: float  # degrees beyond a joint's limit, at the end
    rebound: float = 0.0  # m that the centre of mass rises again once it has begun to fall

    def flags(self, acting: float = 0.0) -> list[Flag]:
        """`acting` is the time in seconds that the behaviors were asked to add to the fall."""
        upright = self.end_height > 0.3
        faults = {
            Flag.RESTLESS: self.end_speed > STILL,
            Flag.SLOW: self.settle_time > SLOW + acting,
            Flag.UPRIGHT: upright,
            Flag.RAISED: self.end_peak > 0.35 and not upright,
            Flag.SUNK: self.plunge > DEEPEST or self.sink > 0.025,
            Flag.OVERBENT: self.overbend > 20,
            Flag.BOUNCES: self.rebound > 0.2,
        }
        return [flag for flag, found in faults.items() if found]


@dataclass(frozen=True)
class StandingMeasures:
    """The measures of a clip that should end standing: a hit reaction, a stagger or a get-up."""

    reach: float  # m that the part which moves most gets from where it began
    footfalls: int
    end_height: float  # height of the centre of mass, from 0 (on the ground) to 1 (as in the start pose)
    plunge: float  # m under the floor at the worst, beyond any depth that the start pose has

    def flags(self, kind: ClipKind) -> list[Flag]:
        faults = {
            Flag.NO_REACTION: self.reach < LEAST_REACTION,
            Flag.NO_STEPS: kind is ClipKind.STAGGER and not self.footfalls,
            Flag.NOT_STANDING: self.end_height < 0.9,
            Flag.SUNK: self.plunge > DEEPEST,
        }
        return [flag for flag, found in faults.items() if found]


def body_size(articulation: Articulation, poses: Array) -> float:
    """The body's largest extent along an axis, compared with a person's."""
    return float(np.ptp(moved(poses[:, None], articulation.points), axis=(0, 1)).max()) / HUMAN_SIZE


def gait_size(layout: Layout, size: float) -> float:
    """The size by which steps and hits are scaled. It is less than `size` for a body with short legs."""
    return min(size, layout.leg_length / HUMAN_LEG) if layout.legs else size


def acting_time(behavior: Behavior, *, performs: bool = False) -> float:
    """About how many seconds these behaviors and a performance add to a person's fall."""
    stepping = stepping_time(behavior.stagger.steps, 1.0) if behavior.stagger.enabled else 0.0
    upright = max(stepping, CLUTCHING * behavior.clutch.enabled)
    upright += PERFORMING * performs
    writhing = behavior.writhe.duration * behavior.writhe.enabled
    return (upright if behavior.dying_time is None else behavior.dying_time) + writhing


def longest_fall(character: Character) -> float:
    """The seconds that a clip's fall may take, even past the end of the shot."""
    return (
        character.ragdoll.start_delay
        + acting_time(character.behavior, performs=character.performance.enabled)
        + LONGEST_FALL
    )


def measure(
    articulation: Articulation, track: Array, fps: float, floor: float | None, *, rests: bool
) -> Measures:
    """`track` runs from the release to the end of the clip. `floor` is the height of a level floor."""
    points = moved(track[:, :, None], articulation.points)
    scale = 1 / body_size(articulation, track[0])
    lowest = points[..., 2].min(axis=(1, 2))
    # Even lying flat, the centre is as high as the thickest part holds it.
    thickness = max(body.half_size.min() for body in articulation.bodies)
    heights = np.maximum(articulation.centre(track)[:, 2] - lowest - thickness, 0)
    speeds = length(np.diff(track[..., :3, 3], axis=0)).max(axis=1) * fps * scale
    depths = np.zeros(1) if floor is None else np.maximum(floor - lowest, 0) * scale
    angles = articulation.angles(track[-1]) if articulation.joints else ()
    beyond = [
        np.maximum(j.lower - a, a - j.upper).max() for j, a in zip(articulation.joints, angles, strict=True)
    ]
    centres = articulation.centre(track)[:, 2] * scale
    falling = centres[np.logical_or.accumulate(centres < centres[0] - FALLING)]
    return Measures(
        end_speed=0.0 if rests or not len(speeds) else float(speeds[-1]),
        # The time a fall takes grows with the square root of the body's size.
        settle_time=float(np.flatnonzero(speeds > STILL).max(initial=0) / fps * np.sqrt(min(scale, 1))),
        end_height=float(heights[-1] / max(heights[0], 2 * thickness)),
        end_peak=float(
            max(track[-1, :, 2, 3].max() - points[-1, articulation.masses.argmax(), :, 2].max(), 0) * scale
        ),
        plunge=float(depths.max()),
        sink=float(depths[-1]),
        overbend=float(np.degrees(max([0.0, *beyond]))),
        rebound=float((falling - np.minimum.accumulate(falling)).max(initial=0)),
    )


def measure_standing(
    articulation: Articulation, track: Array, standing: Array, floor: float | None, footfalls: int
) -> StandingMeasures:
    """`standing` holds the bodies in the start pose, which the track should come back to."""
    scale = 1 / body_size(articulation, standing)
    points = moved(track[:, :, None], articulation.points)
    end, usual = (articulation.centre(each)[2] - articulation.lowest(each) for each in (track[-1], standing))
    depth = 0.0 if floor is None else min(floor, articulation.lowest(standing)) - points[..., 2].min()
    return StandingMeasures(
        reach=float(length(points - points[0]).max() * scale),
        footfalls=footfalls,
        end_height=float(end / max(usual, 1e-9)),
        plunge=float(max(depth, 0.0) * scale),
    )
