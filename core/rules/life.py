"""Dying, falling and coming back."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..errors import InputError
from ..model import Character, DeathResponse
from .agenda import Timer
from .clock import TOLERANCE
from .log import (
    Blow,
    Died,
    FallCause,
    KnockedDown,
    RagdollStarted,
    RagdollStopped,
    Recovery,
    Respawned,
    Revived,
    WillRespawn,
)

if TYPE_CHECKING:
    from .actor import Actor

MOST_LIVES = 10_000


class Life:
    def __init__(self, actor: "Actor") -> None:
        self._actor = actor
        self._agenda = actor.agenda
        self._spawned_at = 0.0
        self._deaths = 0
        self._down_until = 0.0
        self._pending: list[Timer] = []

    @property
    def in_grace(self) -> bool:
        return self._agenda.now + TOLERANCE < self._spawned_at + self._actor.settings.health.spawn_grace

    @property
    def is_empty(self) -> bool:
        vitals = self._actor.vitals
        return bool(vitals) and not any(gauge.available for gauge in vitals)

    def die_if_empty(self, blow: Blow | None = None) -> None:
        actor, blow = self._actor, blow or Blow()
        if not actor.status.alive or not self.is_empty:
            return
        self._deaths += 1
        if self._deaths > MOST_LIVES:
            raise InputError(
                f"{actor.name} dies more than {MOST_LIVES:,} times. Start it with some health, or lengthen "
                "the delay before it comes back."
            )
        self._cancel_pending()
        actor.change(alive=False)
        for gauge in actor.vitals:
            gauge.hold(True)
        actor.log(Died, **vars(blow))
        settings = actor.settings
        if isinstance(settings, Character) and settings.health.death is DeathResponse.RAGDOLL:
            self._after(settings.ragdoll.start_delay, lambda: self._start_ragdoll(FallCause.DEATH, blow))
        if settings.respawn.enabled:
            delay = actor.chance("respawn").uniform(settings.respawn.min_delay, settings.respawn.max_delay)
            self._schedule(delay, self.respawn)

    def knock_down(self, blow: Blow, duration: float | None) -> None:
        actor = self._actor
        if not isinstance(actor.settings, Character):
            self._agenda.warn(f"{actor.name} is a prop, so it cannot be knocked down.")
            return
        if not actor.status.alive:
            return
        until = math.inf if duration is None else self._agenda.now + duration
        if not actor.status.ragdoll or until > self._down_until:
            self._cancel_pending()
            self._down_until = until
            self._pending.append(self._agenda.at(until, self.get_up))
        actor.log(KnockedDown, **vars(blow))
        self._start_ragdoll(FallCause.KNOCKDOWN, blow)

    def get_up(self) -> None:
        if self._actor.status.alive:
            self._cancel_pending()
            self._stop_ragdoll(Recovery.GET_UP)

    def respawn(self) -> None:
        if self._actor.status.alive:
            return
        self._actor.log(WillRespawn)
        self._restore(Recovery.RESPAWN)
        self._spawned_at = self._agenda.now
        self._actor.log(Respawned)

    def revive(self) -> None:
        if self._actor.status.alive:
            return
        self._restore(Recovery.REVIVE)
        self._spawned_at = -math.inf
        self._actor.log(Revived)

    def _restore(self, cause: Recovery) -> None:
        actor = self._actor
        self._cancel_pending()
        self._stop_ragdoll(cause)
        actor.change(alive=True)
        actor.set_active(True)
        for gauge in actor.vitals:
            gauge.hold(False)
            gauge.write(gauge.starting_value)
        self._agenda.afterwards(self.die_if_empty)

    def _start_ragdoll(self, cause: FallCause, blow: Blow) -> None:
        if not self._actor.status.ragdoll:
            self._actor.change(ragdoll=True)
            self._actor.log(RagdollStarted, cause=cause, **vars(blow))

    def _stop_ragdoll(self, cause: Recovery) -> None:
        if self._actor.status.ragdoll:
            self._actor.change(ragdoll=False)
            self._actor.log(RagdollStopped, cause=cause)

    def _after(self, delay: float, action: Callable[[], None]) -> None:
        if delay:
            self._schedule(delay, action)
        else:
            action()

    def _schedule(self, delay: float, action: Callable[[], None]) -> None:
        self._pending.append(self._agenda.at(self._agenda.now + delay, action))

    def _cancel_pending(self) -> None:
        while self._pending:
            self._pending.pop().cancel()
