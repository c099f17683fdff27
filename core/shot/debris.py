"""Moves the dynamic bodies that have no health: the debris of a death, and what shots and blasts push."""

import random
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..dynamics.actor import Actor, ActorKind
from ..dynamics.articulation import Articulation, MotionState
from ..math.transforms import inverted, rigid, translation
from ..math.vectors import UP, Array, length, unit
from ..rules import Blow
from ..rules.cues import Exploded, ObjectSpawned, ShotFired
from .hit_geometry import HitGeometry, is_in_view
from .object_motion import ObjectMotion
from .records import PropBody, SceneReader, ShotObject
from .scene_context import SceneContext

SCATTER = 2.0  # m/s at most, away from the middle
TUMBLE = 5.0  # rad/s at most, about each axis
FASTEST = 12.0  # m/s: the most that a blow gives to a light object, which catches only part of it
TOUCHING = 0.005  # m


@dataclass(frozen=True, eq=False)
class Spawn:
    event: ObjectSpawned
    template: ShotObject
    move: Array  # moves the template and its children to where the copy appears
    pieces: tuple[PropBody, ...]  # each names the part of the template that it is a copy of


def spawn(
    context: SceneContext,
    event: ObjectSpawned,
    template: ShotObject,
    owner: MotionState,
    blow: Blow,
    *,
    grounded: bool,
) -> Spawn:
    """Put the template's origin at the owner's pose. If that is `grounded`, loose pieces start above it."""
    first = context.frames[0]
    move = owner.poses[0] @ translation(-context.animated(template, first)[:3, 3])
    parts = tuple(item for item in context.family(template) if item.is_dynamic)
    if not parts:
        return Spawn(event, template, move, ())
    context.add_set()
    read = context.read(SceneReader.bodies, parts, first)
    bodies, matrices = tuple(body for body, _ in read), np.array([matrix for _, matrix in read])
    if grounded:
        lowest = Articulation(bodies).lowest(rigid(move @ matrices))
        move = translation(UP * max(owner.poses[0, 2, 3] - lowest, 0.0)) @ move
    poses = rigid(move @ matrices)
    articulation = Articulation(bodies, assembled=poses)
    chance = random.Random(f"{context.scenario.seed}/debris/{event.target}/{event.frame}/{template.name}")
    draws = np.array([[chance.random() for _ in range(4)] for _ in parts])
    arms = poses[:, :3, 3] - articulation.centre(poses)
    thrown = np.array(blow.impulse) / articulation.masses.sum()
    thrown /= max(float(length(thrown)) / FASTEST, 1.0)
    carried = owner.linear + np.cross(owner.angular, poses[:, :3, 3] - owner.poses[0, :3, 3])
    outwards = (unit(arms) + UP / 2) * SCATTER * (0.4 + 0.6 * draws[:, :1])
    changes = context.read(SceneReader.keyed_settings, parts)
    actor = Actor(template.name, ActorKind.PROP, articulation, event.frame, poses[None], changes=changes)
    context.scheduler.add(
        actor, MotionState(poses, carried + thrown + outwards, TUMBLE * (2 * draws[:, 1:] - 1))
    )
    offsets = inverted(poses) @ move @ matrices
    pieces = tuple(PropBody(item, actor, index, offsets[index]) for index, item in enumerate(parts))
    return Spawn(event, template, move, pieces)


def push_loose_bodies(
    hit_geometry: HitGeometry,
    object_motion: ObjectMotion,
    pieces: list[PropBody],
    present: Iterable[str],
    event: ShotFired | Exploded,
) -> None:
    shapes = [hit_geometry.loose_body(piece, event.frame) for piece in pieces]
    if isinstance(event, ShotFired):
        if not event.target and any(event.impulse):
            end = np.array(event.end)
            for piece, shape in zip(pieces, shapes, strict=True):
                if shape.nearest(end, TOUCHING) is not None:
                    object_motion.push(piece, event.frame, Blow(position=event.end, impulse=event.impulse))
                    break
        return
    centre = np.array(event.position)
    cover = hit_geometry.cover(present, event.frame) if event.line_of_sight else []
    for piece, shape in zip(pieces, shapes, strict=True) if event.strength else ():
        point = shape.nearest(centre, event.radius)
        if point is not None and is_in_view(centre, shape, point, cover):
            strength = min(event.strength, FASTEST * piece.actor.articulation.bodies[piece.body].mass)
            strength *= 1 - float(length(point - centre)) / event.radius
            impulse = _away(shape.middle - centre) * strength
            blow = Blow(position=tuple(point.tolist()), impulse=tuple(impulse.tolist()), blast=True)
            object_motion.push(piece, event.frame, blow)


def _away(offset: Array) -> Array:
    return unit(offset) if offset.any() else UP
