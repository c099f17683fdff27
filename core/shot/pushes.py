"""Turns a logged blow into a push on one body."""

import math

import numpy as np

from ..dynamics.articulation import Articulation
from ..dynamics.binding import RagdollBinding
from ..dynamics.impulse import Push
from ..math.transforms import moved
from ..math.vectors import Array, length
from ..rules import Blow
from ..scenario import resolve_hitbox

BLAST_LEVER = 0.12  # of the way from the centre of mass to the nearest point; all of it would be a cartwheel
ABSURD_SPEED = 20.0  # m/s
RIFLE_SPEED = 1.2


def absurd_impulse(name: str, mass: float, blow: Blow) -> str:
    """A warning if the blow is far too hard for this mass, and otherwise an empty string."""
    impulse = math.hypot(*blow.impulse)
    if impulse <= ABSURD_SPEED * mass:
        return ""
    return (
        f"A hit of {impulse:.3g} N·s throws the {mass:.3g} kg of {name} at {impulse / mass:.0f} m/s. "
        f"A rifle's hit for that mass is about {RIFLE_SPEED * mass:.2g} N·s. Lower the impulse, or raise the "
        "mass."
    )


def push_on_body(
    binding: RagdollBinding,
    bones: Array,
    blow: Blow,
    *,
    even_without_impulse: bool = False,
    articulation: Articulation | None = None,
) -> Push | None:
    """Giving the `articulation` of a body that has fallen saves shaping it for these bones."""
    if not any(blow.impulse) and not (even_without_impulse and (blow.body or blow.position)):
        return None
    articulation, poses = articulation or binding.articulation(bones), binding.poses(bones)
    names = [binding.bone_names[bone] for bone in binding.body_bones]
    if blow.blast:
        centre = articulation.centre(poses)
        trunk = np.flatnonzero(articulation.masses >= articulation.masses.mean() * (1 - 1e-9))
        body = int(trunk[length(poses[trunk, :3, 3] - centre).argmin()])
        return Push(body, np.array(blow.impulse, float), _towards(centre, blow))
    if blow.body in names:
        body = names.index(blow.body)
    elif blow.position is not None:
        body = int(length(moved(poses[:, None], articulation.points) - blow.position).min(1).argmin())
    else:
        body = chest_of(binding)
    return push_on_rigid_body(articulation, poses, body, blow)


def chest_of(binding: RagdollBinding) -> int:
    names = [binding.bone_names[bone] for bone in binding.body_bones]
    chest = resolve_hitbox("chest", dict(zip(names, binding.hitboxes, strict=True)))
    return names.index(chest) if chest else 0


def push_on_rigid_body(articulation: Articulation, poses: Array, body: int, blow: Blow) -> Push:
    """A position far from the body, as after a start delay, would be a lever of any length."""
    if blow.position is None:
        return Push(body, np.array(blow.impulse, float))
    centre = poses[body, :3, 3]
    arm = (_towards(centre, blow) if blow.blast else blow.position) - centre
    return Push(
        body,
        np.array(blow.impulse, float),
        centre + arm / max(float(length(arm)) / articulation.radii[body], 1.0),
    )


def _towards(centre: Array, blow: Blow) -> Array:
    return centre if blow.position is None else centre + BLAST_LEVER * (blow.position - centre)
