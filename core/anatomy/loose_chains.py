"""Finds the chains of bones that hang from the body: hair, ears, tails, capes and skirts."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum

import numpy as np

from ..math.vectors import distances, unit
from ..model.finishing import Finishing
from .hints import name_words
from .parts import split_part
from .stance import Axes
from .tree import Tree


class ChainKind(StrEnum):
    HAIR = "hair"
    CLOTH = "cloth"
    EAR = "ear"
    TAIL = "tail"


_NAMES = {
    ChainKind.HAIR: r"\b(?:\w*(?<!c)hairs?|(?:pony|pig|twin) ?tails?|braids?|plaits?|bangs?|bunch(?:es)?"
    r"|ahoge|dreads?|dreadlocks?|mane|beard)\b|髪|ツインテ|ポニテ",
    ChainKind.CLOTH: r"\b(?:skirt|cape|cloak|mantle|coat|coattail|robe|dress|cloth|loincloth|apron|tabard"
    r"|scarf|sash|ribbon|veil|tassel)s?\b|スカート|マント|リボン",
    ChainKind.EAR: r"\b(?:ears?|antenna[es]?)\b|耳",
    ChainKind.TAIL: r"\btail\b|尻尾|しっぽ",
}
_FIRM = (
    r"\b(?:head|neck|spine|jaw|chin|mouth|nose|tongue|teeth|lip|brow|lid|cheek|horn|antler|tusk|wing|breast"
    r"|bust|belly|stomach|ribcage|shoulder|clavicle|\w*arm|hand|\w*leg|thigh|foot|twist|fix|weapon|sword"
    r"|shield|gun|bow|quiver|prop|hat|helmet|\w*pack|bag|satchel|pouch|holster|scabbard|sheath)s?\b"
)
_HOSTS = ("pelvis", "spine", "chest", "neck", "head")
_SHORTEST = 0.04  # of the body's size
_SHORTEST_UNNAMED = 0.1
_BULKY = 0.025  # of the body's size: the least spread of a pack's skin, in its thinnest direction
_OUTSIDE = 2.4  # standard deviations from the middle of a bone's skin. Its surface is at about 1.7.


def named_kind(name: str) -> ChainKind | None:
    """The kind of chain that a bone's name suggests."""
    words = name_words(name)
    return next((kind for kind, pattern in _NAMES.items() if re.search(pattern, words)), None)


def find_loose_bones(tree: Tree, parts: Mapping[int, str], axes: Axes) -> dict[int, ChainKind]:
    """Return every bone of the tree that belongs to a loose chain, parents first, with the chain's kind.

    These are the hair, cloth and ears whose names say what they are, tails that are no body part, and chains
    with any name that hang from the head or the trunk. A chain never has a body part in it or below it.
    """
    body = {above for bone in parts if bone in tree.parents for above in tree.above(bone)}
    body.update(tree.roots)
    found: dict[int, ChainKind] = {}
    hubs: dict[int, ChainKind | None] = {}
    for bone in tree.order:
        parent = tree.parents[bone]
        if parent in found:
            found[bone] = found[parent]
            continue
        if bone in body:
            continue
        kind = named_kind(tree.names[bone]) or hubs.get(parent)
        if len(tree.children[bone]) > 1:  # It holds several strands, as a scalp or a waistband does.
            if kind or (parent in body and not _is_firm(tree, [bone])):
                hubs[bone] = kind
        elif kind is ChainKind.TAIL and _host(tree, parts, bone) == "tail":
            continue
        elif kind and _sticks_out(tree, bone, _SHORTEST) and not _holds_limbs(tree, bone):
            found[bone] = kind
        elif not kind and (parent in body or parent in hubs):
            host = _host(tree, parts, bone)
            if host in _HOSTS and _hangs(tree, bone, axes, on_head=host == "head"):
                found[bone] = ChainKind.HAIR if host == "head" else ChainKind.CLOTH
    return found


def corrected_chains(
    found: Mapping[int, str], names: Sequence[str], parents: Mapping[int, int], settings: Finishing
) -> dict[int, ChainKind]:
    """The loose bones after the artist's corrections, parents first. The nearest correction above counts.

    `parents` lists, parents first, only the bones that may swing: those that lead to no hitbox.
    """
    loose: dict[int, ChainKind] = {}
    corrected: dict[int, ChainKind | None] = {}
    for bone, parent in parents.items():
        if names[bone] in settings.loose_bones:
            corrected[bone] = named_kind(names[bone]) or ChainKind.HAIR
        elif names[bone] in settings.firm_bones:
            corrected[bone] = None
        elif parent in corrected:
            corrected[bone] = corrected[parent]
        if kind := corrected.get(bone, found.get(bone)):
            loose[bone] = ChainKind(kind)
    return loose


def _host(tree: Tree, parts: Mapping[int, str], bone: int) -> str:
    return next((split_part(parts[above])[0] for above in tree.above(bone) if above in parts), "")


def _is_firm(tree: Tree, bones: list[int]) -> bool:
    return any(re.search(_FIRM, name_words(tree.names[bone])) for bone in bones)


def _holds_limbs(tree: Tree, bone: int) -> bool:
    """Whether the name misleads, as it does in a rig where every bone begins with "Cloak"."""
    return tree.counts[bone] > 0.5 * len(tree.order) or all(
        named_kind(tree.names[above]) for above in tree.above(bone)
    )


def _sticks_out(tree: Tree, bone: int, shortest: float) -> bool:
    """Whether the chain is long enough to swing, and ends outside the skin that it grows from."""
    cloud, flesh = tree.cloud(bone), tree.flesh
    reaches = distances(cloud, tree.heads[bone])
    if reaches.max() < shortest * tree.size:
        return False
    host = next((above for above in tree.above(tree.parents[bone]) if flesh.fleshed[above]), -1)
    if host < 0 or tree.counts[bone] > 2:
        return True
    offset = cloud[reaches.argmax()] - flesh.centres[host]
    spread = flesh.covariances[host] + (0.005 * tree.size) ** 2 * np.eye(3)
    return bool(offset @ np.linalg.solve(spread, offset) > _OUTSIDE**2)


def _hangs(tree: Tree, bone: int, axes: Axes, *, on_head: bool) -> bool:
    """Whether a chain is shaped like hair or cloth. Horns point up, a jaw forwards, and a pack is thick."""
    line = tree.line(bone)
    if len(line) < 2 or _is_firm(tree, tree.below(bone)) or not _sticks_out(tree, bone, _SHORTEST_UNNAMED):
        return False
    direction = unit(tree.ends[line[-1]] - tree.heads[bone])
    if on_head:
        return bool(direction @ axes.up < 0.2 and direction @ axes.forward < 0.4)
    thickness = np.sqrt(np.abs(np.linalg.eigvalsh(tree.flesh.covariances[line])[:, 0])).max()
    return bool(direction @ axes.up < -0.5 and thickness < _BULKY * tree.size)
