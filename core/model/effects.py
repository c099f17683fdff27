"""What the scene shows and plays when an owner is hurt, healed or killed."""

from pathlib import Path

from .declare import Record, Refers, Unit, Vector, setting


class DeathClips(Record):
    """The actions for a death by animation. If only one is given, it plays for hits from both sides."""

    forward: str = setting("", "The action to play for a hit from behind", refers=Refers.ACTION)
    backward: str = setting(
        "", "The action to play for a hit from the front, or one without a direction", refers=Refers.ACTION
    )
    ragdoll_after: float | None = setting(
        None, "Switch to the ragdoll this long after death", typical=0.5, min=0, unit=Unit.SECONDS
    )


class Aftermath(Record):
    """Other things that happen at death."""

    spawn: tuple[str, ...] = setting(
        (), "Objects to copy to the place of the death, such as debris", refers=Refers.OBJECT
    )
    remove: tuple[str, ...] = setting((), "Objects that disappear permanently", refers=Refers.OBJECT)
    deactivate_after: float | None = setting(
        None, "Become inactive and hidden this long after death", min=0, unit=Unit.SECONDS
    )
    layer: int | None = setting(None, "The collision layer while dead", typical=2, min=1, max=20)


class Feedback(Record):
    """Sounds and visual effects for damage, healing and death.

    One sound is picked at random from each list.
    """

    damage_sounds: tuple[Path, ...] = setting((), "Sounds for a hit that does not kill")
    heal_sounds: tuple[Path, ...] = setting((), "Sounds for healing")
    death_sounds: tuple[Path, ...] = setting((), "Sounds for death")
    popups: bool = setting(False, "Show the amount of each hit and healing as a number")
    hit_effect: str = setting("", "An object to copy to the point of each hit", refers=Refers.OBJECT)
    effect_duration: float = setting(0.25, "How long each copy stays", positive=True, unit=Unit.SECONDS)
    keyed_values: bool = setting(False, "Keep every attribute keyed on an empty, for drivers and materials")


class CameraKick(Record):
    """A jolt of the camera when a character falls as a ragdoll."""

    camera: str = setting("", "The camera to kick. Without one there is no kick", refers=Refers.OBJECT)
    rotation: Vector = setting(
        (0.0, 0.0, 0.75), "Pitch, yaw and roll in the camera's space", unit=Unit.DEGREES
    )
    duration: float = setting(0.5, "How long the kick takes to fade out", positive=True, unit=Unit.SECONDS)
    impulse: float = setting(
        80.0, "The killing impulse that gives exactly this rotation", positive=True, unit=Unit.IMPULSE
    )
    max_scale: float = setting(
        2.0, "The largest factor by which a stronger impulse multiplies the rotation", min=0
    )
