"""The set around a character as triangles, for finding the ground, walls and contacts."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..math.vectors import UP, Array, Mask, length, unit

WALKABLE = 0.7  # the least upward component of a surface's normal that a foot can stand on
STEEPEST = 0.2  # the same, for any surface that counts as ground and not as a wall
NO_GROUND = -1e6  # m
LOW, HIGH = 0.03, 0.35  # m above the ground: what is lower is no obstacle, and what is higher is no ground
MOST_PAIRS = 30_000  # of points and triangles that are tested at once


@dataclass(frozen=True, eq=False)
class RayHit:
    distance: float
    point: Array
    normal: Array  # faces the ray's origin
    moving: bool


@dataclass(frozen=True, eq=False)
class GroundHits:
    """The surface under each of some points. Where there is none, it is level and at `NO_GROUND`."""

    heights: Array
    normals: Array
    moving: Mask


@dataclass(frozen=True, eq=False)
class Terrain:
    triangles: Array = field(default_factory=lambda: np.zeros((0, 3, 3)))
    moving: Mask = field(default_factory=lambda: np.zeros(0, bool))  # per triangle: it is animated

    @classmethod
    def joined(cls, parts: "list[Terrain]") -> "Terrain":
        if not parts:
            return cls()
        if len(parts) == 1:
            return parts[0]
        return cls(np.concatenate([p.triangles for p in parts]), np.concatenate([p.moving for p in parts]))

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        return self.triangles.min(1), self.triangles.max(1)

    @cached_property
    def normals(self) -> Array:
        """The triangles' normals. The length of each is twice its triangle's area."""
        a, b, c = self.triangles.swapaxes(0, 1)
        return np.cross(b - a, c - a)

    @cached_property
    def _inwards(self) -> Array:
        """(triangles, edges, 3): directions in each triangle's plane that point in from each edge."""
        edges = np.roll(self.triangles, -1, axis=1) - self.triangles
        return unit(np.cross(self.normals[:, None], edges))

    @cached_property
    def ground_height(self) -> float:
        """The height of its highest point, or infinity if any of it is too steep to stand on."""
        if (np.abs(unit(self.normals)[:, 2]) < WALKABLE).any():
            return np.inf
        return float(self.triangles[..., 2].max(initial=-np.inf))

    def within(self, low: Array, high: Array) -> "Terrain":
        """The triangles that may reach into this box."""
        kept = ((self._bounds[0] <= high) & (self._bounds[1] >= low)).all(1)
        return self if kept.all() else Terrain(self.triangles[kept], self.moving[kept])

    def stands_in(self, boxes: Array, level: float) -> Mask:
        """Per sample: whether any of its boxes, (samples, n, 2, 3), meets a wall above the level."""
        low, high = self._bounds
        is_wall = (np.abs(unit(self.normals)[:, 2]) < WALKABLE) | (low[:, 2] > level + HIGH) | self.moving
        is_wall &= (high[:, 2] > level + LOW) & (low <= boxes[..., 1, :].max((0, 1))).all(1)
        is_wall &= (high >= boxes[..., 0, :].min((0, 1))).all(1)
        meets = (low[is_wall] <= boxes[..., 1, None, :]) & (high[is_wall] >= boxes[..., 0, None, :])
        return np.asarray(meets.all(-1).any((1, 2)))

    def _inside(self, points: Array) -> Mask:
        """Whether points, (..., triangles, 3), each lie over their triangle."""
        depths = ((points[..., None, :] - self.triangles) * self._inwards).sum(-1)
        return np.asarray((depths >= -1e-9).all(-1) & self.normals.any(-1))

    def cast(self, origin: Array, direction: Array, reach: float) -> RayHit | None:
        """The first surface along a unit direction, from either of its sides."""
        slopes = self.normals @ direction
        facing = np.abs(slopes) > 1e-12
        distances = ((self.triangles[:, 0] - origin) * self.normals).sum(1) / np.where(facing, slopes, 1.0)
        points = origin + distances[:, None] * direction
        met = np.flatnonzero(facing & (distances >= 0) & (distances <= reach) & self._inside(points))
        if not len(met):
            return None
        first = met[distances[met].argmin()]
        normal = unit(self.normals[first]) * -np.sign(slopes[first])
        return RayHit(float(distances[first]), points[first], normal, bool(self.moving[first]))

    @cached_property
    def _from_above(self) -> tuple[NDArray[np.intp], Array]:
        """The triangles that are ground, and for each a map from (x, y, 1) to three weights and a height."""
        kept = np.flatnonzero(np.abs(unit(self.normals)[:, 2]) > STEEPEST)
        corners = self.triangles[kept]
        weights = np.linalg.inv(np.concatenate([corners[..., :2], np.ones((len(kept), 3, 1))], -1))
        return kept, np.concatenate([weights, weights @ corners[..., 2:]], -1).transpose(2, 1, 0)

    def under(self, points: Array) -> GroundHits:
        """The highest surface at or below each point. The points may have any leading dimensions."""
        heights, found = self._highest(points.reshape(-1, 3), np.arange(len(self._from_above[0])))
        normals, moving = self._ground
        shape = points.shape[:-1]
        return GroundHits(
            heights.reshape(shape), normals[found].reshape(*shape, 3), moving[found].reshape(shape)
        )

    @cached_property
    def _ground(self) -> tuple[Array, Mask]:
        """The normal of each triangle that is ground, and whether it moves. The last row is for no ground."""
        kept = self._from_above[0]
        normals = unit(self.normals[kept] * np.sign(self.normals[kept, 2:]))
        return np.concatenate([normals, UP[None]]), np.append(self.moving[kept], False)

    def _highest(self, points: Array, near: NDArray[np.intp]) -> tuple[Array, NDArray[np.intp]]:
        """Halves the points until few enough triangles are near them."""
        kept, maps = self._from_above
        heights, found = np.full(len(points), NO_GROUND), np.full(len(points), -1)
        if len(near) > 8 and len(points):
            low, high = points[:, :2].min(0), points[:, :2].max(0)
            lows, highs = (bound[kept[near], :2] for bound in self._bounds)
            near = near[((lows <= high) & (highs >= low)).all(1)]
            if len(near) > 8 and len(points) > 16 and len(near) * len(points) > MOST_PAIRS:
                for half in np.array_split(points[:, (high - low).argmax()].argsort(kind="stable"), 2):
                    heights[half], found[half] = self._highest(points[half], near)
                return heights, found
        for triangles in (near[start : start + 64] for start in range(0, len(near), 64)):
            values = maps[:, :2, triangles].swapaxes(1, 2) @ points[:, :2].T + maps[:, 2, triangles, None]
            is_under = (values[:3].min(0) >= -1e-9) & (values[3] <= points[:, 2])
            levels = np.where(is_under, values[3], NO_GROUND)
            top = levels.max(0)
            found = np.where(top > heights, triangles[levels.argmax(0)], found)
            heights = np.maximum(heights, top)
        return heights, found

    def nearest(self, points: Array) -> Array:
        """(points, triangles, 3): the nearest spot to each point on each triangle."""
        normals, offsets = unit(self.normals), points[:, None, None] - self.triangles
        in_plane = points[:, None] - (offsets[:, :, 0] * normals).sum(-1, keepdims=True) * normals
        edges = np.roll(self.triangles, -1, axis=1) - self.triangles
        along = np.clip((offsets * edges).sum(-1) / np.maximum((edges * edges).sum(-1), 1e-18), 0, 1)
        on_edges = self.triangles + along[..., None] * edges
        best = length(on_edges - points[:, None, None]).argmin(-1)
        on_edge = np.take_along_axis(on_edges, best[..., None, None], 2)[:, :, 0]
        return np.where(self._inside(in_plane)[..., None], in_plane, on_edge)
