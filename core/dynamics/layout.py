"""Finds a ragdoll's trunk and limbs among its joints, and which way each of its bodies faces.

"Standing axes" are those of a character who stands upright and faces -Y: X is left, Y is back and Z is up.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import numpy as np

from ..anatomy import JointKind
from ..math.transforms import moved, transposed
from ..math.vectors import UP, Array, length, spiral_directions, unit
from ..model.muscles import MuscleGroup
from .articulation import Articulation

FORWARD: Array = np.array([0.0, -1.0, 0.0])
LEFT: Array = np.array([1.0, 0.0, 0.0])
HUMAN_HEIGHT = 1.8  # m
HUMAN_SPREAD = 0.42  # m: the root mean square distance of a standing person's mass from its centre
BULKY = 0.15  # of the body's size, through a hand's hull where it is thinnest


class LimbKind(Enum):
    ARM = "arm"
    LEG = "leg"


_LIMBS = {
    MuscleGroup.LEFT_ARM: (LimbKind.ARM, 1),
    MuscleGroup.RIGHT_ARM: (LimbKind.ARM, -1),
    MuscleGroup.LEFT_LEG: (LimbKind.LEG, 1),
    MuscleGroup.RIGHT_LEG: (LimbKind.LEG, -1),
}


@dataclass(frozen=True, eq=False)
class Limb:
    kind: LimbKind
    side: int  # 1 for the character's left and -1 for its right
    joints: list[int]  # from the trunk outwards: shoulder or hip, elbow or knee, wrist or ankle
    bodies: list[int]  # the body that each of those joints moves
    base: int  # the body that it hangs from
    has_hinge: bool  # its second joint is an elbow or a knee, so two-bone IK can pose it
    tip: Array  # the wrist or ankle in the forearm or shin; without a hand or foot, that body's far end
    length: float  # from the shoulder or hip to the tip, when it is straight

    def tip_position(self, poses: Array) -> Array:
        return moved(poses[..., self.bodies[:2][-1], :, :], self.tip)


@dataclass(frozen=True, eq=False)
class Layout:
    limbs: list[Limb]
    spine: list[int]  # joints, from the pelvis upwards
    neck: list[int]
    chest: int  # bodies; the pelvis is body 0
    head: int
    is_humanoid: bool  # it stands upright on two legs with knees
    rest: Array  # (bodies, 4, 4): the rest pose in standing axes, with the pelvis at the origin
    rest_angles: Array
    sprawls: bool = False  # its knees are above its hips, as a spider's are

    @property
    def arms(self) -> list[Limb]:
        return [limb for limb in self.limbs if limb.kind is LimbKind.ARM]

    @property
    def legs(self) -> list[Limb]:
        return [limb for limb in self.limbs if limb.kind is LimbKind.LEG]

    @property
    def trunk(self) -> list[int]:
        """The bodies from the pelvis to the chest."""
        return [0, *(joint + 1 for joint in self.spine)]

    @property
    def leg_length(self) -> float:
        return sum(leg.length for leg in self.legs) / len(self.legs)

    def limb_of(self, body: int) -> Limb | None:
        return next((limb for limb in self.limbs if body in limb.bodies), None)

    def size(self, articulation: Articulation) -> float:
        """The height of a person who is as large."""
        arms = self.rest[:, :3, 3] - articulation.centre(self.rest)
        spread = np.average(length(arms) ** 2, weights=articulation.masses) ** 0.5
        return max(float(HUMAN_HEIGHT * (spread / HUMAN_SPREAD)), 1e-3)

    def bulky_hands(self, articulation: Articulation) -> list[int]:
        """The hull around all that such a hand holds is mostly air, on which a body would come to rest."""
        hands = np.array([arm.bodies[-1] for arm in self.arms], np.intp)
        widths = np.ptp(articulation.points[hands] @ spiral_directions(64).T, axis=1).min(1)
        return list(map(int, hands[widths > BULKY * self.size(articulation)]))

    def orientation(self, poses: Array, body: int) -> Array:
        """How a body is turned from standing. The columns are its left, its back and its up in the world."""
        return poses[..., body, :3, :3] @ self.rest[body, :3, :3].T


def leftward(articulation: Articulation, poses: Array) -> Array:
    """The axis about which the trunk bends forwards."""
    frames = articulation.joint_frames(poses)[0]
    for kind in (JointKind.SPINE, JointKind.NECK):
        for joint, frame in zip(articulation.joints, frames, strict=True):
            if joint.kind is kind:
                return frame[:3, 2]
    return poses[0, :3, 0]


def read_layout(articulation: Articulation, rest_angles: Array) -> Layout:
    """The articulation must be a ragdoll, in which joint `n` moves body `n + 1`."""
    return _layout(articulation, tuple(rest_angles.ravel().tolist()))


@lru_cache(maxsize=64)  # Each job of a fall asks again.
def _layout(articulation: Articulation, angles: tuple[float, ...]) -> Layout:
    joints, rest_angles = articulation.joints, np.reshape(angles, (-1, 3))
    poses = articulation.posed(np.eye(4), rest_angles)
    pivots = articulation.joint_frames(poses)[0][:, :3, 3]
    spine, neck = (
        [row for row, joint in enumerate(joints) if joint.kind is kind]
        for kind in (JointKind.SPINE, JointKind.NECK)
    )
    chest = joints[neck[0]].parent if neck else joints[spine[-1]].child if spine else 0
    head = joints[neck[-1]].child if neck else chest
    roots = [row for row, joint in enumerate(joints) if joint.kind in (JointKind.HIP, JointKind.SHOULDER)]
    chains = [_chain(articulation, row) for row in roots]
    legs = [chain for chain in chains if _is_leg(articulation, chain)]
    top = pivots[neck[0]] if neck else poses[chest, :3, 3]
    axes, upright = _standing_axes(articulation, poses, pivots, legs, top)
    limbs = [
        _limb(articulation, chain, 1 if (poses[chain[0] + 1, :3, 3] - top) @ axes[:, 0] > 0 else -1)
        for chain in chains
    ]
    hinged = {limb.side for limb in limbs if limb.kind is LimbKind.LEG and limb.has_hinge}
    rest = poses.copy()
    rest[:, :3] = transposed(axes) @ poses[:, :3]
    rises = [(pivots[leg[1]] - pivots[leg[0]]) @ axes[:, 2] for leg in legs if len(leg) > 1]
    sprawls = len(rises) > 4 and bool(np.median(rises) > 0)
    return Layout(limbs, spine, neck, chest, head, upright and len(hinged) == 2, rest, rest_angles, sprawls)


def _chain(articulation: Articulation, root: int) -> list[int]:
    chain = [root]
    for row, joint in enumerate(articulation.joints):
        if joint.parent == articulation.joints[chain[-1]].child:
            chain.append(row)
    return chain


def _is_leg(articulation: Articulation, chain: list[int]) -> bool:
    """An animal's front leg begins with a shoulder and has a knee."""
    return any(articulation.joints[row].kind in (JointKind.HIP, JointKind.KNEE) for row in chain)


