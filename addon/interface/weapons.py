"""Strengths for the Shoot tool. They are chosen to read well on screen, and are not ballistics."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weapon:
    effect: str
    amount: float
    impulse: float  # N·s
    radius: float = 0.0  # m; above 0 it explodes


WEAPONS = {
    "punch": Weapon("Rocks the body", amount=10, impulse=25),
    "pistol": Weapon("Three kill", amount=35, impulse=45),
    "rifle": Weapon("One kills", amount=100, impulse=90),
    "shotgun": Weapon("Kills, and throws the body back", amount=160, impulse=220),
    "grenade": Weapon("Explodes where you click", amount=250, impulse=450, radius=4),
}
DEFAULT_WEAPON = "rifle"


def weapon_items() -> list[tuple[str, str, str]]:
    return [
        (name, name.title(), f"{weapon.effect}: {weapon.amount:g} damage and {weapon.impulse:g} N·s")
        for name, weapon in WEAPONS.items()
    ]
