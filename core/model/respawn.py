"""Settings for respawning after death."""

from collections.abc import Iterator
from dataclasses import dataclass

from .declare import Choice, Record, Unit, setting


class RespawnPlace(Choice):
    START = "start", "Where it was at the start of the shot"
    IN_PLACE = "in_place", "Where the body lies"
    SPAWN_POINT = "spawn_point", "A free spawn point of its group"


@dataclass(frozen=True, kw_only=True)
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
