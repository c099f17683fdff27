"""Runs a scenario's events in time order."""

from collections.abc import Mapping

from ..model import (
    Character,
    Event,
    Explosion,
    Grab,
    ReleaseGrab,
    Scenario,
    SetModifier,
    SetState,
    SetStrength,
    Shot,
    StartActivity,
    StopActivity,
    events,
)
from ..model.grabs import Drop
from ..model.marks import FallDirection
from ..scenario import check_scenario
from . import damage, spatial_events
from .agenda import Agenda
from .agent import Agent
from .clock import TOLERANCE, Clock
from .damage import attack_of, blow_of
from .gauge import Gauge
from .history import History
from .impacts import ImpactWatch
from .log import Reason, Rejected
from .processors import Attack
from .scene_queries import SceneQueries
from .strength import schedule_limpness


def simulate(scenario: Scenario, queries: SceneQueries | None = None) -> History:
    """Turn settings and authored events into a history. Raises `InputError` for a faulty scenario.

    Shots, explosions, pickups, spawn points and a choice of death clips need `queries`.
    """
    check_scenario(scenario)
    clock = Clock.of(scenario)
    agenda = Agenda(History(scenario, clock), queries)
    agents = {owner.name: Agent(owner, agenda) for owner in scenario.owners}
    agenda.settle()
    for agent in agents.values():
        spatial_events.schedule_landings(agent)
        schedule_limpness(agent)
    spatial_events.Pickups(agenda, agents).start()
    ImpactWatch(agenda, agents).start()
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
            _happen(event, agenda, agents)
            agenda.settle()
    agenda.advance(clock.end)
    return agenda.history


def _happen(event: Event, agenda: Agenda, agents: Mapping[str, Agent]) -> None:
    match event:
        case Shot():
            spatial_events.shoot(event, agenda, agents)
        case Explosion():
            spatial_events.explode(event, agenda, agents)
        case FallDirection():
            pass  # It is read when a fall begins.
        case events.OwnerEvent():
            _apply(event, agents[event.target])


def _apply(event: events.OwnerEvent, agent: Agent) -> None:
    match event:
        case events.Damage():
            blow = blow_of(event, agent.settings)
            blow = blow if event.area else spatial_events.find_hitbox(blow, agent)
            damage.strike(agent, attack_of(event, blow, event.area))
        case events.Kill():
            attack = Attack(amount=damage.EVERYTHING, blow=blow_of(event, agent.settings))
            damage.strike(agent, attack, passes_invincibility=True)
        case events.Knockdown():
            agent.life.knock_down(blow_of(event, agent.settings), event.duration)
        case events.StaggerNow():
            agent.balance.stagger_on_request(blow_of(event, agent.settings))
        case events.Heal():
            damage.heal(agent, event.amount)
        case events.Fall():
            damage.land(agent, event.height)
        case events.SetInvincible():
            agent.set_invincible(event.value)
        case events.SetActive():
            agent.set_active(event.value)
        case events.RespawnNow():
            agent.life.respawn()
        case events.Revive():
            agent.life.revive()
        case events.GetUp():
            agent.life.get_up()
        case Grab():
            agent.grabs.grab(event)
        case ReleaseGrab():
            agent.grabs.release(event)
        case Drop():
            agent.grabs.drop(event)
        case SetStrength():
            # A character's strengths are worked out before any event happens.
            if not isinstance(agent.settings, Character):
                agent.agenda.warn(f"{agent.name} is a prop, so it has no muscles. Remove the strength event.")
        case StartActivity():
            agent.activities.start(event.activity)
        case StopActivity():
            agent.activities.stop(event.activity)
        case SetModifier(value=True):
            agent.modifiers.turn_on(event.modifier)
        case SetModifier():
            agent.modifiers.turn_off(event.modifier)
        case SetState():
            agent.set_state(event.state, event.value)
        case events.StopDrain():
            agent.stop_drain(event.id)
        case events.AttributeEvent():
            # An attribute without a range was left out, with a warning.
            if event.attribute in agent.gauges:
                _write(event, agent, agent.gauges[event.attribute])
        case _:
            raise NotImplementedError(f"No rule handles the event type {event.type!r}")


def _write(event: events.AttributeEvent, agent: Agent, gauge: Gauge) -> None:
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
            agent.log(Rejected, reason=Reason.CANNOT_AFFORD)
        case events.StartDrain() if event.rate > 0:
            agent.stop_drain(event.id)
            gauge.start_drain(event.id, event.rate)
