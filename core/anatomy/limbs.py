"""Chooses the bones of a limb, a neck or a tail that get a body."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..math.vectors import Array, angle_between, distances, norm, reject, unit
from .hints import is_numbered_alike, suggests
from .parts import ARM_PARTS, LEG_PARTS
from .symmetry import Pair, Symmetry
from .tree import Tree

# The most joints to try along a limb. Only tentacles have more, and there any choice works.
_MOST_JOINTS = 16


@dataclass(frozen=True, eq=False)
class Line:
    """Measurements of a limb's joints and its tip, which are used to score a choice of joints."""

    names: list[str]
    along: list[float]  # distance from the first joint
    bends: list[float]  # degrees
    aside: list[float]  # distance from the midplane
    inward: list[float]  # `along`, minus the distance travelled away from the midplane
    is_bare: list[bool]  # per bone: it moves none of the body's skin
    is_block: list[bool]
    trunk_width: float  # from the midplane to the side of the skin that the limb grows from, or 0


Cost = Callable[[Line, int, int, int], float]


def _off(value: float, typical: float, spread: float) -> float:
    """Score how far a ratio is from its typical value.

    The score grows slowly for extreme values, because a cartoon may exaggerate any one proportion.
    """
    return 3 * math.log1p((math.log(max(value, 1e-6) / typical) / spread) ** 2 / 3)


def _name_cost(line: Line, joints: tuple[int, int, int], roles: tuple[str, ...]) -> float:
    def cost(joint: int, role: str) -> float:
        name = line.names[joint]
        if suggests(name, "helper"):
            return 2.0
        is_second_half = joint > 0 and is_numbered_alike(line.names[joint - 1], name)
        return (1.0 if is_second_half else -2.0) * suggests(name, role)

    return sum(map(cost, joints, roles))


def _hidden_bends(line: Line, upper: int, lower: int, end: int) -> float:
    return sum(min((line.bends[k] / 20) ** 2, 5) for k in range(upper + 1, end) if k != lower)


def _skin_cost(line: Line, upper: int, lower: int, end: int) -> float:
    """Each half of a limb has skin, and a rigid block does not bend with the block before it."""
    if all(line.is_bare):
        return 0.0
    joined = sum(line.is_block[k] for k in range(upper + 1, end) if k != lower)
    return 8.0 * (all(line.is_bare[upper:lower]) + all(line.is_bare[lower:end])) + 3.0 * joined


def _lengths(line: Line, upper: int, lower: int, end: int) -> tuple[float, float, float]:
    along = line.along
    return (
        max(along[lower] - along[upper], 1e-9),
        max(along[end] - along[lower], 1e-9),
        along[-1] - along[end],
    )


def _endless_cost(line: Line) -> float:
    """Return the cost of giving a limb no hand or foot. It is lower for a limb with very few bones."""
    return 3.0 if len(line.along) <= 4 else 6.0


def arm_cost(line: Line, upper: int, lower: int, end: int) -> float:
    first, second, rest = _lengths(line, upper, lower, end)
    return (
        _off(first / second, 1.08, 0.22)
        + (_off(rest / (first + second), 0.35, 0.5) if rest else _endless_cost(line))
        + (2.0 if line.along[upper + 1] - line.along[upper] < 0.18 * first else 0.0)
        + _off(line.aside[upper] / (first + second), 0.32, 0.45)
        + 16.0 * (line.aside[upper] < 0.5 * line.trunk_width < line.aside[upper + 1])  # a collarbone
        + (max(0, line.along[upper] / line.along[-1] - 0.24) / 0.06) ** 2
        + _hidden_bends(line, upper, lower, end)
        + _name_cost(line, (upper, lower, end), ARM_PARTS)
        + _skin_cost(line, upper, lower, end)
    )


