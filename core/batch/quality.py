"""Measures a fall, and names what would keep an animator from using it."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from ..dynamics.articulation import Articulation
from ..math.transforms import moved
from ..math.vectors import Array, length
from ..model.behavior import Behavior
from ..posing.route import stepping_time

HUMAN_SIZE = 1.8  # m: lengths and times are scaled to a body of this size
STILL = 0.03  # m/s
SLOW = 3.5  # s in which a passive fall has come to rest
CLUTCHING = 1.0  # s that a clutch may keep a body up


class Flag(StrEnum):
    NO_FALL = "no_fall"
    RESTLESS = "restless"
    SLOW = "slow"
    UPRIGHT = "upright"
    RAISED = "raised"
    SUNK = "sunk"
    OVERBENT = "overbent"


@dataclass(frozen=True)
class Measures:
    end_speed: float  # m/s, of the fastest body as the clip ends; 0 once it rests
    settle_time: float  # s
    end_height: float  # height of the centre of mass, from 0 (lying flat) to 1 (standing)
    end_peak: float  # m from the top of the heaviest part up to the centre of the highest
    plunge: float  # m under the floor, at the worst
    sink: float  # m under the floor, at the end
    overbend: float  # degrees beyond a joint's limit, at the end

    def flags(self, acting: float = 0.0) -> list[Flag]:
        """`acting` is the time in seconds that the behaviors were asked to add to the fall."""
        upright = self.end_height > 0.3
        faults = {
            Flag.RESTLESS: self.end_speed > STILL,
            Flag.SLOW: self.settle_time > SLOW + acting,
            Flag.UPRIGHT: upright,
            Flag.RAISED: self.end_peak > 0.35 and not upright,
            Flag.SUNK: self.plunge > 0.07 or self.sink > 0.025,
            Flag.OVERBENT: self.overbend > 20,
        }
        return [flag for flag, found in faults.items() if found]


def acting_time(behavior: Behavior) -> float:
    """About how many seconds these behaviors add to a person's fall."""
    stepping = stepping_time(behavior.stagger.steps, 1.0) if behavior.stagger.enabled else 0.0
    upright = max(stepping, CLUTCHING * behavior.clutch.enabled)
    writhing = behavior.writhe.duration * behavior.writhe.enabled
    return (upright if behavior.dying_time is None else behavior.dying_time) + writhing


def measure(
    articulation: Articulation, track: Array, fps: float, floor: float | None, *, rests: bool
) -> Measures:
    """`track` runs from the release to the end of the clip. `floor` is the height of a level floor."""
    points = moved(track[:, :, None], articulation.points)
    scale = HUMAN_SIZE / float(np.ptp(points[0], axis=(0, 1)).max())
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
    )
