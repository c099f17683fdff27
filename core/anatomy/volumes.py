"""Divides the skin among the bodies, and estimates a volume for bodies that have no skin."""

from dataclasses import dataclass

import numpy as np

from ..math.vectors import Array, Mask, diameter, distances, norm
from ..model.finishing import Finishing
from .loose_chains import corrected_chains, find_loose_bones
from .parts import split_part
from .shapes import outline, sausage, thickened
from .skeleton import Attachment
from .stance import Axes
from .tree import Tree

# Half the width and half the depth of a person's parts, as shares of the person's height.
_GIRTHS = {
    "pelvis": (0.095, 0.065),
    "spine": (0.082, 0.06),
    "chest": (0.095, 0.066),
    "neck": (0.035, 0.035),
    "head": (0.046, 0.056),
    "upper_arm": (0.028, 0.028),
    "forearm": (0.023, 0.023),
    "hand": (0.02, 0.02),
    "thigh": (0.044, 0.044),
    "shin": (0.031, 0.031),
    "foot": (0.027, 0.02),
    "tail": (0.018, 0.018),
}
_OTHER_GIRTH = (0.03, 0.03)
# A vertex with this much weight on each of two bodies belongs to both. Otherwise a coarse mesh would leave
# gaps.
_SHARED = 0.4
_SHORT_CHAIN = 0.08  # of the body's size
LOOSE_WEIGHT = 0.3  # A vertex with this much weight on hair or cloth belongs to no body.


@dataclass(frozen=True, eq=False)
class Segment:
    """Where a body lies in the skeleton."""

    bone: int
    part: str
    parent: int  # index of the parent's segment, or -1
    start: Array
    end: Array

    @property
    def stem(self) -> str:
        return split_part(self.part)[0]


@dataclass(frozen=True, eq=False)
class Volume:
    flesh: Array  # the points that give the body its mass
    dressed: Array  # those points, plus the objects that it wears
    laden: Array  # all of those, plus the objects that it holds
    held: list[Attachment]
    layers: dict[int, Array]  # the part of `flesh` in each mesh, if the body has several


def find_volumes(
    tree: Tree, axes: Axes, segments: list[Segment], carriers: tuple[int, ...], loose: set[int]
) -> list[Volume]:
    """Return each body's volume, without the hair, capes and skirts that swing on bones of their own."""
    skin = tree.skeleton.skin
    owners, count = np.array(carriers)[skin.bones], len(skin.points)
    shares = np.bincount(owners * count + skin.vertices, skin.weights, len(segments) * count)
    shares = shares.reshape(len(segments), count)
    members = (shares >= np.minimum(shares.max(0), _SHARED)) & (shares > 0)
    soft = np.bincount(skin.vertices, skin.weights * np.isin(skin.bones, list(loose)), count) < LOOSE_WEIGHT
    for attachment in skin.attachments:
        soft[attachment.start : attachment.stop] = False
    volumes = []
    for index, segment in enumerate(segments):
        attachments = [
            item for item in skin.attachments if carriers[item.bone] == index and item.bone not in loose
        ]
        is_hand = segment.stem == "hand" or (
            segment.stem in ("upper_arm", "forearm") and all(other.parent != index for other in segments)
        )
        volumes.append(_volume(tree, axes, segment, members[index] & soft, attachments, is_hand))
    return volumes


def long_loose_bones(tree: Tree, axes: Axes, segments: list[Segment], finishing: Finishing) -> set[int]:
    """A short ear or a fringe stays in the hull, where it weighs little, unless the artist has named it."""
    parts = {segment.bone: segment.part for segment in segments}
    framework = {above for bone in parts for above in tree.above(bone)}
    parents = {bone: tree.parents[bone] for bone in tree.order if bone not in framework}
    loose = corrected_chains(find_loose_bones(tree, parts, axes), tree.names, parents, finishing)
    starts = [
        bone
        for bone in loose
        if tree.reach[bone] > _SHORT_CHAIN * tree.size or tree.names[bone] in finishing.loose_bones
    ]
    return {bone for start in starts for bone in tree.below(start) if bone in loose}


def _volume(
    tree: Tree, axes: Axes, segment: Segment, own: Mask, attachments: list[Attachment], is_hand: bool
) -> Volume:
    points = tree.skeleton.skin.points
    soft = points[own]
    span = segment.end - segment.start
    is_covered = tree.flesh.is_body or (
        tree.flesh.is_partial and len(soft) >= 4 and np.ptp(soft @ span) > 0.4 * (span @ span)
    )
    is_skinned = len(soft) >= 4 and is_covered
    pieces = {item: outline(points[item.start : item.stop]) for item in attachments}
    longest = (0.25 if segment.stem == "hand" else 0.5) * tree.size
    held = [item for item in pieces if is_hand and (is_skinned or diameter(pieces[item]) > longest)]
    worn = [pieces[item] for item in pieces if item not in held]
    dressed = np.concatenate([outline(soft), *worn])
    flesh = dressed[: len(dressed) - sum(map(len, worn))] if is_skinned else dressed
    if segment.stem == "hand" and len(flesh) and distances(flesh, segment.start).max() > 0.2 * tree.size:
        flesh = outline(soft[distances(soft, segment.start) < 0.15 * tree.size])  # the rest is a weapon
    if len(flesh) < 4 or not is_covered:
        flesh = _invented(tree, axes, segment)
    elif np.ptp(flesh @ span) < 0.3 * (span @ span):  # a single ring of a coarse mesh
        flesh = np.concatenate([flesh, [segment.start, segment.start + 0.8 * span]])
    flesh = thickened(flesh, 0.01 * tree.size)
    dressed = np.concatenate([dressed, flesh])
    laden = np.concatenate([dressed, *(pieces[item] for item in held)])
    return Volume(flesh, dressed, laden, held, _layers(tree, segment, own))


def _layers(tree: Tree, segment: Segment, own: Mask) -> dict[int, Array]:
    """Return the points of each mesh that reaches along the body, such as the skin, a shirt and a coat."""
    skin, span = tree.skeleton.skin, segment.end - segment.start
    vertices = np.flatnonzero(own)
    meshes = np.searchsorted(skin.mesh_starts, vertices, side="right")
    layers = {mesh: skin.points[vertices[meshes == mesh]] for mesh in np.unique(meshes).tolist()}
    return {
        mesh: points
        for mesh, points in layers.items()
        if len(skin.mesh_starts) > 1 and len(points) >= 8 and np.ptp(points @ span) > 0.6 * (span @ span)
    }


def _invented(tree: Tree, axes: Axes, segment: Segment) -> Array:
    stem = segment.stem.removeprefix("front_")
    # Among real skin an invented part stays slim, so that it does not hold the skin off the floor.
    slimness = 0.5 if tree.flesh.is_body else 1.0 if axes.upright else 0.8
    width, depth = (girth * tree.size * slimness for girth in _GIRTHS.get(stem, _OTHER_GIRTH))
    start, end = segment.start, segment.end
    if stem == "head" and axes.upright and not 0.08 < norm(end - start) / tree.size < 0.4:
        end = start + axes.up * 0.11 * tree.size
    is_last = stem in ("head", "hand", "foot")
    points = sausage(start, end, width, depth, axes.left, overlap=0.1 if is_last else 0.4)
    # Nothing may start out below the soles, which stand on the floor.
    floor = (tree.cloud(tree.root) @ axes.up).min() - 0.005 * tree.size
    if stem in ("foot", "shin"):
        points = points + np.maximum(floor - points @ axes.up, 0)[:, None] * axes.up
    return points
