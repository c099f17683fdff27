"""Turns a command into what each of Bullet's motors is told: a speed, and the most torque to reach it with.

A joint has a motor about each of its axes. Such a motor holds any pose and brakes without bouncing. With no
target to pull towards, it acts as the friction that brings a body to rest.
"""

import numpy as np

from ..math.transforms import from_angles, to_rotation_vectors, transposed
from ..math.vectors import Array, length, unit
from .signals import Command, Observation

# The frames of a joint's three motors in the joint's own, each with the motor's axis as its X.
MOTOR_FRAMES = np.array(
    [np.eye(3), [[0, -1, 0], [1, 0, 0], [0, 0, 1]], [[0, 0, 1], [0, -1, 0], [1, 0, 0]]], dtype=float
)
# The frames of the roll and the pitch motor in standing axes. A positive roll leans to the right.
ASSIST_FRAMES = np.array([[[0, 1, 0], [-1, 0, 0], [0, 0, 1]], np.eye(3)], dtype=float)


def motor_commands(seen: Observation, command: Command) -> tuple[Array, Array]:
    """Each motor's speed, (joints, 3) in rad/s, and each joint's most torque in N·m."""
    context = seen.context
    on_parent, on_child = (frames[:, :3, :3] for frames in context.articulation.joint_frames(seen.poses))
    spin = length(context.articulation.across_joints(seen.state.angular))
    drag = command.viscosity * spin * context.pace + command.friction * context.weights / context.loads
    total = command.strengths + drag
    error = to_rotation_vectors(on_parent @ from_angles(command.angles) @ transposed(on_child))
    rates = command.gains / max(context.pace, 1.0) * command.strengths / np.maximum(total, 1e-9)
    velocity = error * rates[:, None]
    return (_motor_axes(on_parent, on_child) * velocity[:, None]).sum(-1), context.loads * total


def _motor_axes(on_parent: Array, on_child: Array) -> Array:
    """(joints, 3, 3). Bullet turns a motor about the child's X, flattened against the parent's Z."""
    axes = MOTOR_FRAMES[:, :, 0] @ transposed(on_child)
    poles = MOTOR_FRAMES[:, :, 2] @ transposed(on_parent)
    return unit(axes - poles * (axes * poles).sum(-1, keepdims=True))
