"""Names the parts of any rig from its structure, joint positions, skin, names and pose."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..errors import InputError
from ..math.transforms import basis, inverted, rigid
from ..math.vectors import Array, Mask, cross, norm, reject, unit
from .hierarchy import build_tree
from .hints import suggests
from .known_names import KnownBones, find_known_bones
from .limbs import Cost, arm_cost, creature_cost, leg_cost, past_cuff, split_chain, split_limbs
from .parts import ARM_PARTS, FRONT_LEG_PARTS, LEG_PARTS, BodyKind, split_part
from .repairs import with_chains_outwards, with_true_lengths, without_unbound_bones
from .skeleton import Skeleton
from .skin_stats import measure_flesh
from .stance import Axes, Stance, facing_votes, find_stance
from .symmetry import Pair, Symmetry, find_symmetry
from .tree import Tree
from .trunk import creature_head, find_pelvis, head_end_votes, split_trunk, upright_head

_MARGIN = 0.03  # of the body's size, by which a bone may lie outside the skin


@dataclass(frozen=True, eq=False)
class Anatomy:
    tree: Tree
    axes: Axes
    parts: dict[int, str]
    facing_votes: float = np.inf  # how clearly the rig shows which way it faces
    to_rest: Array | None = None  # per bone, from the pose that `tree` was read in, unless it is at rest

    def tree_with(self, bones: Collection[int]) -> Tree:
        """The tree, built again if it lacks any of these bones, as when the artist tags a control."""
        tree = self.tree
        return tree if tree.parents.keys() >= set(bones) else build_tree(tree.skeleton, tree.flesh, bones)


def read_anatomy(skeleton: Skeleton, kind: BodyKind = BodyKind.AUTOMATIC) -> dict[str, str]:
    """The bones that should be hitboxes, each with the name of its part, in the skeleton's order."""
    parts = read_figure(skeleton, kind).parts
    return {skeleton.names[bone]: parts[bone] for bone in sorted(parts)}


def read_as_tagged(skeleton: Skeleton, tagged: Mapping[int, str]) -> Anatomy:
    """Return the reading that the tags agree with best, because the artist may have chosen its kind."""
    figure = read_figure(skeleton, BodyKind.AUTOMATIC)
    if figure.parts == tagged:
        return figure

    def differences(other: Anatomy) -> int:
        found, chosen = (
            {(bone, split_part(part)[0]) for bone, part in each.items()} for each in (other.parts, tagged)
        )
        return len(found ^ chosen)

    return min((read_figure(skeleton, kind) for kind in BodyKind), key=differences)


@lru_cache(maxsize=8)  # Tagging and then planning usually ask about the same skeleton.
def read_figure(skeleton: Skeleton, kind: BodyKind = BodyKind.AUTOMATIC) -> Anatomy:
    if not skeleton.names:
        raise InputError("The armature has no bones. Add some, or choose the character's own armature.")
    if kind is not BodyKind.AUTOMATIC:
        found = read_figure(skeleton, BodyKind.AUTOMATIC)
        if found.axes.upright == (kind is BodyKind.HUMANOID):
            return found
    skeleton = without_unbound_bones(with_true_lengths(skeleton))
    figure = _read(skeleton, kind, partial=False)
    if _may_be_partial(figure.tree):
        # The bones alone may show limbs or a head that the visible skin does not reach.
        whole = _read(skeleton, kind, partial=True)
        bones = main_parts(whole.parts)
        bare, gained = len(uncovered(whole.tree, bones)), len(bones) - len(main_parts(figure.parts))
        if bare and (gained > 0 or (gained == 0 and bare > len(bones) / 4)):
            return whole
    return figure


def _read(skeleton: Skeleton, kind: BodyKind, *, partial: bool, may_turn: bool = True) -> Anatomy:
    flesh = measure_flesh(skeleton)
    tree = build_tree(skeleton, replace(flesh, is_body=False, is_partial=True, span=0) if partial else flesh)
    known = find_known_bones(tree)
    kind = BodyKind.HUMANOID if known.is_stated and kind is BodyKind.AUTOMATIC else kind
    symmetry = find_symmetry(tree, [leg[0] for leg in known.legs])
    stance = find_stance(tree, symmetry, known, kind)
    if kind is not BodyKind.ANIMAL and _is_folded_person(tree, known, stance):
        return _read_in_pose(tree, known)
    if may_turn and (turned := with_chains_outwards(tree, stance)):
        return _read(turned, kind, partial=partial, may_turn=False)
    if stance.hind is None and stance.front is None:
        return _read_limbless(tree, stance.up)
    if not stance.front_stands:
        return _read_limbed(tree, symmetry, stance, known)
    votes = head_end_votes(tree, symmetry, stance)
    if votes < 0:
        stance = replace(stance, hind=stance.front, front=stance.hind, other_legs=stance.other_legs[::-1])
    return replace(_read_limbed(tree, symmetry, stance, known), facing_votes=abs(votes))


