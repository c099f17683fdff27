"""Finds the pelvis, spine, chest and head among the bones on the midplane."""

from itertools import combinations

import numpy as np

from ..math.vectors import Array, cross, norm, reject, unit
from .hints import suggests
from .stance import Stance
from .symmetry import Pair, Symmetry
from .tree import Tree

# Where the joints typically are, from the hips (0) to the shoulders (1).
_SPINE_AT, _CHEST_AT = 0.3, 0.72


def find_pelvis(tree: Tree, hind: Pair | None, top: int) -> int:
    """The bone nearest the hips that carries both the legs and the upper body."""
    if hind is None:
        return tree.root
    fork = tree.common_ancestor(hind.base, top)
    if norm(tree.heads[fork] - hind.start) > norm(tree.heads[hind.base] - hind.start) + 0.12 * tree.size:
        return hind.base  # The rig's root is higher up the trunk, and the hips are below it.

    def cost(bone: int) -> float:
        is_bare = bone != fork and not tree.flesh.weighted[bone]
        return norm(tree.heads[bone] - hind.start) / tree.size + 0.015 * is_bare + 0.005 * (bone != fork)

    return min(tree.above(fork), key=cost)


def split_trunk(
    tree: Tree, pelvis: int, top: int, hips: Array, shoulders: Array, has_limbs: bool
) -> dict[int, str]:
    parts = {pelvis: "pelvis"}
    fork = tree.common_ancestor(pelvis, top)
    bones = tree.between(fork, top) if fork == pelvis else [fork, *tree.between(fork, top)]
    span = shoulders - hips
    heights = {bone: float((tree.heads[bone] - hips) @ span / max(span @ span, 1e-18)) for bone in bones}
    if fork != pelvis:
        # The first bone is the root of the ragdoll, so it needs a body wherever it is.
        chest = min(bones, key=lambda bone: abs(heights[bone] - _CHEST_AT))
        return parts | {fork: "spine"} | {chest: "chest"}
    if tree.flesh.is_body and not tree.flesh.weighted[bones].any():
        return parts  # bending a spine that moves no skin would pull the head and arms off a rigid torso
    floor = max(0.05, float((tree.heads[pelvis] - hips) @ span / max(span @ span, 1e-18)) + 0.02)
    bones = [bone for bone in bones if floor < heights[bone] < (1.1 if has_limbs else 0.8)]
    options = [(a, b) for a, b in combinations(bones, 2) if heights[b] - heights[a] > 0.12]
    if options:
        spine, chest = min(
            options, key=lambda pair: abs(heights[pair[0]] - _SPINE_AT) + abs(heights[pair[1]] - _CHEST_AT)
        )
        return parts | {spine: "spine", chest: "chest"}
    return parts | ({bones[0]: "chest"} if bones else {})


def _free_bones(tree: Tree, symmetry: Symmetry, stance: Stance) -> list[int]:
    """Return the bones that are neither in a limb nor above one.

    Unpaired bones off the midplane are included, because the head may be turned or tilted.
    """
    pairs = [pair for pair in (stance.hind, stance.front, *stance.other_legs) if pair]
    limbs = {line[0] for pair in pairs for line in pair.lines}
    trunk = {bone for pair in pairs for bone in tree.above(pair.base)}
    aside = [bone for start in symmetry.single if start not in limbs for bone in tree.below(start)]
    return [bone for bone in symmetry.central + aside if bone not in trunk]


def _head_evidence(tree: Tree, bone: int) -> float:
    name = tree.names[bone]
    named = 4.0 * suggests(name, "head") - 3.0 * (suggests(name, "dressing") or suggests(name, "helper"))
    is_bare = tree.flesh.is_body and not tree.flesh.fleshed[bone]
    return named - 2.5 * is_bare + (1.5 if len(tree.children[bone]) >= 2 else 0.0)


def upright_head(tree: Tree, symmetry: Symmetry, stance: Stance, hips: Array, known: int) -> int:
    """Return an upright body's head bone, or -1.

    Unless it is `known`, its joint is a little less than halfway from the shoulders to the top of the head.
    """
    if known >= 0:
        return _whole_head(tree, known, set(_free_bones(tree, symmetry, stance)))
    up, flesh = stance.up, tree.flesh
    tops = {bone: tree.top(bone, up) for bone in _free_bones(tree, symmetry, stance)}
    crown = max(tops.values(), default=-np.inf)
    base = stance.front.start if stance.front else hips + up * 0.55 * max(crown - float(hips @ up), 0)
    options = [bone for bone in tops if tops[bone] > base @ up + 0.02 * tree.size]
    if not options:
        return -1
    height = crown - float(base @ up)
    if not flesh.is_body:
        height = max(height, 0.65 * norm(base - hips))  # a head's tail says little about its size
    offsets = {bone: (tree.heads[bone] - base) / height for bone in tops}
    most_girth = max(1e-18, *(flesh.girth(bone, up) for bone in options if offsets[bone] @ up < 0.7), 0)

    def thickness(bone: int) -> float:
        return float(np.clip((flesh.girth(bone, up) / most_girth - 0.3) / 0.3, 0, 1)) * flesh.is_body

    def cost(bone: int) -> float:
        offset, children, parent = offsets[bone], tree.children[bone], tree.parents[bone]
        onward = offsets.get(children[0]) if len(children) == 1 else None
        is_neck = onward is not None and offset @ up + 0.03 < onward @ up < 0.62 and thickness(bone) < 1
        is_crown = parent in offsets and offsets[parent] @ up > 0.25 and thickness(parent) == 1
        is_double = parent in offsets and norm(offsets[parent] - offset) < 0.01
        return float(
            min((float(offset @ up - 0.38) / 0.2) ** 2, 6)
            + min((norm(reject(offset, up)) / 0.25) ** 2, 4)
            + ((crown - tops[bone]) / height / 0.3) ** 2
            + 1.5 * (is_neck + is_crown + is_double)
            - 2 * thickness(bone)
            - _head_evidence(tree, bone)
        )

    return _whole_head(tree, min(options, key=cost), set(tops))


