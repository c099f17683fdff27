"""Tracks one attribute while the rules run, with its writes, drains and automatic update."""

import math
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from ..model import Attribute, Auto
from .agenda import Agenda, Timer
from .clock import TOLERANCE
from .history import Status
from .log import Changed, Depleted, Destination, Full, Logged
from .tracks import MOST_STEPS, Ramp, Track, clamp, rounding_error

LOGGED_STEPS = 10_000
"""How many automatic steps of one attribute are logged individually. Values stay exact after that."""


@dataclass(frozen=True)
class Update:
    """A signed change per second or, where there is an interval, per step."""

    rate: float = 0.0
    interval: float = 0.0
    delay: float = 0.0

    @classmethod
    def of(cls, spec: Attribute) -> "Update":
        sign = {Auto.NONE: 0, Auto.INCREASE: 1, Auto.DECREASE: -1}[spec.auto]
        if spec.interval and spec.amount:
            return cls(sign * spec.amount, spec.interval, spec.delay)
        return cls(sign * (spec.rate or 0.0), 0.0, spec.delay)


class GaugeOwner(Protocol):
    """What a gauge reports to."""

    name: str
    agenda: Agenda

    @property
    def status(self) -> Status: ...

    def log(self, event_type: type[Logged], **fields: Any) -> None: ...

    def refresh_tags(self) -> None: ...

    def on_depleted(self, gauge: "Gauge") -> None: ...


