"""A character's bones as finishing sees them, and a run of its poses that can be edited."""

from collections.abc import Collection, Sequence

import numpy as np

from ..anatomy.loose_chains import name_words
from ..anatomy.parts import split_part
from ..dynamics.binding import RagdollBinding
from ..math.transforms import (
    compose,
    decompose,
    from_rotation_vectors,
    inverted,
    moved,
    transposed,
    turned,
)
from ..math.vectors import Array
from .figure import FinishingFigure


class FinishingRig:
    """Bones are the binding's indices. Positions are at rest, in the armature's own space."""

    def __init__(self, figure: FinishingFigure, binding: RagdollBinding, connected: Sequence[bool]) -> None:
        self.binding, self.connected, self.size = binding, connected, figure.size
        self.left, self.up = np.array(figure.left), np.array(figure.up)
        self.index = index = {name: bone for bone, name in enumerate(binding.bone_names)}
        own = {index[each.name]: each for each in figure.bones}
        self.parents = {bone: index.get(each.parent, -1) for bone, each in own.items()}  # parents first
        self.children: dict[int, list[int]] = {bone: [] for bone in own}
        for bone, parent in self.parents.items():
            if parent >= 0:
                self.children[parent].append(bone)
        self.followers = {bone: [index[name] for name in each.followers] for bone, each in own.items()}
        self.chains = {bone: each.chain for bone, each in own.items() if each.chain}
        self.heads = binding.rest[:, :3, 3].copy()
        self.heads[list(own)] = [each.head for each in own.values()]
        self.tips, self.radii = self.heads.copy(), np.zeros(len(index))
        self.tips[list(own)] = [each.tip for each in own.values()]
        self.radii[list(own)] = [each.radius for each in own.values()]
        self.unrest = inverted(binding.rest)
        self.parts = {
            bone: split_part(hitbox.part)
            for bone, hitbox in zip(binding.body_bones, binding.hitboxes, strict=True)
        }
        # The hitbox bones, and all that lead to one.
        self.framework = {above for bone in self.parts for above in self.above(bone)}

    def words(self, bone: int) -> str:
        return name_words(self.binding.bone_names[bone])

    def above(self, bone: int) -> list[int]:
        """The bone and its ancestors."""
        found = [bone]
        while self.parents.get(found[-1], -1) >= 0:
            found.append(self.parents[found[-1]])
        return found

    def branches(self, bone: int) -> list[int]:
        """The bone's children that lead to no hitbox."""
        return [child for child in self.children.get(bone, ()) if child not in self.framework]

    def below(self, bone: int) -> list[int]:
        """The bone and those of its descendants that lead to no hitbox, parents first."""
        found = [bone]
        for member in found:
            found += self.branches(member)
        return found

    def line(self, bone: int, among: Collection[int] | None = None) -> list[int]:
        """The bone, and then at each step the child with the most descendants."""
        found = [bone]
        while onward := [each for each in self.branches(found[-1]) if among is None or each in among]:
            found.append(max(onward, key=lambda child: len(self.below(child))))
        return found

    def moving_with(self, bone: int) -> list[int]:
        return [each for member in self.below(bone) for each in (member, *self.followers[member])]


class PoseRun:
    """Poses on consecutive frames. Each method takes several bones, and works on all frames at once."""

    def __init__(self, rig: FinishingRig, matrices: Array) -> None:
        self.rig, self.matrices = rig, matrices.copy()
        self.changed: set[int] = set()

    def deformations(self, bones: Sequence[int]) -> Array:
        """(frames, bones, 4, 4): what takes a point of each bone from the rest pose into the world."""
        return self.matrices[:, bones] @ self.rig.unrest[list(bones)]

    def rotations(self, bones: Sequence[int]) -> Array:
        """(frames, bones, 3, 3): what takes an axis of rotation from the rest pose into the world."""
        return decompose(self.matrices[:, bones])[1] @ transposed(self.rig.binding.rest[list(bones), :3, :3])

    def points(self, bones: Sequence[int], at_rest: Array) -> Array:
        return moved(self.matrices[:, bones], moved(self.rig.unrest[list(bones)], at_rest))

    def heads(self, bones: Sequence[int]) -> Array:
        return self.points(bones, self.rig.heads[list(bones)])

    def tips(self, bones: Sequence[int]) -> Array:
        return self.points(bones, self.rig.tips[list(bones)])

    @property
    def scale(self) -> float:
        """Metres per unit of the armature, on the first frame."""
        bodies = self.matrices[0, list(self.rig.parts), :3, :3]
        return float(np.cbrt(np.median(np.abs(np.linalg.det(bodies)))))

    def turn(self, bones: Sequence[int], turns: Array, pivots: Array | None = None) -> None:
        """Turn bones by rotation vectors in the world, about their heads unless `pivots` are given.

        What grows from each bone moves with it, so none of the bones may be below another.
        """
        pivots = self.heads(bones) if pivots is None else pivots
        rotations = from_rotation_vectors(turns)
        changes = compose(rotations, pivots - turned(rotations, pivots))
        groups = [self.rig.moving_with(bone) for bone in bones]
        members = [member for group in groups for member in group]
        owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        self.matrices[:, members] = changes[:, owners] @ self.matrices[:, members]
        self.changed.update(members)
