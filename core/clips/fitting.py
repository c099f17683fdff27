"""Works out how an armature in Blender corresponds to the nodes of a file.

Importers change a skeleton's units and its bones' axes, and artists apply transforms afterwards. None of that
is recorded, so it is measured: the joints of the two skeletons are laid over each other in the bind pose.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..math.transforms import compose, inverted, moved, rigid, rotation, swing, yaw_of
from ..math.vectors import UP, Array, length
from ..model.export import Format
from ..names import unnumbered
from .hierarchy import Y_UP, Hierarchy, overall_scale, parents_first, scaling, split
from .motion import RestSkeleton

EXACT = 1e-4  # of the skeleton's size: joints that are this close differ only by rounding
NAME_LENGTH = 59  # Blender 4 cuts a longer name to make room for its number.


@dataclass(frozen=True, eq=False)
class SourceFit:
    """A node's world matrix in the file is `from_scene @ (its bone's world matrix) @ offset`."""

    hierarchy: Hierarchy
    bones: dict[str, int]  # the node of each bone that the file has
    holder: int  # the node above all of those, or -1
    home: Array  # the armature's world matrix when it stands where the file has it
    offsets: Array  # (bones, 4, 4)
    unit: float  # the length of the nodes' own unit, in the armature's
    mismatch: float  # the largest distance between a bone and its joint, as a share of the skeleton's size

    def converted(self, to: Format, metre: float) -> "SourceFit":
        shrink = self.hierarchy.metre / metre
        hierarchy = self.hierarchy.converted(to, metre)
        return replace(
            self, hierarchy=hierarchy, offsets=self.offsets @ scaling(shrink), unit=self.unit * shrink
        )


def pair_names(names: Sequence[str], nodes: Mapping[int, str]) -> dict[str, int]:
    """Find the node for each of Blender's names, which has a number added if it was taken on import."""
    ours, theirs = defaultdict(list), defaultdict(list)
    for name in sorted(names):
        ours[unnumbered(name)[:NAME_LENGTH]].append(name)
    for node, name in nodes.items():
        theirs[unnumbered(name)[:NAME_LENGTH]].append(node)
    found: dict[str, int] = {}
    for stem, group in ours.items():
        exact = {nodes[node]: node for node in theirs[stem]}
        if all(name in exact for name in group):
            found.update((name, exact[name]) for name in group)
        else:
            found.update(zip(group, theirs[stem], strict=False))
    return found


def import_names(hierarchy: Hierarchy, wanted: Sequence[bool]) -> dict[int, str]:
    """Return the names of the wanted nodes, in the order in which Blender's importers create them."""
    nodes = hierarchy.nodes
    paths = {row: [*reversed(hierarchy.ancestors(row)), row] for row in range(len(nodes)) if wanted[row]}
    return {row: nodes[row].name or nodes[row].alias for row in sorted(paths, key=paths.__getitem__)}


def pair_bones(names: Sequence[str], hierarchy: Hierarchy) -> dict[str, int]:
    """Pair bones with joints, and those that are left with the other nodes that lead to a joint.

    The result is empty if the file holds another skeleton.
    """
    joints = [node.kind.is_joint for node in hierarchy.nodes]
    found = pair_names(names, import_names(hierarchy, joints))
    above = {each for node in found.values() for each in hierarchy.ancestors(node)}
    between = [row in above and not is_joint for row, is_joint in enumerate(joints)]
    found |= pair_names([name for name in names if name not in found], import_names(hierarchy, between))
    return found if 2 * len(found) > min(len(names), sum(joints)) else {}


def fit_armature(skeleton: RestSkeleton, hierarchy: Hierarchy) -> SourceFit | None:
    """Fit a skeleton, given in its armature's space. Return None if the file holds another skeleton."""
    bones = pair_bones(skeleton.names, hierarchy)
    if not bones:
        return None
    rows = [row for row, name in enumerate(skeleton.names) if name in bones]
    nodes = [bones[skeleton.names[row]] for row in rows]
    lines = [hierarchy.ancestors(node) for node in nodes]
    holder = next((each for each in lines[0] if all(each in line for line in lines)), -1)
    rest = skeleton.rest[rows]
    # Blender's glTF importer takes either the bind pose or the nodes' own pose as the rest pose.
    attempts = []
    for is_bound in (True, False):
        posed, scales = (each[nodes] for each in _unscaled_pose(hierarchy, holder, is_bound=is_bound))
        attempts += [(*each, posed, scales) for each in _overlays(rest[:, :3, 3], posed[:, :3, 3])]
    attempts.sort(key=lambda each: (max(each[0], EXACT), each[1]))
    mismatch, _, overlay, posed, scales = attempts[0]
    unit = 1 / overall_scale(overlay)
    offsets = np.tile(scaling(unit), (len(skeleton.names), 1, 1))
    offsets[rows, :3, :3] = (inverted(rigid(overlay @ rest)) @ posed)[:, :3, :3] * unit
    if hierarchy.format is Format.FBX:
        # The glTF importer moves a joint's scale into the bone's pose, but the FBX importer loses it.
        offsets[rows, :3, :3] *= scales[:, None, :]
    above = hierarchy.world()[holder] if holder >= 0 else np.eye(4)
    return SourceFit(
        hierarchy, bones, holder, inverted(hierarchy.from_scene) @ above @ overlay, offsets, unit, mismatch
    )


def _unscaled_pose(hierarchy: Hierarchy, holder: int, *, is_bound: bool) -> tuple[Array, Array]:
    """Return the nodes in the holder's space with no scale, as bones are at rest, and the scales left out."""
    nodes = hierarchy.nodes
    local = [node.bind if is_bound and node.bind is not None else node.local for node in nodes]
    positions, rotations, scales = split(np.array(local))
    posed = compose(rotations, positions)
    for row in parents_first(hierarchy.parents):
        if (parent := nodes[row].parent) not in (holder, -1):
            posed[row], scales[row] = posed[parent] @ posed[row], scales[parent] * scales[row]
    return posed, scales


def _overlays(ours: Array, theirs: Array) -> list[tuple[float, int, Array]]:
    """Return transforms that may take our points to theirs, each after its mismatch and its rank.

    The first two are what the importers do. The last is the best turn, scale and move by least squares.
    """
    candidates = [np.eye(4), Y_UP]
    first, second = ours - ours.mean(0), theirs - theirs.mean(0)
    if first.any() and second.any():
        left, spread, right = np.linalg.svd(second.T @ first)
        signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
        basis = left * signs @ right * (spread @ signs) / (first**2).sum()
        candidates.append(compose(basis, theirs.mean(0) - basis @ ours.mean(0)))
    size = float(np.ptp(theirs, axis=0).max()) or 1.0
    return [
        (float(length(moved(each, ours) - theirs).max()) / size, rank, each)
        for rank, each in enumerate(candidates)
    ]


def turn_and_scale(placement: Array, scale: float | None = None) -> Array:
    """Return the part of a placement that a clip can do without and still fall on level ground.

    That is its turn about Z, its scale, and any quarter turns that stood the character up.
    """
    turn = rigid(placement)[:3, :3]
    axis = int(np.abs(turn[2]).argmax())
    stand_up = swing(np.eye(3)[axis] * np.sign(turn[2, axis]), UP, np.eye(3)[0])
    heading = yaw_of(turn @ stand_up.T)
    return compose(rotation(UP, heading) @ stand_up * (scale or overall_scale(placement) or 1.0), np.zeros(3))