def _is_folded_person(tree: Tree, known: KnownBones, stance: Stance) -> bool:
    """Whether these are a person's bones without skin, in a rest pose that no body could take.

    Many capture files have such a one, in which every bone points along the same axis.
    """
    if tree.flesh.is_body or not (known.arms and known.legs):
        return False
    shoulders, hips = (
        unit(tree.heads[left[0]] - tree.heads[right[0]]) for left, right in (known.arms, known.legs)
    )
    is_animal = stance.front_stands or any(suggests(tree.names[bone], "tail") for bone in tree.order)
    return bool(shoulders @ hips < 0.5) or not (stance.upright or is_animal)


def _read_in_pose(at_rest: Tree, known: KnownBones) -> Anatomy:
    skeleton = replace(at_rest.skeleton, rest=rigid(at_rest.skeleton.pose))
    tree = build_tree(skeleton, measure_flesh(skeleton), at_rest.order)
    symmetry = find_symmetry(tree, [leg[0] for leg in known.legs])
    stance = replace(find_stance(tree, symmetry, known, BodyKind.HUMANOID), wings=[])
    # In a stride or a crawl the feet may point anywhere, so the names alone say which side is the left.
    facing = float((tree.heads[known.legs[0][0]] - tree.heads[known.legs[1][0]]) @ symmetry.normal)
    figure = _read_limbed(tree, symmetry, stance, known, facing)
    return replace(figure, facing_votes=np.inf, to_rest=at_rest.skeleton.rest @ inverted(skeleton.rest))


def _numbered(stem: str, bones: list[int], side: str = "") -> dict[int, str]:
    return {bone: f"{stem}_{k + 1}{side}" if k else stem + side for k, bone in enumerate(bones)}


def _read_limbed(
    tree: Tree, symmetry: Symmetry, stance: Stance, known: KnownBones, facing: float = 0
) -> Anatomy:
    hind, front = stance.hind, stance.front
    hips = hind.start if hind else tree.heads[tree.root]
    head = (
        upright_head(tree, symmetry, stance, hips, known.head)
        if stance.upright
        else creature_head(tree, symmetry, stance)
    )
    top = front.base if front else tree.parents[head] if head >= 0 else tree.root
    pelvis = find_pelvis(tree, hind, top)
    shoulders = front.start if front else tree.heads[head] if head >= 0 else tree.ends[top]

    def split(pair: Pair | None, cost: Cost) -> list[list[int]]:
        if stance.upright and cost is leg_cost and known.legs:
            return known.legs
        if stance.upright and cost is arm_cost and known.arms:
            return [past_cuff(tree, arm) for arm in known.arms]
        return split_limbs(tree, symmetry, pair, cost if stance.upright else creature_cost) if pair else []

    legs = split(hind, leg_cost)
    if stance.upright:
        if legs and len(legs[0]) == 3 and head >= 0:
            # Toes and shoulders are off the body's axis; the ankles and the head are on it.
            ankles = tree.heads[[leg[-1] for leg in legs]].mean(0)
            up = unit(reject(tree.heads[head] - ankles, symmetry.normal))
            stance = replace(stance, up=up) if up @ stance.up > 0.95 else stance
        sign = facing or facing_votes(tree, symmetry, stance, legs)
    else:
        ahead = (tree.heads[head] if head >= 0 else shoulders) - hips
        sign = float(ahead @ cross(symmetry.normal, stance.up))
    normal = basis(stance.up, symmetry.normal)[:, 1]
    axes = Axes(normal if sign >= 0 else -normal, stance.up, stance.upright)

    def side(bone: int, other: int | None = None) -> str:
        middle = symmetry.origin if other is None else (tree.heads[other] + tree.ends[other]) / 2
        return ".L" if ((tree.heads[bone] + tree.ends[bone]) / 2 - middle) @ axes.left > 0 else ".R"

    parts = split_trunk(tree, pelvis, top, hips, shoulders, has_limbs=front is not None)
    if head >= 0 and head not in parts:
        parts |= _neck(tree, top, head, stance.upright) | {head: "head"}
    limbs: list[tuple[list[list[int]], tuple[str, ...]]] = [
        (legs, LEG_PARTS),
        (split(front, arm_cost), FRONT_LEG_PARTS if stance.front_stands else ARM_PARTS),
    ]
    for number, pair in enumerate(stance.other_legs, 2):
        limbs.append((split(pair, leg_cost), tuple(f"{part}_{number}" for part in LEG_PARTS)))
    for sides, names in limbs:
        for bones in sides:
            other = next((limb[0] for limb in sides if limb != bones), None)
            parts |= {bone: name + side(bones[0], other) for bone, name in zip(bones, names, strict=False)}
    on_head = set(tree.below(head)) if head >= 0 else set()
    wings = [pair for pair in stance.wings if pair.base not in on_head]
    for lines in zip(*(pair.lines for pair in wings), strict=True):
        bones = [bone for line in lines for bone in _chain(tree, line, 0.15, 3)]
        parts |= _numbered("wing", bones, side(bones[0]))
    parts |= _tail(tree, symmetry, axes, parts, pelvis)
    return Anatomy(tree, axes, parts, abs(sign) if stance.upright else np.inf)


