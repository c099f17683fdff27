"""Shots and explosions push the dynamic bodies that have no health, and so no part in the rules."""

from collections.abc import Iterable

import numpy as np

from ...core.motion.transforms import UP, Array, length, unit
from ...core.rules import Blow
from ...core.rules.cues import Exploded, ShotFired
from .debris import FASTEST
from .scenery import Piece
from .shapes import Placed, Surface
from .sight import Sight, is_in_view
from .things import Things

TOUCHING = 0.005  # m


def push_strays(
    sight: Sight, things: Things, pieces: list[Piece], present: Iterable[str], event: ShotFired | Exploded
) -> None:
    if not pieces:
        return
    shapes = [_placed(things, piece, event.frame) for piece in pieces]
    if isinstance(event, ShotFired):
        if not event.target and any(event.impulse):
            end = np.array(event.end)
            for piece, shape in zip(pieces, shapes, strict=True):
                if shape.nearest(end, TOUCHING) is not None:
                    things.push(piece, event.frame, Blow(position=event.end, impulse=event.impulse))
                    break
        return
    centre = np.array(event.position)
    cover = sight.cover(present, event.frame) if event.line_of_sight else []
    for piece, shape in zip(pieces, shapes, strict=True) if event.strength else ():
        point = shape.nearest(centre, event.radius)
        if point is not None and is_in_view(centre, shape, point, cover):
            strength = min(event.strength, FASTEST * piece.actor.doll.solids[piece.solid].mass)
            strength *= 1 - float(length(point - centre)) / event.radius
            impulse = _away(shape.middle - centre) * strength
            blow = Blow(position=tuple(point.tolist()), impulse=tuple(impulse.tolist()), blast=True)
            things.push(piece, event.frame, blow)


def _away(offset: Array) -> Array:
    return unit(offset) if offset.any() else UP


def _placed(things: Things, piece: Piece, frame: int) -> Placed:
    return Placed(Surface.of(piece.actor.doll.solids[piece.solid]), things.pose(piece, frame), piece.item)
