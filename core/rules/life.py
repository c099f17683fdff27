"""Handles death, knockdowns, respawns and revivals."""

import math
from collections.abc import Callable

from ..errors import InputError
from ..model import Character, DeathResponse, RespawnPlace
from . import effects
from .activities import Activities
from .agenda import Timer
from .clock import TOLERANCE
from .gauge import Gauge
from .grabs import Grabs
from .ledger import Ledger
from .log import (
    Blow,
    Died,
    FallCause,
    KnockedDown,
    RagdollStarted,
    RagdollStopped,
    Respawned,
    Revived,
    StopCause,
    WillRespawn,
)
from .modifiers import Modifiers
from .spawning import choose_spawn

MOST_LIVES = 10_000


class Life:
    def __init__(self, ledger: Ledger, activities: Activities, modifiers: Modifiers, grabs: Grabs) -> None:
        self._activities, self._modifiers, self._grabs = activities, modifiers, grabs
        self._ledger = ledger
        self._agenda = ledger.agenda
        self._spawned_at = 0.0
        self._deaths = 0
        self._down_until = 0.0
        self._is_limp = False
        self._pending: list[Timer] = []
        self._respawn: Timer | None = None
        self._held: list[Gauge] = []

    @property
    def in_grace(self) -> bool:
        return self._agenda.now + TOLERANCE < self._spawned_at + self._ledger.settings.health.spawn_grace

    @property
    def is_empty(self) -> bool:
        vitals = self._ledger.vitals
        return bool(vitals) and not any(gauge.available for gauge in vitals)

    def die_if_empty(self, blow: Blow | None = None) -> None:
        ledger, blow = self._ledger, blow or Blow()
        if not ledger.status.alive or not self.is_empty:
            return
        self._deaths += 1
        if self._deaths > MOST_LIVES:
            raise InputError(
                f"{ledger.name} dies more than {MOST_LIVES:,} times. Start it with some health, or lengthen "
                "the delay before it comes back."
            )
        self._cancel_pending()
        ledger.log(Died, **vars(blow))
        ledger.set_alive(False)
        self._activities.abort_all()
        self._held = ledger.vitals
        for gauge in self._held:
            self._modifiers.release(gauge)
            gauge.hold(True)
        self._respond(blow)
        effects.show_death(ledger)
        health, respawn = ledger.settings.health, ledger.settings.respawn
        if respawn.enabled and respawn.on_death:
            self._schedule_respawn()
        if health.revive_after is not None:
            self._schedule(health.revive_after, self.revive)
        if health.aftermath.deactivate_after is not None:
            self._after(health.aftermath.deactivate_after, lambda: ledger.set_active(False))

    def on_active(self, active: bool) -> None:
        respawn = self._ledger.settings.respawn
        if not active and respawn.enabled and respawn.on_deactivation and not self._respawn:
            self._schedule_respawn()
        elif active and self._ledger.status.alive:
            self._cancel_respawn()

    def knock_down(self, blow: Blow, duration: float | None) -> None:
        ledger = self._ledger
        if not isinstance(ledger.settings, Character):
            self._agenda.warn(f"{ledger.name} is a prop, so it cannot be knocked down.")
            return
        if not ledger.status.alive:
            return
        until = math.inf if duration is None else self._agenda.now + duration
        if not ledger.status.ragdoll or until > self._down_until:
            self._cancel_pending()
            self._down_until = until
            self._pending.append(self._agenda.at(until, self.get_up))
        ledger.log(KnockedDown, **vars(blow))
        if not ledger.status.ragdoll:
            self._activities.abort_all()
            self._start_ragdoll(FallCause.KNOCKDOWN, blow)
            effects.kick_camera(ledger, None)

    @property
    def will_get_up(self) -> bool:
        return math.isfinite(self._down_until) and not self._is_limp

    def stay_down(self, seconds: float) -> None:
        """Make a knockdown last for at least so much longer."""
        if self._down_until < (until := self._agenda.now + seconds):
            self._cancel_pending()
            self._down_until = until
            self._pending.append(self._agenda.at(until, self.get_up))

    def get_up(self) -> None:
        if self._ledger.status.alive:
            self._cancel_pending()
            self._down_until = self._agenda.now
            if not self._is_limp:
                self._stop_ragdoll(StopCause.GET_UP)

    def set_limp(self, is_limp: bool) -> None:
        """A living character lies for as long as it is too weak to stand, or a knockdown lasts."""
        self._is_limp = is_limp
        if is_limp:
            self._collapse_if_limp()
        elif self._ledger.status.ragdoll and self._down_until <= self._agenda.now:
            self.get_up()

    def _collapse_if_limp(self) -> None:
        ledger = self._ledger
        if self._is_limp and ledger.status.alive and not ledger.status.ragdoll:
            self._down_until = self._agenda.now
            self._activities.abort_all()
            self._start_ragdoll(FallCause.KNOCKDOWN, Blow())

    def respawn(self) -> None:
        if not self._ledger.status.alive:
            self._begin_new_life()

    def revive(self) -> None:
        if self._ledger.status.alive:
            return
        self._restore(StopCause.REVIVE)
        self._spawned_at = -math.inf
        self._ledger.log(Revived)

    def _respond(self, blow: Blow) -> None:
        ledger, settings = self._ledger, self._ledger.settings
        if (
            not isinstance(settings, Character)
            or ledger.status.ragdoll
            or settings.health.death is DeathResponse.NONE
        ):
            return
        delay = settings.ragdoll.start_delay
        if settings.health.death is DeathResponse.ANIMATION:
            effects.start_death_clip(ledger, blow)
            if settings.health.clips.ragdoll_after is None:
                return
            delay = max(delay, settings.health.clips.ragdoll_after)
        self._after(delay, lambda: self._start_ragdoll(FallCause.DEATH, blow))
        effects.kick_camera(ledger, blow)

    def _schedule_respawn(self) -> None:
        self._cancel_respawn()
        respawn = self._ledger.settings.respawn
        delay = (
            respawn.min_delay
            + (respawn.max_delay - respawn.min_delay) * self._ledger.chance("respawn").random()
        )
        self._respawn = self._agenda.at(self._agenda.now + delay, self._begin_new_life)

    def _cancel_respawn(self) -> None:
        if self._respawn:
            self._respawn.cancel()
        self._respawn = None

    def _begin_new_life(self) -> None:
        ledger, place = self._ledger, self._ledger.settings.respawn.place
        ledger.log(WillRespawn)
        position = heading = None
        if place is RespawnPlace.SPAWN_POINT:
            position, heading = choose_spawn(ledger) or (None, None)
            place = place if position else RespawnPlace.START
        self._restore(StopCause.RESPAWN)
        self._spawned_at = self._agenda.now
        ledger.log(Respawned, place=place, position=position, heading=heading)

    def _restore(self, cause: StopCause) -> None:
        ledger = self._ledger
        self._cancel_pending()
        self._cancel_respawn()
        self._stop_ragdoll(cause)
        ledger.set_alive(True)
        ledger.set_active(True)
        effects.set_layer(ledger, None)
        while self._held:
            self._held.pop().hold(False)
        for gauge in ledger.vitals:
            gauge.write(gauge.starting_value)
        self._agenda.afterwards(self.die_if_empty)
        self._agenda.afterwards(self._collapse_if_limp)

    def _start_ragdoll(self, cause: FallCause, blow: Blow) -> None:
        self._ledger.change(ragdoll=True)
        self._ledger.log(RagdollStarted, cause=cause, **vars(blow))
        self._grabs.on_fall()

    def _stop_ragdoll(self, cause: StopCause) -> None:
        if self._ledger.status.ragdoll:
            self._grabs.on_rise()
            self._ledger.change(ragdoll=False)
            self._ledger.log(RagdollStopped, cause=cause)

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
