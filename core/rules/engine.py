"""Runs a scenario's events in time order."""

from collections.abc import Mapping

from ..model import (
    Event,
    Explosion,
    Scenario,
    SetModifier,
    SetState,
    Shot,
    StartActivity,
    StopActivity,
    events,
)
from ..scenario import check_scenario
from . import damage, staged
from .actor import Actor
from .agenda import Agenda
from .clock import TOLERANCE, Clock
from .damage import attack_of, blow_of
from .gauge import Gauge
from .history import History
from .log import Reason, Rejected
from .processors import Attack
from .stage import Stage


def simulate(scenario: Scenario, stage: Stage | None = None) -> History:
    """Turn settings and authored events into a history. Raises `InputError` for a faulty scenario.

    Shots, explosions, pickups, spawn points and a choice of death clips need a `stage`.
    """
    check_scenario(scenario)
    clock = Clock.of(scenario)
    agenda = Agenda(History(scenario, clock), stage)
    actors = {owner.name: Actor(owner, agenda) for owner in scenario.owners}
    agenda.settle()
    for actor in actors.values():
        staged.schedule_landings(actor)
    staged.Pickups(agenda, actors).start()
    # Round the times, so that an event given by frame and one given by time count as simultaneous and keep
    # their written order.
    for event in sorted(scenario.events, key=lambda event: round(clock.time_of(event), 9)):
        time = clock.time_of(event)
        if time > clock.end + TOLERANCE:
            agenda.warn(
                f"The {event.type} event on frame {clock.frame_at(time)} is past the end, frame "
                f"{clock.last_frame}, so it does not happen. Move it, or lengthen the shot."
            )
        else:
            agenda.advance(time)
            _happen(event, agenda, actors)
            agenda.settle()
    agenda.advance(clock.end)
    return agenda.history


def _happen(event: Event, agenda: Agenda, actors: Mapping[str, Actor]) -> None:
    match event:
        case Shot():
            staged.shoot(event, agenda, actors)
        case Explosion():
            staged.explode(event, agenda, actors)
        case events.OwnerEvent():
            _apply(event, actors[event.target])


def _apply(event: events.OwnerEvent, actor: Actor) -> None:
    match event:
        case events.Damage():
            blow = blow_of(event, actor.settings)
            blow = blow if event.area else staged.find_hitbox(blow, actor)
            damage.strike(actor, attack_of(event, blow, event.area))
        case events.Kill():
            attack = Attack(amount=damage.EVERYTHING, blow=blow_of(event, actor.settings))
            damage.strike(actor, attack, passes_invincibility=True)
        case events.Knockdown():
            actor.life.knock_down(blow_of(event, actor.settings), event.duration)
        case events.Heal():
            damage.heal(actor, event.amount)
        case events.Fall():
            damage.land(actor, event.height)
        case events.SetInvincible():
            actor.set_invincible(event.value)
        case events.SetActive():
            actor.set_active(event.value)
        case events.RespawnNow():
            actor.life.respawn()
        case events.Revive():
            actor.life.revive()
        case events.GetUp():
            actor.life.get_up()
        case StartActivity():
            actor.activities.start(event.activity)
        case StopActivity():
            actor.activities.stop(event.activity)
        case SetModifier(value=True):
            actor.modifiers.turn_on(event.modifier)
        case SetModifier():
            actor.modifiers.turn_off(event.modifier)
        case SetState():
            actor.set_state(event.state, event.value)
        case events.StopDrain():
            actor.stop_drain(event.id)
        case events.AttributeEvent():
            # An attribute without a range was left out, with a warning.
            if event.attribute in actor.gauges:
                _write(event, actor, actor.gauges[event.attribute])
        case _:
            raise NotImplementedError(f"No rule handles the event type {event.type!r}")


def _write(event: events.AttributeEvent, actor: Actor, gauge: Gauge) -> None:
    match event:
        case events.SetValue():
            gauge.write(event.value)
        case events.Fill():
            gauge.write(gauge.spec.max)
        case events.Reset():
            gauge.write(gauge.starting_value)
        case events.Take():
            gauge.take(event.amount)
        case events.Modify() if gauge.can_afford(-event.amount):
            gauge.write(gauge.value + event.amount)
        case events.Modify():
            actor.log(Rejected, reason=Reason.CANNOT_AFFORD)
        case events.StartDrain() if event.rate > 0:
            actor.stop_drain(event.id)
            gauge.start_drain(event.id, event.rate)
