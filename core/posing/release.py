"""Prepares the inputs of a fall, so that they hold all that decides it and nothing else."""

from dataclasses import replace

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.impulse import Push
from ..math.transforms import moved
from ..math.vectors import Array, unit
from ..model.ragdoll import Ragdoll

SHAPING = ("preset", "tone", "fade", "tipping", "straighten", "balance")


def fall_settings(ragdoll: Ragdoll) -> Ragdoll:
    """With the other settings at their defaults, so that editing one of those leaves a saved fall alone."""
    return Ragdoll(**{name: getattr(ragdoll, name) for name in SHAPING})


def with_wound(articulation: Articulation, poses: Array, hit: Push) -> Push:
    """The hit, with a position. Where it has none, that is where it enters the struck body."""
    if hit.position is not None:
        return hit
    centre, back = poses[hit.body, :3, 3], -unit(hit.impulse)
    depth = ((moved(poses[hit.body], articulation.bodies[hit.body].points) - centre) @ back).max()
    return replace(hit, position=np.asarray(centre + back * depth))
