"""Decides what the fingers do: hold on, open, grip the body, spread on the ground, or hang relaxed."""

from collections.abc import Sequence

import numpy as np

from ..math.transforms import inverted, moved, smoothstep, turned
from ..math.vectors import Array, length
from .clearance import Clearance, smoothed
from .curling import give_way, relax_fingers
from .digits import Digit
from .rig import PoseRun

# A shape is the bend of a finger's three joints, as multiples of the relaxed bend, and how far it is spread.
RELAXED = np.array([1.0, 1.0, 1.0, 0.0])
OPEN = np.array([0.2, 0.2, 0.2, 0.8])
GRIPPING = np.array([1.5, 1.6, 1.6, 0.7])
SPREAD = np.array([0.8, 0.15, 0.0, 1.0])  # on the ground, with the body's weight on it
LYING = np.array([1.0, 0.35, 0.25, 0.2])  # on the ground, palm down
# These are shares of the body's size. Each shape is whole at the first distance, and gone at the second.
NEAR_BODY = 0.025, 0.06
NEAR_GROUND = 0.06, 0.14


def pose_fingers(
    run: PoseRun,
    fingers: Sequence[Digit],
    weights: Array,
    alive: Array,
    opened: Array,
    clearance: Clearance,
    curls: Array | None,
) -> None:
    """`weights` and `opened` are (frames, fingers). `alive` is 1 while the body still acts.

    While it does, the fingers follow a clip's `curls`, (frames, 2, fingers), if there are any.
    """
    hosts = list(dict.fromkeys(each.host for each in fingers))
    hands = [[each for each in fingers if each.host == host] for host in hosts]
    palms = np.stack([run.heads([each.bones[0] for each in hand]).mean(1) for hand in hands], 1)
    facing = turned(run.rotations(hosts), np.array([hand[0].palm for hand in hands]))
    facing *= np.sign(np.linalg.det(run.matrices[0, hosts, :3, :3]))[:, None]  # as it is no axis of rotation
    normals, offsets = clearance.planes(palms)
    heights = ((palms * normals).sum(-1) - offsets) / clearance.size
    down = _near(heights, NEAR_GROUND) * smoothstep((0.1 - (facing * normals).sum(-1)) / 0.5)
    on_body = _near(_from_body(run, palms) / clearance.size, NEAR_BODY) * alive[:, None]
    columns = [hosts.index(each.host) for each in fingers]
    down, on_body = (smoothed(each, clearance.times)[:, columns, None] for each in (down, on_body))
    shapes = RELAXED + on_body * (GRIPPING - RELAXED)
    shapes += down * (LYING + alive[:, None, None] * (SPREAD - LYING) - shapes)
    if curls is not None:
        acted = np.hstack(
            [_acted(hand, curls[:, int(run.rig.parts[hand[0].host][1] == "R")]) for hand in hands]
        )
        shapes[..., :-1] += alive[:, None, None] * (acted[..., None] - shapes[..., :-1])
    shapes += opened[..., None] * (OPEN - shapes)
    relax_fingers(run, fingers, weights, shapes)
    give_way(run, fingers, np.minimum(4 * weights, 1), shapes, clearance)


def _acted(hand: Sequence[Digit], curls: Array) -> Array:
    """Each digit's bend, as a multiple of its relaxed one. The thumb, which is last, follows the others."""
    columns = np.rint(np.linspace(0, curls.shape[1] - 1, len(hand) - 1)).astype(int)
    bends = curls[:, columns] / [each.curl.sum() for each in hand[:-1]]
    return np.column_stack([bends, bends.mean(1)])


def _near(distances: Array, limits: tuple[float, float]) -> Array:
    return smoothstep((limits[1] - distances) / (limits[1] - limits[0]))


def _from_body(run: PoseRun, points: Array) -> Array:
    """(frames, points): the distance to the box around the nearest part that a hand may clutch."""
    binding, stems = run.rig.binding, ("pelvis", "spine", "chest", "neck", "head", "thigh")
    bodies = [body for body, bone in enumerate(binding.body_bones) if run.rig.parts[bone][0] in stems]
    middles, halves = (each[bodies] for each in binding.articulation(run.matrices[0]).local_boxes)
    inside = moved(inverted(binding.poses(run.matrices)[:, None, bodies]), points[:, :, None])
    return np.asarray(length(np.maximum(np.abs(inside - middles) - halves, 0)).min(-1, initial=np.inf))
