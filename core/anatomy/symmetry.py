"""Finds the body's plane of symmetry (the midplane), and the pairs of limbs on either side of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..math.vectors import Array, distances, norm, unit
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


def find_symmetry(tree: Tree, thighs: Sequence[int] = ()) -> Symmetry:
    """If the two `thighs` are known, the midplane lies between them."""
    matches = _matching_limbs(tree)
    plane = _midplane(tree, matches)
    if thighs and (apart := _first_apart(tree, *thighs)):
        across = unit(apart[0] - apart[1])
        plane = plane if plane and abs(plane[1] @ across) > 0.9 else ((apart[0] + apart[1]) / 2, across)
    if plane is None:
        return Symmetry(tree.heads[tree.root], np.array([1.0, 0, 0]), [], list(tree.order), [])
    found = Symmetry(*plane, pairs=[], central=[tree.root], single=[])
    trunk = {bone for a, _ in matches for bone in tree.above(tree.parents[a])}
    unpaired: list[int] = []
    for bone in found.central:
        own = [match for match in matches if tree.parents[match[0]] == bone]
        for a, b in own:
            p, q = _first_apart(tree, a, b) or (tree.heads[a], tree.heads[b])
            found.pairs.append(make_pair(tree, found, *((a, b) if (p - q) @ found.normal > 0 else (b, a))))
        children = [child for child in tree.children[bone] if not any(child in match for match in own)]
        paired = _pair_up(tree, found, [child for child in children if child not in trunk])
        for child in children:
            if child not in paired:
                is_off = child not in trunk and abs(found.offsets(tree.heads[child])) > 0.008 * tree.size
                (unpaired if is_off and _side(tree, found, child) else found.central).append(child)
    paired = _pair_up(tree, found, unpaired)
    found.single.extend(bone for bone in unpaired if bone not in paired)
    return found


def _matching_limbs(tree: Tree) -> list[tuple[int, int]]:
    """Find pairs of sibling limbs whose bone lengths match each other and no third limb.

    Comparing lengths works in any pose.
    """
    matches: list[tuple[int, int]] = []
    matched: set[int] = set()
    shortest = max(0.15 * tree.size, 0.25 * tree.reach[tree.root])  # longer than any finger
    for parent in tree.order:
        if parent in matched:
            matched.update(tree.children[parent])
            continue
        lengths = {}
        for bone in tree.children[parent]:
            if tree.reach[bone] > shortest and len(line := tree.line(bone)) >= 3:
                lengths[bone] = distances(tree.heads[line[1:4]], tree.heads[line[:-1][:3]])
        alike = [
            (a, b)
            for a, b in combinations(lengths, 2)
            if len(lengths[a]) == len(lengths[b])
            and np.abs(lengths[a] - lengths[b]).sum() < 0.01 * lengths[a].sum()
        ]
        members = [bone for match in alike for bone in match]
        for match in alike:
            if all(members.count(bone) == 1 for bone in match):
                matches.append(match)
                matched.update(match)
        for a, b in combinations(lengths, 2):
            if tree.counts[a] == tree.counts[b]:
                # These are probably limbs too, so do not look for pairs among their fingers.
                matched.update((a, b))
    return matches


def _first_apart(tree: Tree, a: int, b: int) -> tuple[Array, Array] | None:
    spots = zip(tree.points(tree.line(a)), tree.points(tree.line(b)), strict=False)
    return next(((p, q) for p, q in spots if norm(p - q) > 0.03 * tree.size), None)


def _like_siblings(tree: Tree) -> list[tuple[int, int]]:
    guesses = []
    for siblings in tree.children.values():
        longest = sorted(siblings, key=lambda bone: -tree.reach[bone])[:10]
        for a, b in combinations(longest, 2):
            likeness = tree.reach[b] / max(tree.reach[a], 1e-9)
            alike = tree.counts[a] == tree.counts[b]
            if likeness > 0.4 and tree.reach[b] > 0.08 * tree.size:
                guesses.append((tree.reach[b] * likeness**2 * (1 if alike else 0.5), a, b))
    return [(a, b) for _, a, b in sorted(guesses, reverse=True)[:_PLANES_TRIED]]


def _midplane(tree: Tree, matches: list[tuple[int, int]]) -> tuple[Array, Array] | None:
    """Of the planes between siblings of similar length, return the one that mirrors the skeleton best."""
    joints = tree.heads[tree.order]
    weights = np.sqrt(np.minimum(distances(tree.ends[tree.order], joints) / tree.size, 0.25))
    best, plane = 0.0, None
    for a, b in matches + _like_siblings(tree):
        apart = _first_apart(tree, a, b)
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
        score += 1.0 if (a, b) in matches else 0.0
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
    start, end = (starts[0] + starts[1]) / 2, (ends[0] + ends[1]) / 2
    if abs(tree.reach[a] - tree.reach[b]) > 0.15 * tree.reach[a]:
        end = ends[tree.reach[b] < tree.reach[a]]  # the longer side ends in a weapon
    return Pair(
        lines=lines,
        base=tree.common_ancestor(tree.parents[a], tree.parents[b]),
        start=start - symmetry.offsets(start) * symmetry.normal,
        end=end - symmetry.offsets(end) * symmetry.normal,
        reach=min(tree.reach[a], tree.reach[b]),
    )