class Gauge:
    """The changing value of one attribute.

    It has at most one pending timer. That is for the end of the delay, the next logged step, or reaching the
    minimum or maximum.
    """

    def __init__(self, owner: GaugeOwner, name: str, spec: Attribute) -> None:
        self.name = name
        self.spec = spec
        self._owner = owner
        self._agenda = owner.agenda
        self._value = self.starting_value
        self.track = Track(Ramp(0.0, self._value, spec.min, spec.max))
        self.at_min = self._value == spec.min
        self._at_max = self._value == spec.max
        self._drains: dict[Hashable, float] = {}
        self._modifier: Update | None = None
        self._wait = spec.delay
        self._due: float | None = None
        self._held = False
        self._timer: Timer | None = None
        self._steps_left = LOGGED_STEPS
        self._plan()

    @property
    def _update(self) -> Update:
        return self._modifier or Update.of(self.spec)

    @property
    def value(self) -> float:
        self._catch_up()
        return self.track.last.value_at(self._agenda.now)

    @property
    def starting_value(self) -> float:
        spec = self.spec
        return clamp(spec.max if spec.value is None else spec.value, spec.min, spec.max)

    @property
    def available(self) -> float:
        return self.value - self.spec.min

    def can_afford(self, cost: float) -> bool:
        return cost <= self.available + rounding_error(self.spec.min, self.spec.max)

    def write(self, value: float) -> None:
        with self._replanned():
            self._move_to(clamp(value, self.spec.min, self.spec.max))
            # A write does not restart a modifier's timing. Otherwise each hit would bring the next tick of a
            # poison forward.
            if not self._modifier:
                self._wait = self._update.delay

    def take(self, amount: float) -> float:
        taken = min(amount, self.available)
        self.write(self.value - taken)
        return taken

    def start_drain(self, key: Hashable, rate: float) -> None:
        with self._replanned():
            self._drains[key] = rate

    def stop_drain(self, key: Hashable) -> None:
        if key in self._drains:
            with self._replanned():
                del self._drains[key]
                self._wait = self._update.delay

    def take_over(self, modifier: Update | None) -> None:
        """Replace the automatic update with a modifier's, or restore it if given None.

        Both restart the delay.
        """
        with self._replanned():
            self._modifier = modifier
            self._wait = self._update.delay

    def configure(self, spec: Attribute) -> None:
        """Switch to new settings, after a state was turned on or off."""
        if spec == self.spec:
            return
        with self._replanned():
            before, self.spec = self._update, spec
            if self._update != before:
                self._wait = self._update.delay
            value = clamp(self._value, spec.min, spec.max)
            if value != self._value or (value == spec.min and not self.at_min):
                self._move_to(value)
            self.at_min, self._at_max = value == spec.min, value == spec.max

    def hold(self, held: bool) -> None:
        """Stop or resume the automatic update.

        Stopping also ends all drains, as death does for the health and shield.
        """
        with self._replanned():
            self._held = held
            if held:
                self._drains.clear()

    def refresh(self) -> None:
        """Pause or resume the automatic update, after the owner has become inactive or active."""
        with self._replanned():
            pass

    def _catch_up(self) -> None:
        # Another timer for the same instant ran first. Fire this one now, so that its events are still
        # logged.
        timer = self._timer
        if timer and timer.time <= self._agenda.now + TOLERANCE and self.track.last.rate:
            timer.fire()

    @contextmanager
    def _replanned(self) -> Iterator[None]:
        """Freeze the value and its remaining delay while the block changes things, and then schedule anew."""
        self._value = self.value
        now, segment = self._agenda.now, self.track.last
        if self._due is not None:
            next_step = segment.time + segment.steps_by(now) * segment.interval if segment.interval else 0.0
            self._wait = max(0.0, self._due - now, next_step - now)
        yield
        self._plan()

    def _plan(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._due = None
        self._record()
        running = not self._held and (self._owner.status.active or self.spec.update_when_inactive)
        if self._drains:
            self._glide(-sum(self._drains.values()))
        elif running and self._update.rate and self._value != self._bound(self._update.rate):
            self._due = self._agenda.now + self._wait
            self._timer = self._agenda.at(self._due, self._begin_update)

    def _record(self, rate: float = 0.0, interval: float = 0.0) -> None:
        now = self._agenda.now
        self.track.put(now, Ramp(now, self._value, self.spec.min, self.spec.max, rate, interval))

    def _bound(self, rate: float) -> float:
        return self.spec.max if rate > 0 else self.spec.min

    def _begin_update(self) -> None:
        update = self._update
        if not update.interval:
            self._glide(update.rate)
            return
        self._record(update.rate, update.interval)
        gap = self._bound(update.rate) - self._value
        slack = rounding_error(self.spec.min, self.spec.max) / abs(update.rate)
        last = max(1, math.ceil(min(gap / update.rate, MOST_STEPS) - min(slack, 0.5)))
        singly = min(last, self.track.last.steps_by(self._agenda.history.clock.end)) <= self._steps_left
        if not singly:
            self._agenda.warn(
                f"{self._owner.name}: {self.name} takes over {LOGGED_STEPS:,} steps, so only the first and "
                "last of a run are logged. Use a longer interval, or a rate."
            )
        self._step(1, last, singly)

    def _step(self, count: int, last: int, singly: bool) -> None:
        segment = self.track.last
        self._steps_left -= 1
        if count == last:
            self._arrive(segment.rate)
            return
        following = count + 1 if singly else last
        time = segment.time + (following - 1) * segment.interval
        self._timer = self._agenda.at(time, lambda: self._step(following, last, singly))
        self._move_to(clamp(segment.value + count * segment.rate, segment.min, segment.max))

    def _glide(self, rate: float) -> None:
        gap = self._bound(rate) - self._value
        if not gap:
            return
        self._record(rate)
        self._at_max = False
        if self.at_min:
            self.at_min = False
            self._owner.refresh_tags()
        self._timer = self._agenda.at(self._agenda.now + gap / rate, lambda: self._arrive(rate))

    def _arrive(self, rate: float) -> None:
        self._move_to(self._bound(rate))
        self._wait = self._update.interval
        self._plan()
        if not self._drains:
            self._owner.log(Destination, attribute=self.name)

    def _move_to(self, value: float) -> None:
        was_min, was_max = self.at_min, self._at_max
        previous, self._value = self._value, value
        self.at_min, self._at_max = value == self.spec.min, value == self.spec.max
        if self.at_min != was_min:
            self._owner.refresh_tags()
        self._owner.log(Changed, attribute=self.name, value=value, previous=previous, max=self.spec.max)
        if self.at_min and not was_min:
            self._owner.log(Depleted, attribute=self.name)
            self._owner.on_depleted(self)
        if self._at_max and not was_max:
            self._owner.log(Full, attribute=self.name)
