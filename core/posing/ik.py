"""Two-bone inverse kinematics for a ragdoll's arms and legs."""

import math

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.layout import Limb
from ..math.transforms import from_angles, inverted, moved, to_angles
from ..math.vectors import Array, length, unit


def _frame(aim: Array, pole: Array) -> Array:
    x = unit(aim)
    y = unit(pole - x * (pole @ x))
    return np.column_stack([x, y, np.cross(x, y)])


class LimbSolver:
    """Finds the joint angles that put a limb's wrist or ankle at a point. The limb must have a hinge."""

    def __init__(self, articulation: Articulation, limb: Limb) -> None:
        self.limb = limb
        self._joints = [articulation.joints[row] for row in limb.joints]
        root, hinge = self._joints[:2]
        # The limb's two ends, each in its own side's frame of the hinge.
        self._root = r = moved(inverted(hinge.in_parent), root.in_child[:3, 3])
        self._tip = t = moved(inverted(hinge.in_child), limb.tip)
        along, across = t[0] * r[0] + t[1] * r[1], t[0] * r[1] - t[1] * r[0]
        self._straight = math.atan2(-across, -along)
        self._swing = 2 * math.hypot(along, across)
        self._base = float(t @ t + r @ r - 2 * t[2] * r[2])
        self._hinge_to_root = root.in_child[:3, :3].T @ hinge.in_parent[:3, :3]

    def root_position(self, base: Array) -> Array:
        """The shoulder or hip, given the pose of the body that the limb hangs from."""
        return moved(base, self._joints[0].in_parent[:3, 3])

    def solve(self, base: Array, target: Array, pole: Array, end: Array | None = None) -> Array:
        """The angles of the limb's joints. Only the hinge is kept within its limits.

        `base` is the pose of the body that the limb hangs from, and `pole` is the direction in which the
        elbow or knee points. `end` is the rotation wanted for the hand or foot, which is otherwise left at
        zero.
        """
        root, hinge = self._joints[:2]
        aim = target - self.root_position(base)
        cosine = (float(length(aim)) ** 2 - self._base) / self._swing
        bend = self._straight + math.acos(min(max(cosine, -1.0), 1.0))
        angles = np.zeros((len(self._joints), 3))
        angles[1, 2] = min(max(bend, hinge.lower[2]), hinge.upper[2])
        flexed = from_angles(angles[1])
        own_aim = flexed @ self._tip - self._root
        own_pole = np.array([own_aim[1], -own_aim[0], 0.0])
        turn = _frame(aim, pole) @ _frame(own_aim, own_pole).T  # the hinge's frame in the world
        angles[0] = to_angles((base[:3, :3] @ root.in_parent[:3, :3]).T @ turn @ self._hinge_to_root.T)
        if end is not None and len(self._joints) > 2:
            last = self._joints[2]
            lower = turn @ flexed @ hinge.in_child[:3, :3].T
            angles[2] = to_angles((lower @ last.in_parent[:3, :3]).T @ end @ last.in_child[:3, :3])
        return angles

    def pole(self, poses: Array) -> Array:
        """The direction in which the elbow or knee points in these poses, even where the limb is straight."""
        limb = self.limb
        axis = poses[limb.bodies[0], :3, :3] @ self._joints[1].in_parent[:3, 2]
        return unit(np.cross(limb.tip_position(poses) - self.root_position(poses[limb.base]), axis))