def _limb(articulation: Articulation, chain: list[int], side: int) -> Limb:
    joints = [articulation.joints[row] for row in chain]
    lower = joints[:2][-1]
    start = lower.in_child[:3, 3]
    if len(joints) > 2:
        tip = joints[2].in_parent[:3, 3]
    else:
        way = unit(-start)
        tip = way * 0.75 * (articulation.bodies[lower.child].points @ way).max()
    upper = length(lower.in_parent[:3, 3] - joints[0].in_child[:3, 3]) if len(joints) > 1 else 0.0
    return Limb(
        kind=LimbKind.LEG if _is_leg(articulation, chain) else LimbKind.ARM,
        side=side,
        joints=chain,
        bodies=[joint.child for joint in joints],
        base=joints[0].parent,
        has_hinge=len(joints) > 1 and lower.kind in (JointKind.KNEE, JointKind.ELBOW),
        tip=tip,
        length=float(upper + length(tip - start)),
    )


def _standing_axes(
    articulation: Articulation, poses: Array, pivots: Array, legs: list[list[int]], top: Array
) -> tuple[Array, bool]:
    """The character's left, back and up in these poses, and whether its trunk stands on two legs."""
    hips = np.array([pivots[leg[0]] for leg in legs]).reshape(-1, 3)
    feet = np.array([pivots[leg[:3][-1]] if len(leg) > 2 else poses[leg[-1] + 1, :3, 3] for leg in legs])
    up = unit((hips - feet).mean(0)) if legs else unit(top - poses[0, :3, 3])
    if len(legs) > 4:
        up = _above_feet(poses, pivots, legs)
    upright = len(legs) == 2 and bool(unit(top - hips.mean(0)) @ up > 0.8)
    left = leftward(articulation, poses)
    if upright:
        up, left = unit(top - feet.mean(0)), unit(hips[0] - hips[1])
        if np.cross(left, up) @ _forward_hint(articulation, poses, pivots, legs) < 0:
            left = -left
    up = up if up.any() else UP
    back = unit(np.cross(up, left))
    return (np.column_stack([np.cross(back, up), back, up]) if back.any() else np.eye(3)), upright


def _above_feet(poses: Array, pivots: Array, legs: list[list[int]]) -> Array:
    """Which way is up from the plane that many feet stand on. A spider's ankles are above its hips."""
    tips = np.array([2 * poses[leg[-1] + 1, :3, 3] - pivots[leg[-1]] for leg in legs])
    normal = np.linalg.svd(tips - tips.mean(0))[2][2]
    joints = pivots[[row for leg in legs for row in leg]]
    return normal if (joints.mean(0) - tips.mean(0)) @ normal > 0 else -normal


def _forward_hint(articulation: Articulation, poses: Array, pivots: Array, legs: list[list[int]]) -> Array:
    """Flexing a hip swings the knee forwards, even on a mirrored rig."""
    axes = articulation.joint_frames(poses)[0][:, :3, 2]
    knees = [pivots[leg[1]] if len(leg) > 1 else poses[leg[0] + 1, :3, 3] for leg in legs]
    swings = [np.cross(axes[leg[0]], knee - pivots[leg[0]]) for leg, knee in zip(legs, knees, strict=True)]
    return np.sum(swings, axis=0)


def joints_of(layout: Layout, group: MuscleGroup) -> list[int]:
    if group in _LIMBS:
        return [
            row for limb in layout.limbs if (limb.kind, limb.side) == _LIMBS[group] for row in limb.joints
        ]
    named = {MuscleGroup.TRUNK: layout.spine, MuscleGroup.NECK: layout.neck}
    return named.get(group, list(range(len(layout.rest_angles))))


def per_joint(layout: Layout, strengths: Mapping[MuscleGroup, Array], frames: int) -> Array:
    """(frames, joints): the product of the strengths of the groups that each joint is in."""
    values = np.ones((frames, len(layout.rest_angles)))
    for group, curve in strengths.items():
        values[:, joints_of(layout, group)] *= curve[:, None]
    return values
