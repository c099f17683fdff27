"""Simulates strands of particles that hang from a moving body, by position-based dynamics.

The step has a fixed length, so the motion does not depend on the frame rate.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..dynamics.articulation import Articulation
from ..math.transforms import transposed
from ..math.vectors import Array, length, sphere_directions
from .ground import GroundPlanes

STEP = 1 / 48  # s
GRAVITY = 9.81  # m/s², against which stiffness is measured
DRAG = 2.5  # 1/s, against the air
DAMPING = 3.0  # 1/s, against the body that carries the strand
VISCOSITY = 0.8  # how much of the speed at which a strand kinks is lost in a step
FRICTION = 0.8
SETTLING = 1.0  # s after the body comes to rest, by when the strands have too
STILL = 1e-5  # of the body's size, in one step
SLACK = 1.15  # how far two strands of cloth can part, compared with their distance at the start
GROUND_REACH = 0.1  # of the body's size: how far below a surface a particle is still lifted on to it
SAG = 0.2  # of a bone's length: its ends keep that far from the body, so that its middle stays outside
GROUND_EVERY = 3  # steps
SUM = np.ones(3)  # On arrays this small, multiplying by it is several times quicker than `sum`.
FACES = np.concatenate([np.eye(3), -np.eye(3), sphere_directions(20)])  # the normals of a body's outline


@dataclass(frozen=True, eq=False)
class Strands:
    """Each strand has a fixed root and a particle for each bone. Short strands are padded to the longest."""

    counts: NDArray[np.int_]  # of bones
    branches: list[tuple[int, int, int]]  # a strand, and the strand and bone that it grows from
    radii: Array  # (strands, bones)
    stiff_lengths: Array
    seams: list[tuple[int, int]]
    size: float


@dataclass(frozen=True, eq=False)
class StrandSurroundings:
    """What the strands meet. All but `bodies` have a row for each frame."""

    bodies: Articulation
    poses: Array
    times: Array
    gravity: Array
    grounds: Sequence[GroundPlanes]


def swing(strands: Strands, carried: Array, around: StrandSurroundings) -> Array:
    """Where the roots and particles are on each frame, given where they would be if the strands were rigid.

    Both arrays are (frames, strands, 1 + bones, 3).
    """
    times = around.times
    clock = np.arange(0, times[-1] + 2 * STEP, STEP)
    targets, poses = (_resampled(each, times, clock) for each in (carried, around.poses))
    rows = np.minimum(np.searchsorted(times, clock), len(times) - 1).tolist()
    moving = np.abs(np.diff(poses, axis=0, prepend=poses[:1])).max((1, 2, 3)) > STILL * strands.size
    rested = (clock - np.maximum.accumulate(clock * moving)) / SETTLING
    solver = _StrandSolver(strands, targets[0], around.bodies, poses[0])
    found = np.empty_like(targets)
    found[0], velocity = targets[0], targets[1] - targets[0]
    for step in range(1, len(clock)):
        before = found[step - 1]
        if rested[step] >= 1:
            found[step], velocity = before, 0 * velocity
            continue
        if step % GROUND_EVERY == 1:
            solver.find_ground(around.grounds[rows[step]], before + velocity, before)
        rigid = targets[step] - targets[step - 1]
        velocity = (1 - DRAG * STEP) * (rigid + solver.damping @ (velocity - rigid))
        free = before + velocity + around.gravity[rows[step]] * STEP**2
        solved = solver.solve(free, before, targets[step], poses[step])
        velocity = (solved - before) * (1 - rested[step] ** 4)
        found[step] = before + velocity
    # The offsets are resampled, so that the roots stay exactly on the body.
    return carried + _resampled(found - targets, clock, times)


def _resampled(values: Array, times: Array, wanted: Array) -> Array:
    places = np.interp(wanted, times, np.arange(len(times)))
    rows = places.astype(int)
    shares = (places - rows).reshape(-1, *[1] * (values.ndim - 1))
    return values[rows] + shares * (values[np.minimum(rows + 1, len(times) - 1)] - values[rows])


class _StrandSolver:
    """Applies the constraints of one step: stiffness, seams, lengths, the body and the ground."""

    def __init__(self, strands: Strands, start: Array, bodies: Articulation, poses: Array) -> None:
        self._strands, depth = strands, start.shape[1] - 1
        self._real = np.arange(depth) < strands.counts[:, None]
        self._lengths = length(np.diff(start, axis=1))
        self._branches = np.array(strands.branches, int).reshape(-1, 3).T
        differences = np.eye(depth) - np.eye(depth, k=-1)
        self._differences = differences
        self._coupling = differences @ differences.T * (self._real[:, :, None] & self._real[:, None])
        self._softness = np.eye(depth) * np.where(self._real, 0.01, 1.0)[:, None]
        # Bending is measured between neighbouring bones and solved implicitly, which is stable at any
        # stiffness.
        spans = np.maximum(self._lengths, 1e-4 * strands.size)[..., None]
        bending = differences @ (differences / spans) * self._real[..., None]
        stiffness = GRAVITY * STEP**2 * strands.stiff_lengths[:, None, None] ** 3 / spans**2
        self._bend = np.linalg.inv(np.eye(depth) + transposed(bending) @ (stiffness * bending))
        kinks = differences @ differences * self._real[..., None]
        self.damping = np.tile(np.eye(depth + 1), (len(start), 1, 1))  # for velocities relative to the body
        self.damping[:, 1:, 1:] = np.linalg.inv(
            (1 + DAMPING * STEP) * np.eye(depth) + VISCOSITY * transposed(kinks) @ kinks
        )
        self._prepare_seams(start[:, 1:].reshape(-1, 3))
        self._supports = (bodies.points @ FACES.T).max(1).T[..., None]
        clearances = self._distances(start[:, 1:].reshape(-1, 3), self._planes(poses)).max(0)
        # A particle that starts in or near a body, as the roots of hair do, may stay that near.
        self._margins = np.minimum(np.maximum(strands.radii, SAG * self._lengths).ravel(), clearances)
        self._normals, self._levels = np.zeros((self._real.size, 3)), np.zeros(self._real.size)

    def _prepare_seams(self, points: Array) -> None:
        counts, depth = self._strands.counts, self._real.shape[1]
        pairs = [
            (first * depth + joint, second * depth + joint)
            for first, second in self._strands.seams
            for joint in range(min(counts[first], counts[second]))
        ]
        self._seams = np.zeros((len(pairs), len(points)))
        for row, pair in enumerate(pairs):
            self._seams[row, pair] = 1, -1
        self._widths = SLACK * length(self._seams @ points) + 1e-9

    def _planes(self, poses: Array) -> tuple[Array, Array]:
        """The faces of every body's outline, as normals (faces, bodies, 3) and distances from the origin."""
        normals = (FACES @ poses[:, :3, :3].reshape(-1, 3).T).reshape(len(FACES), -1, 3)
        return normals, ((normals * poses[:, :3, 3]) @ SUM)[..., None] + self._supports

    @staticmethod
    def _distances(points: Array, planes: tuple[Array, Array]) -> Array:
        normals, offsets = planes
        return (normals.reshape(-1, 3) @ points.T).reshape(*normals.shape[:2], -1) - offsets

    def find_ground(self, ground: GroundPlanes, ahead: Array, now: Array) -> None:
        points = ahead[:, 1:].reshape(-1, 3).copy()
        points[:, 2] = now[:, 1:, 2].ravel()
        self._normals, offsets = ground.under(points, GROUND_REACH * self._strands.size)
        self._levels = offsets + self._strands.radii.ravel()

    def solve(self, free: Array, before: Array, targets: Array, poses: Array) -> Array:
        roots = targets[:, :1].copy()
        strand, parent, joint = self._branches
        if len(strand):
            roots[strand, 0] += (free - targets)[parent, joint + 1]
        rigid = targets[:, 1:] + (roots - targets[:, :1])
        points = rigid + self._bend @ (free[:, 1:] - rigid)
        self._keep_seams(points.reshape(-1, 3))
        self._keep_lengths(points, roots)
        self._leave_bodies(points.reshape(-1, 3), poses)
        earlier = before[:, 1:].reshape(-1, 3)
        self._leave_ground(points.reshape(-1, 3), earlier)
        self._keep_lengths(points, roots)
        self._leave_ground(points.reshape(-1, 3), earlier)
        return np.concatenate([roots, points], 1)

    def _keep_seams(self, points: Array) -> None:
        if len(self._seams):
            spans = self._seams @ points
            excess = 1 - self._widths / np.maximum(np.sqrt(spans**2 @ SUM), self._widths)
            points -= 0.4 * self._seams.T @ (spans * excess[:, None])

    def _keep_lengths(self, points: Array, roots: Array) -> None:
        """Solve for all the tensions in a strand at once, which needs no rounds to reach its far end."""
        spans = self._differences @ points
        spans[:, :1] -= roots
        lengths = np.sqrt(spans**2 @ SUM) + 1e-12
        directions = spans / lengths[..., None]
        system = self._coupling * (directions @ transposed(directions)) + self._softness
        tensions = np.linalg.solve(system, ((lengths - self._lengths) * self._real)[..., None])
        points -= self._differences.T @ (tensions * directions)

    def _leave_bodies(self, points: Array, poses: Array) -> None:
        planes = self._planes(poses)
        distances = self._distances(points, planes)
        depths = self._margins - distances.max(0)
        inside = np.flatnonzero(depths.max(0) > 0)
        if len(inside):
            body = depths[:, inside].argmax(0)
            face = distances[:, body, inside].argmax(0)
            points[inside] += planes[0][face, body] * depths[body, inside, None]

    def _leave_ground(self, points: Array, earlier: Array) -> None:
        depths = np.maximum(self._levels - (points * self._normals) @ SUM, 0)
        if depths.any():
            points += self._normals * depths[:, None]
            slides = points - earlier
            slides -= self._normals * ((slides * self._normals) @ SUM)[:, None]
            points -= slides * np.minimum(FRICTION * depths / (np.sqrt(slides**2 @ SUM) + 1e-12), 1)[:, None]
