"""Relaxes a grounded performance in which the body leans on many parts, as in getting up.

The whole motion is solved at once, as the best compromise between its poses, supports that stay put, a body
that stays out of the set, and smoothness. So no correction comes suddenly. It takes ten times as long as
grounding, which is why a death, whose landing is left to physics, goes without.
"""

from dataclasses import replace

import numpy as np

from ..body.figure import LEGS
from ..dynamics.terrain import Terrain
from ..math.curves import smoothed
from ..math.least_squares import ACCELERATION, SPEED, VALUE, MotionEquations
from ..math.transforms import (
    cross_matrix,
    from_rotation_vectors,
    smoothstep,
    to_rotation_vectors,
    transposed,
    turned,
    turned_about_z,
)
from ..math.vectors import LEVEL, UP, Array, length, unit
from .grounding import around
from .record import Performance

DAMPINGS = np.geomspace(8, 200, 12)  # of each round
ENDS = [0, 1, -2, -1]
# How much each error counts: per radian, or per metre on a person.
TRUNK_POSE, LIMB_POSE, JOINT_POSE, HINGE, PLANTED_POSE = 2.0, 0.7, 0.7, 12.0, 6.0
SLIDING, FLOATING, SINKING, STRAYING, PINNED = 400.0, 70.0, 110.0, 4.0, 3000.0
JOLT, LIMB_JOLT, SPIN_JOLT = 40.0, 12.0, 2.5
OUT_OF_REACH = 0.06  # m: a support that is much higher than this pulls the body down no harder
HEADROOM, DEEPEST = 0.3, 1.0  # m: a surface further above a point is a roof, and further below is a drop
_WAYS_OUT = np.concatenate(
    [turned_about_z(np.arange(8) * np.pi / 4)[..., 0] * each for each in (0.02, 0.05, 0.1)]
)


def relaxed(performance: Performance, terrain: Terrain, walls: Array) -> Performance:
    """The first two and the last two samples stay.

    Each wall is its normal and its distance from the origin.
    """
    fit = _Fit(performance, around(performance, terrain), walls)
    for damping in DAMPINGS:
        performance = fit.improved(performance, damping)
    return performance


