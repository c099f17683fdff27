"""Keeps the particles of loose chains out of the character's own body and out of the set."""

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.terrain import STEEPEST, Terrain
from ..math.vectors import Array, length, sphere_directions, unit

FACES = np.concatenate([np.eye(3), -np.eye(3), sphere_directions(20)])  # the normals of a body's outline
MEMORY = 3.0  # how much more it counts where a probe entered a body than where it is now
ENDLESS = 1e9  # m²: only the endless floor has triangles this large
FRICTION = 0.8
FEW = 32  # triangles, which are quicker to test than to sort out
SUM = np.ones(3)  # On arrays this small, multiplying by it is several times quicker than `sum`.


class BodyContacts:
    """Tests probes against the bodies. A probe is a particle or a point between particles, so that a hip
    cannot pass between the bones of a cape.
    """

    def __init__(self, bodies: Articulation, poses: Array, probes: Array, start: Array, radii: Array) -> None:
        """`poses` has a row for each step. Each row of `probes` holds its share of every particle."""
        self._probes, self._origins = probes, poses[:, 0, :3, 3]
        # Single precision halves the work, and is exact enough when measured from the pelvis.
        frames = np.zeros((len(poses), 3, len(bodies.bodies), 4), np.float32)  # from the world into each body
        frames[..., :3] = poses[..., :3, :3].transpose(0, 3, 1, 2)
        centres = poses[..., :3, 3] - self._origins[:, None]
        frames[..., 3] = -np.einsum("sbij,sbi->sjb", poses[..., :3, :3], centres)
        self._planes = FACES.astype(np.float32) @ frames.reshape(len(poses), 3, -1)
        self._planes = self._planes.reshape(len(poses), len(FACES), -1, 4)  # (steps, faces, bodies, 4)
        self._planes[..., 3] -= (bodies.points @ FACES.T).max(1).T
        self._points = np.ones((len(probes), 4), np.float32)
        self._outside = self._distances(0, start)
        # A probe that starts in or near a body, as the roots of hair do, may stay that near.
        margins = np.tile(probes @ radii, len(bodies.bodies))
        self._margins = np.minimum(margins, self._outside.max(0)).astype(np.float32)
        self._skins = np.minimum(self._margins, 0) - 1e-6

    def _distances(self, step: int, points: Array) -> Array:
        """A row for each face, and a column for each pair of a body and a probe."""
        self._points[:, :3] = self._probes @ points - self._origins[step]
        return (self._planes[step].reshape(-1, 4) @ self._points.T).reshape(len(FACES), -1)

    def push_out(self, step: int, points: Array) -> None:
        distances, entries = self._distances(step, points), self._outside
        gaps, self._outside = distances.max(0), distances
        pairs = (gaps < self._margins).nonzero()[0]
        if not len(pairs):
            return
        # A probe that has sunk in leaves near where it came in, which need not be the shortest way out.
        found, sunk = distances.take(pairs, 1), pairs[gaps[pairs] < self._skins[pairs]]
        distances[:, sunk] = entries.take(sunk, 1)
        face = (found + MEMORY * distances.take(pairs, 1)).argmax(0)
        depth = self._margins[pairs] - found[face, np.arange(len(face))]
        body, probe = np.divmod(pairs, len(self._probes))
        shares = self._probes[probe].T * depth
        pushes = shares @ (self._planes[step, face, body, :3] * depth[:, None])
        points += pushes / (shares.sum(1) + 1e-12)[:, None]


class SetContacts:
    """The set's triangles. Ground is met from above, and a wall from either side."""

    def __init__(self, terrain: Terrain) -> None:
        kept = terrain.normals.any(1)
        corners, normals = terrain.triangles[kept], unit(terrain.normals[kept])
        inwards = unit(np.cross(normals[:, None], np.roll(corners, -1, axis=1) - corners))
        self._is_ground = (np.abs(normals[:, 2:]) > STEEPEST)[:, 0]
        normals *= np.where(normals[:, 2:] < 0, -1, 1)
        # Four planes give a point's distance from each triangle's surface and from its three edges.
        self._normals = np.concatenate([normals[None], inwards.swapaxes(0, 1)])
        self._offsets = (self._normals * corners.swapaxes(0, 1)[[0, 0, 1, 2]]).sum(-1, keepdims=True)
        self._low, self._high = corners.min(1), corners.max(1)
        self._is_floor = len(corners) == 2 and length(terrain.normals).min() > ENDLESS

    def push_out(self, points: Array, before: Array, radii: Array, reach: float) -> None:
        """Stop the points that meet a surface on their way from `before`.

        A point that is less than `reach` under the ground is lifted on to it.
        """
        if self._is_floor:  # The usual set needs no search.
            outwards = self._normals[0, 0]
            depth = np.maximum(radii + self._offsets[0, 0] - points @ outwards, 0)
        elif found := self._deepest(points, before, radii, reach):
            depth, outwards = found
        else:
            return
        points += outwards * depth[:, None]
        slides = points - before
        slides -= outwards * ((slides * outwards) @ SUM)[:, None]
        points -= slides * np.minimum(FRICTION * depth / (np.sqrt(slides**2 @ SUM) + 1e-12), 1)[:, None]

    def _deepest(
        self, points: Array, before: Array, radii: Array, reach: float
    ) -> tuple[Array, Array] | None:
        """How deep each point is in the surface that it has met, and the way out.

        None if none has met any.
        """
        normals, offsets, is_ground = self._normals, self._offsets, self._is_ground
        if len(is_ground) > FEW:
            path = np.concatenate([points, before])
            near = ((self._low <= path.max(0) + reach) & (self._high >= path.min(0) - reach)).all(1)
            normals, offsets, is_ground = normals[:, near], offsets[:, near], is_ground[near]
        start, end = normals[0] @ before.T - offsets[0], normals[0] @ points.T - offsets[0]
        sides = np.where(is_ground[:, None], start > -reach, np.sign(start))
        depths = sides * (radii * sides - end)
        met = (depths > 0).any(1).nonzero()[0]
        if not len(met):
            return None
        normals, depths, sides = normals[:, met], depths[met], sides[met]
        # A point counts if it is over the triangle at the moment when it first touches the plane.
        late = depths / np.maximum(np.abs(end - start)[met], np.maximum(depths, 1e-12))
        edges = normals[1:] @ points.T - offsets[1:, met] - late * (normals[1:] @ (points - before).T)
        depths *= edges.min(0) >= -1e-9
        deepest, columns = depths.argmax(0), np.arange(len(points))
        depth = np.maximum(depths[deepest, columns], 0)
        return depth, normals[0, deepest] * sides[deepest, columns, None]
