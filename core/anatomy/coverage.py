"""Finds the bones that lie outside the visible skin, such as the legs of a character in a hidden cage."""

from collections.abc import Mapping

import numpy as np

from ..math.vectors import Array, Mask
from .parts import split_part
from .tree import Tree

_MARGIN = 0.03  # of the body's size


def outside_skin(tree: Tree, points: Array) -> Mask:
    """Return which points are outside the bounding box of every bone's skin."""
    skin, count = tree.skeleton.skin, len(tree.names)
    low, high = np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
    firm = skin.weights >= 0.2
    np.minimum.at(low, skin.bones[firm], skin.points[skin.vertices[firm]])
    np.maximum.at(high, skin.bones[firm], skin.points[skin.vertices[firm]])
    used, margin = np.isfinite(low[:, 0]), _MARGIN * tree.size
    inside = (points[:, None] > low[used] - margin) & (points[:, None] < high[used] + margin)
    return ~inside.all(2).any(1)


def may_be_partial(tree: Tree) -> bool:
    """A quick test of whether some deform bones move no skin and lie outside it."""
    skeleton = tree.skeleton
    bare = np.array(skeleton.deform) & ~tree.flesh.weighted
    if not tree.flesh.is_body or not bare.any():
        return False
    return bool(outside_skin(tree, (skeleton.heads[bare] + skeleton.tails[bare]) / 2).any())


def main_parts(parts: Mapping[int, str]) -> list[int]:
    """Return the bones of the trunk, the head and the limbs."""
    return [bone for bone, part in parts.items() if split_part(part)[0] not in ("tail", "wing", "neck")]


def uncovered(tree: Tree, bones: list[int]) -> list[int]:
    """Return those of the tree's bones that move no skin and have none around them."""
    outside = outside_skin(tree, (tree.heads[bones] + tree.ends[bones]) / 2)
    return [bone for bone, out in zip(bones, outside, strict=True) if out and not tree.flesh.weighted[bone]]
