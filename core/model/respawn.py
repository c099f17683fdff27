"""Coming back after death."""

from collections.abc import Iterator
from dataclasses import dataclass

from .declare import Record, Unit, setting


@dataclass(frozen=True, kw_only=True)
class Respawn(Record):
    """A new life some time after each death. Writing the table turns it on."""

    enabled: bool = setting(True, "Respawn after each death", label="Respawn", switch=True)
    min_delay: float = setting(2.0, "The shortest wait", min=0, unit=Unit.SECONDS)
    max_delay: float = setting(3.0, "The longest wait", min=0, unit=Unit.SECONDS)

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.min_delay > self.max_delay:
            yield "min_delay", f"is above max_delay ({self.max_delay:g}). Lower it, or raise that."
