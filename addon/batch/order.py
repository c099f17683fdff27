"""The records for a batch that is ready to run, and for its progress."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.batch.variation import Variation
from ...core.clips.library import Model
from ...core.model import ClipKind
from .messages import StartPose, Task


@dataclass(frozen=True, eq=False)
class OrderEntry:
    """One hit to simulate. It gives one clip, or a knockdown and its get-up."""

    labels: Mapping[ClipKind, str]  # the end of each clip's name
    draw: Callable[[int], Variation]  # gives the hit for each attempt, counted from 1
    start_pose: StartPose | None = None  # in a set

    @property
    def label(self) -> str:
        return next(iter(self.labels.values()))


@dataclass(frozen=True, eq=False)
class Order:
    """Everything a batch needs. It holds no Blender data, so later edits to the scene do not affect it."""

    character: str
    fps: float
    seed: int
    shot: bytes
    fingerprint: str  # It changes whenever the scene's data does.
    model: Model
    common: Task  # what all tasks share
    entries: tuple[OrderEntry, ...]
    draws: int  # the most attempts for each entry
    warnings: tuple[str, ...]
    inputs: tuple[Path, ...] = ()  # files that no clip may replace

    def task(self, entry: OrderEntry, attempt: int) -> Task:
        drawn = entry.draw(attempt)
        return replace(
            self.common,
            hit=drawn.hit,
            frame=drawn.frame,
            preset=drawn.preset,
            behavior=drawn.behavior,
            take=drawn.take,
            performance=drawn.performance,
            start_pose=entry.start_pose,
            kinds=tuple(entry.labels),
            labels=tuple(entry.labels.values()),
        )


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
