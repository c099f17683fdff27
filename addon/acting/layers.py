"""Changes what collides with what, from a frame on."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...core.motion.arena import Actor, Arena
from ...core.motion.doll import Solid
from ...core.motion.impulse import Push
from ..physics.records import only_layer


def on_layer(solids: Iterable[Solid], layer: int) -> tuple[Solid, ...]:
    """At 0 they collide with nothing."""
    setting = {"collision_collections": only_layer(layer)}
    return tuple(replace(solid, settings=tuple((dict(solid.settings) | setting).items())) for solid in solids)


def wake(arena: Arena, actor: Actor, frame: int) -> None:
    """Have it simulated again from this frame. Earlier frames are settled first, with the doll as it is."""
    arena.push(actor, max(frame, actor.first), Push(0, np.zeros(3)))


def bring_in(arena: Arena, actor: Actor, frame: int) -> None:
    """Add an obstacle, and have all that it meets simulated again, as a removal does."""
    arena.add(actor)
    arena.remove(actor, frame)
    actor.gone = None


def move_to_layer(arena: Arena, actor: Actor, frame: int, solids: tuple[Solid, ...]) -> None:
    if actor.gone is None and [each.settings for each in solids] != [
        each.settings for each in actor.doll.solids
    ]:
        wake(arena, actor, frame)
        actor.doll = replace(actor.doll, solids=solids)
