"""Where a ragdoll touches the set. Blender does not tell Python about Bullet's contacts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..dynamics.articulation import Articulation
from ..dynamics.contact import boxes, envelope
from ..dynamics.terrain import WALKABLE, Terrain
from ..math.transforms import turned
from ..math.vectors import Array, length, unit

GAP = 0.03  # m
MOST_TRIANGLES = 300


@dataclass(frozen=True, eq=False)
class Contacts:
    """A row for each triangle that a body touches."""

    bodies: NDArray[np.intp]
    points: Array
    normals: Array  # from the set towards the body

    def touch(self, bodies: Sequence[int]) -> bool:
        return bool(np.isin(self.bodies, bodies).any())

    def hold_up(self, bodies: Sequence[int], height: float) -> bool:
        """Whether any of these bodies leans on a wall, or rests on something above this height."""
        holding = (self.normals[:, 2] < WALKABLE) | (self.points[:, 2] > height)
        return bool((holding & np.isin(self.bodies, bodies)).any())


def find_contacts(articulation: Articulation, poses: Array, terrain: Terrain) -> Contacts:
    low, high = envelope(boxes(articulation, poses))[0]
    near = terrain.within(low - GAP, high + GAP)
    if (stride := len(near.triangles) // MOST_TRIANGLES + 1) > 1:  # a dense mesh has many that touch
        near = Terrain(near.triangles[::stride], near.moving[::stride])
    centres = poses[:, :3, 3]
    points = near.nearest(centres)
    offsets = points - centres[:, None]
    bodies, triangles = np.nonzero(length(offsets) < articulation.radii[:, None] + GAP)
    offsets, points = offsets[bodies, triangles], points[bodies, triangles]
    towards = turned(poses[bodies, :3, :3].swapaxes(1, 2), unit(offsets))
    extents = turned(articulation.points[bodies], towards).max(1, initial=0)
    kept = length(offsets) < extents + GAP
    # On a flat mesh, the edges of the triangles beside a body would pass for walls.
    normals = unit(near.normals[triangles])
    normals *= -np.sign((normals * offsets).sum(1, keepdims=True))
    return Contacts(bodies[kept], points[kept], normals[kept])
