"""Converts a motion in world space to as few keys on a file's nodes as a tolerance allows."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..math.transforms import blend, compose, from_angles, inverted, to_quaternions, transposed, without_flips
from ..math.vectors import Array, length, unit
from .fbx_transform import channel_matrices, euler_angles
from .hierarchy import parents_first, split
from .motion import LEVER

NOISE = 1e-6  # m: The rounding noise of 32-bit numbers in a joint that does not move.
UNSCALED = 1e-4
SHAPE_TOLERANCE = 0.002  # of a shape key's value


@dataclass(frozen=True, eq=False)
class Nodes:
    """The transform hierarchy of a file, at rest."""

    parents: tuple[int, ...]
    local: Array  # (nodes, 4, 4)
    bones: dict[str, int]  # each bone's node
    from_scene: Array  # takes Blender's world to the file's
    pivots: Array  # (nodes, 6, 3), as `fbx_transform` has them


@dataclass(frozen=True, eq=False)
class NodeTrack:
    """One node's keys, to be joined by straight lines. A channel that never changes has one row."""

    node: int
    frames: NDArray[np.int_]
    positions: Array
    quaternions: Array  # w, x, y, z
    angles: Array  # the same rotations, as `to_angles` has them
    scales: Array | None  # None where the scale is that of the rest pose


@dataclass(frozen=True, eq=False)
class ShapeTrack:
    """The keys of one shape key of a mesh node, to be joined by straight lines."""

    node: int
    shape: str
    frames: NDArray[np.int_]
    values: Array


Track = NodeTrack | ShapeTrack


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    fps: float
    length: int  # from the first frame, which is 0, to the last
    tracks: list[Track]

    @property
    def node_tracks(self) -> list[NodeTrack]:
        return [track for track in self.tracks if isinstance(track, NodeTrack)]

    @property
    def shape_tracks(self) -> list[ShapeTrack]:
        return [track for track in self.tracks if isinstance(track, ShapeTrack)]


def shape_track(node: int, shape: str, values: Array) -> ShapeTrack:
    frames = np.arange(len(values))
    keys = np.unique(frames[[0, -1]])
    while (errors := np.abs(np.interp(frames, keys, values[keys]) - values)).max() > SHAPE_TOLERANCE:
        keys = np.union1d(keys, [errors.argmax()])
    return ShapeTrack(node, shape, keys, values[keys])


def node_tracks(
    poses: Mapping[int, Array], nodes: Nodes, tolerance: float, *, euler: bool
) -> list[NodeTrack]:
    """Reduce some nodes' world matrices to keys, with an error of at most `tolerance` on any frame.

    The error is measured at each joint and at points `LEVER` away from it. With `euler`, the limit also holds
    in programs that interpolate Euler angles.
    """
    order = parents_first(nodes.parents)
    world, local = _poses(poses, nodes, order)
    metre = float(length(nodes.from_scene[:3, 0]))
    reach, depth = _extents(nodes, order, world, local, metre)
    spent = {-1: np.zeros(len(world[-1]))}
    tracks = []
    for node in order:
        parent = nodes.parents[node]
        spent[node] = spent[parent]
        if node in local:
            size = length(transposed(world[parent][:, :3, :3])).max(-1) / metre
            channels = channel_matrices(local[node], nodes.pivots[node])
            curves = _Curves(channels, split(nodes.local[node])[2], size, reach[node], euler)
            # Errors add up along a chain. Each bone gets an even share of what those above it left over.
            keys, errors = curves.reduce(np.maximum((tolerance - spent[parent]) / depth[node], NOISE))
            spent[node] = spent[parent] + errors
            tracks.append(curves.track(node, keys))
    return tracks


def resampled(poses: Mapping[int, Array], nodes: Nodes, steps: Array) -> dict[int, Array]:
    """Return the poses at these fractional frames. Each node turns about its joint, so no bone shrinks."""
    order = parents_first(nodes.parents)
    _, local = _poses(poses, nodes, order)
    before, after = np.floor(steps).astype(int), np.ceil(steps).astype(int)
    world: dict[int, Array] = {-1: np.tile(np.eye(4), (len(steps), 1, 1))}
    for node in order:
        own = nodes.local[node]
        if node in local:
            own = blend(local[node][before], local[node][after], (steps - before)[:, None])
        world[node] = world[nodes.parents[node]] @ own
    return {node: world[node] for node in poses}


def _poses(
    poses: Mapping[int, Array], nodes: Nodes, order: list[int]
) -> tuple[dict[int, Array], dict[int, Array]]:
    """Return every node's matrices in the file's world, and each posed node's relative to its parent."""
    local = {}
    world: dict[int, Array] = {-1: np.tile(np.eye(4), (len(next(iter(poses.values()))), 1, 1))}
    for node in order:
        parent, own = nodes.parents[node], nodes.local[node]
        if node in poses:
            # Work relative to the parent as it will be stored, without shear, so that dropping the shear does
            # not move the child.
            wanted = inverted(world[parent]) @ poses[node]
            positions, rotations, scales = split(wanted)
            if np.allclose(scales, split(own)[2], rtol=UNSCALED, atol=0):
                scales = np.broadcast_to(split(own)[2], scales.shape)
            own = local[node] = compose(rotations * scales[:, None], positions)
        world[node] = world[parent] @ own
    return world, local


