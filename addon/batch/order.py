"""The records for a batch that is ready to run, and for its progress."""

from dataclasses import dataclass

from ...core.batch.variation import Variation
from ...core.clips.library import Model
from .messages import Task


@dataclass(frozen=True, eq=False)
class Order:
    """Everything a batch needs. It holds no Blender data, so later edits to the scene do not affect it."""

    character: str
    fps: float
    seed: int
    shot: bytes
    fingerprint: str  # It changes whenever the scene's data does.
    model: Model
    clips: tuple[tuple[Variation, Task], ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    seconds_left: float | None = None

    def __str__(self) -> str:
        if self.seconds_left is None or self.done == self.total:
            return f"{self.done} of {self.total} clips"
        minutes, seconds = divmod(round(self.seconds_left), 60)
        return f"{self.done} of {self.total} clips, {minutes}:{seconds:02} left"