def _whole_head(tree: Tree, head: int, free: set[int]) -> int:
    """Go up from one slice of a head that can squash and stretch, to the bone that also carries the face."""
    found = head
    for bone in tree.above(tree.parents[head]):
        if bone not in free or norm(tree.heads[bone] - tree.heads[head]) > 0.04 * tree.size:
            break
        way = tree.heads[tree.below(head)].mean(0) - tree.heads[bone]
        beside = list(set(tree.below(bone)[1:]) - set(tree.below(found)))
        on_face = [each for each in beside if (tree.heads[each] - tree.heads[bone]) @ way > 0]
        if len(on_face) >= 3 and len(on_face) > len(beside) / 2:
            found = bone
    return found


def _beyond(tree: Tree, symmetry: Symmetry, stance: Stance, start: Array, way: Array) -> list[int]:
    """Return the chain of non-limb bones that reaches furthest from `start` along `way` and upwards."""
    free = _free_bones(tree, symmetry, stance)
    ahead = [bone for bone in free if (tree.ends[bone] - start) @ way > 0]
    if not ahead:
        return []
    last = max(ahead, key=lambda bone: float((tree.ends[bone] - start) @ (way + 0.5 * stance.up)))
    last = [bone for bone in tree.line(last) if bone in free][-1]  # a nose may hang below the brow
    return [bone for bone in tree.above(last) if bone in free][::-1]


def _end_score(tree: Tree, stance: Stance, line: list[int]) -> float:
    """How much more a line looks like a neck and head than like a tail."""
    if not line:
        return -1.0
    names = [tree.names[bone] for bone in line]
    named = any(suggests(name, "head") for name in names) - any(suggests(name, "tail") for name in names)
    forks = any(len(tree.children[bone]) >= 2 for bone in line)
    rise = float(unit(tree.ends[line[-1]] - tree.heads[line[0]]) @ stance.up)
    if stance.other_legs:  # The heavier end of a spider or an insect is its abdomen.
        return 2 * named + forks - 2 * float(tree.flesh.bulk[tree.below(line[0])].sum())
    bulk = tree.flesh.bulk[line]
    swells = float(bulk[len(line) // 2 :].sum() / max(bulk.sum(), 1e-9))
    return 2 * named + forks + 0.7 * rise + swells + 4 * float(tree.flesh.bulk[tree.below(line[0])].sum())


def head_end_votes(tree: Tree, symmetry: Symmetry, stance: Stance) -> float:
    """Positive if the head is at the end that the stance calls the front."""
    assert stance.hind and stance.front
    way = unit(stance.front.start - stance.hind.start)
    ahead = _end_score(tree, stance, _beyond(tree, symmetry, stance, stance.front.start, way))
    behind = _end_score(tree, stance, _beyond(tree, symmetry, stance, stance.hind.start, -way))
    root = tree.heads[tree.root]
    rooted_behind = norm(root - stance.hind.start) < norm(root - stance.front.start)
    return ahead - behind + (0.5 if rooted_behind else -0.5)


def creature_head(tree: Tree, symmetry: Symmetry, stance: Stance) -> int:
    """Return an animal's head bone, whose joint is about a skull's length behind the nose, or -1."""
    hips = stance.hind.start if stance.hind else tree.heads[tree.root]
    start = stance.front.start if stance.front else hips
    if norm(start - hips) > 0.05 * tree.size:
        line = _beyond(tree, symmetry, stance, start, unit(start - hips))
    else:
        way = cross(symmetry.normal, stance.up)
        ends = [_beyond(tree, symmetry, stance, start, sign * way) for sign in (1, -1)]
        line = max(ends, key=lambda end: _end_score(tree, stance, end))
    if not line:
        return -1
    nose = tree.ends[line[-1]]

    def cost(bone: int) -> float:
        skull = max(norm(nose - tree.heads[bone]) / tree.size, 1e-6)
        swells = bool(tree.flesh.bulk[bone] > 1.5 * tree.flesh.bulk[tree.parents[bone]])
        return float(np.log(skull / 0.13) / 0.5) ** 2 - _head_evidence(tree, bone) - swells

    return min(line, key=cost)
