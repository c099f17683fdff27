"""Where a staggering character goes, before any foot is placed."""

import math
import random
from dataclasses import dataclass, field, replace

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.layout import Layout
from ..dynamics.terrain import WALKABLE, Terrain
from ..math.vectors import UP, Array, length, unit

HUMAN_LEG = 0.85  # m from the hip to the ankle
STEP_TIME = 0.36  # s for a person
REACTION = 0.1  # s before the first foot leaves the ground
TAIL = 0.12  # s after the last one lands
STAGGER_SPEED = 0.85  # m/s. A hit alone carries a body too short a way, so a stagger has momentum of its own
SLOWING = 0.7  # s in which a runner loses most of the speed above that
WALL_GAP = 0.25  # of a leg's length, between the hips and a wall
HEAD_ROOM = 0.45  # more for a character who is hunched towards the wall


@dataclass(frozen=True, eq=False)
class Route:
    """All directions and distances are level."""

    travel: Array  # of the hips
    heading: Array  # the direction in which they set off
    fall: Array  # the direction in which they are moving at the end
    steps: int
    duration: float  # s
    turn: float = 0.0  # rad about the vertical, by the end
    sink: float = 0.0  # the share of the hips' height that is lost by the end
    lean: Array = field(
        default_factory=lambda: np.zeros(3)
    )  # the pelvis's tilt by the end, as a rotation vector
    fall_speed: float = 0.0  # m/s that the hips gain at the very end
    first_side: int = 0  # the foot that steps first; at 0 it is chosen from the stance


def leg_length(layout: Layout) -> float:
    return sum(leg.length for leg in layout.legs) / len(layout.legs)


def gait_pace(layout: Layout) -> float:
    """Scales times and speeds. A leg swings like a pendulum, so both go by the root of its length."""
    return math.sqrt(leg_length(layout) / HUMAN_LEG)


def hips_position(articulation: Articulation, layout: Layout, poses: Array) -> Array:
    return articulation.joint_frames(poses)[0][[leg.joints[0] for leg in layout.legs], :3, 3].mean(0)


def yaw_of(orientation: Array) -> float:
    """The turn about the vertical that is nearest to this orientation."""
    return math.atan2(orientation[1, 0] - orientation[0, 1], orientation[0, 0] + orientation[1, 1])


def turn_between(start: Array, end: Array) -> float:
    """The angle about the vertical from one level direction to another."""
    return math.atan2(float(np.cross(start, end)[2]), float(start @ end))


def stepping_time(steps: int, pace: float, speed: float = 0.0) -> float:
    """The faster a character is going, the quicker its steps."""
    quickness = 1 / (1 + 0.1 * max(speed / pace - 1, 0))
    return (REACTION + steps * STEP_TIME * quickness + TAIL) * pace


def stagger_distance(speed: float, seconds: float, pace: float) -> float:
    own, slowing = STAGGER_SPEED * pace, SLOWING * pace
    return own * seconds + (max(speed, 0.5 * own) - own) * slowing * (1 - math.exp(-seconds / slowing))


def turn_for(forward: Array, heading: Array, chance: random.Random) -> float:
    """Nobody gets far sideways. A character turns part of the way to face along or against its path."""
    aligned = heading if forward @ heading > 0.2 else -heading
    return 0.6 * turn_between(forward, aligned) + chance.uniform(-0.35, 0.35)


def stopped_by_walls(route: Route, hips: Array, forward: Array, leg: float, terrain: Terrain) -> Route:
    """The route, with fewer steps where a wall, a table or a railing is in its way."""
    distance, way = float(length(route.travel)), unit(route.travel)
    gap, free = (WALL_GAP + HEAD_ROOM * max(float(forward @ way), 0.0)) * leg, distance
    if not distance:
        return route
    for height in (-0.3, 0.0, 0.15, 0.5):
        hit = terrain.cast(hips + UP * height * leg, way, distance + gap)
        if hit and hit.normal[2] < WALKABLE and not _is_stair(hit.point, way, leg, terrain):
            free = min(free, max(hit.distance - gap, 0.0))
    if free == distance:
        return route
    steps = math.ceil(route.steps * free / distance - 0.1)
    duration = route.duration * (steps + 0.6) / (route.steps + 0.6)
    return replace(route, travel=way * free, steps=steps, duration=duration)


def _is_stair(point: Array, way: Array, leg: float, terrain: Terrain) -> bool:
    """A riser has a tread close below it, where a wall or a table has none."""
    return terrain.ground(point - way * 0.05 * leg, 0.0, 0.3 * leg) is not None