def _chain(tree: Tree, line: list[int], length: float, most: int) -> list[int]:
    return split_chain(tree, line, tree.ends[line[-1]], length * tree.size, most)


def _neck(tree: Tree, top: int, head: int, upright: bool) -> dict[int, str]:
    """Return the neck's parts.

    Only a long neck gets bodies of its own, and a person's neck moves with the chest.
    """
    bones = tree.between(top, head)[:-1]
    if not bones or norm(tree.heads[head] - tree.heads[bones[0]]) < (0.2 if upright else 0.07) * tree.size:
        return {}
    return _numbered("neck", split_chain(tree, bones, tree.heads[head], 0.11 * tree.size, 4))


def _tail(tree: Tree, symmetry: Symmetry, axes: Axes, parts: dict[int, str], pelvis: int) -> dict[int, str]:
    used = {ancestor for bone in parts for ancestor in tree.above(bone)}

    def length(bone: int) -> float:
        behind = float(((tree.heads[pelvis] - tree.cloud(bone)) @ axes.forward).max()) / tree.size
        if suggests(tree.names[bone], "dressing") or (axes.upright and tree.counts[bone] < 2):
            return 0
        is_tail = suggests(tree.names[bone], "tail") or behind > (0.2 if axes.upright else 0.08)
        return tree.reach[bone] if is_tail else 0

    starts = [
        bone
        for bone in symmetry.central + symmetry.single
        if bone not in used
        and tree.parents[bone] in used
        and norm(tree.heads[bone] - tree.heads[pelvis]) < 0.25 * tree.size
        and next((parts[above] for above in tree.above(bone) if above in parts), "pelvis") == "pelvis"
    ]
    start = max(starts, key=length, default=-1)
    if start < 0 or length(start) < 0.1 * tree.size:
        return {}
    return _numbered("tail", _chain(tree, tree.line(start), 0.12, 5))


def _read_limbless(tree: Tree, up: Array) -> Anatomy:
    """Read a body without limbs, such as a snake, a fish or a lamp.

    It becomes one chain from the root, or two if the root is in the middle.
    """
    root = tree.root
    lines = sorted((tree.line(child) for child in tree.children[root]), key=lambda line: -tree.reach[line[0]])
    lines = [line for k, line in enumerate(lines[:2]) if k == 0 or tree.reach[line[0]] > 0.15 * tree.size]

    def headedness(line: list[int]) -> float:
        named = sum(suggests(tree.names[bone], "head") - suggests(tree.names[bone], "tail") for bone in line)
        return named + float(tree.flesh.bulk[tree.below(line[0])].sum())

    lines.sort(key=headedness, reverse=True)
    spine = _chain(tree, [root, *(lines[0] if lines else [])], 0.12, 8)
    parts = {root: "pelvis"}
    if len(spine) > 1 and headedness(lines[0]) <= -1:
        parts |= _numbered("tail", spine[1:])
    elif len(spine) > 1:
        parts |= _numbered("spine", spine[1:-1]) | {spine[-1]: "head"}
        if len(lines) > 1:
            parts |= _numbered("tail", _chain(tree, lines[1], 0.12, 5))
    ahead = reject(unit(tree.ends[spine[-1]] - tree.heads[root]), up)
    forward = basis(up, ahead * (norm(ahead) > 0.3), np.array([0.0, -1.0, 0.0]))[:, 1]
    return Anatomy(tree, Axes(cross(up, forward), up, upright=False), parts)


def _outside_skin(tree: Tree, points: Array) -> Mask:
    """Return which points are outside the bounding box of every bone's skin."""
    skin, count = tree.skeleton.skin, len(tree.names)
    low, high = np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
    firm = skin.weights >= 0.2
    np.minimum.at(low, skin.bones[firm], skin.points[skin.vertices[firm]])
    np.maximum.at(high, skin.bones[firm], skin.points[skin.vertices[firm]])
    used, margin = np.isfinite(low[:, 0]), _MARGIN * tree.size
    inside = (points[:, None] > low[used] - margin) & (points[:, None] < high[used] + margin)
    return ~inside.all(2).any(1)


def _may_be_partial(tree: Tree) -> bool:
    """A quick test of whether some deform bones move no skin and lie outside it."""
    skeleton = tree.skeleton
    bare = np.array(skeleton.deform) & ~tree.flesh.weighted
    if not tree.flesh.is_body or not bare.any():
        return False
    return bool(_outside_skin(tree, (skeleton.heads[bare] + skeleton.tails[bare]) / 2).any())


def main_parts(parts: Mapping[int, str]) -> list[int]:
    """Return the bones of the trunk, the head and the limbs."""
    return [bone for bone, part in parts.items() if split_part(part)[0] not in ("tail", "wing", "neck")]


def uncovered(tree: Tree, bones: list[int]) -> list[int]:
    """Return those of the tree's bones that move no skin and have none around them."""
    outside = _outside_skin(tree, (tree.heads[bones] + tree.ends[bones]) / 2)
    return [bone for bone, out in zip(bones, outside, strict=True) if out and not tree.flesh.weighted[bone]]
