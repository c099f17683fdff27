"""Turns a logged blow into a push on one solid."""

import numpy as np

from ...core.motion.doll import Doll
from ...core.motion.impulse import Push
from ...core.motion.rigging import Rigging
from ...core.motion.transforms import Array, length, moved
from ...core.rules import Blow
from ...core.scenario import resolve_hitbox

BLAST_LEVER = 0.12  # of the way from the centre of mass to the nearest point; all of it would be a cartwheel


def push_on_body(rigging: Rigging, bones: Array, blow: Blow) -> Push | None:
    if not any(blow.impulse):
        return None
    doll, poses = rigging.doll(bones), rigging.poses(bones)
    names = [rigging.bone_names[bone] for bone in rigging.solid_bones]
    if blow.blast:
        centre = doll.centre(poses)
        trunk = np.flatnonzero(doll.masses >= doll.masses.mean() * (1 - 1e-9))
        solid = int(trunk[length(poses[trunk, :3, 3] - centre).argmin()])
        return Push(solid, np.array(blow.impulse), _towards(centre, blow))
    if blow.body in names:
        solid = names.index(blow.body)
    elif blow.position is not None:
        solid = int(length(moved(poses[:, None], doll.points) - blow.position).min(1).argmin())
    else:
        solid = chest_of(rigging)
    return push_on_solid(doll, poses, solid, blow)


def chest_of(rigging: Rigging) -> int:
    names = [rigging.bone_names[bone] for bone in rigging.solid_bones]
    chest = resolve_hitbox("chest", dict(zip(names, rigging.hitboxes, strict=True)))
    return names.index(chest) if chest else 0


def push_on_solid(doll: Doll, poses: Array, solid: int, blow: Blow) -> Push:
    """A position far from the solid, as after a start delay, would be a lever of any length."""
    if blow.position is None:
        return Push(solid, np.array(blow.impulse))
    centre = poses[solid, :3, 3]
    arm = (_towards(centre, blow) if blow.blast else blow.position) - centre
    return Push(
        solid, np.array(blow.impulse), centre + arm / max(float(length(arm)) / doll.radii[solid], 1.0)
    )


def _towards(centre: Array, blow: Blow) -> Array:
    return centre if blow.position is None else centre + BLAST_LEVER * (blow.position - centre)
