"""Events that direct a fall, and change nothing in the rules: marks, takes and locks."""

from collections.abc import Iterator
from itertools import pairwise

from .declare import Choice, Refers, Unit, Vector, setting
from .events import OwnerEvent

BEATS = ("knees", "ground", "still")
LAST_TAKE = 1_000_000


class FallDirection(OwnerEvent):
    """An event that directs the fall that is on at its frame, or else the next."""


class Face(Choice):
    ANY = "any", "Whichever way comes most naturally"
    UP = "up", "On its back"
    DOWN = "down", "On its front"


class Land(FallDirection, type="land"):
    """Makes a character land on a mark. It directs the fall that is on at its frame, or else the next."""

    marker: str = setting(
        "",
        "An object that is used instead of the position and Head Towards. The pelvis lands at its location, "
        "and the head lies along its Y axis",
        refers=Refers.OBJECT,
    )
    position: Vector | None = setting(
        None, "Where the pelvis comes to rest, in world space", unit=Unit.METRES
    )
    face: Face = setting(Face.ANY, "Which way up the body comes to rest")
    head_towards: Vector | None = setting(
        None, "A point in world space towards which the head lies from the pelvis", unit=Unit.METRES
    )
    knees_frame: int | None = setting(None, "The frame on which the knees reach the ground", typical=40)
    ground_frame: int | None = setting(
        None, "The frame on which the trunk lands. Holds stretch to fit, and a free fall does not", typical=60
    )
    still_frame: int | None = setting(None, "The frame on which the last movement ends", typical=100)

    @property
    def beats(self) -> dict[str, int]:
        """The frames that it asks for."""
        return {name: frame for name in BEATS if (frame := getattr(self, f"{name}_frame")) is not None}

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if self.position and self.head_towards and self.position[:2] == self.head_towards[:2]:
            yield "head_towards", "is at the position, so it gives no direction. Move it a metre or so away."
        for (earlier, first), (later, second) in pairwise(self.beats.items()):
            if second <= first:
                yield f"{later}_frame", f"must come after {earlier}_frame, which is {first}."


class ChooseTake(FallDirection, type="choose_take"):
    """Plays another variation of the fall that is on at its frame, or else of the next."""

    number: int = setting(
        1, "Which variation plays. Take 0 is the fall as it is without this event", min=0, max=LAST_TAKE
    )
    from_here: bool = setting(
        False, "Keep the fall as it is up to this event's frame, and vary only the rest"
    )


class LockFall(FallDirection, type="lock_fall"):
    """Plays a recorded fall from this frame on, so that no edit changes it."""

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
