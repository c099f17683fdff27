"""Corrects what would mislead the reading. Only the plain skeleton is changed, and never the artist's rig."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..math.transforms import inverted, moved, swing
from ..math.vectors import Array, diameter, distances, norm, segment_distances, unit
from .skeleton import Skeleton
from .stance import Stance
from .tree import Tree

_OTHER_UNIT = 2.5  # the least ratio of a typical bone's length to the distance that it spans
_FAR = 0.1  # of the skin's size


def with_true_lengths(skeleton: Skeleton) -> Skeleton:
    """Rescale the bones' lengths if an importer has guessed them all in another unit than the joints'."""
    parents = np.array(skeleton.parents)
    children = np.flatnonzero(parents >= 0)
    spans = distances(skeleton.heads[children], skeleton.heads[parents[children]])
    counts = np.bincount(parents[children], minlength=len(parents))[parents[children]]
    in_chain = (counts == 1) & (spans > 1e-3 * spans.max(initial=0))
    ratios = skeleton.lengths[parents[children[in_chain]]] / spans[in_chain]
    if len(ratios) < 4 or (ratio := float(np.median(ratios))) < _OTHER_UNIT:
        return skeleton
    return replace(skeleton, lengths=skeleton.lengths / ratio)


def without_unbound_bones(skeleton: Skeleton) -> Skeleton:
    """Make controls of the bones whose rest position is far from the skin, although the pose has them in it.

    An FBX file may have a bind pose only for the bones with weights. The importer then puts the others
    anywhere.
    """
    skin, count = skeleton.skin, len(skeleton.names)
    weighted = np.bincount(skin.bones, minlength=count) > 0
    # Each bone without weights is compared with a bone below it that has some, or else with one above it.
    guides = np.where(weighted, np.arange(count), -1)
    for bone, parent in reversed(list(enumerate(skeleton.parents))):
        if parent >= 0 and not weighted[parent] and guides[bone] >= 0:
            guides[parent] = guides[bone]
    for bone, parent in enumerate(skeleton.parents):
        if parent >= 0 and guides[bone] < 0:
            guides[bone] = guides[parent]
    bare = np.flatnonzero(np.array(skeleton.deform) & ~weighted & (guides >= 0))
    if not len(bare):
        return skeleton
    posed = moved(
        skeleton.rest[guides[bare]] @ inverted(skeleton.pose[guides[bare]]), skeleton.pose[bare, :3, 3]
    )
    far = _FAR * diameter(skin.points)
    unbound = {
        bone
        for bone, head, shown in zip(bare.tolist(), skeleton.heads[bare], posed, strict=True)
        if norm(head - shown) > far
        and distances(skin.points, shown).min() < far < distances(skin.points, head).min()
    }
    deform = tuple(deforms and bone not in unbound for bone, deforms in enumerate(skeleton.deform))
    return replace(skeleton, deform=deform) if unbound else skeleton


def with_chains_outwards(tree: Tree, stance: Stance) -> Skeleton | None:
    """Return the skeleton with every chain running away from the body, or None if they all do already.

    A joint is planned at the head of its bone, so a tail that runs from its tip to the body could not bend.
    """
    skeleton, parents = tree.skeleton, list(tree.skeleton.parents)
    joints = {bone: skeleton.tails[bone] for bone in _pointing_inwards(tree)}
    for line in _hung_by_the_tip(tree):
        for inner, outer in pairwise([tree.parents[line[0]], *reversed(line)]):
            parents[outer], joints[outer] = inner, skeleton.tails[outer]
    if chain := _from_body_to_root(tree, stance):
        above = parents[chain[-1]]
        while above >= 0 and above not in chain:
            above = parents[above]
        parents[chain[0]] = parents[chain[-1]] if above < 0 else -1
        for inner, outer in pairwise(chain):
            parents[outer], joints[outer] = inner, tree.heads[inner]
    return replace(_turned(skeleton, joints), parents=tuple(parents)) if joints else None


def _turned(skeleton: Skeleton, joints: dict[int, Array]) -> Skeleton:
    """Return the skeleton with these bones starting at the given joints, and ending at their old heads."""
    rest, pose, lengths = skeleton.rest.copy(), skeleton.pose.copy(), skeleton.lengths.copy()
    for bone, joint in joints.items():
        span, old = skeleton.heads[bone] - joint, skeleton.rest[bone]
        rest[bone, :3, :3] = swing(old[:3, 1], unit(span), old[:3, 0]) @ old[:3, :3]
        rest[bone, :3, 3], lengths[bone] = joint, norm(span)
        pose[bone] = pose[bone] @ np.linalg.inv(old) @ rest[bone]
    return replace(skeleton, rest=rest, pose=pose, lengths=lengths)


def _pointing_inwards(tree: Tree) -> set[int]:
    """Return the chains that are parented from the body outwards, but whose bones point at their parents."""
    heads, tails = tree.heads, tree.skeleton.tails

    def ends_at_parent(bone: int) -> bool:
        parent, length = tree.parents[bone], tree.skeleton.lengths[bone]
        return bool(
            parent >= 0 and length > 0.02 * tree.size and norm(tails[bone] - heads[parent]) < 0.02 * length
        )

    found = set()
    for bone in filter(ends_at_parent, tree.order):
        parent = tree.parents[bone]
        base = tree.parents[parent]
        if base < 0 or len(tree.children[parent]) > 1:
            continue
        far, near = (
            segment_distances(end, heads[[base]], tails[[base]])[0] for end in (heads[parent], tails[parent])
        )
        if near < 0.5 * far:
            found |= {bone, parent}
    return found


def _hung_by_the_tip(tree: Tree) -> list[list[int]]:
    """Return the chains that start far from their parent and lead back to it, as Rigify's tails do."""
    found: list[list[int]] = []
    for bone in tree.order:
        host, line = tree.parents[bone], tree.line(bone)
        if host < 0 or len(tree.children[host]) < 2 or not 2 < len(line) == tree.counts[bone]:
            continue
        far, near = (
            norm(end - tree.heads[host]) for end in (tree.heads[bone], tree.skeleton.tails[line[-1]])
        )
        if far > 0.12 * tree.size and near < 0.25 * far:
            found.append(line)
    return found


def _from_body_to_root(tree: Tree, stance: Stance) -> list[int]:
    """If the rig's root is the tip of a tail or a neck, return the bones from the trunk to that root."""
    if stance.hind is None:
        return []
    pairs = [pair for pair in (stance.hind, stance.front, *stance.other_legs) if pair]
    first = min(pairs, key=lambda pair: len(list(tree.above(pair.base))))
    fork = first.base
    for pair in pairs:
        fork = tree.common_ancestor(fork, pair.base)
    line = list(tree.above(fork))
    chain = line[min(range(len(line)), key=lambda k: norm(tree.heads[line[k]] - first.start)) :]
    span = tree.heads[chain[-1]] - tree.heads[chain[0]]
    if len(chain) < 3 or norm(span) < 0.12 * tree.size or abs(unit(span) @ stance.up) > 0.9:
        return []
    moves_skin = tree.flesh.weighted[chain[1:]].all() or not tree.flesh.is_body
    has_length = all(norm(tree.heads[a] - tree.heads[b]) > 1e-3 * tree.size for a, b in pairwise(chain))
    return chain if moves_skin and has_length else []
