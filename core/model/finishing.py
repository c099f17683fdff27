"""What happens to the bones that have no body of their own while a character falls."""

from collections.abc import Iterator
from typing import Any, ClassVar

from .declare import Record, Unit, setting


def _amount(description: str) -> Any:
    return setting(1.0, description, min=0, max=1, unit=Unit.FACTOR)


class Finishing(Record):
    """Moves the hands, face, hair and other small parts during a fall. It never changes the fall itself."""

    shorthand: ClassVar[str] = "enabled"

    enabled: bool = setting(True, "Move the small parts during a fall", label="Finishing", switch=True)
    fingers: float = _amount(
        "How far the fingers grip, spread and relax. A hand keeps its grip on what is not dropped"
    )
    toes: float = _amount("How far the toes relax")
    shoulders: float = _amount("How far the collarbones follow the arms")
    bends: float = _amount("How much of a joint's bend the spine, neck and twist bones beside it share")
    wince: float = _amount("How far the face winces at a hit, and while the character is dying")
    jaw: float = _amount("How far the jaw slackens in death")
    eyelids: float = _amount("How far the eyelids droop in death")
    chains: float = _amount("How loosely hair, ears, tails, capes and skirts swing")
    loose_bones: tuple[str, ...] = setting(
        (), "Bones that swing, with all below them, although they were not found as a chain"
    )
    firm_bones: tuple[str, ...] = setting((), "Bones that never swing, and nor do those below them")

    def faults(self) -> Iterator[tuple[str, str]]:
        for name in self.firm_bones:
            if name in self.loose_bones:
                yield "firm_bones", f"has {name!r}, which is also in loose_bones. Remove it from one of them."
