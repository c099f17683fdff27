"""One character or prop while the rules run."""

import random
from dataclasses import replace
from typing import Any

from ..model import Owner
from .agenda import Agenda
from .gauge import Gauge
from .history import OwnerTracks, Status
from .life import Life
from .log import ActiveChanged, Logged
from .tracks import Track


class Actor:
    def __init__(self, owner: Owner, agenda: Agenda) -> None:
        self.name = owner.name
        self.agenda = agenda
        self.gauges: dict[str, Gauge] = {}
        self.life = Life(self)
        self._chance: dict[str, random.Random] = {}
        for name, spec in owner.attributes.items():
            if spec.min == spec.max:
                agenda.warn(f"{self.name}: {name} is left out, as its min equals its max. Raise its max.")
        self._status = Track(Status(settings=owner))
        for name, spec in owner.attributes.items():
            if spec.min < spec.max:
                self.gauges[name] = Gauge(self, name, spec)
        self._status = Track(Status(settings=owner, tags=self._tags()))
        tracks = {name: gauge.track for name, gauge in self.gauges.items()}
        agenda.history.tracks[self.name] = OwnerTracks(self._status, tracks)
        agenda.afterwards(self.life.die_if_empty)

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

    def change(self, **status: Any) -> None:
        self._status.put(self.agenda.now, replace(self.status, **status))

    def log(self, event_type: type[Logged], **fields: Any) -> None:
        self.agenda.log(event_type, self.name, **fields)

    def chance(self, purpose: str) -> random.Random:
        """A stream of its own for each owner and purpose, so that no draw disturbs another."""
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

    def set_invincible(self, invincible: bool) -> None:
        self.change(
            settings=replace(self.settings, health=replace(self.settings.health, invincible=invincible))
        )

    def stop_drain(self, key: str) -> None:
        for gauge in self.gauges.values():
            gauge.stop_drain(key)

    def refresh_tags(self) -> None:
        tags = self._tags()
        if tags != self.status.tags:
            self.change(tags=tags)

    def on_depleted(self, gauge: Gauge) -> None:
        if gauge in self.vitals:
            self.agenda.afterwards(self.life.die_if_empty)

    def _tags(self) -> tuple[str, ...]:
        return tuple(
            sorted({gauge.spec.depleted_tag for gauge in self.gauges.values() if gauge.at_min} - {""})
        )
