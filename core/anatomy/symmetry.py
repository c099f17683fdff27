"""Finds the body's midplane, and the limbs that come in pairs about it."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from .geometry import distances, norm, unit
from .skeleton import Array
from .tree import Tree

_PLANES_TRIED = 8


@dataclass(frozen=True, eq=False)
class Pair:
    """Two lines of bones, from the trunk to the tips; the first is on the side that the normal points to."""

    lines: tuple[list[int], list[int]]
    base: int  # the trunk bone they grow from
    start: Array  # midway between their first joints off the midplane
    end: Array  # their tip, on the midplane
    reach: float


@dataclass(frozen=True, eq=False)
class Symmetry:
    origin: Array
    normal: Array
    pairs: list[Pair]
    central: list[int]  # the bones on the midplane, parents first
    single: list[int]  # the first bones of side branches that have no partner

    def offsets(self, points: Array) -> Array:
        return (points - self.origin) @ self.normal


def find_symmetry(tree: Tree) -> Symmetry:
    plane = _midplane(tree)
    if plane is None:
        return Symmetry(tree.heads[tree.root], np.array([1.0, 0, 0]), [], list(tree.order), [])
    found = Symmetry(*plane, pairs=[], central=[tree.root], single=[])
    unpaired: list[int] = []
    for bone in found.central:
        children = tree.children[bone]
        paired = _pair_up(tree, found, children)
        for child in children:
            if child not in paired:
                aside = abs(found.offsets(tree.heads[child])) > 0.008 * tree.size and _side(
                    tree, found, child
                )
                (unpaired if aside else found.central).append(child)
    paired = _pair_up(tree, found, unpaired)
    found.single.extend(bone for bone in unpaired if bone not in paired)
    return found


def _midplane(tree: Tree) -> tuple[Array, Array] | None:
    """Of the planes between two siblings of like length, the one that mirrors the most of the skeleton."""
    guesses = []
    for siblings in tree.children.values():
        longest = sorted(siblings, key=lambda bone: -tree.reach[bone])[:10]
        for a, b in combinations(longest, 2):
            likeness = tree.reach[b] / max(tree.reach[a], 1e-9)
            alike = tree.counts[a] == tree.counts[b]
            if likeness > 0.4 and tree.reach[b] > 0.08 * tree.size:
                guesses.append((tree.reach[b] * likeness**2 * (1 if alike else 0.5), a, b))
    joints = tree.heads[tree.order]
    weights = np.sqrt(np.minimum(distances(tree.ends[tree.order], joints) / tree.size, 0.25))
    best, plane = 0.0, None
    for _, a, b in sorted(guesses, reverse=True)[:_PLANES_TRIED]:
        spots = zip(tree.points(tree.line(a)), tree.points(tree.line(b)), strict=False)
        apart = next(((p, q) for p, q in spots if norm(p - q) > 0.03 * tree.size), None)
        if apart is None:
            continue
        origin, normal = (apart[0] + apart[1]) / 2, unit(apart[0] - apart[1])
        if abs((tree.heads[tree.parents[a]] - origin) @ normal) > 0.04 * tree.size:
            continue
        offsets = (joints - origin) @ normal
        aside = np.abs(offsets) > 0.01 * tree.size
        mirrored = joints[aside] - 2 * offsets[aside, None] * normal
        misses = np.linalg.norm(mirrored[:, None] - joints, axis=2).min(1, initial=np.inf)
        score = 1e-6 + weights[aside] @ np.exp(-misses / (0.015 * tree.size))
        if score > best:
            best, plane = score, (origin, normal)
    return plane


def _side(tree: Tree, symmetry: Symmetry, bone: int) -> int:
    """1 or -1 for a branch that keeps to one side, and 0 for one that is on the midplane or forks."""
    offsets = symmetry.offsets(tree.cloud(bone)) / tree.size
    own = float(symmetry.offsets(tree.heads[bone])) / tree.size
    if abs(own) > 0.025:
        return 1 if own > 0 else -1
    if offsets.max() > 0.02 and offsets.min() > -0.25 * offsets.max():
        return 1
    return -1 if offsets.min() < -0.02 and offsets.max() < -0.25 * offsets.min() else 0


def _pair_up(tree: Tree, symmetry: Symmetry, bones: list[int]) -> set[int]:
    """Add the pairs among the branches to `symmetry`, and return their first bones."""
    if len(bones) < 2:
        return set()
    sides = {bone: _side(tree, symmetry, bone) for bone in bones}
    options = []
    for a in (bone for bone in bones if sides[bone] > 0):
        mirrored = tree.heads[a] - 2 * symmetry.offsets(tree.heads[a]) * symmetry.normal
        for b in (bone for bone in bones if sides[bone] < 0):
            short, long = sorted((tree.reach[a], tree.reach[b]))
            miss = norm(mirrored - tree.heads[b])
            if miss < 0.06 * tree.size and short > 0.3 * long:
                options.append((miss + 0.2 * (long - short), a, b))
    paired: set[int] = set()
    for _, a, b in sorted(options):
        if paired.isdisjoint((a, b)):
            paired |= {a, b}
            symmetry.pairs.append(make_pair(tree, symmetry, a, b))
    return paired


def make_pair(tree: Tree, symmetry: Symmetry, a: int, b: int) -> Pair:
    lines = (tree.line(a), tree.line(b))
    starts, ends = [], []
    for line in lines:
        points = tree.points(line)
        aside = np.abs(symmetry.offsets(points[:-1]))
        starts.append(points[int((aside > min(0.025 * tree.size, 0.35 * aside.max())).argmax())])
        ends.append(points[-1])
    # The longer side may end in a weapon.
    start, end = (starts[0] + starts[1]) / 2, ends[tree.reach[b] < tree.reach[a]]
    return Pair(
        lines=lines,
        base=tree.common_ancestor(tree.parents[a], tree.parents[b]),
        start=start - symmetry.offsets(start) * symmetry.normal,
        end=end - symmetry.offsets(end) * symmetry.normal,
        reach=min(tree.reach[a], tree.reach[b]),
    )
