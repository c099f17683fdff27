"""Shots and explosions push the dynamic bodies that have no health, and so no part in the rules."""

from collections.abc import Iterable

import numpy as np

from ..math.vectors import UP, Array, length, unit
from ..rules import Blow
from ..rules.cues import Exploded, ShotFired
from .debris import FASTEST
from .hit_geometry import HitGeometry, is_in_view
from .object_motion import ObjectMotion
from .records import PropBody

TOUCHING = 0.005  # m


def push_loose_bodies(
    hit_geometry: HitGeometry,
    object_motion: ObjectMotion,
    pieces: list[PropBody],
    present: Iterable[str],
    event: ShotFired | Exploded,
) -> None:
    if not pieces:
        return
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
