"""Events that choose among the variations of a fall, and that keep a fall as it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from .declare import setting
from .marks import FallDirection

LAST_TAKE = 1_000_000


@dataclass(frozen=True, kw_only=True)
class ChooseTake(FallDirection):
    """Plays another variation of the fall that is on at its frame, or else of the next."""

    type: ClassVar[str] = "choose_take"

    number: int = setting(
        1, "Which variation plays. Take 0 is the fall as it is without this event", min=0, max=LAST_TAKE
    )
    from_here: bool = setting(
        False, "Keep the fall as it is up to this event's frame, and vary only the rest"
    )


@dataclass(frozen=True, kw_only=True)
class LockFall(FallDirection):
    """Plays a recorded fall from this frame on, so that no edit changes it."""

    type: ClassVar[str] = "lock_fall"

    until: int | None = setting(
        None,
        "The last frame that is kept. The rest is simulated. When not set, the whole fall is kept",
        typical=1,
    )
    motion: str = setting(
        "",
        "The recording, which Lock Fall writes. Where a scenario leaves it out, the fall that is on at this "
        "frame, or else the next, is recorded as the scene is built",
        encoded=True,
    )

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if self.until is not None and self.frame is not None and self.until <= self.frame:
            yield "until", f"must be later than the event's frame, {self.frame}. Raise it, or leave it out."
