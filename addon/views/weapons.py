"""Defines the Shoot tool's weapons. Their strengths are chosen to look right, not from ballistics."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, Scene

from ...core.math.transforms import moved
from ...core.model import Character, Damage, Hit
from ...core.model.events import Knockdown, StaggerNow
from ...core.shot.units import scaled_world
from .. import data
from ..animation.sampling import sample_bones
from ..blender.units import unit_length
from ..rig.ragdoll import has_ragdoll, is_current
from ..rig.reading import read_binding

PERSON_MASS = 65.0  # kg
PERSON_HEIGHT = 1.8  # m
LIKE_A_PERSON = 1.4  # A character within this ratio of a person gets a weapon's values unchanged.


@dataclass(frozen=True)
class Weapon:
    effect: str
    amount: float
    impulse: float  # N·s
    radius: float = 0.0  # m; above 0 it explodes
    event: type[Hit] = Damage  # what a click on a character adds
    size: float = 1.0  # the scene's units that stand for a metre, at the size of its target


WEAPONS = {
    "punch": Weapon("Rocks the body", amount=10, impulse=25),
    "pistol": Weapon("Kills in three hits", amount=35, impulse=45),
    "rifle": Weapon("Kills in one hit", amount=100, impulse=90),
    "shotgun": Weapon("Kills, and throws the body back", amount=160, impulse=220),
    "grenade": Weapon("Explodes where you click", amount=250, impulse=450, radius=4),
    "shove": Weapon("Pushes it back a step or two", amount=0, impulse=45, event=StaggerNow),
    "stagger": Weapon("Sends it reeling for several steps", amount=0, impulse=130, event=StaggerNow),
    "knockdown": Weapon("Knocks it down, and it gets up again", amount=0, impulse=170, event=Knockdown),
}
DEFAULT_WEAPON = "rifle"


def weapon_items() -> list[tuple[str, str, str]]:
    return [
        (
            name,
            name.title(),
            f"{weapon.effect}: {weapon.amount or 'no'} damage, and {weapon.impulse:g} N·s on a person",
        )
        for name, weapon in WEAPONS.items()
    ]


def scaled_for(weapon: Weapon, scene: Scene, target: Object | None, frame: int) -> Weapon:
    """Return the weapon that moves this character, at its size on that frame, as `weapon` moves a person.

    A prop, or a character with no ragdoll, gets a person's. Its lengths are in the scene's units.
    """
    unit = unit_length(scene)
    weapon = replace(weapon, radius=weapon.radius / unit, size=1 / unit)
    character = data.read_owner(target) if target and data.is_owner(target) else None
    if not (
        target and isinstance(character, Character) and has_ragdoll(target) and is_current(target, character)
    ):
        return weapon
    binding = read_binding(target, character)
    bones = scaled_world(sample_bones(scene, target, [frame])[0], unit)
    at_rest = moved(binding.poses(binding.rest)[:, None], binding.articulation(binding.rest).points).reshape(
        -1, 3
    )
    scale = np.cbrt(binding.volume_scale(bones) / binding.volume_scale(binding.rest))
    size = float(np.ptp(at_rest, axis=0).max() * scale) / PERSON_HEIGHT
    if not size > 0:
        return weapon
    # Under the same gravity, a body is thrown as many of its own lengths if its speed goes with √size.
    strength = _unless_like_a_person(
        float(binding.articulation(bones).masses.sum()) / PERSON_MASS * size**0.5
    )
    size = _unless_like_a_person(size)
    return replace(
        weapon,
        impulse=_rounded(weapon.impulse * strength),
        radius=_rounded(weapon.radius * size),
        size=size / unit,
    )


def _unless_like_a_person(ratio: float) -> float:
    return 1.0 if 1 / LIKE_A_PERSON < ratio < LIKE_A_PERSON else ratio


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
