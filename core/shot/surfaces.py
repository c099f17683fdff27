"""Shapes that rays, blasts and feet are tested against, and the set around a character as triangles."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from ..dynamics.actor import Actor, ActorKind, keyed_on
from ..dynamics.articulation import RigidBody
from ..dynamics.contact import envelope, touching
from ..dynamics.job import Obstacle, Solver
from ..dynamics.scheduler import Scheduler
from ..dynamics.terrain import Terrain
from ..math.transforms import inverted, moved, transposed
from ..math.vectors import UP, Array, Mask, length, unit
from .records import ShotObject

THINNEST = 1e-3  # m: a flat hull is given this much body
ENDLESS = 1e5  # m
_SQUARE = np.array([[(-1, -1), (1, -1), (1, 1)], [(-1, -1), (1, 1), (-1, 1)]], float)
REACH = 40  # times the radius of the pelvis, which for a person makes about 8 m


class Surface(ABC):
    """Triangles, or without them the convex hull of the points. The physics engine supplies the rest."""

    def __init__(self, points: Array, triangles: Any = None) -> None:
        self.points, self._triangles = points, triangles
        self.middle = (points.min(0) + points.max(0)) / 2
        self.radius = float(length(points - self.middle).max()) + THINNEST

    @classmethod
    @abstractmethod
    def of(cls, rigid_body: RigidBody) -> "Surface":
        """The shape that physics collides with, which for a primitive is centred on the origin."""

    @abstractmethod
    def ray_hit(self, origin: Array, direction: Array) -> Array | None: ...

    @abstractmethod
    def nearest(self, point: Array) -> Array | None: ...

    @abstractmethod
    def _hull(self) -> tuple[Array, Any]: ...

    @cached_property
    def mesh(self) -> tuple[Array, Any]:
        return self._hull() if self._triangles is None else (self.points, self._triangles)

    def holds(self, point: Array) -> bool:
        """Never for triangles, which need not enclose anything."""
        if self._triangles is not None or length(point - self.middle) > self.radius:
            return False
        points, triangles = self.mesh
        a, b, c = points[triangles.T]
        normals = np.cross(b - a, c - a)
        inner = ((points.mean(0) - a) * normals).sum(1)
        return bool((((point - a) * normals).sum(1) * inner >= 0).all())


class ShotSolver(Solver, Protocol):
    """All that solving a shot needs of a physics engine."""

    surfaces: type[Surface]


@dataclass(frozen=True, eq=False)
class Region:
    """All within `radius` of a point, or of the line that goes `reach` from it."""

    origin: Array
    radius: float
    direction: Array = field(default_factory=UP.copy)
    reach: float = 0.0

    def may_touch(self, surfaces: Sequence[Surface], matrices: Array) -> Mask:
        """A quick test of many surfaces at once, by the spheres around them."""
        offsets = moved(matrices, np.array([each.middle for each in surfaces])) - self.origin
        radii = np.array([each.radius for each in surfaces]) * length(transposed(matrices[:, :3, :3])).max(1)
        along = np.clip(offsets @ self.direction, 0, self.reach)
        return length(offsets - along[:, None] * self.direction) <= radii + self.radius


@dataclass(frozen=True, eq=False)
class PlacedSurface:
    """A surface in the world, on one frame."""

    surface: Surface
    matrix: Array
    item: ShotObject
    owner: str | None = None  # None for cover
    body: str | None = None  # a hitbox's bone

    @cached_property
    def middle(self) -> Array:
        return moved(self.matrix, self.surface.middle)

    @cached_property
    def radius(self) -> float:
        return self.surface.radius * float(length(self.matrix[:3, :3].T).max())

    @cached_property
    def _inverse(self) -> Array:
        return inverted(self.matrix)

    def holds(self, point: Array) -> bool:
        return self.surface.holds(moved(self._inverse, point))

    def distance_along(self, origin: Array, direction: Array, reach: float) -> float | None:
        """How far a ray goes to meet it; 0 from inside."""
        along = float((self.middle - origin) @ direction)
        if length(origin + direction * np.clip(along, 0, reach) - self.middle) > self.radius:
            return None
        if self.holds(origin):
            return 0.0
        # The tree has 32 bits, so the ray starts close by.
        start = origin + direction * max(along - self.radius, 0.0)
        local = unit(self._inverse[:3, :3] @ direction)
        found = self.surface.ray_hit(moved(self._inverse, start), local)
        distance = None if found is None else float((moved(self.matrix, found) - origin) @ direction)
        return distance if distance is not None and distance <= reach else None

    def nearest(self, point: Array, reach: float) -> Array | None:
        """Its nearest point, if that is within reach."""
        if length(self.middle - point) > self.radius + reach:
            return None
        if self.holds(point):
            return point
        found = self.surface.nearest(moved(self._inverse, point))
        nearest = None if found is None else moved(self.matrix, found)
        return nearest if nearest is not None and length(nearest - point) <= reach else None


def can_collide(first: RigidBody, second: RigidBody) -> bool:
    layers: list[Any] = [
        dict(body.settings).get("collision_collections", (True,)) for body in (first, second)
    ]
    return any(map(all, zip(*layers, strict=False)))


class ObstacleShape:
    """Makes an obstacle's triangles when they are first asked for."""

    def __init__(self, obstacle: Obstacle, surfaces: type[Surface]) -> None:
        self.obstacle, self._surfaces = obstacle, surfaces
        self._placed: tuple[Array, Terrain] | None = None

    @cached_property
    def _triangles(self) -> list[Array]:
        bodies = self.obstacle.articulation.bodies
        if self.obstacle.endless:
            top = np.full((2, 3, 1), bodies[0].points[:, 2].max())
            return [np.concatenate([_SQUARE * ENDLESS, top], axis=-1)]
        return [points[triangles] for points, triangles in (self._surfaces.of(body).mesh for body in bodies)]

    def terrain(self, poses: Array, *, moving: bool) -> Terrain:
        if self._placed is None or not np.array_equal(self._placed[0], poses):
            triangles = np.concatenate(list(map(moved, poses, self._triangles)))
            self._placed = poses, Terrain(triangles, np.full(len(triangles), moving))
        return self._placed[1]


