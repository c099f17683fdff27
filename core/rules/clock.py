"""Converts between frames and seconds."""

import math
from dataclasses import dataclass

from ..model import DEFAULT_FPS, DEFAULT_FRAMES, Event, Scenario

TOLERANCE = 1e-9
"""Times closer than this, in seconds, are one instant."""


@dataclass(frozen=True)
class Clock:
    """A shot's frame rate and inclusive range. Time 0 is `start_frame`."""

    fps: float
    first_frame: int
    last_frame: int
    start_frame: int

    @classmethod
    def of(cls, scenario: Scenario) -> "Clock":
        first, last = scenario.frames or DEFAULT_FRAMES
        start = first if scenario.start_frame is None else scenario.start_frame
        return cls(scenario.fps or DEFAULT_FPS, first, last, start)

    @property
    def frames(self) -> range:
        return range(self.first_frame, self.last_frame + 1)

    @property
    def end(self) -> float:
        """The time of the last frame."""
        return self.time_at(self.last_frame)

    def time_at(self, frame: float) -> float:
        return (frame - self.start_frame) / self.fps

    def frame_at(self, time: float) -> int:
        """The first frame that shows what happens at `time`."""
        return self.start_frame + math.ceil((time - TOLERANCE) * self.fps)

    def frame_of(self, event: Event) -> int:
        return self.frame_at(self.time_of(event))

    def time_of(self, event: Event) -> float:
        return event.time or 0.0 if event.frame is None else self.time_at(event.frame)
