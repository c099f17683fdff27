"""Turns a hit into velocities that the joints agree with."""

from dataclasses import dataclass

import numpy as np

from .doll import Doll, State
from .transforms import Array, cross_matrix, length, transposed, turned

# How much faster than the body as a whole a struck part may leave. The rest of the hit passes inwards.
MAX_PART_SPEED = 5.0  # m/s
MAX_PART_SPIN = 18.0  # rad/s
LOCKED = np.radians(12)  # an axis with less range than this takes no part in the first movement


@dataclass(frozen=True, eq=False)
class Push:
    solid: int
    impulse: Array  # N·s
    position: Array | None = None  # the solid's centre if not given


def _inertias(doll: Doll, poses: Array) -> Array:
    rotations = poses[:, :3, :3]
    moments = np.array([solid.inertia for solid in doll.solids])
    return rotations * moments[:, None, :] @ transposed(rotations)


def _joint_rows(doll: Doll, poses: Array) -> Array:
    """A row for each way in which the joints forbid the solids to move."""
    rows = []
    for joint, frame in zip(doll.joints, doll.joint_frames(poses)[1], strict=True):
        if not joint.holds:
            continue
        axes = frame[:3, :3].T[joint.upper - joint.lower < LOCKED]
        block = np.zeros((3 + len(axes), len(poses), 6))
        for solid, sign in ((joint.parent, 1), (joint.child, -1)):
            block[:3, solid, :3] = sign * np.eye(3)
            block[:3, solid, 3:] = -sign * cross_matrix(frame[:3, 3] - poses[solid, :3, 3])
            block[3:, solid, 3:] = sign * axes
        rows.append(block)
    return np.concatenate(rows)


def jointed(doll: Doll, state: State) -> State:
    """The nearest velocities that keep the joints together. Momentum, linear and angular, is kept."""
    if doll.assembled is not None or not any(joint.holds for joint in doll.joints):
        return state
    rows = _joint_rows(doll, state.poses)
    yields = np.concatenate(
        [
            rows[..., :3] / doll.masses[:, None],
            turned(np.linalg.inv(_inertias(doll, state.poses)), rows[..., 3:]),
        ],
        axis=-1,
    )
    rows, yields = rows.reshape(len(rows), -1), yields.reshape(len(rows), -1)
    velocities = np.concatenate([state.linear, state.angular], axis=1).ravel()
    # einsum, unlike a threaded matrix product, adds up in the same order on every machine.
    reactions = _solve(np.einsum("ik,jk->ij", rows, yields), (rows * velocities).sum(1))
    velocities = (velocities - (reactions[:, None] * yields).sum(0)).reshape(-1, 6)
    return State(state.poses, velocities[:, :3], velocities[:, 3:])


def _solve(matrix: Array, values: Array) -> Array:
    """Solve a positive definite system by elimination, with the same digits for any number of threads."""
    work = np.column_stack([matrix, values])
    for index in range(len(values)):
        pivot = work[index] / work[index, index]
        work -= work[:, index, None] * pivot
        work[index] = pivot
    return work[:, -1]


def _as_one_solid(doll: Doll, state: State) -> State:
    """The velocities with the same momentum in which no joint moves."""
    arms = state.poses[:, :3, 3] - doll.centre(state.poses)
    levers, inertias = cross_matrix(arms), _inertias(doll, state.poses)
    momenta = state.linear * doll.masses[:, None]
    inertia = (inertias - doll.masses[:, None, None] * (levers @ levers)).sum(0)
    spin = np.linalg.solve(inertia, (turned(inertias, state.angular) + turned(levers, momenta)).sum(0))
    linear = momenta.sum(0) / doll.masses.sum() + np.cross(spin, arms)
    return State(state.poses, linear, np.tile(spin, (len(arms), 1)))


def tempered(doll: Doll, state: State, most_speed: float, most_spin: float) -> State:
    """With no part faster than this against the body as a whole, and with the same momentum."""
    stiff = _as_one_solid(doll, state)
    linear, angular = state.linear - stiff.linear, state.angular - stiff.angular
    share = 1 / max(length(linear).max() / most_speed, length(angular).max() / most_spin, 1.0)
    return State(state.poses, stiff.linear + share * linear, stiff.angular + share * angular)


def response(doll: Doll, poses: Array, push: Push) -> State:
    """The velocities that a push gives a doll at rest."""
    centre = poses[push.solid, :3, 3]
    position = centre if push.position is None else push.position
    struck = State.still(poses)
    struck.linear[push.solid] = push.impulse / doll.masses[push.solid]
    torque = np.cross(position - centre, push.impulse)
    struck.angular[push.solid] = np.linalg.solve(_inertias(doll, poses)[push.solid], torque)
    if doll.assembled is not None:
        return struck
    return tempered(doll, jointed(doll, struck), MAX_PART_SPEED, MAX_PART_SPIN)


def pushed(doll: Doll, state: State, push: Push) -> State:
    added = response(doll, state.poses, push)
    return State(state.poses, state.linear + added.linear, state.angular + added.angular)