def leg_cost(line: Line, upper: int, lower: int, end: int) -> float:
    first, second, rest = _lengths(line, upper, lower, end)
    return (
        _off(first / second, 1.0, 0.25)
        + (_off(rest / (first + second), 0.3, 0.6) if rest else _endless_cost(line))
        + (3.0 if line.aside[upper] < 0.4 * line.aside[upper + 1] and lower > upper + 1 else 0.0)
        + min((line.inward[upper] / line.along[-1] / 0.07) ** 2, 9)
        + _hidden_bends(line, upper, lower, end)
        - min(line.bends[end] / 40, 1.5)
        + _name_cost(line, (upper, lower, end), LEG_PARTS)
        + _skin_cost(line, upper, lower, end)
    )


def creature_cost(line: Line, upper: int, lower: int, end: int) -> float:
    """Score a choice of joints for an animal's leg.

    The best has three parts of similar length, and may leave a shoulder blade or a hip bone in the trunk.
    """
    first, second, rest = _lengths(line, upper, lower, end)
    return (
        _off(first / second, 1.0, 0.5)
        + (_off(rest / (first + second), 0.45, 0.5) if rest else 4.0)
        + (max(0, line.along[upper] / line.along[-1] - 0.25) / 0.12) ** 2
        + 0.5 * _hidden_bends(line, upper, lower, end)
        + 6.0 * _is_girdle(line, upper)
    )


def _is_girdle(line: Line, joint: int) -> bool:
    """Whether a bone only leads from the midplane out to a leg that stands below it, like a collarbone."""
    aside, along = line.aside, line.along
    return (
        aside[joint] < 0.3 * aside[joint + 1]
        and aside[-1] < 1.3 * aside[joint + 1]
        and along[-1] - along[joint + 1] > 2 * (along[joint + 1] - along[joint])
    )


def _along(points: Array) -> Array:
    return np.concatenate([[0.0], np.cumsum(distances(points[1:], points[:-1]))])


def _has_skin(tree: Tree, bone: int) -> bool:
    """A limb's skin may all be on the twist bones beside it."""
    beside = [child for child in tree.children[bone] if child != tree.next[bone]]
    return bool(
        tree.flesh.weighted[bone] or any(tree.flesh.weighted[tree.below(each)].any() for each in beside)
    )


def _measure(tree: Tree, symmetry: Symmetry, bones: list[int]) -> Line:
    points, flesh = tree.points(bones), tree.flesh
    steps = np.diff(points, axis=0)
    aside, along = np.abs(symmetry.offsets(points)), _along(points)
    bends = [math.degrees(angle_between(steps[k - 1], steps[k])) for k in range(1, len(steps))]
    trunk = next((above for above in tree.above(tree.parents[bones[0]]) if flesh.fleshed[above]), None)
    spread = symmetry.normal @ flesh.covariances[trunk] @ symmetry.normal if trunk is not None else 0
    return Line(
        names=[tree.names[bone] for bone in bones] + [""],
        along=np.maximum(along, np.arange(len(along)) * 1e-9).tolist(),
        bends=[0.0, *bends, 0.0],
        aside=aside.tolist(),
        inward=np.maximum(along - 1.5 * np.abs(aside - aside[0]), 0).tolist(),
        is_bare=[not (flesh.is_body and _has_skin(tree, bone)) for bone in bones],
        is_block=flesh.is_block[bones].tolist(),
        trunk_width=math.sqrt(abs(spread)),
    )


def _is_finger(tree: Tree, bone: int) -> bool:
    parent = tree.parents[bone]
    near = 0.25 * norm(tree.heads[bone] - tree.heads[parent])
    alike = [
        sibling
        for sibling in tree.children[parent]
        if norm(tree.heads[sibling] - tree.heads[bone]) < near
        and tree.reach[sibling] > 0.6 * tree.reach[bone]
    ]
    return len(alike) >= 3


def _is_cuff(tree: Tree, bone: int) -> bool:
    """Return whether this is a short wrist bone.

    Animators then do most of the bending in the hand after it.
    """
    children, bulk = tree.children[bone], tree.flesh.bulk
    is_short = norm(tree.ends[bone] - tree.heads[bone]) < 0.35 * tree.reach[bone]
    return len(children) == 1 and is_short and bool(bulk[children[0]] > 1.5 * bulk[bone])


