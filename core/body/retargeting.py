"""Reads the motion of any humanoid skeleton as that of the standard figure, with no bone map."""

from dataclasses import dataclass

import numpy as np

from ..anatomy.parts import ARM_PARTS, LEG_PARTS, SIDES
from ..anatomy.reading import Anatomy, read_figure
from ..anatomy.skeleton import Skeleton
from ..dynamics.layout import FORWARD, LEFT
from ..errors import InputError
from ..math.transforms import (
    between,
    rigid,
    smoothstep,
    swing,
    to_rotation_vectors,
    transposed,
    turned,
)
from ..math.vectors import UP, Array, length, unit
from .figure import ARMS, LEGS, STANDARD

FINGERS = 4  # from the index finger on
NEEDED = ("pelvis", *(f"{part}.{side}" for part in (*ARM_PARTS[:2], *LEG_PARTS[:2]) for side in SIDES))


@dataclass(frozen=True, eq=False)
class Capture:
    """A clip on the standard figure, in the place and at the height that its file has it."""

    rate: float
    hips: Array  # (frames, 3)
    turns: Array  # (frames, bodies, 3, 3)
    wrists: Array  # (frames, 2, 3): the actor's own, from between the shoulders
    # (frames, 2, n) in rad: the collarbone's swing upwards and forwards, and then the curl of any fingers
    small_joints: Array


class Retargeter:
    def __init__(self, skeleton: Skeleton) -> None:
        """Raises `InputError`, with the rest of a sentence, for a skeleton that is no humanoid's."""
        self._anatomy = anatomy = read_figure(skeleton)
        self._parts = {part: bone for bone, part in anatomy.parts.items()}
        if not anatomy.axes.upright or not self._parts.keys() >= set(NEEDED):
            raise InputError(
                "is not a person's: its skeleton does not stand on two legs with knees, and have two arms "
                "with elbows. An animal plays an action of its own rig, under Ragdoll > Muscles."
            )
        self._rest = rigid(skeleton.rest if anatomy.to_rest is None else skeleton.pose)
        self._stance = np.column_stack([anatomy.axes.left, -anatomy.axes.forward, anatomy.axes.up])
        # A file without a mesh may have any pose for its rest pose. Then no pose shows the body standing.
        self._is_posed = anatomy.to_rest is not None or not self._stands()
        self._world = skeleton.world[:3, :3]

    def _stands(self) -> bool:
        """Whether in the rest pose left mirrors right, the thighs hang down and the trunk is upright."""
        left, right = (
            self._rest[[self._parts[name] for name in NEEDED if name.endswith(side)], :3, 3] @ self._stance
            for side in SIDES
        )
        left, right = (each - (left[2] + right[2]) / 2 for each in (left, right))
        thigh, trunk = unit(left[2] - left[3]), unit(left[0] + right[0])
        is_even = length(left * (-1, 1, 1) - right).max() < 0.1 * length(left[0])
        return bool(is_even and min(thigh[2], trunk[2]) > 0.9)

    def capture(self, bones: Array, rate: float) -> Capture:
        """`bones` are in the world, (frames, bones, 4, 4), in any unit."""
        source = _Source(self._anatomy, self._parts, self._rest, bones, is_posed=self._is_posed)
        turns = np.empty((len(bones), len(STANDARD.parents), 3, 3))
        turns[:, :4] = np.stack(source.trunk(self._stance), axis=1)
        for limb, chain in STANDARD.limbs.items():
            turns[:, [chain.upper, chain.lower, chain.end]] = np.stack(
                source.limb(limb, self._stance), axis=1
            )
        joints = np.stack([source.joints(limb) for limb in STANDARD.limbs], axis=1)
        leg = float(np.median(length(np.diff(joints[:, LEGS], axis=2)).sum(-1)))
        hips, shoulders = (joints[:, pair, 0].mean(1) for pair in (LEGS, ARMS))
        standing = STANDARD.joints(0 * UP, np.tile(np.eye(3), (len(STANDARD.parents), 1, 1)))
        trunk = standing[STANDARD.limbs[0].upper, 2] / length(shoulders - hips).max()
        wrists = (joints[:, ARMS, 2] - shoulders[:, None]) * trunk
        upright = self._upright(joints / leg)
        hips = hips @ upright.T * STANDARD.leg / leg
        small_joints = np.dstack([source.shrugs(turns[:, STANDARD.chest]), source.curls()])
        return Capture(rate, hips, upright @ turns, wrists @ upright.T, small_joints)

    def _upright(self, joints: Array) -> Array:
        """What stands up a clip whose file has another axis up than its format says.

        Its rest pose then lies down, but so do those of some sound files. So the motion decides.
        """
        own = self._world @ self._stance[:, 2]
        other = np.round(own / np.abs(own).max() * 0.51)
        if self._is_posed or other @ UP > 0.5 or np.abs(other).sum() > 1:
            return np.eye(3)

        def misfit(up: Array) -> float:
            heights = joints @ up
            stands = heights[:, ARMS, 0].mean(1) - heights[:, LEGS, 2].mean(1) > 1
            return float(heights.min((1, 2)).std() - 0.3 * stands[0] - 0.1 * stands[-1])

        return swing(other, UP, LEFT) if misfit(other) < misfit(UP) else np.eye(3)