class _Fit:
    """The unknowns of each sample are a shift of the hips and a small turn of each body."""

    def __init__(self, keyed: Performance, terrain: Terrain, walls: Array) -> None:
        self._keyed, self._terrain, self._walls, figure = keyed, terrain, walls, keyed.figure
        self._size, count, bodies = figure.pace**2, len(keyed.hips), len(figure.parents)
        self._turns = np.broadcast_to(
            np.eye(3 + 3 * bodies)[3:].reshape(bodies, 3, -1), (count, bodies, 3, 3 + 3 * bodies)
        )
        # For each body: the stretch of the way from the hips to its joint that lies in each other body.
        self._links = np.zeros((bodies, bodies, 3))
        for body, parent in enumerate(figure.parents[1:], 1):
            self._links[figure.families[body], parent] += figure.offsets[body]
        self._held = np.maximum(smoothed(1.0 * keyed.planted, 1) ** 2, keyed.planted)
        # The seat and the knees roll as they carry the body, so they are held less firmly.
        self._rolling = [0, *(figure.limbs[leg].lower for leg in LEGS)]
        heights = self._gaps(keyed.joints[:, self._rolling])[0] / self._size
        is_still = length(np.gradient(keyed.joints[:, self._rolling], axis=0)) < 0.015 * self._size
        self._leaning = smoothed((heights < (0.17, 0.11, 0.11)) * is_still * keyed.resting[:, None], 1) * (
            0.1,
            0.3,
            0.3,
        )
        from_end = np.minimum(np.arange(count), np.arange(count)[::-1])
        self._joining = (1 + 6 * np.exp(-(from_end - 1) / 1.2))[1:-1, None, None]
        self._weights = np.full((count, bodies, 1), LIMB_POSE)
        self._weights[:, [*figure.trunk, figure.head]] = TRUNK_POSE
        for limb, chain in figure.limbs.items():
            self._weights[:, chain.end, 0] += PLANTED_POSE * self._held[:, limb] * (chain.end != chain.lower)
        self._weights[ENDS] = PINNED
        # Either end may be a little in the set already.
        gaps = np.minimum(self._gaps(figure.hulls(keyed.joints, keyed.turns))[0].min(-1), 0)
        shares = np.linspace(0.0, 1.0, count, dtype=float)
        self._allowed = (
            gaps[1] * smoothstep(1 - 4 * shares)[:, None] + gaps[-2] * smoothstep(5 * shares - 4)[:, None]
        )

    def improved(self, now: Performance, damping: float) -> Performance:
        count, bodies = now.turns.shape[:2]
        levers = np.einsum("spij,bpj->sbpi", now.turns, self._links)
        swings = -cross_matrix(levers).swapaxes(2, 3).reshape(count, bodies, 3, -1)
        moves = np.concatenate(
            [np.broadcast_to(self._size * np.eye(3), (count, bodies, 3, 3)), swings], axis=-1
        )
        equations = MotionEquations(count, moves.shape[-1])
        self._follow_keys(equations, now, moves)
        self._smooth(equations, now, moves)
        self._hold_supports(equations, now, moves)
        self._meet_set(equations, now, moves)
        change = equations.solve(damping)
        change[ENDS] = 0.0
        spins = from_rotation_vectors(np.clip(change[:, 3:].reshape(count, -1, 3), -0.3, 0.3))
        return replace(now, hips=now.hips + self._size * change[:, :3], turns=spins @ now.turns)

    def _follow_keys(self, equations: MotionEquations, now: Performance, moves: Array) -> None:
        keyed, parents = self._keyed, list(now.figure.parents[1:])
        weights = np.tile(STRAYING * LEVEL, (len(now.hips), 1))
        weights[ENDS] = PINNED
        equations.add(VALUE, now.hips - keyed.hips, moves[:, 0], weights / self._size)
        departures = now.turns @ transposed(keyed.turns)
        equations.add_last(VALUE, to_rotation_vectors(departures), self._weights)
        in_joints = to_rotation_vectors(departures[:, 1:] @ transposed(departures[:, parents]))
        equations.add(VALUE, in_joints, self._turns[:, 1:] - self._turns[:, parents], JOINT_POSE)
        chains = list(now.figure.limbs.values())
        pair = [each.upper for each in chains], [each.lower for each in chains]
        hinges = np.array([each.hinge for each in chains])
        upper, lower = (turned(now.turns[:, each], hinges) for each in pair)
        # A knee or an elbow turns about its hinge alone, as far as the keys have it do so, and never
        # backwards.
        own = turned(
            now.turns[:, pair[0]] @ transposed(keyed.turns[:, pair[0]]) @ keyed.turns[:, pair[1]], hinges
        )
        jacobians = cross_matrix(lower) @ (self._turns[:, pair[0]] - self._turns[:, pair[1]])
        equations.add(VALUE, lower - own, jacobians, HINGE)
        bends = (np.cross(now.turns[..., 2][:, pair[0]], now.turns[..., 2][:, pair[1]]) * upper).sum(
            -1, keepdims=True
        )
        jacobians = upper[:, :, None] @ (self._turns[:, pair[1]] - self._turns[:, pair[0]])
        equations.add(VALUE, np.minimum(bends, 0), jacobians, HINGE * (bends < 0.02))

    def _smooth(self, equations: MotionEquations, now: Performance, moves: Array) -> None:
        weights = np.full((now.turns.shape[1], 1), LIMB_JOLT)
        weights[[0, now.figure.head]] = JOLT
        equations.add(
            ACCELERATION, np.diff(now.joints, 2, axis=0), moves, weights / self._size * self._joining
        )
        spins = to_rotation_vectors(now.turns[1:] @ transposed(now.turns[:-1]))
        equations.add_last(ACCELERATION, np.diff(spins, axis=0), SPIN_JOLT * self._joining)

    def _hold_supports(self, equations: MotionEquations, now: Performance, moves: Array) -> None:
        figure, errors, jacobians = now.figure, [], []
        for limb, chain in figure.limbs.items():
            lever = (
                figure.tip(limb, now.joints, now.turns)
                + turned(now.turns[:, chain.end], chain.grip)
                - now.joints[:, chain.end]
            )
            errors.append(np.diff(now.joints[:, chain.end] + lever, axis=0))
            jacobians.append(moves[:, chain.end] - cross_matrix(lever) @ self._turns[:, chain.end])
        errors += list(np.diff(now.joints[:, self._rolling], axis=0).swapaxes(0, 1))
        jacobians += list(moves[:, self._rolling].swapaxes(0, 1))
        held = np.column_stack([self._held[:, list(figure.limbs)] ** 2, self._leaning])
        held = np.minimum(held[1:], held[:-1])[..., None]
        equations.add(SPEED, np.stack(errors, 1), np.stack(jacobians, 1), SLIDING / self._size * held * LEVEL)

    def _meet_set(self, equations: MotionEquations, now: Performance, moves: Array) -> None:
        figure, rows = now.figure, np.arange(len(now.hips))
        points = figure.hulls(now.joints, now.turns)
        gaps, normals = self._gaps(points)
        deepest = np.argsort(gaps, axis=-1, kind="stable")[..., :3]
        depths = (np.take_along_axis(gaps, deepest, -1) - self._allowed[..., None]) / self._size
        ways, levers = (
            np.take_along_axis(each, deepest[..., None], 2)
            for each in (normals, points - now.joints[:, :, None])
        )
        jacobians = (ways @ moves + np.cross(levers, ways) @ self._turns) / self._size
        # A point just above the ground resists moving too, or the rounds would bounce it in and out.
        equations.add(VALUE, np.clip(depths, -0.05, 0), jacobians, SINKING * smoothstep(1 - depths / 0.006))
        heavy = np.array([*figure.trunk, *(figure.limbs[leg].lower for leg in LEGS)])
        touching = [np.full(len(rows), chain.end) for chain in figure.limbs.values()]
        bodies = np.stack([*touching, heavy[depths[:, heavy, 0].argmin(1)]], 1)
        gap, is_floor = depths[rows[:, None], bodies, 0], ways[rows[:, None], bodies, 0, 2] > 0
        weights = np.column_stack([self._held[:, list(figure.limbs)], 0.3 * now.resting]) * is_floor
        weights *= FLOATING / np.sqrt(1 + (gap / OUT_OF_REACH) ** 2)
        equations.add(VALUE, np.maximum(gap, 0), jacobians[rows[:, None], bodies, 0], weights)

    def _gaps(self, points: Array) -> tuple[Array, Array]:
        """How far each point is from the set, and the direction in which that grows.

        A point just inside a stair leaves by the riser, where that is nearer than the tread.
        """
        size, level = self._size, self._keyed.level
        ground = self._terrain.under(points + UP * HEADROOM * size)
        heights = np.where(ground.heights < level - DEEPEST * size, level, ground.heights)
        normals = ground.normals
        gaps = (points[..., 2] - heights) * normals[..., 2]
        deep, ways = gaps < -0.02 * size, _WAYS_OUT * size
        beside = points[deep][:, None] + ways
        is_free = self._terrain.under(beside + UP * HEADROOM * size).heights < beside[..., 2]
        distances = np.where(is_free, 0.75 * length(ways), np.inf)
        is_nearer = distances.min(1) < -gaps[deep]
        normals[deep] = np.where(is_nearer[:, None], unit(ways)[distances.argmin(1)], normals[deep])
        gaps[deep] = np.where(is_nearer, -distances.min(1), gaps[deep])
        for wall in self._walls:
            clear = points @ wall[:3] - wall[3]
            gaps, normals = np.minimum(gaps, clear), np.where((clear < gaps)[..., None], wall[:3], normals)
        return gaps, normals