def _is_upper_half(tree: Tree, line: Line, bones: list[int], joint: int, lower: int) -> bool:
    """Return whether the bone before a joint is the first piece of the same thigh or upper arm.

    Such a piece starts about as far from the midplane, runs the same way, and has the limb's skin around it.
    A hip bone or a clavicle starts further in, or carries the skin of the trunk.
    """
    piece, bone, flesh = bones[joint - 1], bones[joint], tree.flesh
    span, onward = tree.heads[bone] - tree.heads[piece], tree.heads[bones[lower]] - tree.heads[bone]
    if line.aside[joint - 1] < 0.7 * line.aside[joint] or angle_between(span, onward) > math.radians(35):
        return False
    if norm(span) > 0.7 * norm(onward):
        return False
    axis = unit(onward)
    if flesh.is_body and flesh.fleshed[piece] and flesh.fleshed[bone]:
        offset, girth = flesh.centres[piece] - tree.heads[piece], flesh.girth(bone, axis)
        is_around = offset @ axis > 0 and norm(reject(offset, axis)) ** 2 < 0.5 * girth
        if not is_around or flesh.girth(piece, axis) > 3 * girth:
            return False
    elif flesh.is_body and not flesh.weighted[piece]:
        return False
    # A shoulder bone lies in line with an arm that is held out, so there the names must agree as well.
    hangs = line.aside[joint] - line.aside[joint - 1] < 0.45 * norm(span)
    return hangs or is_numbered_alike(tree.names[piece], tree.names[bone])


def _distinct(tree: Tree, bones: list[int]) -> list[int]:
    """Keep only the first of any consecutive bones that start at the same joint."""
    apart = distances(tree.heads[bones[1:]], tree.heads[bones[:-1]]) > 1e-3 * tree.size
    return [bones[0], *(bone for bone, is_new in zip(bones[1:], apart, strict=True) if is_new)]


def past_cuff(tree: Tree, arm: list[int]) -> list[int]:
    """Return the arm with its hand in place of a short wrist bone."""
    return [*arm[:2], tree.next[arm[2]]] if len(arm) == 3 and _is_cuff(tree, arm[2]) else arm


def split_limbs(tree: Tree, symmetry: Symmetry, pair: Pair, cost: Cost) -> list[list[int]]:
    """Return up to three bones for each side: the upper part, the lower part, and the hand or foot."""
    lines = [_distinct(tree, line) for line in pair.lines]
    # The longer side may end in a weapon, so the shorter one decides for both.
    model = min(lines, key=lambda line: tree.reach[line[0]])
    measured = _measure(tree, symmetry, model)
    joints = [0]
    if len(model) > 1:
        spots = [*range(0, len(model), math.ceil(len(model) / _MOST_JOINTS)), len(model)]
        best = min(combinations(spots, 3), key=lambda choice: cost(measured, *choice))
        upper = best[0]
        if cost is not creature_cost and upper and _is_upper_half(tree, measured, model, upper, best[1]):
            choices = ((upper - 1, *rest) for rest in combinations(spots[spots.index(upper) + 1 :], 2))
            best = min(choices, key=lambda choice: cost(measured, *choice))
        joints = [joint for joint in best if joint < len(model)]
    if len(joints) == 3 and _is_finger(tree, model[joints[2]]):
        joints.pop()
    if len(joints) == 3 and cost is arm_cost and _is_cuff(tree, model[joints[2]]):
        joints[2] = min(joints[2] + 1, len(model) - 1)
    chosen = []
    for line in lines:
        along = _along(tree.heads[line])
        nearest = (line[int(np.abs(along - measured.along[joint]).argmin())] for joint in joints)
        chosen.append(list(dict.fromkeys(nearest)))
    return chosen


def split_chain(tree: Tree, bones: list[int], end: Array, length: float, most: int) -> list[int]:
    """The bones that divide a chain, from its first joint to `end`, into pieces of about `length`."""
    along = _along(np.concatenate([tree.heads[bones], [end]]))
    count = min(max(round(along[-1] / length), 1), most)
    step = along[-1] / count
    nearest = {int(np.abs(along[:-1] - piece * step).argmin()) for piece in range(count)}
    return [bones[k] for k in sorted(nearest) if k == 0 or along[-1] - along[k] > 0.4 * step]
