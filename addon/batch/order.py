"""A batch that is ready to run, and how far it has come."""

from dataclasses import dataclass

from ...core.batch.variation import Variation
from ...core.clips.library import Model
from .messages import Task


@dataclass(frozen=True, eq=False)
class Order:
    """It holds no Blender data, so the artist can go on working while it runs."""

    character: str
    fps: float
    seed: int
    shot: bytes
    fingerprint: str  # of all in the shot that decides a fall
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