def _extents(
    nodes: Nodes, order: list[int], world: dict[int, Array], local: dict[int, Array], metre: float
) -> tuple[dict[int, Array], dict[int, int]]:
    """Return, for each node, the distance to the farthest skin that it moves, and the largest number of
    moving bones in any chain from it.
    """
    below: dict[int, list[int]] = {node: [node] for node in (-1, *order)}
    depth = dict.fromkeys(below, 0)
    for node in reversed(order):
        parent = nodes.parents[node]
        moves = node in local and np.ptp(local[node], axis=0).max() > UNSCALED
        depth[node] += int(moves)
        depth[parent] = max(depth[parent], depth[node])
        below[parent] += below[node]
    heads = {node: poses[:, :3, 3] for node, poses in world.items()}
    reach = {
        node: length(np.array([heads[each] for each in below[node]]) - heads[node]).max(0) / metre + LEVER
        for node in local
    }
    return reach, {node: max(count, 1) for node, count in depth.items()}


def _continuous_angles(rotations: Array) -> Array:
    """Return Euler angles that change smoothly from frame to frame.

    Each rotation has two sets of angles, plus whole turns, and the one nearest the previous frame is chosen.
    """
    first = euler_angles(rotations)
    choices = np.stack([first, first * (1, -1, 1) + np.pi], axis=1)
    result = first.copy()
    for row in range(1, len(result)):
        steps = (choices[row] - result[row - 1] + np.pi) % (2 * np.pi) - np.pi
        result[row] = result[row - 1] + steps[np.abs(steps).sum(1).argmin()]
    return result


def _turn_between(first: Array, second: Array) -> Array:
    """The angle between the rotations of unit quaternions."""
    chord = np.minimum(length(first - second), length(first + second))
    return 4 * np.arcsin(np.minimum(chord / 2, 1))


class _Curves:
    """One node's channels on every frame."""

    def __init__(self, local: Array, rest_scale: Array, size: Array, reach: Array, euler: bool) -> None:
        self._size, self._reach, self._euler = size, reach, euler
        positions, rotations, scales = split(local)
        quaternions = without_flips(to_quaternions(rotations))
        self._slides = (length(positions - positions[0]) * size).max() > NOISE
        self._turns = (_turn_between(quaternions, quaternions[0]) * reach).max() > NOISE
        self._scaled = not np.allclose(scales, rest_scale, rtol=UNSCALED / 2, atol=0)
        self._positions, self._quaternions, self._scales = positions, quaternions, scales
        self._angles = _continuous_angles(rotations if euler and self._turns else rotations[:1])

    def _errors(self, keys: NDArray[np.int_]) -> Array:
        """Return each frame's largest error of any point below the node if only these keys are kept."""
        frames = np.arange(len(self._positions))
        span = np.clip(np.searchsorted(keys, frames, "right") - 1, 0, len(keys) - 2)
        before, after = keys[span], keys[span + 1]
        share = ((frames - before) / (after - before))[:, None]

        def straight(values: Array) -> Array:
            return values[before] + share * (values[after] - values[before])

        errors = length(straight(self._positions) - self._positions) * self._size
        if self._scaled:
            ratios = (straight(self._scales) - self._scales) / np.maximum(np.abs(self._scales), 1e-6)
            errors += np.abs(ratios).max(1) * self._reach
        if self._turns:
            start, end = self._quaternions[before], self._quaternions[after]
            cosine = (start * end).sum(1, keepdims=True)
            arc = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-9)
            # Blender joins quaternions by a straight line, glTF by the shorter arc, and FBX joins angles.
            readings = [
                unit(straight(self._quaternions)),
                unit(np.sin((1 - share) * arc) * start + np.sin(share * arc) * np.copysign(1, cosine) * end),
            ]
            if self._euler:
                readings.append(to_quaternions(from_angles(straight(self._angles))))
            turn = _turn_between(np.array(readings), self._quaternions).max(0)
            errors += np.where(cosine[:, 0] > 0, turn, np.pi) * self._reach
        errors[keys] = 0
        return errors

    def reduce(self, allowed: Array) -> tuple[NDArray[np.int_], Array]:
        """Choose keys by starting with the first and last frame, and splitting each span at its worst frame
        until the errors are small enough.
        """
        keys = np.unique([0, len(allowed) - 1])
        while len(keys) < len(allowed):
            errors = self._errors(keys)
            excess = errors / allowed
            spans = ((a, excess[a:b]) for a, b in pairwise(keys.tolist()))
            worst = [start + int(span.argmax()) for start, span in spans if span.max() > 1]
            if not worst:
                return keys, errors
            keys = np.union1d(keys, worst)
        return keys, np.zeros(len(allowed))

    def track(self, node: int, keys: NDArray[np.int_]) -> NodeTrack:
        turning = keys if self._turns else keys[:1]
        return NodeTrack(
            node,
            keys,
            self._positions[keys if self._slides else keys[:1]],
            self._quaternions[turning],
            self._angles[turning if self._euler else keys[:1]],
            self._scales[keys] if self._scaled else None,
        )
