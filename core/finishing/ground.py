"""Finds the ground under many points at once."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ..dynamics.terrain import Terrain
from ..math.vectors import UP, Array, unit

STEEPEST = 0.2  # the least upward component of the normal of a surface that counts as ground
NO_GROUND = -1e6  # m
FEW = 64  # triangles, which are quicker to test than to sort out
ROWS = 8  # frames that are looked up together, in a set of more than a few triangles
SMOOTHING = 0.03  # s


class GroundPlanes:
    """The set's triangles as seen from above."""

    def __init__(self, terrain: Terrain) -> None:
        normals = unit(terrain.normals)
        kept = np.abs(normals[:, 2]) > STEEPEST
        corners = terrain.triangles[kept]
        self.is_large = len(corners) > FEW
        self._normals = np.concatenate([normals[kept] * np.sign(normals[kept, 2:]), UP[None]])
        self._low, self._high = corners[..., :2].min(1), corners[..., :2].max(1)
        # A matrix for each triangle takes (x, y, 1) to a point's three barycentric weights and its height.
        weights = np.linalg.inv(np.concatenate([corners[..., :2], np.ones((len(corners), 3, 1))], -1))
        self._maps = np.concatenate([weights, weights @ corners[..., 2:]], -1).transpose(2, 1, 0)

    def under(self, points: Array, reach: float) -> tuple[Array, Array]:
        """The plane of the highest surface that is at most `reach` above each of the points, (n, 3).

        A plane is its unit normal and its distance from the origin.
        """
        near = np.arange(len(self._low))
        if self.is_large:
            flat = points[:, :2]
            near = np.flatnonzero(((self._low <= flat.max(0)) & (self._high >= flat.min(0))).all(1))
        if not len(near):
            return np.tile(UP, (len(points), 1)), np.full(len(points), NO_GROUND)
        maps = self._maps[..., near]
        found = points[:, :2] @ maps[:, :2] + maps[:, 2:]
        is_under = (found[:3].min(0) >= -1e-9) & (found[3] <= points[:, 2:] + reach)
        heights = np.where(is_under, found[3], NO_GROUND)
        top = heights.max(1)
        normals = self._normals[np.where(top > NO_GROUND, near[heights.argmax(1)], -1)]
        return normals, (normals[:, :2] * points[:, :2]).sum(1) + normals[:, 2] * top


def ground_maps(terrains: Sequence[Terrain]) -> list[GroundPlanes]:
    """A map for each frame. Frames that share a terrain share its map."""
    made = {terrain: GroundPlanes(terrain) for terrain in set(terrains)}
    return [made[terrain] for terrain in terrains]


def planes_under(maps: Sequence[GroundPlanes], points: Array, reach: float) -> tuple[Array, Array]:
    """`GroundPlanes.under` for points of the shape (frames, ..., 3)."""
    found = [
        ground.under(points[list(rows)].reshape(-1, 3), reach)
        for (ground, _), rows in groupby(
            range(len(points)), lambda row: (maps[row], maps[row].is_large and row // ROWS)
        )
    ]
    normals, offsets = map(np.concatenate, zip(*found, strict=True))
    return normals.reshape(points.shape), offsets.reshape(points.shape[:-1])


def smoothed(values: Array, times: Array) -> Array:
    """Blur along the first axis, so that nothing snaps from one way of yielding to the ground to another."""
    total, count = values.reshape(len(times), -1).copy(), np.ones((len(times), 1))
    flat = total.copy()
    for shift in range(1, len(times)):
        shares = np.exp(-0.5 * ((times[shift:] - times[:-shift]) / SMOOTHING) ** 2)[:, None]
        if shares.max() < 0.03:
            break
        total[shift:] += shares * flat[:-shift]
        total[:-shift] += shares * flat[shift:]
        count[shift:] += shares
        count[:-shift] += shares
    return (total / count).reshape(values.shape)
