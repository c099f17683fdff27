"""What the scene shows and plays when an owner is hurt, healed or killed."""

from dataclasses import dataclass
from pathlib import Path

from .declare import Record, Refers, Unit, Vector, setting


@dataclass(frozen=True, kw_only=True)
class DeathClips(Record):
    """The actions for a death by animation. With only one, it serves both sides."""

    forward: str = setting("", "Plays for a hit from behind", refers=Refers.ACTION)
    backward: str = setting(
        "", "Plays for a hit from the front, or without a direction", refers=Refers.ACTION
    )
    ragdoll_after: float | None = setting(
        None, "Hand over to the ragdoll this long after death", typical=0.5, min=0, unit=Unit.SECONDS
    )


@dataclass(frozen=True, kw_only=True)
class Aftermath(Record):
    """What else a death does."""

    spawn: tuple[str, ...] = setting((), "Objects of which copies appear at its place", refers=Refers.OBJECT)
    remove: tuple[str, ...] = setting((), "Objects that disappear for good", refers=Refers.OBJECT)
    deactivate_after: float | None = setting(
        None, "Become inactive and hidden this long after death", min=0, unit=Unit.SECONDS
    )
    layer: int | None = setting(None, "The collision layer while dead", typical=2, min=1, max=20)


@dataclass(frozen=True, kw_only=True)
class Feedback(Record):
    """Sounds and pictures for damage, healing and death. Of several sounds, one is chosen by chance."""

    damage_sounds: tuple[Path, ...] = setting((), "For a hit that does not kill")
    heal_sounds: tuple[Path, ...] = setting((), "For healing")
    death_sounds: tuple[Path, ...] = setting((), "For death")
    popups: bool = setting(False, "Show the amount of each hit and healing as a number")
    hit_effect: str = setting("", "An object of which a copy appears at each hit", refers=Refers.OBJECT)
    effect_duration: float = setting(0.25, "How long each copy stays", positive=True, unit=Unit.SECONDS)
    keyed_values: bool = setting(False, "Keep every attribute keyed on an empty, for drivers and materials")


@dataclass(frozen=True, kw_only=True)
class CameraKick(Record):
    """A jolt of the camera when a character falls as a ragdoll."""

    camera: str = setting("", "The camera to kick. Without one there is no kick", refers=Refers.OBJECT)
    rotation: Vector = setting(
        (0.0, 0.0, 0.75), "Pitch, yaw and roll in the camera's space", unit=Unit.DEGREES
    )
    duration: float = setting(0.5, "How long it takes to die away", positive=True, unit=Unit.SECONDS)
    impulse: float = setting(
        80.0, "The killing impulse that gives exactly this rotation", positive=True, unit=Unit.IMPULSE
    )
    max_scale: float = setting(2.0, "The most that a stronger impulse scales the rotation by", min=0)
