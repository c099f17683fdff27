"""Works out what Godot's importer makes of a model file: where its skeleton is, and what the bones are
called.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from ..clips.hierarchy import Hierarchy, NodeKind, children_of
from ..model.export import Format

SKELETON = "Skeleton3D"


@dataclass(frozen=True)
class GodotSkeleton:
    path: str  # from the root of the imported scene
    names: dict[int, str]  # of the bones, by their nodes in the file


def node_name(name: str) -> str:
    return re.sub(r'[.:@/"%]', "_", name)


def unique(name: str, taken: set[str], separator: str = "") -> str:
    """Number the name as Godot does if it is taken, and take it."""
    numbered = (f"{name}{separator}{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    taken.add(found := next(each for each in numbered if each not in taken))
    return found


def imported_skeleton(hierarchy: Hierarchy, bones: Iterable[int]) -> GodotSkeleton:
    """Return the skeleton that holds these nodes, as Godot 4.6 imports it with its default settings."""
    nodes, is_fbx = hierarchy.nodes, hierarchy.format is Format.FBX
    joints = {index for index, node in enumerate(nodes) if node.kind.is_joint}
    lines = [hierarchy.ancestors(joint) for joint in joints.intersection(bones)]
    shared = set(lines[0]).intersection(*lines) - joints
    above = list(takewhile(shared.__contains__, reversed(lines[0])))
    holder = above[-1] if above else -1
    # A node between the holder and a joint becomes a bone too.
    chains = ([joint, *hierarchy.ancestors(joint), -1] for joint in joints)
    members = {node for chain in chains if holder in chain for node in chain[: chain.index(holder)]}
    children, order = children_of(hierarchy.parents), []
    waiting = children[holder][::-1]
    while waiting:
        if (node := waiting.pop()) in members:
            order.append(node)
            waiting += children[node][::-1]
    others = [node for node in range(len(nodes)) if node not in members and node not in joints]
    # Where a bone and a mesh share a name, the one that is named later gets a number.
    taken, names = {SKELETON}, {}
    for node in (*order, *others) if is_fbx else (*others, *order):
        name = nodes[node].name
        if node in members:
            names[node] = unique(re.sub("[:/]", "_", name) or "bone", taken, "_")
        else:
            names[node] = unique(
                node_name(name) or ("Mesh" if nodes[node].kind is NodeKind.MESH else "Node"), taken
            )
    path = above[1:] if "GODOT_single_root" in hierarchy.extensions else above
    return GodotSkeleton(
        "/".join([*(names[node] for node in path), SKELETON]), {node: names[node] for node in order}
    )
