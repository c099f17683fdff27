"""The nodes of a model file at rest, described in the same way for glTF and FBX."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np

from ..math.transforms import compose, rigid
from ..math.vectors import Array, length
from ..model.export import Format

Y_UP = compose(np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]), np.zeros(3))
"""Takes Blender's axes to those of glTF, which are also the usual ones of FBX."""


class NodeKind(StrEnum):
    """The values are FBX's names for them."""

    EMPTY = "Null"
    MESH = "Mesh"
    JOINT = "LimbNode"
    ROOT_JOINT = "Root"  # Such as a Biped's Bip01. Blender's importer makes it the armature object.

    @property
    def is_joint(self) -> bool:
        return self in (NodeKind.JOINT, NodeKind.ROOT_JOINT)


@dataclass(frozen=True, eq=False)
class Node:
    name: str
    parent: int
    local: Array
    kind: NodeKind = NodeKind.EMPTY
    bind: Array | None = None  # its local matrix when the skin was bound, if that is another
    pivots: Array | None = None  # see `fbx_transform`
    alias: str = ""  # what Blender's importer calls a node that has no name
    shape_names: dict[str, str] = field(default_factory=dict)  # the file's, where Blender's importer differs


@dataclass(frozen=True, eq=False)
class Hierarchy:
    nodes: tuple[Node, ...]
    format: Format
    from_scene: Array  # takes Blender's world to the file's, with its axes and unit
    extensions: tuple[str, ...] = ()  # those of glTF that change the paths of nodes in an engine

    @property
    def parents(self) -> tuple[int, ...]:
        return tuple(node.parent for node in self.nodes)

    @property
    def metre(self) -> float:
        """The length of a metre in the file's unit."""
        return float(length(self.from_scene[:3, 0]))

    def world(self) -> Array:
        return world_matrices(self.parents, np.array([node.local for node in self.nodes]))

    def ancestors(self, node: int) -> list[int]:
        """The nodes above this one, nearest first."""
        found = []
        while (node := self.nodes[node].parent) >= 0:
            found.append(node)
        return found

    def converted(self, to: Format, metre: float) -> "Hierarchy":
        """Return the same nodes with Y up and in another unit, as an engine converts them on import."""
        from_scene, grow = scaling(metre) @ Y_UP, metre / self.metre
        turn = rigid(from_scene @ np.linalg.inv(self.from_scene))
        nodes = []
        for node in self.nodes:
            local = scaling(grow) @ node.local @ scaling(1 / grow)
            nodes.append(
                replace(node, local=turn @ local if node.parent < 0 else local, bind=None, pivots=None)
            )
        return Hierarchy(tuple(nodes), to, from_scene)

    def pack(self) -> str:
        return json.dumps(asdict(self), default=lambda array: array.round(10).tolist(), separators=(",", ":"))

    @classmethod
    def unpack(cls, text: str) -> "Hierarchy":
        def node(values: dict[str, Any]) -> Node:
            arrays = {key: np.array(each, float) for key, each in values.items() if isinstance(each, list)}
            values = values | arrays | {"kind": NodeKind(values["kind"])}
            return Node(**values)

        table = json.loads(text)
        nodes, extensions = tuple(map(node, table["nodes"])), tuple(table["extensions"])
        return cls(nodes, Format(table["format"]), np.array(table["from_scene"]), extensions)


def scaling(factor: float) -> Array:
    return np.diag([factor, factor, factor, 1.0])


def overall_scale(matrix: Array) -> float:
    return float(np.cbrt(abs(np.linalg.det(matrix[:3, :3]))))


def split(local: Array) -> tuple[Array, Array, Array]:
    """Positions, rotations and scales. Neither format can hold shear, so it is dropped."""
    rotations = rigid(local)[..., :3, :3]
    return local[..., :3, 3], rotations, np.einsum("...ij,...ij->...j", rotations, local[..., :3, :3])


def children_of(parents: Sequence[int]) -> dict[int, list[int]]:
    """The children of each node. Those of -1 are the top nodes."""
    children: dict[int, list[int]] = {node: [] for node in range(-1, len(parents))}
    for node, parent in enumerate(parents):
        children[parent].append(node)
    return children


def parents_first(parents: Sequence[int]) -> list[int]:
    children = children_of(parents)
    found = children[-1]
    for node in found:
        found.extend(children[node])
    return found


def world_matrices(parents: Sequence[int], local: Array) -> Array:
    world = local.copy()
    for node in parents_first(parents):
        if parents[node] >= 0:
            world[node] = world[parents[node]] @ local[node]
    return world
