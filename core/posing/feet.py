"""Where a foot can stand on the set, and the path on which it swings there."""

from dataclasses import dataclass

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.layout import FORWARD, LEFT, Layout, Limb
from ..dynamics.terrain import WALKABLE, Terrain
from ..math.transforms import from_rotation_vectors, moved, to_rotation_vectors
from ..math.vectors import LEVEL, UP, Array, length, unit
from .route import yaw_of

HIGHEST_STEP = 0.5  # of a leg's length, up or down
CLEARANCE = 0.004  # m: the collision margin
SHIFTS = (0.0, 0.3, -0.3, 0.6, -0.6)  # of a foot's length, in the search for a tread that it fits on


def turned_about_z(yaw: float | Array) -> Array:
    return from_rotation_vectors(UP * np.asarray(yaw)[..., None])


@dataclass(frozen=True, eq=False)
class Foothold:
    ankle: Array
    yaw: float
    tilt: Array  # a rotation vector, from standing flat on level ground
    pole: Array  # the direction in which the knee points
    level: float  # the height of the ground

    def as_row(self) -> Array:
        return np.concatenate([self.ankle, [self.yaw], self.tilt, self.pole])


class Foot:
    """One leg's foot. A leg without a foot body stands on the end of its shin."""

    def __init__(self, articulation: Articulation, layout: Layout, leg: Limb) -> None:
        self.leg, self._articulation, self._layout = leg, articulation, layout
        self.body = leg.bodies[:3][-1]
        points = moved(layout.rest[self.body], articulation.bodies[self.body].points)
        points -= leg.tip_position(layout.rest)
        self.height = float(-points[:, 2].min()) + CLEARANCE
        self.toe, self.heel = float((points @ FORWARD).max()), float((points @ FORWARD).min())

    def rotation(self, yaw: float, tilt: Array) -> Array:
        """Of the foot's body."""
        return from_rotation_vectors(tilt) @ turned_about_z(yaw) @ self._layout.rest[self.body, :3, :3]

    def sole(self, poses: Array) -> float:
        """The height of its lowest point."""
        return float(moved(poses[self.body], self._articulation.bodies[self.body].points)[:, 2].min())

    def as_posed(self, poses: Array, pole: Array, level: float, near_yaw: float) -> Foothold:
        orientation = self._layout.orientation(poses, self.body)
        yaw = near_yaw + (yaw_of(orientation) - near_yaw + np.pi) % (2 * np.pi) - np.pi
        tilt = to_rotation_vectors(orientation @ turned_about_z(yaw).T)
        return Foothold(self.leg.tip_position(poses), yaw, tilt, pole, level)

    def flat(self, point: Array, yaw: float, normal: Array = UP) -> Foothold:
        """Standing on this point of the ground."""
        axis = np.cross(UP, normal)
        pole = turned_about_z(yaw) @ (FORWARD + 0.1 * self.leg.side * LEFT)
        tilt = unit(axis) * np.arcsin(min(float(length(axis)), 1.0))
        return Foothold(point + UP * self.height / normal[2], yaw, tilt, pole, float(point[2]))

    def find_hold(self, terrain: Terrain, point: Array, yaw: float, way: Array) -> Foothold | None:
        """Near a point at the other foot's level.

        None over a ledge, and on ground that is steep or moving.
        """
        reach, forward = HIGHEST_STEP * self.leg.length, turned_about_z(yaw) @ FORWARD
        best = None
        for shift in SHIFTS:
            spot = point + way * shift * (self.toe - self.heel)
            hits = [
                terrain.ground(spot + forward * along, reach, reach) for along in (0, self.toe, self.heel)
            ]
            under = hits[0]
            if under is None or under.moving or under.normal[2] < WALKABLE:
                if not shift:
                    return None
                continue
            rises = [float((hit.point - under.point) @ under.normal) if hit else -reach for hit in hits]
            hold = self.flat(under.point + UP * max(rises), yaw, under.normal)
            if max(map(abs, rises)) < 0.03 * self.leg.length:
                return hold
            # Heel or toes may hang over an edge, but must not be inside the next stair.
            if best is None or max(rises) < best[0]:
                best = max(rises), hold
        return best[1] if best else None

    def swing(self, terrain: Terrain, start: Foothold, end: Foothold, shares: Array, lift: float) -> Array:
        """Rows as `Foothold.as_row` gives them, at these shares of the swing's time."""
        eased = shares * shares * (3 - 2 * shares)
        rows = start.as_row() + eased[:, None] * (end.as_row() - start.as_row())
        middle = (start.ankle + end.ankle) / 2
        under = terrain.ground(middle, 0.3 * self.leg.length, self.leg.length)
        lift += abs(end.level - start.level) / 2
        lift += max(under.point[2] - max(start.level, end.level), 0.0) if under else 0.0
        arc = np.sin(np.pi * shares**0.85)
        rows[:, 2] += lift * arc
        # The toes hang down while the foot is in the air.
        droop = min(0.6 * lift / max(self.toe, 1e-3), 0.4) * bool(length((end.ankle - start.ankle) * LEVEL))
        rows[:, 4:7] += (turned_about_z(rows[:, 3]) @ LEFT) * (droop * arc)[:, None]
        return rows

    def with_heel_raised(self, rows: Array, angles: Array) -> Array:
        """The rows, with the foot rolled on to its toes by these angles."""
        turns = turned_about_z(rows[:, 3])
        rolls = (turns @ LEFT) * angles[:, None]
        from_toes = turns @ (UP * self.height - FORWARD * 0.9 * self.toe)
        raised = rows.copy()
        raised[:, :3] += (from_rotation_vectors(rolls) @ from_toes[..., None])[..., 0] - from_toes
        raised[:, 4:7] += rolls
        return raised
