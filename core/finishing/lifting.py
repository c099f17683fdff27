"""Bends loose chains as little as will keep their skin out of the ground.

No body holds that skin up, so this is done whether the chains swing or not.
"""

from collections.abc import Collection

import numpy as np

from ..math.transforms import (
    aimed_rotations,
    from_rotation_vectors,
    smoothstep,
    to_rotation_vectors,
    translation,
    transposed,
    turned,
)
from ..math.vectors import TINY, Array, length, unit
from .clearance import SQUASH, Clearance
from .rig import PoseRun

SPRINGING_BACK = 0.1  # s in which a bone that the ground has bent loses most of that bend
EASING_IN = 0.3  # s in which skin that the animation has put in the ground comes out
MOST_STEP = 0.3  # radians in one round of the search
ROUNDS = 6
STEEPEST = 0.2  # the sine of the most that the ground aims a bone upwards, where the body lies on it


def lift_chains(run: PoseRun, loose: Collection[int], weights: Array, clearance: Clearance) -> None:
    """Work from the roots outwards, so that each bone starts from a joint that is above the ground."""
    rig = run.rig
    levels: dict[int, list[int]] = {}
    for bone in loose:
        if len(rig.skins.get(bone, ())):
            levels.setdefault(sum(above in loose for above in rig.above(bone)), []).append(bone)
    for _, bones in sorted(levels.items()):
        _raise(run, loose, bones, _turn(run, bones, weights, clearance))


def _raise(run: PoseRun, loose: Collection[int], bones: list[int], rises: Array) -> None:
    """Blender holds a connected bone on its parent, so it rises with the nearest bone above that is free."""
    rig = run.rig
    highest: dict[int, Array] = {}
    for bone, rise in zip(bones, rises.swapaxes(0, 1), strict=True):
        free = next((each for each in rig.above(bone) if each in loose and not rig.connected[each]), -1)
        if free >= 0 and rise.any():
            other = highest.get(free, rise)
            highest[free] = np.where((length(rise) > length(other))[:, None], rise, other)
    for bone, rise in highest.items():
        run.move([bone], translation(rise[:, None]))


def _turn(run: PoseRun, bones: list[int], weights: Array, clearance: Clearance) -> Array:
    """Turn the bones clear, and return how far each must also rise, as (frames, bones, 3)."""
    rig, times = run.rig, clearance.times
    count = max(len(rig.skins[bone]) for bone in bones)
    # A bone's first point is its tip, which must leave room for the skin of the bones after it.
    points = np.array([[rig.tips[bone], *np.resize(rig.skins[bone], (count, 3))] for bone in bones])
    room = np.zeros(points.shape[:2])
    room[:, 0] = [run.scale * rig.radii[rig.branches(bone)].max(initial=0) for bone in bones]
    deformations = run.matrices[:, bones, :3, :3] @ rig.unrest[bones, :3, :3]
    arms, heads = (points - rig.heads[bones, None]) @ transposed(deformations), run.heads(bones)
    normals, offsets = clearance.planes(heads + arms[:, :, 0], heads[..., 2])
    least = (offsets - (heads * normals).sum(-1) - SQUASH * clearance.size)[..., None] + room
    sunk = np.maximum(least[0] - turned(arms[0], normals[0]), 0)
    least -= sunk * (1 - smoothstep(times / EASING_IN))[:, None, None]
    touching = (turned(arms, normals) < least).any((1, 2))
    if not touching.any():
        return np.zeros(heads.shape)
    # A joint that the body presses into the ground comes up if it is free to, as if the hair were squashed.
    pressed = np.maximum(least[..., 1] + run.scale * rig.radii[bones], 0)
    rises = np.minimum(pressed, _depths(arms, normals, least)) * [not rig.connected[bone] for bone in bones]
    least -= rises[..., None]
    is_still = np.abs(np.diff(least - turned(arms, normals), axis=0)).max((1, 2)) < 1e-6
    turns = np.zeros(heads.shape)
    for row in range(max(int(touching.argmax()), 1), len(turns)):
        if is_still[row - 1]:
            turns[row] = turns[row - 1]
        else:  # Starting from the last bend keeps a bone that points straight down from flipping over.
            start = turns[row - 1] * np.exp((times[row - 1] - times[row]) / SPRINGING_BACK)
            turns[row] = _clearing_turns(start, arms[row], normals[row], least[row])
    # Skin that lies around its joint cannot be turned clear.
    rises += _depths(arms @ transposed(from_rotation_vectors(turns)), normals, least)
    run.turn(bones, turns * weights[:, None, None], heads)
    return np.asarray(normals * (rises * weights[:, None])[..., None])


def _depths(arms: Array, normals: Array, least: Array) -> Array:
    return np.asarray((least - turned(arms, normals)).max(-1, initial=0))


def _clearing_turns(start: Array, arms: Array, normals: Array, least: Array) -> Array:
    """Return turns near `start` that put each point its `least` height above its joint, if they can."""
    rotations, rows = from_rotation_vectors(start), np.arange(len(start))
    # The tip is aimed first, since a bone that stands on its end cannot be levered up by any one point.
    tips = turned(rotations, arms[:, 0])
    now = unit(tips)
    rises = (now * normals).sum(-1)
    wanted = np.maximum(rises, np.minimum(least[:, 0] / (length(tips) + TINY), STEEPEST))
    if (wanted > rises).any():
        aside = unit(now - normals * rises[:, None] + np.cross(normals, (1e-6, 0, 0)))
        aims = normals * wanted[:, None] + aside * np.sqrt(np.maximum(1 - wanted**2, 0))[:, None]
        rotations = aimed_rotations(now, aims) @ rotations
    damping = 0.02 * (arms**2).sum(-1).max(-1) + TINY
    along = turned(arms, unit(arms[:, 0]))
    is_ahead = along > 0.3 * length(arms)
    for _ in range(ROUNDS):
        placed = arms @ transposed(rotations)
        # Turning a point that is beside or behind the joint would stand the bone on end.
        depths = np.where(is_ahead, least - turned(placed, normals), 0)
        deepest = depths.argmax(1)
        if (depth := np.maximum(depths[rows, deepest], 0)).max() < 1e-4:
            break
        levers = np.cross(placed[rows, deepest], normals)
        steps = levers * (depth / ((levers**2).sum(-1) + damping))[:, None]
        rotations = (
            from_rotation_vectors(steps / np.maximum(length(steps) / MOST_STEP, 1)[:, None]) @ rotations
        )
    return to_rotation_vectors(rotations)
