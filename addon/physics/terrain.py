"""The obstacles that a character can meet, as triangles for its controllers."""

from functools import cached_property
from typing import Any

import numpy as np

from ...core.dynamics.articulation import RigidBody
from ...core.dynamics.job import Obstacle
from ...core.dynamics.terrain import Terrain
from ...core.math.transforms import moved
from ...core.math.vectors import Array
from ..blender.surfaces import Surface

ENDLESS = 1e5  # m
_SQUARE = np.array([[(-1, -1), (1, -1), (1, 1)], [(-1, -1), (1, 1), (-1, 1)]], float)


def can_collide(first: RigidBody, second: RigidBody) -> bool:
    layers: list[Any] = [
        dict(body.settings).get("collision_collections", (True,)) for body in (first, second)
    ]
    return any(map(all, zip(*layers, strict=False)))


class ObstacleShape:
    """Makes an obstacle's triangles when they are first asked for."""

    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle
        self._placed: tuple[Array, Terrain] | None = None

    @cached_property
    def _triangles(self) -> list[Array]:
        bodies = self.obstacle.articulation.bodies
        if self.obstacle.endless:
            top = np.full((2, 3, 1), bodies[0].points[:, 2].max())
            return [np.concatenate([_SQUARE * ENDLESS, top], axis=-1)]
        return [points[triangles] for points, triangles in (Surface.of(body).mesh for body in bodies)]

    def terrain(self, poses: Array, *, moving: bool) -> Terrain:
        if self._placed is None or not np.array_equal(self._placed[0], poses):
            triangles = np.concatenate(list(map(moved, poses, self._triangles)))
            self._placed = poses, Terrain(triangles, np.full(len(triangles), moving))
        return self._placed[1]
