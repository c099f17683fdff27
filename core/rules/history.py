"""The result of the rules, readable at any time and in any order."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..errors import InputError, suggest
from ..model import Character, Owner, Scenario
from .clock import TOLERANCE, Clock
from .log import Logged
from .tracks import Ramp, Track


@dataclass(frozen=True, kw_only=True)
class Status:
    """The parts of an owner's state that change at an instant, and never gradually."""

    settings: Owner
    """The settings in force, with the active states applied."""
    alive: bool = True
    ragdoll: bool = False
    active: bool = True
    tags: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    activities: tuple[str, ...] = ()
    layer: int | None = None
    """The collision layer that death has moved it to."""

    @property
    def character(self) -> Character:
        """The settings of an owner that is known to be one."""
        assert isinstance(self.settings, Character)
        return self.settings


@dataclass(frozen=True, kw_only=True)
class OwnerState(Status):
    """One character or prop at one time."""

    attributes: Mapping[str, float]

    def fraction(self, name: str) -> float:
        """An attribute's place in its range, from 0 to 1. A missing one reads 0."""
        if name not in self.attributes:
            return 0.0
        spec = self.settings.attributes[name]
        return (self.attributes[name] - spec.min) / (spec.max - spec.min) if spec.max > spec.min else 0.0


@dataclass(frozen=True)
class OwnerTracks:
    status: Track[Status]
    attributes: dict[str, Track[Ramp]] = field(default_factory=dict)


@dataclass(eq=False)
class History:
    """What happens in a shot. After its last frame, everything stays as it was there."""

    scenario: Scenario
    clock: Clock
    events: list[Logged] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    tracks: dict[str, OwnerTracks] = field(default_factory=dict)

    def state(self, name: str, time: float) -> OwnerState:
        """The owner after everything up to and including `time`, in seconds."""
        if name not in self.tracks:
            raise InputError(f"There is no character or prop {name!r}. {suggest(name, self.tracks)}")
        tracks = self.tracks[name]
        time = min(time, self.clock.end)
        values = {key: track.at(time).value_at(time) for key, track in tracks.attributes.items()}
        return OwnerState(**vars(tracks.status.at(time)), attributes=values)

    def status_on(self, name: str, frame: int) -> Status:
        return self.tracks[name].status.at(self.clock.time_at(frame))

    def between(self, after: float, until: float) -> Sequence[Logged]:
        """Return the events later than `after`, up to and including `until`. Both are in seconds."""
        first, last = (
            bisect_right(self.events, time + TOLERANCE, key=lambda event: event.time)
            for time in (after, until)
        )
        return self.events[first:last]
