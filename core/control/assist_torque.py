"""Motors between the world and the chest, which steady a dying body or tip over a propped-up one.

A living body that goes limp is never quite in balance. A simulated one, above all a toy with a wide seat or
an animal on four legs, can end up sitting. So while it is still high and no longer sinking, it is rolled
gently to one side.
"""

from dataclasses import dataclass

import numpy as np

from ..anatomy import JointKind
from ..dynamics.articulation import Articulation
from ..math.transforms import UP, Array, compose, length, transposed, unit

ROLL_SPEED = 2.0  # rad/s
STRENGTH = 0.3  # of the body's weight, at the height of its head
RAMP = 0.25  # s
PATIENCE = 1.5  # s of trying, after which it is left leaning on whatever holds it
SINKING = 0.35  # of the head's first height, per second
HIGH = 0.62  # of the head's first height
HIGH_IF_UPRIGHT = 0.45
STEADY_GAIN = 6.0  # 1/s
STOOP = 0.9  # rad forwards by the end of the steadying
# The frames of the roll and the pitch motor in `Balance.frame`, each with its axis as X and up as Z.
AXES = np.array([np.eye(3), [[0, -1, 0], [1, 0, 0], [0, 0, 1]]], dtype=float)
UPRIGHT = np.cos(np.radians(45))


@dataclass(frozen=True, eq=False)
class Balance:
    chest: int
    head: int
    frame: Array  # (4, 4) in the chest: X is forwards and Z is up, as they were at death
    height: float  # of the head above the body's lowest point, at death
    torque: float  # N·m
    steady: float  # s for which the trunk is held upright, before it is let fall forwards
    start: float  # s after death from which it may be tipped
    pace: float
    side: float  # 1 or -1: the way to roll where nothing else decides


def leftward(articulation: Articulation, poses: Array) -> Array:
    """The axis about which the trunk bends forwards."""
    frames = articulation.joint_frames(poses)[0]
    for kind in (JointKind.SPINE, JointKind.NECK):
        for joint, frame in zip(articulation.joints, frames, strict=True):
            if joint.kind is kind:
                return frame[:3, 2]
    return poses[0, :3, 0]


def plan_balance(
    articulation: Articulation,
    poses: Array,
    weight: float,
    steady: float,
    start: float,
    pace: float,
    side: int,
) -> Balance | None:
    """None for a body that is lying down already."""
    necks = [joint for joint in articulation.joints if joint.kind is JointKind.NECK]
    chest, head = (necks[0].parent, necks[-1].child) if necks else (0, int(poses[:, 2, 3].argmax()))
    height = poses[head, 2, 3] - articulation.lowest(poses)
    left = unit(leftward(articulation, poses) * (1, 1, 0))
    if height < 0.4 * length(poses[:, :3, 3] - poses[head, :3, 3]).max() or not left.any():
        return None
    axes = transposed(poses[chest, :3, :3]) @ np.column_stack([np.cross(left, UP), left, UP])
    torque = STRENGTH * weight * height
    return Balance(
        chest, head, compose(axes, np.zeros(3)), height, torque, steady, start, pace, 1.0 - 2 * side
    )


class Tipping:
    """Follows one articulation step by step, and says what the motors should do."""

    def __init__(
        self, balance: Balance, articulation: Articulation, seconds_per_step: float, age: float
    ) -> None:
        self._balance, self._articulation, self._step = balance, articulation, seconds_per_step
        self._tried = max(age - balance.start, 0.0)
        self._way = 0.0

    def command(self, before: Array, poses: Array, age: float) -> list[tuple[float, float]]:
        """For each of `AXES`, a speed in rad/s and the most torque."""
        balance = self._balance
        axes = poses[balance.chest, :3, :3] @ balance.frame[:3, :3]
        if age < balance.steady:
            errors = -axes[2, 1], axes[2, 0] + STOOP * (age / balance.steady) ** 2
            return [(STEADY_GAIN * error, balance.torque) for error in errors]
        return [self._roll(axes, before, poses, age), (0.0, 0.0)]

    def _roll(self, axes: Array, before: Array, poses: Array, age: float) -> tuple[float, float]:
        balance = self._balance
        height = (poses[balance.head, 2, 3] - self._articulation.lowest(poses)) / balance.height
        sinking = (before - poses)[balance.head, 2, 3] / self._step * balance.pace / balance.height
        is_high = height > (HIGH_IF_UPRIGHT if axes[2, 2] > UPRIGHT else HIGH)
        if (
            not is_high
            or abs(sinking) > SINKING
            or age < balance.start
            or self._tried > PATIENCE * balance.pace
        ):
            return 0.0, 0.0
        # The left axis points up when it leans to the right, which is a positive roll.
        self._way = self._way or (float(np.sign(axes[2, 1])) if abs(axes[2, 1]) > 0.05 else balance.side)
        self._tried += self._step
        return self._way * ROLL_SPEED / balance.pace, balance.torque * min(self._tried / RAMP, 1.0)
