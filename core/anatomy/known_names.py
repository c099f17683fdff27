"""Recognises the limbs and the head by the names that well-known tools give them.

Unlike a hint, a whole set of such names decides. It must agree with the hierarchy and the bones' lengths, so
a helper called `knee.L` or a `Leg` that is really the shin does not mislead.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

from ..math.vectors import norm
from .hints import name_words
from .parts import ARM_PARTS, LEG_PARTS, SIDES
from .tree import Tree

# For each part, the surest names come first. A later one counts only if a limb has none of those.
_NAMES = {
    "upper_arm": ("up(per)?arm|armup(per)?|shldr|humerus|biceps?|上腕", "arm|腕", "shoulder"),
    "forearm": ("(fore|lo|low|lower)arm|armlow(er)?|elbow|radius|ひじ|肘",),
    "hand": ("wrist|手首", "hand"),
    "thigh": ("thigh|up(per)?leg|legup(per)?|femur", "leg|足", "hip"),
    "shin": ("shin|calf|(lo|low|lower)leg|leglow(er)?|knee|tibia|ひざ|膝", "leg"),
    "foot": ("ankle|足首", "foot"),
    "head": ("head|頭",),
}
_SIDES = {"l": "L", "left": "L", "左": "L", "r": "R", "right": "R", "右": "R"}
_SIDED = re.compile("(?P<side>left|right|l|r|左|右)(?P<rest>.+)")
_FILLERS = {"def", "deform", "bend", "bone", "joint", "jnt", "bind", "bn", "skin", "c", "d"}
_MOST_UNEQUAL = 2.5  # the ratio between the two halves of a limb

Ranks = dict[
    str, dict[int, int]
]  # for each part, the bones that are named like it, and how surely: 0 is best


@dataclass(frozen=True)
class KnownBones:
    """Each limb is its upper part, its lower part, and its hand or foot if it has one. The left is first."""

    arms: list[list[int]]  # both or none
    legs: list[list[int]]
    head: int  # or -1
    is_stated: bool  # The file itself says that this is a humanoid.


def find_known_bones(tree: Tree) -> KnownBones:
    stated = tree.skeleton.humanoid_names
    # Whatever comes before the part's own name is a prefix, such as `mixamorig` or `Bip01`.
    by_prefix: dict[tuple[str, ...], Ranks] = defaultdict(lambda: defaultdict(dict))
    for bone in tree.order:
        for prefix, part, rank in _meanings((stated or tree.names)[bone]):
            by_prefix[prefix][part][bone] = rank
    ranks: Ranks = max(by_prefix.values(), key=len, default=defaultdict(dict))
    arms, legs = (
        limbs if all(limbs := [_limb(tree, ranks, stems, side) for side in SIDES]) else []
        for stems in (ARM_PARTS, LEG_PARTS)
    )
    trunk = {bone for limb in arms + legs for bone in tree.above(limb[0])}
    head = next((bone for bone in ranks["head"] if bone not in trunk), -1) if arms and legs else -1
    return KnownBones(arms, legs, head, is_stated=bool(stated and arms and legs))


def _meanings(name: str) -> list[tuple[tuple[str, ...], str, int]]:
    """Return each way to read a name as a prefix and a part, with the rank of that name for the part."""
    words = [word for word in name_words(name).split() if word not in _FILLERS]
    side = next((_SIDES[word] for word in words if word in _SIDES), "")
    words = [word for word in words if word not in _SIDES]
    found = []
    for start in range(max(len(words) - 2, 0), len(words)):
        text = "".join(words[start:])
        readings = [(side, text)]
        if not side and (match := _SIDED.fullmatch(text)):
            readings.append((_SIDES[match["side"]], match["rest"]))
        found += [
            (tuple(words[:start]), f"{stem}.{its_side}" if its_side else stem, rank)
            for its_side, rest in readings
            for stem, patterns in _NAMES.items()
            for rank, pattern in enumerate(patterns)
            if (stem == "head") != bool(its_side) and re.fullmatch(pattern, rest)
        ]
    return found


def _limb(tree: Tree, ranks: Ranks, stems: tuple[str, ...], side: str) -> list[int]:
    uppers, lowers, ends = (ranks[f"{stem}.{side}"] for stem in stems)
    # The ranks list parents first, so the first piece of a split bone wins a tie.
    for lower in sorted(lowers, key=lowers.__getitem__):
        above, below = list(tree.above(tree.parents[lower])), tree.below(lower)[1:]
        upper = min((bone for bone in uppers if bone in above), key=uppers.__getitem__, default=-1)
        end = min((bone for bone in ends if bone in below), key=ends.__getitem__, default=-1)
        # A `shoulder` or a `hip` with another bone after it is the collarbone or the pelvis.
        if upper < 0 or (uppers[upper] == 2 and upper != above[0]) or (end < 0 and below):
            continue
        first = norm(tree.heads[lower] - tree.heads[upper])
        second = norm((tree.heads[end] if end >= 0 else tree.ends[lower]) - tree.heads[lower])
        if max(first, second) < _MOST_UNEQUAL * min(first, second):
            return [upper, lower, end] if end >= 0 else [upper, lower]
    return []
