"""Decides which pairs of limbs are legs, arms and wings, and which way the body faces."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..math.transforms import basis
from ..math.vectors import Array, angle_between, cross, distances, norm, reject, unit
from .hints import suggests
from .known_names import KnownBones
from .parts import BodyKind
from .symmetry import Pair, Symmetry, make_pair
from .tree import Tree


@dataclass(frozen=True, eq=False)
class Axes:
    """Unit vectors in rig space."""

    left: Array
    up: Array
    upright: bool  # the trunk stands on the legs, as a person's does

    @property
    def forward(self) -> Array:
        return cross(self.left, self.up)


@dataclass(frozen=True, eq=False)
class Stance:
    up: Array
    upright: bool
    hind: Pair | None
    front: Pair | None  # arms, or front legs
    front_stands: bool
    other_legs: list[Pair]
    wings: list[Pair]


def scene_up(tree: Tree) -> Array:
    """Return the scene's up direction in the body's rest space.

    It is only a hint, because the character may be lying down.
    """
    skeleton, root = tree.skeleton, tree.root
    turn = skeleton.world[:3, :3] @ skeleton.pose[root, :3, :3] @ skeleton.rest[root, :3, :3].T
    return basis(turn[2])[:, 0]


def _named(tree: Tree, pair: Pair, role: str) -> bool:
    return any(suggests(tree.names[bone], role) for bone in pair.lines[0][:4])


def _limb_likeness(tree: Tree, pair: Pair, pairs: list[Pair]) -> float:
    """Score how much a pair looks like limbs.

    Limbs have a few long bones, then short ones, and end in fingers. Hair and skirts do not.
    """
    line = pair.lines[0]
    points = tree.points(line)
    lengths = distances(points[1:], points[:-1])
    score = min(pair.reach / tree.size, 0.5)
    if any(len(tree.children[bone]) >= 3 for bone in line[2:]):
        score *= 1.6
    inner = lengths[:-1]
    if len(inner) >= 3 and inner.min() > 0.75 * inner.max():
        score *= 0.5
    crowd = sum(other.base == pair.base and 0.8 < other.reach / pair.reach < 1.25 for other in pairs)
    if crowd >= 3:
        score *= 0.7
    if _named(tree, pair, "dressing") or _named(tree, pair, "wing"):
        return score * 0.3
    return score * (1.5 if _named(tree, pair, "arm") or _named(tree, pair, "leg") else 1)


def _foot_likeness(tree: Tree, pair: Pair) -> float:
    steps = np.diff(tree.points(pair.lines[0]), axis=0)
    turn = max((angle_between(steps[k - 1], steps[k]) for k in range(2, len(steps))), default=0)
    return 1.4 if turn > math.radians(35) else 1.0


def _candidates(tree: Tree, symmetry: Symmetry) -> list[Pair]:
    lone = [make_pair(tree, symmetry, bone, bone) for bone in symmetry.single if tree.counts[bone] >= 3]
    pairs = [pair for pair in symmetry.pairs if pair.reach > 0.1 * tree.size]
    if all(pair.reach < 0.2 * tree.size for pair in pairs) and len(symmetry.central) > 5:
        ends = [pair for pair in pairs if len(pair.lines[0]) >= 3 and _foot_likeness(tree, pair) > 1]
        pairs = pairs if ends else []  # only fins or whiskers
    return pairs + [pair for pair in lone if pair.reach > 0.25 * tree.size and len(pairs) < 2]


def _fanned_out(tree: Tree, symmetry: Symmetry, pair: Pair) -> list[Pair]:
    """Split a pair into several, if it is only the anchor that a row of legs grows from."""
    for left, right in zip(*pair.lines, strict=False):
        if tree.reach[left] < 0.7 * pair.reach:
            break
        lefts, rights = (
            [child for child in tree.children[bone] if tree.reach[child] > 0.5 * tree.reach[bone]]
            for bone in (left, right)
        )
        if len(lefts) == len(rights) > 1:
            tips = np.array([tree.ends[tree.line(bone)[-1]] for bone in lefts + rights])
            mirrored = tips - 2 * symmetry.offsets(tips)[:, None] * symmetry.normal
            partners = [rights[distances(mirrored[len(lefts) :], tip).argmin()] for tip in tips[: len(lefts)]]
            if len(set(partners)) == len(lefts):
                fan = [make_pair(tree, symmetry, a, b) for a, b in zip(lefts, partners, strict=True)]
                return [replace(each, base=pair.base) for each in fan]
    return [pair]


def _sprawling_stance(tree: Tree, symmetry: Symmetry, pairs: list[Pair]) -> Stance | None:
    """Return the stance of a spider, an insect or a crab, whose many legs arch up and out from the body."""
    pairs = [each for pair in pairs for each in _fanned_out(tree, symmetry, pair)]
    longest = max((pair.reach for pair in pairs), default=0)
    legs = [pair for pair in pairs if pair.reach > 0.5 * longest and len(pair.lines[0]) > 1]
    if len(legs) < 3:
        return None
    # The feet stand in a row, and the ground is the plane through both rows.
    feet = np.array([leg.end for leg in legs])
    ahead = np.linalg.svd(feet - feet.mean(0))[2][0]
    up = unit(cross(symmetry.normal, ahead))
    heights = [(tree.points(leg.lines[0]) - feet.mean(0)) @ up for leg in legs]
    if sum(each.mean() for each in heights) < 0:
        up, heights = -up, [-each for each in heights]
    if not all(
        abs(each[-1]) < 0.1 * leg.reach and each.max() > max(each[0], each[-1]) + 0.05 * leg.reach
        for leg, each in zip(legs, heights, strict=True)
    ):
        return None
    legs.sort(key=lambda leg: float((leg.start + leg.end) @ ahead))
    return Stance(up, False, legs[0], legs[-1], True, legs[1:-1], [])


def _choose_hind(tree: Tree, likeness: dict[Pair, float]) -> Pair | None:
    up, root = scene_up(tree), tree.heads[tree.root]
    floor = (tree.cloud(tree.root) @ up).min()

    def stands(pair: Pair) -> bool:
        return bool(pair.end @ up < floor + 0.12 * tree.size and unit(pair.start - pair.end) @ up > 0.5)

    def score(pair: Pair) -> float:
        near_root = math.exp(-norm(pair.start - root) / (0.2 * tree.size))
        named = 0.5 if _named(tree, pair, "arm") else 1
        hangs = 0.3 + 0.7 * norm(pair.end - pair.start) / pair.reach  # as opposed to being held out
        shape = _foot_likeness(tree, pair) * hangs * 0.9 ** len(list(tree.above(pair.base)))
        return likeness[pair] * near_root * named * shape * (3 if stands(pair) else 1)

    hind = max(likeness, key=score, default=None)
    if hind is None or stands(hind):
        return hind
    # A mermaid's or a bust's only limbs are far from the root, or held out to the sides.
    spread = norm(hind.end - hind.start) < 0.4 * hind.reach
    far = norm(hind.start - root) > 0.2 * tree.size
    return None if len(likeness) == 1 and (far or spread) else hind


def _choose_front(tree: Tree, hind: Pair | None, likeness: dict[Pair, float]) -> Pair | None:
    hips = tree.heads[tree.root] if hind is None else hind.start
    rise = {pair: norm(pair.start - hips) for pair in likeness if pair is not hind}
    # Only a toy, whose legs are as simple, has arms of one bone.
    fewest = 2 if hind and len(hind.lines[0]) > 3 else 1
    options = [
        pair
        for pair in rise
        if hind is None or (rise[pair] > 0.1 * tree.size and len(pair.lines[0]) >= fewest)
    ]

    def score(pair: Pair) -> float:
        # A pair that grows from the head, above a plausible pair of arms, is hair, ears or antlers.
        beyond = any(
            other.base != pair.base
            and other.base in tree.above(pair.base)
            and 0.5 * rise[pair] < rise[other] < rise[pair] - 0.07 * tree.size
            and likeness[other] > 0.4 * likeness[pair]
            for other in options
        )
        return likeness[pair] * (0.25 if beyond else 1)

    front = max(options, key=score, default=None)
    if front is None or (_named(tree, front, "dressing") and not _named(tree, front, "arm")):
        return None
    return front


def _trunk_direction(tree: Tree, symmetry: Symmetry, hind: Pair, front: Pair | None, rise: Array) -> Array:
    if front is not None:
        return unit(front.start - hind.start)
    middles = (tree.heads[symmetry.central] + tree.ends[symmetry.central]) / 2
    return unit(middles[(middles @ rise).argmax()] - hind.start)


def _known_pair(tree: Tree, symmetry: Symmetry, pairs: list[Pair], limbs: list[list[int]]) -> Pair | None:
    """Return the pair that has these limbs. A new one replaces those of `pairs` that share its bones."""
    if not limbs:
        return None
    lowers = {limb[1] for limb in limbs}
    if found := next((pair for pair in pairs if lowers <= {*pair.lines[0], *pair.lines[1]}), None):
        return found
    uppers = [limb[0] for limb in limbs]
    related = {bone for upper in uppers for bone in (*tree.above(upper), *tree.below(upper))}
    pairs[:] = [pair for pair in pairs if related.isdisjoint(line[0] for line in pair.lines)]
    pairs.append(make_pair(tree, symmetry, *uppers))
    return pairs[-1]


def find_stance(tree: Tree, symmetry: Symmetry, known: KnownBones, kind: BodyKind) -> Stance:
    pairs = _candidates(tree, symmetry)
    if kind is BodyKind.AUTOMATIC and (sprawling := _sprawling_stance(tree, symmetry, pairs)):
        return sprawling
    # Names say which limb is which. They do not say how the body stands, since animals have them too.
    hind, front = (_known_pair(tree, symmetry, pairs, limbs) for limbs in (known.legs, known.arms))
    likeness = {pair: _limb_likeness(tree, pair, pairs) for pair in pairs}
    hind = hind or _choose_hind(tree, likeness)
    hind = None if hind is front else hind
    front = front or _choose_front(tree, hind, likeness)
    others = [pair for pair in pairs if pair is not hind and pair is not front]
    up, upright, legs = scene_up(tree), False, []
    if hind is not None:
        rise = unit(hind.start - hind.end)
        # Long toes tilt this direction, so use the scene's up if the two roughly agree.
        rise = up if rise @ up > 0.75 else rise
        trunk = _trunk_direction(tree, symmetry, hind, front, rise)
        upright = angle_between(trunk, rise) < math.radians(45 if front else 25)
        upright = upright if kind is BodyKind.AUTOMATIC else kind is BodyKind.HUMANOID
        if upright:
            up = unit(trunk + rise) if angle_between(trunk, rise) < math.radians(20) else trunk
        else:
            level = unit(reject(sum(unit(pair.start - pair.end) for pair in pairs) + rise, trunk))
            up = up if up @ level > 0.6 else level
            floor, height = hind.end @ up, (hind.start - hind.end) @ up
            legs = [
                pair
                for pair in pairs
                if pair.end @ up < floor + 0.3 * abs(height) and pair.reach > 0.5 * hind.reach
            ]
            legs = [hind, front] if front and kind is BodyKind.ANIMAL else legs
    elif front is not None:
        upright = kind is BodyKind.HUMANOID or float(unit(front.start - tree.heads[tree.root]) @ up) > 0.7
    if hind is not None and len(legs) > 1:
        # The outermost legs are the hind and front ones, whichever bone the rig starts from.
        ahead = trunk if front is not None else unit(cross(symmetry.normal, up))
        legs.sort(key=lambda pair: float(pair.start @ ahead + 0.1 * pair.end @ ahead))
        hind, front = legs[0], legs[-1]
        others = [pair for pair in pairs if pair not in legs]
    return Stance(
        up=basis(symmetry.normal, up)[:, 1] if symmetry.pairs else up,
        upright=upright,
        hind=hind,
        front=front,
        front_stands=len(legs) > 1,
        other_legs=legs[1:-1],
        wings=[pair for pair in others if _sticks_out(tree, symmetry, pair)],
    )


def _sticks_out(tree: Tree, symmetry: Symmetry, pair: Pair) -> bool:
    """Whether the pair would prop the body up if it were stiff, as wings and extra arms would."""
    span = np.abs(symmetry.offsets(tree.points(pair.lines[0]))).max()
    is_wide = span > 0.2 * tree.size and span > 0.55 * pair.reach
    return not _named(tree, pair, "dressing") and bool(is_wide or _named(tree, pair, "wing"))


def facing_votes(tree: Tree, symmetry: Symmetry, stance: Stance, legs: list[list[int]]) -> float:
    """Return a positive number if the midplane's normal points to an upright body's left.

    The feet count most, followed by the bone names.
    """
    forward = cross(symmetry.normal, stance.up)
    votes = 0.0
    for leg in legs:
        if len(leg) == 3:
            toes = tree.ends[tree.line(leg[2])[-1]] - tree.heads[leg[2]]
            trust = 3 if tree.children[leg[2]] else 1.5 if tree.flesh.fleshed[leg[2]] else 1
            votes += trust * float(np.clip(2 * unit(toes) @ forward, -1, 1))
            votes += _knee_votes(tree, leg, forward)
        else:
            votes += float(np.clip(3 * tree.direction(leg[-1]) @ forward, -0.5, 0.5))
    for pair in (stance.hind, stance.front):
        for line in pair.lines if pair else ():
            name, side = tree.names[line[0]], np.sign(symmetry.offsets(tree.ends[line[0]]))
            votes += 0.7 * side * (suggests(name, "left") - suggests(name, "right"))
    # Blender's characters face -Y.
    return votes - 0.1 * float(unit(tree.skeleton.world[:3, :3] @ forward)[1])


def _knee_votes(tree: Tree, leg: list[int], forward: Array) -> float:
    """Vote on the facing from the knees, which point forwards slightly at rest and clearly in most poses."""
    skeleton, thigh = tree.skeleton, leg[0]
    # A pose's positions, turned so that the thigh is as at rest.
    posed = skeleton.pose[leg, :3, 3] @ skeleton.pose[thigh, :3, :3] @ skeleton.rest[thigh, :3, :3].T

    def bulge(joints: Array) -> float:
        hip, knee, ankle = joints
        return float(reject(knee - hip, unit(ankle - hip)) @ forward) / max(norm(ankle - hip), 1e-9)

    return float(
        0.5 * np.clip(bulge(tree.heads[leg]) / 0.03, -1, 1) + 1.5 * np.clip(bulge(posed) / 0.2, -1, 1)
    )
