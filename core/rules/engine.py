"""Runs a scenario's events in time order."""

from ..model import Scenario, events
from ..scenario import check_scenario
from . import damage
from .actor import Actor
from .agenda import Agenda
from .clock import TOLERANCE, Clock
from .damage import Attack, blow_of
from .gauge import Gauge
from .history import History
from .log import Reason, Rejected


def simulate(scenario: Scenario) -> History:
    """Turn settings and authored events into a history. Raises `InputError` for a faulty scenario."""
    check_scenario(scenario)
    clock = Clock.of(scenario)
    agenda = Agenda(History(scenario, clock))
    actors = {owner.name: Actor(owner, agenda) for owner in scenario.owners}
    agenda.settle()
    # Rounding makes a frame and the time written for it one instant, where the written order holds.
    for event in sorted(scenario.events, key=lambda event: round(clock.time_of(event), 9)):
        time = clock.time_of(event)
        if time > clock.end + TOLERANCE:
            agenda.warn(
                f"The {event.type} event on frame {clock.frame_at(time)} is past the end, frame "
                f"{clock.last_frame}, so it does not happen. Move it, or lengthen the shot."
            )
        elif isinstance(event, events.OwnerEvent):
            agenda.advance(time)
            _apply(event, actors[event.target])
            agenda.settle()
    agenda.advance(clock.end)
    return agenda.history


def _apply(event: events.OwnerEvent, actor: Actor) -> None:
    match event:
        case events.Damage():
            blow = blow_of(event, actor.settings)
            damage.strike(actor, Attack(amount=event.amount, blow=blow, area=event.area, extra=event.extra))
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
