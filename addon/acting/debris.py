"""What a death spawns: where the copies appear, and how those that are rigid bodies scatter."""

import random
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...core.motion.arena import Actor, Role
from ...core.motion.doll import Doll, State
from ...core.motion.transforms import UP, Array, inverted, length, rigid, translation, unit
from ...core.rules import Blow
from ...core.rules.cues import ObjectSpawned
from .scenery import Piece, is_dynamic, read_solids
from .troupe import Troupe

SCATTER = 2.0  # m/s at most, away from the middle
TUMBLE = 5.0  # rad/s at most, about each axis
FASTEST = 12.0  # m/s that a blow gives to light things, which in truth catch only a little of it


@dataclass(frozen=True, eq=False)
class Spawn:
    event: ObjectSpawned
    template: Object
    move: Array  # takes the template and all that hangs on it to where the copy appears
    pieces: tuple[Piece, ...]  # each names the part of the template that it is a copy of


def spawn(
    troupe: Troupe, event: ObjectSpawned, template: Object, owner: State, blow: Blow, *, grounded: bool
) -> Spawn:
    """Put the template's origin at the owner's pose. If that is `grounded`, loose pieces start above it."""
    first = troupe.frames[0]
    move = owner.poses[0] @ translation(-troupe.animated(template, first)[:3, 3])
    parts = [item for item in troupe.family(template) if item.type == "MESH" and is_dynamic(item)]
    if not parts:
        return Spawn(event, template, move, ())
    _ = troupe.scenery
    read = read_solids(troupe.scene, parts, first)
    solids, matrices = tuple(solid for solid, _ in read), np.array([matrix for _, matrix in read])
    if grounded:
        lowest = Doll(solids).lowest(rigid(move @ matrices))
        move = translation(UP * max(owner.poses[0, 2, 3] - lowest, 0.0)) @ move
    poses = rigid(move @ matrices)
    doll = Doll(solids, assembled=poses)
    chance = random.Random(f"{troupe.scenario.seed}/debris/{event.target}/{event.frame}/{template.name}")
    draws = np.array([[chance.random() for _ in range(4)] for _ in parts])
    arms = poses[:, :3, 3] - doll.centre(poses)
    thrown = np.array(blow.impulse) / doll.masses.sum()
    thrown /= max(float(length(thrown)) / FASTEST, 1.0)
    carried = owner.linear + np.cross(owner.angular, poses[:, :3, 3] - owner.poses[0, :3, 3])
    outwards = (unit(arms) + UP / 2) * SCATTER * (0.4 + 0.6 * draws[:, :1])
    actor = Actor(template.name, Role.PROP, doll, event.frame, poses[None])
    troupe.arena.add(actor, State(poses, carried + thrown + outwards, TUMBLE * (2 * draws[:, 1:] - 1)))
    offsets = inverted(poses) @ move @ matrices
    pieces = tuple(Piece(item, actor, index, offsets[index]) for index, item in enumerate(parts))
    return Spawn(event, template, move, pieces)
