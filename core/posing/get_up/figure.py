"""Puts key poses on a humanoid of any proportions, and finds the parts that it leans on."""

from dataclasses import dataclass

import numpy as np

from ...dynamics.layout import FORWARD, LEFT, Layout, Limb, LimbKind
from ...math.transforms import basis, blend, compose, from_angles, moved, rotation
from ...math.vectors import UP, Array, Mask, cross, length, unit
from .key_poses import KeyPose, LimbPose, Part, Triple
from .kinematics import BodyTree

HUMAN_SPAN = 1.5  # m from a person's ankles to the middle of the head


@dataclass(frozen=True, eq=False)
class Support:
    """A part of one body that can rest on the ground."""

    body: int
    anchor: Array  # the point in that body that stays in place
    patches: tuple[Mask, ...]  # sets of the body's points. The lowest of each touches the ground
    is_flat: bool = False  # it does not turn either


def _trunk_turn(degrees: Triple) -> Array:
    bend, lean, twist = np.radians(degrees)
    return rotation(LEFT, bend) @ rotation(-FORWARD, lean) @ rotation(UP, twist)


class Figure:
    """`standing` holds the animation's rotations, which pose the parts that have no keys, like a tail."""

    def __init__(self, tree: BodyTree, layout: Layout, masses: Array, standing: Array) -> None:
        self.tree, self.layout, self.shares_of_mass = tree, layout, masses / masses.sum()
        self.points = tree.outlines[-1]
        self.limbs = [limb for limb in layout.limbs if limb.has_hinge]
        ankles = np.mean([leg.tip_position(layout.rest) for leg in layout.legs], axis=0)
        self.size = float(length(layout.rest[layout.head, :3, 3] - ankles)) / HUMAN_SPAN
        self._standing = self.tree.local(standing)
        self._rest = self.tree.local(layout.rest[:, :3, :3])

    def limb(self, kind: LimbKind, side: int) -> Limb | None:
        return next((limb for limb in self.limbs if limb.kind is kind and limb.side == side), None)

    def posed(self, key: KeyPose) -> Array:
        """Each body's rotation in standing axes."""
        layout, rest = self.layout, self.layout.rest[:, :3, :3]
        keyed = {0: _trunk_turn(key.pelvis) @ rest[0]}
        for joints, start, end in ((layout.spine, key.pelvis, key.chest), (layout.neck, key.chest, key.head)):
            first, last = (compose(_trunk_turn(each), np.zeros(3)) for each in (start, end))
            for count, row in enumerate(joints, 1):
                keyed[row + 1] = blend(first, last, count / len(joints))[:3, :3] @ rest[row + 1]
        local = self._standing.copy()
        for limb in self.limbs:
            pair = key.legs if limb.kind is LimbKind.LEG else key.arms
            keyed |= self._limb_rotations(limb, pair[limb.side < 0])
            local[limb.bodies[2:]] = self._rest[limb.bodies[2:]]
        result = np.array([keyed[0]] * len(rest))
        for row, joint in enumerate(self.tree.joints):
            link = self.tree.in_parents[row] @ local[joint.child] @ self.tree.in_children[row].T
            result[joint.child] = keyed.get(joint.child, result[joint.parent] @ link)
        return result

    def _limb_rotations(self, limb: Limb, pose: LimbPose) -> dict[int, Array]:
        axes = np.array([limb.side * LEFT, FORWARD, UP])
        upper, lower = unit(np.array([pose.upper, pose.lower]) @ axes)
        axis = unit(cross(upper, lower))
        root, hinge, *rest = (self.tree.joints[row] for row in limb.joints)
        own_upper = basis(hinge.in_parent[:3, 3] - root.in_child[:3, 3], hinge.in_parent[:3, 2])
        own_lower = basis(limb.tip - hinge.in_child[:3, 3], hinge.in_child[:3, 2])
        result = {root.child: basis(upper, axis) @ own_upper.T, hinge.child: basis(lower, axis) @ own_lower.T}
        if rest and pose.end:
            tipped, outwards = np.radians(pose.end)
            turn, last = from_angles(np.array([tipped, 0.0, limb.side * outwards])), rest[0]
            if limb.kind is LimbKind.LEG:
                flat = self.layout.rest[last.child, :3, :3]
            else:  # The wrist bends about the palm's normal.
                flat = basis(FORWARD, -UP) @ basis(-last.in_child[:3, 3], limb.side * last.in_child[:3, 2]).T
            result[last.child] = turn @ flat
        return result

    def support(self, part: Part, side: int) -> Support | None:
        """None if the character has no such part."""
        everywhere = np.ones(self.points.shape[1], bool)
        if part is Part.SEAT:
            return Support(0, np.zeros(3), (everywhere,))
        limb = self.limb(LimbKind.ARM if part in (Part.HAND, Part.HAND_ON_KNEE) else LimbKind.LEG, side)
        if limb is None:
            return None
        if part is Part.KNEE:
            knee = self.tree.joints[limb.joints[1]].in_child[:3, 3]
            return Support(limb.bodies[1], knee, (self._near(limb.bodies[1], knee),))
        if len(limb.bodies) < 3:
            return Support(limb.bodies[1], limb.tip, (self._near(limb.bodies[1], limb.tip),))
        body, joint = limb.bodies[2], self.tree.joints[limb.joints[2]].in_child[:3, 3]
        if limb.kind is LimbKind.ARM:
            return Support(body, joint, (everywhere,), is_flat=True)
        ahead = moved(self.layout.rest[body], self.points[body]) @ FORWARD
        is_front = ahead > (ahead.min() + ahead.max()) / 2
        if part is Part.TOES:
            toes = self.points[body][ahead >= ahead.max() - 0.1 * np.ptp(ahead)].mean(0)
            return Support(body, toes, (is_front,))
        return Support(body, joint, (is_front, ~is_front), is_flat=True)

    def _near(self, body: int, point: Array) -> Mask:
        distances = length(self.points[body] - point)
        return np.asarray(distances <= np.quantile(distances, 0.3))

    def top_of_knee(self, side: int) -> tuple[int, Array]:
        """The thigh, and the place in it for the wrist of a hand that pushes on the knee."""
        leg = next(leg for leg in self.layout.legs if leg.side == side)
        hip, knee = (self.tree.joints[row] for row in leg.joints[:2])
        along = knee.in_parent[:3, 3] - hip.in_child[:3, 3]
        front = unit(cross(along, knee.in_parent[:3, 2]))
        spot = knee.in_parent[:3, 3] - 0.25 * along
        return hip.child, spot + front * (((self.points[hip.child] - spot) @ front).max() + 0.02 * self.size)
