"""A character's bones as finishing sees them, and a run of its poses that can be edited."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy

import numpy as np

from ..anatomy.hints import name_words
from ..anatomy.parts import split_part
from ..dynamics.binding import RagdollBinding
from ..math.transforms import about, from_rotation_vectors, inverted, moved
from ..math.vectors import TINY, Array, Mask
from .figure import FinishingFigure


class FinishingRig:
    """Bones are the binding's indices. Positions are at rest, in the armature's own space."""

    def __init__(self, figure: FinishingFigure, binding: RagdollBinding, connected: Sequence[bool]) -> None:
        self.binding, self.connected, self.size = binding, connected, figure.size
        self.left, self.up = np.array(figure.left), np.array(figure.up)
        index = {name: bone for bone, name in enumerate(binding.bone_names)}
        own = {index[each.name]: each for each in figure.bones}
        self.parents = {bone: index.get(each.parent, -1) for bone, each in own.items()}  # parents first
        self.children: dict[int, list[int]] = {bone: [] for bone in own}
        for bone, parent in self.parents.items():
            if parent >= 0:
                self.children[parent].append(bone)
        self.followers = {bone: [index[name] for name in each.followers] for bone, each in own.items()}
        self.chains = {bone: each.chain for bone, each in own.items() if each.chain}
        self.heads = binding.rest[:, :3, 3].copy()
        # The figure's numbers are rounded, and a turn about a rounded head would also need location keys.
        stored, exact = np.array([each.head for each in own.values()]), self.heads[list(own)]
        self.heads[list(own)] = np.where(np.abs(stored - exact) < 1e-4 * self.size, exact, stored)
        self.tips, self.radii = self.heads.copy(), np.zeros(len(index))
        self.tips[list(own)] = [each.tip for each in own.values()]
        self.radii[list(own)] = [each.radius for each in own.values()]
        self.lengths = np.zeros(len(index))
        self.lengths[list(own)] = [each.length for each in own.values()]
        self.skins = {bone: np.array(each.skin) for bone, each in own.items() if each.skin}
        self.unrest = inverted(binding.rest)
        self.parts = {
            bone: split_part(hitbox.part)
            for bone, hitbox in zip(binding.body_bones, binding.hitboxes, strict=True)
        }
        # The hitbox bones, and all that lead to one.
        self.framework = {above for bone in self.parts for above in self.above(bone)}
        self.counts: dict[int, int] = {}  # the length of `below` for each bone
        for bone in reversed(own):
            self.counts[bone] = 1 + sum(self.counts[child] for child in self.branches(bone))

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
            found.append(max(onward, key=self.counts.__getitem__))
        return found

    def moving_with(self, bone: int) -> list[int]:
        return [each for member in self.below(bone) for each in (member, *self.followers[member])]


class PoseRun:
    """Poses on consecutive frames. Each method takes several bones, and works on all frames at once."""

    def __init__(self, rig: FinishingRig, matrices: Array) -> None:
        self.rig, self.matrices = rig, matrices.copy()
        self.changed: set[int] = set()

    def rotations(self, bones: Sequence[int]) -> Array:
        """(frames, bones, 3, 3): what takes an axis of rotation from the rest pose into the world."""
        axes = self.matrices[:, bones, :3, :3]
        mirrored = np.where(np.linalg.det(axes[0]) < 0, -1.0, 1.0)[:, None]
        scales = np.sqrt(np.einsum("...ij,...ij->...j", axes, axes)) * mirrored + TINY
        return axes / scales[..., None, :] @ self.rig.unrest[list(bones), :3, :3]

    def points(self, bones: Sequence[int], at_rest: Array) -> Array:
        own = np.ones((len(bones), 4))
        own[:, :3] = moved(self.rig.unrest[list(bones)], at_rest)
        return np.einsum("fbij,bj->fbi", self.matrices[:, bones, :3], own)

    def heads(self, bones: Sequence[int]) -> Array:
        return self.points(bones, self.rig.heads[list(bones)])

    def tips(self, bones: Sequence[int]) -> Array:
        return self.points(bones, self.rig.tips[list(bones)])

    @property
    def scale(self) -> float:
        """Metres per unit of the armature, on the first frame."""
        bodies = self.matrices[0, list(self.rig.parts), :3, :3][~self.rig.binding.severed(self.matrices[0])]
        return float(np.cbrt(np.median(np.abs(np.linalg.det(bodies)))))

    def turn(self, bones: Sequence[int], turns: Array, pivots: Array | None = None) -> None:
        """Turn bones by rotation vectors in the world, about their heads unless `pivots` are given."""
        self.move(bones, about(from_rotation_vectors(turns), self.heads(bones) if pivots is None else pivots))

    def move(self, bones: Sequence[int], changes: Array) -> None:
        """Transform bones in the world, each with what grows from it. List parents before their children.

        Each change is measured in the present pose, and those of the bones above it are applied after it.
        """
        owners: dict[int, int] = {}
        levels: dict[int, int] = {-1: -1}
        pairs: dict[int, list[tuple[int, int]]] = {}
        for column, bone in enumerate(bones):
            above = owners.get(bone, -1)
            levels[column] = levels[above] + 1
            pairs.setdefault(levels[column], []).append((column, above))
            owners.update(dict.fromkeys(self.rig.moving_with(bone), column))
        changes = changes.copy()
        for level in range(1, len(pairs)):
            columns, parents = np.array(pairs[level]).T
            changes[:, columns] = changes[:, parents] @ changes[:, columns]
        self._apply(owners, changes)

    def move_alone(self, bones: Sequence[int], changes: Array) -> None:
        """Transform bones and their helpers, but not what grows from them."""
        groups = [(bone, *self.rig.followers[bone]) for bone in bones]
        self._apply({bone: column for column, group in enumerate(groups) for bone in group}, changes)

    def move_bodies(self, bodies: Sequence[int], changes: Array) -> None:
        """Transform all the bones that these bodies carry."""
        columns, carriers = {body: k for k, body in enumerate(bodies)}, self.rig.binding.carriers
        self._apply({bone: columns[body] for bone, body in enumerate(carriers) if body in columns}, changes)

    def _apply(self, columns: Mapping[int, int], changes: Array) -> None:
        bones = list(columns)
        self.matrices[:, bones] = changes[:, list(columns.values())] @ self.matrices[:, bones]
        self.changed.update(bones)

    def hold_until(self, count: int) -> None:
        """Repeat the last pose until there are this many."""
        self.matrices = self.matrices[np.minimum(np.arange(count), len(self.matrices) - 1)]

    def view(self, rows: slice) -> "PoseRun":
        """Some of the frames. Editing them edits this run."""
        part = copy(self)
        part.matrices = self.matrices[rows]
        return part

    @contextmanager
    def on_rows(self, rows: Mask) -> Iterator["PoseRun"]:
        """Yield a run of these frames, which include the first. Its edits hold until the next of them."""
        part = PoseRun(self.rig, self.matrices[rows])
        yield part
        if edited := sorted(part.changed):
            before = self.matrices[:, edited]
            changes = inverted(before[rows]) @ part.matrices[:, edited]
            self.matrices[:, edited] = before @ changes[rows.cumsum() - 1]
            self.changed.update(edited)
