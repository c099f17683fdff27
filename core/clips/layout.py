"""Plans the nodes of a clip's file: those of the source, and the bones, meshes and root that it lacks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..math.transforms import inverted, translation
from ..math.vectors import Array
from ..model.export import Format
from .fitting import SourceFit, import_names, pair_names
from .hierarchy import Y_UP, Hierarchy, Node, NodeKind, parents_first, scaling
from .motion import RestSkeleton

SAME = 1e-5  # Matrices that differ by less than this differ only by rounding.


@dataclass(frozen=True, eq=False)
class MeshPart:
    """A mesh object of the character."""

    name: str
    title: str  # its name in the file, unless the source has a node for it
    bone: str  # the bone that carries it, if it is rigid
    matrix: Array  # relative to that bone, or else to the armature
    is_skinned: bool = False
    is_plain: bool = True  # It has no modifier that would act differently on moved vertices.
    rides_on: str = ""  # another part that it is fixed to, and that may be dropped
    shapes: dict[str, float] = field(default_factory=dict)  # the values of its shape keys


@dataclass(frozen=True, eq=False)
class PlacedPart:
    part: MeshPart
    node: int
    offset: Array  # from the object to its node, as for a bone
    reshape: Array | None  # what its vertices must be moved by, to be in the space of that node


@dataclass(frozen=True, eq=False)
class NodeLayout:
    hierarchy: Hierarchy
    bound: Array  # each node's world matrix while the armature is in its rest pose
    bones: dict[str, int]
    parts: tuple[PlacedPart, ...]
    root: int  # a joint above the bones that is no bone in Blender, or -1
    from_scene: Array  # takes Blender's world to the file's, and undoes how the character was placed
    figure: RestSkeleton  # the bones in Blender's world, posed as the nodes rest


class LayoutBuilder:
    """Add the parts and then any root, and call `finished`."""

    def __init__(self, fit: SourceFit, skeleton: RestSkeleton, kept: Collection[str]) -> None:
        self._fit, self._skeleton, source = fit, skeleton, fit.hierarchy
        self._nodes, self._world = list(source.nodes), dict(enumerate(source.world())) | {-1: np.eye(4)}
        self._bound, self._bones = dict(self._world), dict(fit.bones)
        self._parts: list[PlacedPart] = []
        is_joint = fit.holder >= 0 and source.nodes[fit.holder].kind.is_joint
        self._root = fit.holder if is_joint else -1
        bound = source.from_scene @ fit.home @ skeleton.rest @ fit.offsets
        own = {fit.bones[name]: row for row, name in enumerate(skeleton.names) if name in fit.bones}
        for node in parents_first(source.parents):
            above = self._bound[source.nodes[node].parent]
            self._bound[node] = bound[own[node]] if node in own else above @ source.nodes[node].local
        self._add_missing_bones(bound)
        self._removed = {node for name, node in self._bones.items() if name not in kept}
        self._removed |= self._other_skeletons()

    def _add(self, name: str, parent: int, bound: Array, kind: NodeKind) -> int:
        node, local = len(self._nodes), inverted(self._bound[parent]) @ bound
        self._nodes.append(Node(name, parent, local, kind))
        self._bound[node], self._world[node] = bound, self._world[parent] @ local
        return node

    def _adopt(self, parent: int, node: int) -> None:
        local = inverted(self._world[parent]) @ self._world[node]
        self._nodes[node] = replace(self._nodes[node], parent=parent, local=local)

    def _add_missing_bones(self, bound: Array) -> None:
        names, parents, known = self._skeleton.names, self._skeleton.parents, self._fit.bones
        for row in parents_first(parents):
            above = names[parents[row]] if parents[row] >= 0 else None
            parent = self._fit.holder if above is None else self._bones[above]
            if names[row] not in known:
                self._bones[names[row]] = self._add(names[row], parent, bound[row], NodeKind.JOINT)
            elif above is not None and above not in known:
                self._adopt(parent, known[names[row]])

    def _hierarchy(self) -> Hierarchy:
        return replace(self._fit.hierarchy, nodes=tuple(self._nodes))

    def _other_skeletons(self) -> set[int]:
        hierarchy, ours = self._hierarchy(), set(self._bones.values())
        above = {each for node in ours for each in hierarchy.ancestors(node)}
        joints = {row for row, node in enumerate(self._nodes) if node.kind.is_joint}
        return {row for row in joints - ours - above if ours.isdisjoint(hierarchy.ancestors(row))}

    def top_joints(self) -> list[int]:
        hierarchy = self._hierarchy()
        joints = {row for row, node in enumerate(self._nodes) if node.kind.is_joint} - self._removed
        return [row for row in sorted(joints) if joints.isdisjoint(hierarchy.ancestors(row))]

    @property
    def has_root(self) -> bool:
        """Whether there is a joint above the pelvis."""
        return self._bones[self._skeleton.names[self._skeleton.pelvis]] not in self.top_joints()

    def add_root(self) -> str:
        """Put a joint at the origin above all the others, and return its name."""
        holder, taken = self._fit.holder, {node.name.casefold() for node in self._nodes}
        name = next(
            each for each in ("root", *(f"root_{n}" for n in range(2, len(taken) + 2))) if each not in taken
        )
        hierarchy = self._hierarchy()
        lines = ([joint, *hierarchy.ancestors(joint)] for joint in self.top_joints())
        tops = {node for line in lines for node in line if self._nodes[node].parent == holder}
        at_origin = self._world[holder] @ translation(inverted(self._world[holder])[:3, 3])
        self._root = self._add(name, holder, at_origin, NodeKind.JOINT)
        for node in tops:
            self._adopt(self._root, node)
        return name

    def add_parts(self, parts: Sequence[MeshPart], *, only_known: bool) -> None:
        """Add the meshes. With `only_known`, leave out those that the source has no node for."""
        source = self._fit.hierarchy
        meshes = import_names(source, [node.kind is NodeKind.MESH for node in source.nodes])
        matches = pair_names([part.name for part in parts], meshes)
        for part in sorted(parts, key=lambda part: bool(part.rides_on)):
            if part.name in matches or not only_known:
                self._add_part(part, matches.get(part.name))

    def _add_part(self, part: MeshPart, node: int | None) -> None:
        fit, skeleton = self._fit, self._skeleton
        carrier = skeleton.rest[skeleton.names.index(part.bone)] if part.bone else np.eye(4)
        placed = fit.hierarchy.from_scene @ fit.home @ carrier @ part.matrix
        # Blender's glTF exporter turns the vertices to Y up, and its FBX exporter leaves them.
        is_glb = fit.hierarchy.format is Format.GLB
        axes = Y_UP if is_glb else np.eye(4)
        # glTF ignores the node of a skinned mesh, so any place will do for it.
        is_free = is_glb and part.is_skinned
        parents = {each.part.name: each.node for each in self._parts}
        parent = parents.get(part.rides_on, self._bones[part.bone] if part.bone else fit.holder)
        if part.is_skinned and not is_glb:
            parent = -1  # FBX does not ignore that node, so it must not hang from a root that moves.
        if node is not None and not (is_free or self._can_hold(node, part, parent, placed @ axes.T)):
            self._vacate(node)
            node = None
        if node is None:
            own = placed @ axes.T @ scaling(fit.unit if part.is_plain else 1.0)
            node = self._add(part.title, parent, self._bound[parent] if is_free else own, NodeKind.MESH)
        offset = inverted(placed) @ self._bound[node]
        reshape = axes.T @ inverted(offset)
        self._parts.append(
            PlacedPart(part, node, offset, None if is_free or _is_identity(reshape) else reshape)
        )

    def _can_hold(self, node: int, part: MeshPart, parent: int, placed: Array) -> bool:
        """Tell whether the source's node for a part still suits it after the artist's changes."""
        movers = {*self._bones.values(), parent} - {self._fit.holder}
        mover = next((each for each in self._hierarchy().ancestors(node) if each in movers), self._fit.holder)
        move = inverted(self._bound[node]) @ placed
        can_move = _is_identity(move) or (part.is_plain and np.linalg.det(move) > 0)
        return bool(can_move and (part.is_skinned or mover == parent) and np.linalg.det(self._bound[node]))

    def _vacate(self, node: int) -> None:
        """Remove a node that is of no more use, so that its name is free."""
        if all(each.parent != node for each in self._nodes):
            self._removed.add(node)

    def finished(self, placement: Array) -> NodeLayout:
        hierarchy, skeleton = self._hierarchy(), self._skeleton
        kept = [
            row
            for row in range(len(self._nodes))
            if self._removed.isdisjoint([row, *hierarchy.ancestors(row)])
        ]
        rows = {old: new for new, old in enumerate(kept)} | {-1: -1}
        nodes = tuple(replace(self._nodes[row], parent=rows[self._nodes[row].parent]) for row in kept)
        world = np.array([self._world[self._bones[name]] for name in skeleton.names])
        from_scene = hierarchy.from_scene @ inverted(placement)
        rest = inverted(from_scene) @ world @ inverted(self._fit.offsets)
        # Blender also makes bones of the nodes above the joints. An engine does not, so they get no keys.
        tops = self.top_joints()
        above = {each for joint in tops for each in hierarchy.ancestors(joint)}
        bones = {name: rows[node] for name, node in self._bones.items() if node in rows and node not in above}
        parents = tuple(
            -1 if self._bones[name] in tops else parent
            for name, parent in zip(skeleton.names, skeleton.parents, strict=True)
        )
        return NodeLayout(
            replace(hierarchy, nodes=nodes),
            np.array([self._bound[row] for row in kept]),
            bones,
            tuple(replace(each, node=rows[each.node]) for each in self._parts if each.node in rows),
            rows[self._root],
            from_scene,
            replace(skeleton, rest=rest, parents=parents),
        )


def _is_identity(matrix: Array) -> bool:
    return bool(np.abs(matrix - np.eye(4)).max() < SAME)