class _Source:
    """One clip on its own skeleton."""

    def __init__(
        self, anatomy: Anatomy, parts: dict[str, int], rest: Array, bones: Array, *, is_posed: bool
    ) -> None:
        self._tree, self._parts, self._is_posed = anatomy.tree, parts, is_posed
        self._heads, self._rest = bones[..., :3, 3], rest[:, :3, 3]
        self._moves = rigid(bones)[..., :3, :3] @ transposed(rest[:, :3, :3])  # from the rest pose

    def _bones(self, limb: int) -> list[int]:
        names = (f"{part}.{SIDES[limb % 2]}" for part in (ARM_PARTS if limb in ARMS else LEG_PARTS))
        return [self._parts[name] for name in names if name in self._parts]

    def _end(self, bone: int) -> Array:
        """From its joint to its far end, at rest."""
        return np.asarray(self._tree.ends[bone] - self._rest[bone])

    def joints(self, limb: int) -> Array:
        """(frames, 3, 3): such as the shoulder, the elbow and the wrist."""
        bones = self._bones(limb)
        found = self._heads[:, bones]
        if len(bones) == 3:
            return found
        scale = length(found[:, 1] - found[:, 0]) / length(self._rest[bones[1]] - self._rest[bones[0]])
        tip = found[:, 1] + turned(self._moves[:, bones[1]], self._end(bones[1])) * scale[:, None]
        return np.concatenate([found, tip[:, None]], axis=1)

    def _carried(self, bone: int, wanted: Array) -> Array:
        """The turns of a bone that are nearest to these over the whole clip."""
        return self._moves[:, bone] @ _nearest_rotation((transposed(self._moves[:, bone]) @ wanted).sum(0))

    def trunk(self, stance: Array) -> tuple[Array, Array, Array, Array]:
        """The turns of the pelvis, the spine, the chest and the head."""
        lowest = self._parts["pelvis"]
        top = self._parts.get("chest", self._parts.get("spine", lowest))
        skull = self._parts.get("head", top)
        pelvis, chest, head = (self._moves[:, bone] @ stance for bone in (lowest, top, skull))
        hips, shoulders = (np.stack([self.joints(limb)[:, 0] for limb in pair]) for pair in (LEGS, ARMS))
        along = shoulders.mean(0) - hips.mean(0)
        if self._is_posed:  # No pose shows it standing, so its joints must tell.
            pelvis = self._carried(lowest, _turns(along, hips[0] - hips[1]))
            chest = self._carried(top, _turns(along, shoulders[0] - shoulders[1]))
            head = _turns(
                turned(self._moves[:, skull], self._end(skull)), self._carried(skull, chest)[..., 0]
            )
        spine = between(pelvis, chest, 0.5)
        if not self._is_posed and self._parts.get("spine", top) != top:
            spine = self._moves[:, self._parts["spine"]] @ stance
        return pelvis, spine, chest, head

    def limb(self, limb: int, stance: Array) -> tuple[Array, Array, Array]:
        """The turns of its three parts. They point as the joints lie, whatever bones are between those."""
        bones, side = self._bones(limb), 1.0 if limb in LEGS else -1.0
        ways = unit(np.diff(self.joints(limb), axis=1))
        moves = [self._moves[:, bone] for bone in bones]
        # A straight limb has no plane, so there the hinge is the one that its bone carries.
        bends = np.cross(ways[:, 0], ways[:, 1]) * side
        usual = [self._lowered(move[0].T @ ways[0, part], stance) for part, move in enumerate(moves[:2])]
        seen = turned(transposed(moves[0]), bends * length(bends)[:, None] ** 2).mean(0)
        carried = turned(moves[0], unit(seen + 0.003 * usual[0][:, 0]))
        shares = smoothstep((length(bends) - 0.2) / 0.3) * smoothstep(3 * (unit(bends) * carried).sum(1))
        hinges = carried + shares[:, None] * (unit(bends) - carried)
        upper, hinged = (_turns(-ways[:, part], hinges) for part in (0, 1))
        if self._is_posed:
            return upper, hinged, self._folded_end(limb, hinged)
        lower = hinged if limb in LEGS else _turns(-ways[:, 1], (moves[1] @ usual[1])[..., 0])
        return upper, lower, moves[2] @ (stance if limb in LEGS else usual[1]) if moves[2:] else lower

    @staticmethod
    def _lowered(way: Array, stance: Array) -> Array:
        """The turn of a part that points this way at rest, having been raised from hanging down."""
        return swing(-stance[:, 2], way, stance @ FORWARD) @ stance

    def _folded_end(self, limb: int, lower: Array) -> Array:
        if len(bones := self._bones(limb)) < 3:
            return lower
        way, left = turned(self._moves[:, bones[2]], self._end(bones[2])), self._carried(bones[2], lower)
        own = -UP if limb in ARMS else STANDARD.limbs[limb].grip
        return _turns(-way, left[..., 0]) @ _turns(-own, LEFT).T

    def shrugs(self, chest: Array) -> Array:
        """A skeleton whose arms hang on its spine has none."""
        shoulders = [self._bones(arm)[0] for arm in ARMS]
        collarbones = [self._tree.parents[each] for each in shoulders]
        if collarbones[0] == collarbones[1]:
            return np.zeros((len(chest), 2, 2))
        ways = unit(self._heads[:, shoulders] - self._heads[:, collarbones]) @ chest
        return np.arcsin(np.clip(ways @ np.column_stack([UP, FORWARD]), -1, 1))

    def curls(self) -> Array:
        hands = [self._finger_curls(self._bones(arm)[-1]) for arm in ARMS]
        if self._is_posed or not all(hands):
            return np.zeros((len(self._heads), 2, 0))
        picks = [np.rint(np.linspace(0, len(hand) - 1, FINGERS)).astype(int) for hand in hands]
        return np.stack([np.array(hand)[rows].T for hand, rows in zip(hands, picks, strict=True)], axis=1)

    def _finger_curls(self, hand: int) -> list[Array]:
        """From the finger next to the thumb on. The thumb is the one whose second joint is nearest."""
        tree = self._tree
        while len(tree.children[hand]) == 1:
            hand = tree.children[hand][0]
        lines = [line for start in tree.children[hand] if len(line := tree.line(start)) > 1]
        if len(lines) < 2:
            return []
        along = np.mean([self._rest[line[-1]] - self._rest[hand] for line in lines], axis=0)
        thumb = min(lines, key=lambda line: float(self._rest[line[-1]] @ along))
        lines.remove(thumb)
        lines.sort(key=lambda line: float(length(self._rest[line[-1]] - self._rest[thumb[-1]])))
        joints = (transposed(self._moves[:, [hand, *line[:-1]]]) @ self._moves[:, line] for line in lines)
        return [length(to_rotation_vectors(each)).sum(1) for each in joints]


def _turns(up: Array, left: Array) -> Array:
    """The rotations that take Z to `up`, and X as near to `left` as they can."""
    up = unit(up)
    back = unit(np.cross(up, left))
    return np.stack([np.cross(back, up), back, up], axis=-1)


def _nearest_rotation(matrix: Array) -> Array:
    first, _, second = np.linalg.svd(matrix)
    return np.asarray(first * (1, 1, np.linalg.det(first @ second)) @ second)
