"""Measures how far the skin is from the ground, so that finishing does not push it in."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ..dynamics.terrain import Terrain
from ..math.vectors import Array
from .rig import PoseRun

GROUND_REACH = 0.08  # of the body's size: how far below a surface a point still counts as lying on it
SQUASH = 0.002  # of the body's size, by which skin may sink
SMOOTHING = 0.03  # s


class Clearance:
    """The skin is that of the hulls, each point of which belongs to one bone."""

    def __init__(self, run: PoseRun, terrains: Sequence[Terrain], times: Array) -> None:
        self._run, self._terrains, self.times = run, terrains, times
        self.size, binding = run.rig.size * run.scale, run.rig.binding
        frames = binding.rest[list(binding.body_bones)] @ binding.in_bones
        points, bones = [], []
        for bone, frame, body, skin in zip(
            binding.body_bones, frames, binding.bodies, binding.hull_skins, strict=True
        ):
            points.append((skin or body).points @ frame[:3, :3].T + frame[:3, 3])
            bones.append(skin.bones if skin else np.full(len(body.points), bone))
        self._points, self._bones = np.concatenate(points), np.concatenate(bones)
        self._has_skin = set(self._bones.tolist())

    def planes(self, points: Array, heights: Array | float = -np.inf) -> tuple[Array, Array]:
        """The ground under points of the shape (frames, ..., 3), as normals and distances from the origin.

        It is looked for from a little above each point, or above `heights` where those are higher.
        """
        spots, normals = points.copy(), np.empty(points.shape)
        spots[..., 2] = np.maximum(points[..., 2], heights) + GROUND_REACH * self.size
        for terrain, group in groupby(range(len(points)), self._terrains.__getitem__):
            rows = list(group)
            ground = terrain.under(spots[rows])
            spots[rows, ..., 2], normals[rows] = ground.heights, ground.normals
        return normals, (normals * spots).sum(-1)

    def _skin(self, bones: Sequence[int]) -> Array:
        """(bones, points, 4): each bone's skin in its own space, or its tip if it has none."""
        rig = self._run.rig
        groups = [self._points[self._bones == bone] for bone in bones]
        groups = [each if len(each) else rig.tips[[bone]] for each, bone in zip(groups, bones, strict=True)]
        skin = np.ones((len(bones), max(map(len, groups)), 4))
        for row, group in zip(skin, groups, strict=True):
            row[:, :3] = group[0]
            row[: len(group), :3] = group
        return skin @ rig.unrest[list(bones)].swapaxes(1, 2)

    def _along(self, bones: Sequence[int], skin: Array, directions: Array) -> Array:
        """(bones, points, frames): how far the skin is along a direction for each frame and bone."""
        own = np.einsum("fbi,fbij->bjf", directions, self._run.matrices[:, bones, :3])
        return skin @ own

    def room(self, bones: Sequence[int]) -> tuple[Array, Array]:
        """On each frame, the ground's normal under each bone, and how far its skin can move towards it."""
        normals, offsets = self.planes(self._run.tips(bones))
        heights = self._along(bones, self._skin(bones), normals).min(1).T - offsets
        return normals, np.maximum(heights, 0) + SQUASH * self.size

    def held_back(self, bones: Sequence[int], turns: Array, pivots: Array) -> Array:
        """Reduce turns that are meant for `PoseRun.turn`, so that they push no skin into the ground."""
        rig = self._run.rig
        groups = [[each for each in rig.below(bone) if each in self._has_skin] or [bone] for bone in bones]
        members = sorted({member for group in groups for member in group})
        moves = np.array([[member in group for group in groups] for member in members], float)
        normals, offsets = self.planes(self._run.tips(members))
        skin = self._skin(members)
        room = np.maximum(self._along(members, skin, normals) - offsets.T[:, None], 0) + SQUASH * self.size
        lifts = (normals * (moves @ np.cross(pivots, turns))).sum(-1).T[:, None]
        descents = -self._along(members, skin, np.cross(normals, moves @ turns)) - lifts
        excess = (descents / room).max(1).T
        shares = 1 / np.maximum((excess[..., None] * moves).max(1), 1)
        return turns * self.eased(shares)[..., None]

    def eased(self, shares: Array) -> Array:
        """Let shares that fall suddenly begin to fall a little sooner, and recover gradually."""
        return np.minimum(shares, smoothed(shares, self.times))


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
