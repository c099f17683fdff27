"""Links the bodies into one tree, and gives every bone a body to move with."""

from collections.abc import Mapping

import numpy as np

from ..math.vectors import norm, segment_distances
from .hierarchy import ALIKE, find_twins
from .tree import Tree


def link_bodies(tree: Tree, parts: Mapping[int, str]) -> dict[int, int]:
    """Return each tagged bone's nearest tagged ancestor, or -1 for the root. Parents come before children."""
    parents = {
        bone: next((above for above in tree.above(tree.parents[bone]) if above in parts), -1)
        for bone in tree.order
        if bone in parts
    }
    tops = [bone for bone, parent in parents.items() if parent < 0]
    root = max(tops, key=lambda bone: (parts[bone] == "pelvis", tree.counts[bone]))
    order: list[int] = []
    for top in sorted(tops, key=lambda bone: (bone != root, norm(tree.heads[bone] - tree.heads[root]))):
        if order:
            gaps = segment_distances(tree.heads[top], tree.heads[order], tree.ends[order])
            gaps[0] *= 0.5  # Prefer the root. Otherwise one thigh would become the other's child.
            parents[top] = order[int(gaps.argmin())]
        order += [bone for bone in tree.below(top) if bone in parts]
    return {bone: parents[bone] for bone in order}


def assign_carriers(tree: Tree, bones: list[int]) -> tuple[int, ...]:
    """Return, for each bone of the skeleton, the body that it moves with.

    This is an index into `bones`, or -1 if the bone stays where it is.
    """
    skeleton = tree.skeleton
    bodies = {bone: index for index, bone in enumerate(bones)}
    carriers: dict[int, int] = {}
    for bone in tree.order:
        carriers[bone] = bodies.get(bone, carriers.get(tree.parents[bone], 0))
    placed, order = dict(carriers), np.array(tree.order, np.intp)
    staying, (twins, likeness) = _staying_roots(tree, bones), find_twins(skeleton, order, tree.size)
    for bone, parent in enumerate(skeleton.parents):
        if bone in staying:
            carriers[bone] = -1
        elif bone in placed:
            continue
        elif tree.flesh.weighted[bone] and parent < 0:
            carriers[bone] = 0
        elif twins[bone] >= 0 and (likeness[bone] >= ALIKE or parent not in placed):
            carriers[bone] = placed[twins[bone]]
        elif parent >= 0 and carriers[parent] >= 0 and (skeleton.connected[bone] or _follows(tree, parent)):
            carriers[bone] = carriers[parent]
        else:
            gaps = segment_distances(tree.heads[bone], tree.heads[order], tree.ends[order])
            carriers[bone] = placed[tree.order[int(np.argmin(gaps))]]
    return tuple(carriers[bone] for bone in range(len(skeleton.names)))


def _follows(tree: Tree, bone: int) -> bool:
    """Return whether the bone is in the body's tree or below it, so that its children can follow it."""
    while bone >= 0 and bone not in tree.parents:
        bone = tree.skeleton.parents[bone]
    return bone >= 0


def _staying_roots(tree: Tree, bones: list[int]) -> set[int]:
    """Return the root bones that stay in place during a fall.

    These are the bones above the root body that move no skin, and any other such parentless bones at the same
    position.
    """
    skeleton = tree.skeleton
    anchored = {parent for parent, joined in zip(skeleton.parents, skeleton.connected, strict=True) if joined}

    def may_stay(bone: int) -> bool:
        return not (tree.flesh.weighted[bone] or bone in anchored or bone in bones)

    above = [skeleton.parents[bones[0]]]
    while above[-1] >= 0:
        above.append(skeleton.parents[above[-1]])
    staying: set[int] = set()
    for bone in reversed(above[:-1]):
        if not may_stay(bone):
            break
        staying.add(bone)
    for bone, parent in enumerate(skeleton.parents):
        is_loose = parent < 0 and bone not in tree.parents and may_stay(bone)
        if is_loose and any(norm(tree.heads[bone] - tree.heads[root]) < 1e-3 * tree.size for root in staying):
            staying.add(bone)
    return staying
