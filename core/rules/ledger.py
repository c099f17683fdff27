"""Keeps the attributes, status and log of one character or prop while the rules run."""

import random
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..model import DEATH, Owner
from .agenda import Agenda
from .gauge import Gauge
from .history import OwnerTracks, Status
from .log import ActiveChanged, Logged, StateChanged
from .tracks import Track


class Ledger(ABC):
    """What every rule reads and writes. It knows none of the rules: `Agent` adds those."""

    def __init__(self, owner: Owner, agenda: Agenda) -> None:
        self.name = owner.name
        self.agenda = agenda
        self.gauges: dict[str, Gauge] = {}
        self._plain = owner
        self._chance: dict[str, random.Random] = {}
        self._status = Track(Status(settings=owner))
        for name, spec in owner.attributes.items():
            if spec.min < spec.max:
                self.gauges[name] = Gauge(self, name, spec)
            else:
                agenda.warn(f"{self.name}: {name} is left out, as its min equals its max. Raise its max.")
        self._status = Track(Status(settings=owner, tags=self._tags()))
        tracks = {name: gauge.track for name, gauge in self.gauges.items()}
        agenda.history.tracks[self.name] = OwnerTracks(self._status, tracks)

    @property
    def status(self) -> Status:
        return self._status.last

    @property
    def settings(self) -> Owner:
        return self.status.settings

    @property
    def health(self) -> Gauge | None:
        return self.gauges.get(self.settings.health.attribute)

    @property
    def shield(self) -> Gauge | None:
        return self.gauges.get(self.settings.health.shield)

    @property
    def vitals(self) -> list[Gauge]:
        return [gauge for gauge in (self.health, self.shield) if gauge]

    def rows(self, amounts: Mapping[str, float]) -> Iterator[tuple[Gauge, float]]:
        """Pair each amount with its attribute, skipping attributes that are missing or were left out."""
        return ((self.gauges[name], amount) for name, amount in amounts.items() if name in self.gauges)

    def change(self, **status: Any) -> None:
        self._status.put(self.agenda.now, replace(self.status, **status))

    def log(self, event_type: type[Logged], **fields: Any) -> None:
        self.agenda.log(event_type, self.name, **fields)

    def chance(self, purpose: str) -> random.Random:
        """Return a random generator for this owner and purpose alone, so that one random choice affects no
        other.
        """
        if purpose not in self._chance:
            self._chance[purpose] = random.Random(
                f"{self.agenda.history.scenario.seed}/{purpose}/{self.name}"
            )
        return self._chance[purpose]

    def set_active(self, active: bool) -> None:
        if active == self.status.active:
            return
        self.change(active=active)
        self.log(ActiveChanged, value=active)
        for gauge in self.gauges.values():
            gauge.refresh()
        self.on_active(active)

    def set_invincible(self, invincible: bool) -> None:
        self._plain = replace(self._plain, health=replace(self._plain.health, invincible=invincible))
        self._configure(self.status.states)

    def set_state(self, name: str, on: bool) -> None:
        states = self.status.states
        if name in self._plain.states and on != (name in states):
            self.log(StateChanged, state=name, value=on)
            self._configure((*states, name) if on else tuple(state for state in states if state != name))

    def set_alive(self, alive: bool) -> None:
        self.change(alive=alive)
        self.set_state(DEATH, not alive)

    def stop_drain(self, key: Hashable) -> None:
        for gauge in self.gauges.values():
            gauge.stop_drain(key)

    def refresh_tags(self) -> None:
        tags = self._tags()
        if tags != self.status.tags:
            self.change(tags=tags)

    @abstractmethod
    def on_depleted(self, gauge: Gauge) -> None:
        """An attribute has reached its minimum."""

    @abstractmethod
    def on_active(self, active: bool) -> None:
        """The owner has been turned on or off."""

    @abstractmethod
    def on_configured(self) -> None:
        """Other settings are in force."""

    def _configure(self, states: tuple[str, ...]) -> None:
        for key, problem in self._plain.state_faults(states):
            raise InputError(f"{self.name}.{key}: {problem}")
        self.change(states=states, settings=self._plain.in_states(states))
        for name, gauge in self.gauges.items():
            gauge.configure(self.settings.attributes[name])
        self.refresh_tags()
        self.on_configured()

    def _tags(self) -> tuple[str, ...]:
        tags = {gauge.spec.depleted_tag for gauge in self.gauges.values() if gauge.at_min}
        tags.update(tag for name in self.status.activities for tag in self.settings.activities[name].tags)
        return tuple(sorted(tags - {""}))
