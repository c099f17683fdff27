"""Keeps what finishing needs to know about a rig and its skin, so that no fall reads the skin again."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from ..anatomy import RagdollPlan, Skeleton, Skin
from ..anatomy.hierarchy import find_twins
from ..anatomy.loose_chains import find_loose_bones
from ..anatomy.reading import read_as_tagged
from ..anatomy.tree import Tree
from ..anatomy.volumes import LOOSE_WEIGHT
from ..dynamics.hull_skinning import outline
from ..math.transforms import moved
from ..math.vectors import Array

OUTERMOST = 48  # points of each loose bone's skin


@dataclass(frozen=True)
class FigureBone:
    """A bone that shapes the skin. Lengths and positions are in the armature's own space, at rest."""

    name: str
    parent: str  # the bone that it grows from, which need not be its parent in the rig
    head: list[float]  # the end that it hangs from
    tip: list[float]
    radius: float  # half its skin's thickness, where that is thinnest
    chain: str  # the kind of loose chain that it was found in, if any
    followers: list[str]  # control and helper bones that must move with it
    length: float = 0.0  # to its tail, which need not be where `tip` is
    skin: list[list[float]] = field(default_factory=list)  # the outermost points that a loose bone moves


@dataclass(frozen=True)
class FinishingFigure:
    bones: list[FigureBone]  # parents first
    left: list[float]
    up: list[float]
    size: float
    worn: list[str]  # the rigid objects that are part of the body or its clothes, and so are not held

    def chain_starts(self) -> list[str]:
        """The first bone of each loose chain that was found."""
        loose = {bone.name for bone in self.bones if bone.chain}
        return [bone.name for bone in self.bones if bone.chain and bone.parent not in loose]

    @property
    def has_loose_skin(self) -> bool:
        return any(bone.skin for bone in self.bones)

    def as_text(self) -> str:
        return json.dumps(self, default=vars)

    @staticmethod
    @lru_cache(maxsize=16)
    def from_text(text: str) -> "FinishingFigure":
        table = json.loads(text)
        return FinishingFigure(**table | {"bones": [FigureBone(**each) for each in table["bones"]]})


def describe_figure(skeleton: Skeleton, plan: RagdollPlan) -> FinishingFigure:
    names, scale = skeleton.names, skeleton.scale
    tagged = {names.index(body.bone): body.part for body in plan.bodies}
    anatomy = read_as_tagged(skeleton, tagged)
    tree, axes = anatomy.tree_with(tagged), np.array([anatomy.axes.left, anatomy.axes.up])
    # A tail that the artist has untagged swings. A limb that is untagged does not.
    parts = {bone: part for bone, part in anatomy.parts.items() if not part.startswith("tail")} | tagged
    loose = find_loose_bones(tree, parts, anatomy.axes)
    radii = 1.4 * np.sqrt(np.abs(np.linalg.eigvalsh(tree.flesh.covariances)[:, 0]))
    followers = _followers(tree, plan, tagged)
    heads, tips = tree.heads, tree.ends
    if (to_rest := anatomy.to_rest) is not None:
        heads, tips, axes = moved(to_rest, heads), moved(to_rest, tips), axes @ to_rest[tree.root, :3, :3].T
    bones = [
        FigureBone(
            name=names[bone],
            parent=names[tree.parents[bone]] if tree.parents[bone] >= 0 else "",
            head=_rounded(heads[bone] / scale),
            tip=_rounded(tips[bone] / scale),
            radius=float(f"{radii[bone] / scale:.4g}"),
            chain=loose.get(bone, ""),
            followers=[names[each] for each in followers.get(bone, ())],
            length=float(f"{skeleton.lengths[bone] / scale:.4g}"),
            skin=[_rounded(point / scale) for point in _outermost(skeleton.skin, bone)]
            if bone in loose or bone in plan.loose_bones
            else [],
        )
        for bone in tree.order
    ]
    held = {prop.name for prop in plan.props}
    worn = [each.name for each in skeleton.skin.attachments if each.name not in held]
    return FinishingFigure(bones, _rounded(axes[0]), _rounded(axes[1]), tree.size / scale, worn)


def _outermost(skin: Skin, bone: int) -> Array:
    points = skin.points[skin.vertices[(skin.bones == bone) & (skin.weights >= LOOSE_WEIGHT)]]
    return points[outline(points - points.mean(0), OUTERMOST)] if len(points) else points


def _rounded(vector: Array) -> list[float]:
    return [float(f"{number:.6g}") for number in vector.tolist()]


def _followers(tree: Tree, plan: RagdollPlan, tagged: Mapping[int, str]) -> dict[int, list[int]]:
    """Give each bone outside the tree to a tree bone that starts where it does, or else to its parent's."""
    skeleton, order = tree.skeleton, np.array(tree.order)
    twins = find_twins(skeleton, order, tree.size)[0]
    carriers = np.array(plan.carriers)
    pinned = {skeleton.parents[bone] for bone in tagged if skeleton.connected[bone]}
    leaders = {bone: bone for bone in tree.order}
    found: dict[int, list[int]] = {}
    for bone, parent in enumerate(skeleton.parents):
        if bone in leaders or bone in pinned:
            continue
        leader = int(twins[bone]) if twins[bone] >= 0 else leaders.get(parent, -1)
        if leader >= 0 and carriers[leader] == carriers[bone]:
            leaders[bone] = leader
            found.setdefault(leader, []).append(bone)
    return found
