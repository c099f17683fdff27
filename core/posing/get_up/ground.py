"""The ground and the walls around a fallen body, in a form that answers for many points at once."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from ...dynamics.terrain import WALKABLE, Terrain
from ...math.vectors import LEVEL, UP, Array, Mask, length, unit

# Lengths are in metres for a person, and scale with the body.
REACH = 2.0  # from the pelvis
CELL = 0.025
HEADROOM = 0.25  # a surface that is higher than this over the lying body is a roof, not its ground
DEEPEST = 1.0  # under the lying body. Anything lower is a drop
WALL_HEIGHTS, WALL_REACH = (0.0, 0.8), 1.2  # where walls are looked for, from the pelvis
HIGHEST_RISER = 0.25
_AROUND = np.array([(np.cos(turn), np.sin(turn), 0.0) for turn in np.arange(8) * np.pi / 4])
_WAYS_OUT = np.concatenate([_AROUND * cells * CELL for cells in (1, 2, 3, 5)])


def nearby(terrain: Terrain, pelvis: Array, size: float) -> Terrain:
    """The part of the set that can matter to a body of this size."""
    return terrain.within(pelvis - REACH * size - (0, 0, np.inf), pelvis + REACH * size)


class GroundMap:
    """A grid of heights, and a plane for each wall. `lying` holds the points of each body."""

    def __init__(self, terrain: Terrain, lying: Array, size: float) -> None:
        centres = lying.mean(1)
        self._size, self._cell = size, CELL * size
        self._corner = centres[0, :2] - REACH * size
        steps = np.arange(round(2 * REACH / CELL) + 1) * self._cell
        self._spots = self._corner + np.stack(np.meshgrid(steps, steps, indexing="ij"), -1)
        away = length(self._spots[:, :, None] - centres[:, :2])
        ceiling = (centres[:, 2] + away).min(-1) + HEADROOM * size
        self._heights = np.full(ceiling.shape, -np.inf)
        self._normals = np.tile(UP, (*ceiling.shape, 1))
        for triangle, normal in zip(terrain.triangles, unit(terrain.normals), strict=True):
            if abs(normal[2]) > 0.2:
                self._draw(triangle, normal * np.sign(normal[2]), ceiling)
        lowest = float(lying[..., 2].min())
        beneath = self._heights[tuple(self._cells(centres).T)].max()
        if np.isfinite(beneath):  # The body may still be in the air.
            lowest = min(lowest, float(beneath))
        self._is_drop = self._heights < lowest - DEEPEST * size
        self._heights[self._is_drop], self._normals[self._is_drop] = lowest, UP
        self._walls = _walls(terrain, centres, size)

    def _draw(self, triangle: Array, normal: Array, ceiling: Array) -> None:
        low, high = self._cells(np.array([triangle.min(0), triangle.max(0)])).T.tolist()
        window = np.s_[low[0] : low[1] + 1, high[0] : high[1] + 1]
        offsets = self._spots[window][:, :, None] - triangle[:, :2]
        edges = np.roll(triangle, -1, axis=0) - triangle
        sides = edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0]
        heights = triangle[0, 2] - offsets[:, :, 0] @ normal[:2] / normal[2]
        seen = (sides >= 0).all(-1) | (sides <= 0).all(-1)
        seen &= (heights > self._heights[window]) & (heights < ceiling[window])
        self._heights[window][seen], self._normals[window][seen] = heights[seen], normal

    def _cells(self, points: Array) -> NDArray[np.intp]:
        cells = np.rint((points[..., :2] - self._corner) / self._cell).astype(int)
        return np.asarray(np.clip(cells, 0, len(self._heights) - 1))

    def under(self, points: Array) -> tuple[Array, Array]:
        """The ground's height and normal under each point. Over a drop it is level with the lying body."""
        cells = self._cells(points)
        index = cells[..., 0], cells[..., 1]
        normals, offsets = self._normals[index], points[..., :2] - self._spots[index]
        return self._heights[index] - (offsets * normals[..., :2]).sum(-1) / normals[..., 2], normals

    def is_drop(self, points: Array) -> Mask:
        cells = self._cells(points)
        return np.asarray(self._is_drop[cells[..., 0], cells[..., 1]])

    def slope(self, points: Array) -> Array:
        """The normal of the plane that best fits the ground around these points."""
        spots = (points[:, None] + 0.3 * self._size * _AROUND).reshape(-1, 3)
        heights = self.under(spots)[0]
        gradient = np.linalg.lstsq((spots - spots.mean(0))[:, :2], heights - heights.mean(), rcond=None)[0]
        return unit(np.append(-gradient / max(float(length(gradient)), 1.0), 1.0))

    def gaps(self, points: Array) -> tuple[Array, Array]:
        """How far each point is above the ground, and the direction in which that grows.

        A point just inside a stair leaves by the riser, where that is nearer than the tread.
        """
        heights, normals = self.under(points)
        gaps = (points[..., 2] - heights) * normals[..., 2]
        deep = gaps < -self._cell
        ways = _WAYS_OUT * self._size
        beside = points[deep][:, None] + ways
        distances = np.where(self.under(beside)[0] < beside[..., 2], length(ways) - self._cell / 2, np.inf)
        is_nearer = distances.min(1) < -gaps[deep]
        normals[deep] = np.where(is_nearer[:, None], unit(ways)[distances.argmin(1)], normals[deep])
        gaps[deep] = np.where(is_nearer, -distances.min(1), gaps[deep])
        return gaps, normals

    def wall_gaps(self, points: Array) -> tuple[Array, Array]:
        """How far each point is in front of the nearest wall, and that wall's normal."""
        gaps = points @ self._walls[:, :3].T - self._walls[:, 3]
        return gaps.min(-1), self._walls[gaps.argmin(-1), :3]


def _walls(terrain: Terrain, centres: Array, size: float) -> Array:
    """Rows of a normal and a distance from the origin. The first is out of reach, so there is always one."""
    walls = [np.append(-UP, -centres[0, 2] - 10 * REACH * size)]
    for height, way in product(WALL_HEIGHTS, _AROUND):
        hit = terrain.cast(centres[0] + UP * height * size, way, WALL_REACH * size)
        if hit is None or abs(hit.normal[2]) >= WALKABLE:
            continue
        # The riser of a stair ends just above, and a body that lies past a post is not held back by it.
        higher = terrain.cast(hit.point + (HIGHEST_RISER * UP - 0.1 * way) * size, way, 0.2 * size)
        normal = unit(hit.normal * LEVEL)
        if higher and ((centres - hit.point) @ normal).min() > 0:
            walls.append(np.append(normal, normal @ hit.point))
    return np.array(walls)
