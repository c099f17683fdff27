"""Turns a hit into velocities that do not pull the joints apart."""

from dataclasses import dataclass

import numpy as np

from ..math.transforms import cross_matrix, transposed, turned
from ..math.vectors import Array, length
from .articulation import Articulation, MotionState

# How much faster than the body as a whole a struck part may leave. The rest of the hit passes inwards.
MAX_PART_SPEED = 5.0  # m/s
MAX_PART_SPIN = 18.0  # rad/s
LOCKED = np.radians(12)  # an axis with less range than this counts as locked


@dataclass(frozen=True, eq=False)
class Push:
    body: int
    impulse: Array  # N·s
    position: Array | None = None  # the body's centre if not given


def _inertias(articulation: Articulation, poses: Array) -> Array:
    rotations = poses[:, :3, :3]
    moments = np.array([body.inertia for body in articulation.bodies])
    return rotations * moments[:, None, :] @ transposed(rotations)


def _joint_rows(articulation: Articulation, poses: Array) -> Array:
    """A row for each way in which the joints forbid the bodies to move."""
    held = [row for row, joint in enumerate(articulation.joints) if joint.holds]
    joints, frames = [articulation.joints[row] for row in held], articulation.joint_frames(poses)[1][held]
    rows, each = np.zeros((len(held), 6, len(poses), 6)), np.arange(len(held))
    for bodies, sign in (([joint.parent for joint in joints], 1), ([joint.child for joint in joints], -1)):
        rows[each, :3, bodies, :3] = sign * np.eye(3)
        rows[each, :3, bodies, 3:] = -sign * cross_matrix(frames[:, :3, 3] - poses[bodies, :3, 3])
        rows[each, 3:, bodies, 3:] = sign * transposed(frames[:, :3, :3])
    is_locked = np.array([joint.upper - joint.lower for joint in joints]) < LOCKED
    return rows[np.column_stack([np.ones_like(is_locked), is_locked])]


def project_velocities(articulation: Articulation, state: MotionState) -> MotionState:
    """The nearest velocities that keep the joints together. Momentum, linear and angular, is kept."""
    if articulation.assembled is not None or not any(joint.holds for joint in articulation.joints):
        return state
    rows = _joint_rows(articulation, state.poses)
    yields = np.concatenate(
        [
            rows[..., :3] / articulation.masses[:, None],
            turned(np.linalg.inv(_inertias(articulation, state.poses)), rows[..., 3:]),
        ],
        axis=-1,
    )
    rows, yields = rows.reshape(len(rows), -1), yields.reshape(len(rows), -1)
    velocities = np.concatenate([state.linear, state.angular], axis=1).ravel()
    # einsum, unlike a threaded matrix product, adds up in the same order on every machine.
    reactions = _solve(np.einsum("ik,jk->ij", rows, yields), (rows * velocities).sum(1))
    velocities = (velocities - (reactions[:, None] * yields).sum(0)).reshape(-1, 6)
    return MotionState(state.poses, velocities[:, :3], velocities[:, 3:])


def _solve(matrix: Array, values: Array) -> Array:
    """Solve a positive definite system by elimination, with the same digits for any number of threads."""
    work = np.column_stack([matrix, values])
    for index in range(len(values)):
        pivot = work[index] / work[index, index]
        work -= work[:, index, None] * pivot
        work[index] = pivot
    return work[:, -1]


def as_one_body(articulation: Articulation, state: MotionState) -> MotionState:
    """The velocities with the same momentum in which no joint moves."""
    arms = state.poses[:, :3, 3] - articulation.centre(state.poses)
    levers, inertias = cross_matrix(arms), _inertias(articulation, state.poses)
    momenta = state.linear * articulation.masses[:, None]
    inertia = (inertias - articulation.masses[:, None, None] * (levers @ levers)).sum(0)
    spin = np.linalg.solve(inertia, (turned(inertias, state.angular) + turned(levers, momenta)).sum(0))
    linear = momenta.sum(0) / articulation.masses.sum() + np.cross(spin, arms)
    return MotionState(state.poses, linear, np.tile(spin, (len(arms), 1)))


def clamp_velocities(
    articulation: Articulation, state: MotionState, most_speed: float, most_spin: float
) -> MotionState:
    """Limit each part's speed relative to the whole body, and keep the total momentum."""
    stiff = as_one_body(articulation, state)
    linear, angular = state.linear - stiff.linear, state.angular - stiff.angular
    share = 1 / max(length(linear).max() / most_speed, length(angular).max() / most_spin, 1.0)
    return MotionState(state.poses, stiff.linear + share * linear, stiff.angular + share * angular)


def response(articulation: Articulation, poses: Array, push: Push) -> MotionState:
    """The velocities that a push gives an articulation at rest."""
    centre = poses[push.body, :3, 3]
    position = centre if push.position is None else push.position
    struck = MotionState.still(poses)
    struck.linear[push.body] = push.impulse / articulation.masses[push.body]
    torque = np.cross(position - centre, push.impulse)
    struck.angular[push.body] = np.linalg.solve(_inertias(articulation, poses)[push.body], torque)
    if articulation.assembled is not None:
        return struck
    return clamp_velocities(
        articulation, project_velocities(articulation, struck), MAX_PART_SPEED, MAX_PART_SPIN
    )


def pushed(articulation: Articulation, state: MotionState, push: Push) -> MotionState:
    added = response(articulation, state.poses, push)
    return MotionState(state.poses, state.linear + added.linear, state.angular + added.angular)
