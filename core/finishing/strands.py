"""Simulates strands of particles that hang from a moving body, by position-based dynamics.

The step has a fixed length, so the motion does not depend on the frame rate.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..dynamics.articulation import Articulation
from ..dynamics.terrain import Terrain
from ..math.transforms import transposed
from ..math.vectors import EARTH_GRAVITY, Array, length, unit
from .contacts import SUM, BodyContacts, SetContacts

STEP = 1 / 24  # s
DRAG = 1.0  # 1/s, against the air
AIR_LENGTH = 0.22  # of the body's size: over this distance, the air takes most of a fast strand's speed
DAMPING = 3.0  # 1/s, against the body that carries the strand
VISCOSITY = 60.0  # 1/s, against the speed at which a strand kinks
FASTEST_TURN = 11.0  # radians per second that a bone can turn, beyond the turning of the body that carries it
MOST_KINK = 0.55  # radians between two bones, beyond their kink at the start
JOLT = 0.5  # radians by which a bone's turning changes in one step, above which the change is spread out
SINKING = 0.018  # of the body's size, by which a chain may dip into the ground as it lands
FLIP = 0.8  # radians: the most that a contact turns a bone in one step
SETTLING = 0.8  # s after the body comes to rest, by when the strands have too
STILL = 5e-4  # of the body's size, in one step
SLACK = 1.15  # how far two strands of cloth can part, compared with their distance at the start
GROUND_REACH = 0.06  # of the body's size: how far below a surface a particle is still lifted on to it
SAG = 0.18  # of a bone's length, which it keeps from the body so that the skin between the probes does too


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
    terrains: Sequence[Terrain]


def swing(strands: Strands, carried: Array, around: StrandSurroundings) -> Array:
    """Where the roots and particles are on each frame, given where they would be if the strands were rigid.

    Both arrays are (frames, strands, 1 + bones, 3).
    """
    times = around.times
    clock = np.arange(0, times[-1] + 2 * STEP, STEP)
    targets, poses = (_resampled(each, times, clock) for each in (carried, around.poses))
    rows = np.minimum(np.searchsorted(times, clock), len(times) - 1).tolist()
    still, carrying = STILL * strands.size, np.diff(targets, axis=0, prepend=targets[:1])
    moving = np.abs(np.diff(poses, axis=0, prepend=poses[:1])).max((1, 2, 3)) > still
    rested = ((clock - np.maximum.accumulate(clock * moving)) / SETTLING).tolist()
    solver = _StrandSolver(strands, targets, around.bodies, poses)
    reach = length(np.diff(carried[0], axis=1)).sum() + strands.size
    box = carried[:, :, 0].min((0, 1)) - reach, carried[:, :, 0].max((0, 1)) + reach
    sets = {terrain: SetContacts(terrain.within(*box)) for terrain in set(around.terrains)}
    falls = around.gravity[rows] * STEP**2
    found = np.empty_like(targets)
    # The strands start at the speed of the whole body, because the hit has only just reached the part that
    # carries them.
    speeds = poses[1, :, :3, 3] - poses[0, :, :3, 3]
    found[0], velocity, is_asleep = targets[0], np.average(speeds, 0, around.bodies.masses), False
    for step in range(1, len(clock)):
        before, rigid = found[step - 1], carrying[step]
        if rested[step] >= 1 or (is_asleep and rested[step]):
            found[step], velocity = before + rigid, rigid
            continue
        velocity = rigid + solver.damping @ (velocity - rigid) + falls[step]
        # Air resistance grows with speed. Without it, the end of a strand cracks like a whip.
        velocity /= (1 + DRAG * STEP + np.sqrt(velocity**2 @ SUM) / (AIR_LENGTH * strands.size))[..., None]
        solved = solver.solve(step, before + velocity, before, sets[around.terrains[rows[step]]])
        velocity = rigid + (solved - before - rigid) * (1 - rested[step] ** 4)
        found[step] = before + velocity
        is_asleep = rested[step] > 0.1 and np.abs(velocity).max() < still
    # The offsets are resampled, so that the roots stay exactly on the body.
    return carried + _resampled(_as_bones(found, SINKING * strands.size) - targets, clock, times)


def _as_bones(found: Array, depth: float) -> Array:
    """Lay bones of their true lengths along the particles, and at most `depth` below them."""
    spans = np.diff(found, axis=2)
    lengths, directions = length(spans[0]), unit(spans)
    # Particles that pile up can pass each other, which would flip the bone between them.
    flips = np.flatnonzero((length(np.diff(directions, axis=0)) > FLIP).any((1, 2))).tolist()
    for step in range(flips[0] + 1, min(flips[-1] + 4, len(found))) if flips else ():
        turns = directions[step] - directions[step - 1]
        directions[step] = unit(
            directions[step - 1] + turns * (FLIP / np.maximum(length(turns), FLIP))[..., None]
        )
    # The sudden turn of a bone that hits something is spread over the steps before and after.
    jolts = directions[2:] + directions[:-2] - 2 * directions[1:-1]
    directions[1:-1] += jolts * (0.3 * np.clip(np.sqrt(jolts**2 @ SUM) / JOLT - 0.5, 0, 1))[..., None]
    # A bone that is squashed on the ground gives way sideways, or it would point deep into it.
    heights = found[:, :, 0, 2].copy()
    rises = (directions := unit(directions))[..., 2].copy()
    for joint, reach in enumerate(lengths.T + 1e-12):
        least = (found[:, :, joint + 1, 2] - depth - heights) / reach
        rises[:, :, joint] = np.maximum(rises[:, :, joint], np.minimum(least, 0))
        heights += rises[:, :, joint] * reach
    directions[..., :2] = unit(directions[..., :2]) * np.sqrt(np.maximum(1 - rises**2, 0))[..., None]
    directions[..., 2] = rises
    found[:, :, 1:] = found[:, :, :1] + (directions * lengths[..., None]).cumsum(2)
    return found


def _resampled(values: Array, times: Array, wanted: Array) -> Array:
    places = np.interp(wanted, times, np.arange(len(times)))
    rows = places.astype(int)
    shares = (places - rows).reshape(-1, *[1] * (values.ndim - 1))
    return values[rows] + shares * (values[np.minimum(rows + 1, len(times) - 1)] - values[rows])


class _StrandSolver:
    """Applies the constraints of one step: stiffness, seams, lengths, the body and the set."""

    def __init__(self, strands: Strands, targets: Array, bodies: Articulation, poses: Array) -> None:
        start, depth = targets[0], targets.shape[2] - 1
        self._targets, self._reach = targets, GROUND_REACH * strands.size
        self._real = real = np.arange(depth) < strands.counts[:, None]
        self._lengths = length(np.diff(start, axis=1))
        self._branches = np.array(strands.branches, int).reshape(-1, 3).T
        self._differences = differences = np.eye(depth) - np.eye(depth, k=-1)
        self._coupling = differences @ differences.T * (real[:, :, None] & real[:, None])
        self._softness = np.eye(depth) * np.where(real, 0.01, 1.0)[:, None]
        # Bending is measured between neighbouring bones and solved implicitly, which is stable at any
        # stiffness.
        spans = np.maximum(self._lengths, 1e-4 * strands.size)[..., None]
        bending = differences @ (differences / spans) * real[..., None]
        stiffness = EARTH_GRAVITY * STEP**2 * strands.stiff_lengths[:, None, None] ** 3 / spans**2
        self._bend = np.linalg.inv(np.eye(depth) + transposed(bending) @ (stiffness * bending))
        kinks = differences @ differences * real[..., None]
        self.damping = np.tile(np.eye(depth + 1), (len(start), 1, 1))  # for velocities relative to the body
        self.damping[:, 1:, 1:] = np.linalg.inv(
            (1 + DAMPING * STEP) * np.eye(depth) + VISCOSITY * STEP * transposed(kinks) @ kinks
        )
        directions = unit(np.diff(targets, axis=2))
        self._directions = directions[0]
        self._most_kinks = np.where(real[:, 1:], MOST_KINK + length(np.diff(directions[0], axis=1)), 2.0)
        self._most_turns = FASTEST_TURN * STEP + length(np.diff(directions, axis=0, prepend=directions[:1]))
        self._radii, points = strands.radii.ravel(), start[:, 1:].reshape(-1, 3)
        self._seams, probes = _seams_and_probes(strands, depth)
        self._widths = SLACK * length(self._seams @ points) + 1e-9
        margins = np.maximum(strands.radii, SAG * self._lengths).ravel()
        self._bodies = BodyContacts(bodies, poses, probes, points, margins)

    def solve(self, step: int, free: Array, before: Array, surfaces: SetContacts) -> Array:
        rigid, roots = self._targets[step, :, 1:], self._targets[step, :, :1]
        strand, parent, joint = self._branches
        if len(strand):
            shifts = np.zeros(roots.shape)
            shifts[strand, 0] = (free - self._targets[step])[parent, joint + 1]
            rigid, roots = rigid + shifts, roots + shifts
        points = rigid + self._bend @ (free[:, 1:] - rigid)
        flat, earlier = points.reshape(-1, 3), before[:, 1:].reshape(-1, 3)
        self._keep_seams(flat)
        self._pull_taut(points, roots)
        self._limit_turns(points, roots, self._most_turns[step])
        self._bodies.push_out(step, flat)
        surfaces.push_out(flat, earlier, self._radii, self._reach)
        return np.concatenate([roots, points], 1)

    def _spans(self, points: Array, roots: Array) -> Array:
        spans = self._differences @ points
        spans[:, :1] -= roots
        return spans

    def _keep_seams(self, points: Array) -> None:
        if len(self._seams):
            spans = self._seams @ points
            excess = 0.4 - 0.4 * self._widths / np.maximum(np.sqrt(spans**2 @ SUM), self._widths)
            points -= self._seams.T @ (spans * excess[:, None])

    def _pull_taut(self, points: Array, roots: Array) -> None:
        """Solve for all the tensions in a strand at once, which needs no rounds to reach its far end."""
        spans = self._spans(points, roots)
        lengths = np.sqrt(spans**2 @ SUM) + 1e-12
        directions = spans / lengths[..., None]
        system = self._coupling * (directions @ transposed(directions)) + self._softness
        tensions = np.linalg.solve(system, ((lengths - self._lengths) * self._real)[..., None])
        points -= self._differences.T @ (tensions * directions)

    def _limit_turns(self, points: Array, roots: Array, most: Array) -> None:
        """Give each bone its true length, ease out sharp kinks, and allow a turn of at most `most`."""
        spans = self._spans(points, roots)
        aims = spans / (np.sqrt(spans**2 @ SUM) + 1e-12)[..., None]
        kinks = aims[:, 1:] - aims[:, :-1]
        kinks *= (0.5 - 0.5 * self._most_kinks / np.maximum(np.sqrt(kinks**2 @ SUM), self._most_kinks))[
            ..., None
        ]
        aims[:, 1:] -= kinks
        aims[:, :-1] += kinks
        turns = aims - self._directions
        aims = self._directions + turns * (most / np.maximum(np.sqrt(turns**2 @ SUM), most))[..., None]
        self._directions = aims / (np.sqrt(aims**2 @ SUM) + 1e-12)[..., None]
        points[:] = roots + (self._directions * self._lengths[..., None]).cumsum(1)


def _seams_and_probes(strands: Strands, depth: int) -> tuple[Array, Array]:
    """Two matrices over the particles: one gives the span of each seam, and one the points that meet the
    body. Those are the particles, and the middles of the bones, the seams and the panels between them.
    """
    particles = np.eye(len(strands.counts) * depth).reshape(-1, depth, strands.radii.size)
    counts = strands.counts
    lines = [line[:count] for line, count in zip(particles, counts, strict=True)]
    seams = [particles[0, :0]]
    for first, second in strands.seams:
        count = min(counts[first], counts[second])
        seams.append(lines[first][:count] - lines[second][:count])
        lines.append(np.abs(seams[-1]) / 2)
    return np.concatenate(seams), np.concatenate(lines + [(line[1:] + line[:-1]) / 2 for line in lines])
