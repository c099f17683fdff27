"""How an owner takes damage, dies and respawns."""

from collections.abc import Iterator

from .attributes import HEALTH
from .declare import Choice, Record, Refers, Unit, setting
from .effects import Aftermath, DeathClips
from .events import Processor


class DeathResponse(Choice):
    RAGDOLL = "ragdoll", "Fall as a ragdoll"
    ANIMATION = "animation", "Play a clip chosen by the side of the hit"
    NONE = "none", "Stay standing"


class FallCurve(Choice):
    LINEAR = "linear", "Damage grows evenly with height"
    EASE_IN = "ease_in", "Damage grows slowly at first"
    EASE_OUT = "ease_out", "Damage grows quickly at first"
    SMOOTH = "smooth", "Damage grows slowly at both ends"


class FallDamage(Record):
    """Damage from landing after a fall. In a scenario, including this table turns it on."""

    enabled: bool = setting(True, "Take damage from falls", label="Fall Damage", switch=True)
    min_height: float = setting(3.0, "Falls from below this height do no damage", min=0, unit=Unit.METRES)
    death_height: float = setting(20.0, "Falls from this height or higher are fatal", min=0, unit=Unit.METRES)
    min_damage: float = setting(1.0, "Damage at the minimum height", min=0)
    max_damage: float = setting(50.0, "Damage just below the death height", min=0)
    curve: FallCurve = setting(FallCurve.LINEAR, "How damage grows between the two heights", advanced=True)
    detect: bool = setting(True, "Also detect landings in the animation, if there is a scene", advanced=True)

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.min_height > self.death_height:
            yield "min_height", f"is above death_height ({self.death_height:g}). Lower it, or raise that."
        if self.min_damage > self.max_damage:
            yield "min_damage", f"is above max_damage ({self.max_damage:g}). Lower it, or raise that."


class Health(Record):
    """Which attributes damage takes from, and what happens when they are empty."""

    attribute: str = setting(
        HEALTH, "The attribute that is the health, or empty for none", refers=Refers.ATTRIBUTE
    )
    shield: str = setting("", "An attribute that absorbs damage before the health", refers=Refers.ATTRIBUTE)
    invincible: bool = setting(False, "Ignore all damage except a kill event")
    spawn_grace: float = setting(
        0.0, "How long damage is refused after the start and each respawn", min=0, unit=Unit.SECONDS
    )
    death: DeathResponse = setting(DeathResponse.RAGDOLL, "What the body does on death", label="On Death")
    fall: FallDamage = setting(FallDamage(enabled=False), "Damage from landing", advanced=True)
    clips: DeathClips = setting(
        DeathClips(), "The actions for a death by animation", label="Death Clips", advanced=True
    )
    revive_after: float | None = setting(
        None, "Revive this long after each death", typical=3.0, min=0, unit=Unit.SECONDS, advanced=True
    )
    aftermath: Aftermath = setting(Aftermath(), "Other things that happen at death", advanced=True)
    processors: tuple[Processor, ...] = setting(
        (), "Processors that change all incoming damage, in order", advanced=True
    )

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.shield and self.shield == self.attribute:
            yield "shield", f"{self.shield!r} is already the health. Choose another attribute, or none."
        if self.death is DeathResponse.ANIMATION and not (self.clips.forward or self.clips.backward):
            yield "clips", "has no action for a death by animation. Give forward, backward or both."


class RespawnPlace(Choice):
    START = "start", "Where it was at the start of the shot"
    IN_PLACE = "in_place", "Where the body lies"
    SPAWN_POINT = "spawn_point", "A free spawn point of its group"


class Respawn(Record):
    """Respawning some time after each death. In a scenario, including this table turns it on."""

    enabled: bool = setting(True, "Respawn after each death", label="Respawn", switch=True)
    min_delay: float = setting(2.0, "The shortest wait", min=0, unit=Unit.SECONDS)
    max_delay: float = setting(3.0, "The longest wait", min=0, unit=Unit.SECONDS)
    place: RespawnPlace = setting(
        RespawnPlace.START, "Where it respawns, both automatically and for a respawn event"
    )
    group: str = setting("", "The group of spawn points to choose from")
    on_death: bool = setting(True, "Begin the wait at death", advanced=True)
    on_deactivation: bool = setting(False, "Begin the wait on becoming inactive", advanced=True)

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.min_delay > self.max_delay:
            yield "min_delay", f"is above max_delay ({self.max_delay:g}). Lower it, or raise that."