class Ground:
    def __init__(self, scheduler: Scheduler, surfaces: type[Surface]) -> None:
        self._scheduler, self._surfaces = scheduler, surfaces
        self._shapes: dict[Actor, ObstacleShape] = {}

    def around(self, pelvis: RigidBody, frame: int, point: Array, own: Actor | None = None) -> Terrain:
        """The obstacles that this body collides with, and the props that have come to rest.

        `own` is left out. It is the character's own fall, which is an obstacle while it is locked.
        So are the people whom a body has met, since steps go round those and not up them.
        """
        reach = REACH * float(length(pelvis.points).max())
        box = point + np.array([[-reach], [reach]])
        parts = []
        for actor in self._scheduler.actors:
            is_there = actor.first <= frame and (actor.gone is None or frame < actor.gone)
            is_fixed = not actor.moves or (actor.kind is ActorKind.PROP and actor.first < frame >= actor.last)
            if actor is own or actor.limbs.arms or not (is_there and is_fixed):
                continue
            if not can_collide(pelvis, keyed_on(actor.articulation, actor.changes, frame).bodies[0]):
                continue
            if actor.kind is ActorKind.FLOOR or touching(envelope(actor.swept(frame)[0]), box[None]).any():
                if actor not in self._shapes or actor.shape_on:
                    self._shapes[actor] = ObstacleShape(actor.obstacle(frame), self._surfaces)
                moving = not np.allclose(actor.poses(frame), actor.poses(frame + 1), atol=1e-4)
                parts.append(self._shapes[actor].terrain(actor.poses(frame), moving=moving).within(*box))
        return Terrain.joined(parts)
