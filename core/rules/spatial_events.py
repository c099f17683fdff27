"""Damage and healing that come from the scene: shots, explosions, landings and pickups."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ..math.vectors import UP, Array, as_tuple, unit
from ..model import Character, Explosion, Pickup, Shot, Vector
from . import cues, damage
from .agenda import Agenda
from .agent import Agent
from .log import ZERO, Blow
from .processors import Attack
from .scene_queries import Contact, Ray

FOLLOW_THROUGH = 100.0
"""Metres that a hit's ray is followed into its target, to find a hitbox."""
NEAR_BLAST = 0.5
"""The share of an explosion's radius within which it knocks down whoever it would make stumble."""


def _direction(vector: Array) -> Vector:
    return as_tuple(unit(vector) if vector.any() else UP)


def shoot(shot: Shot, agenda: Agenda, agents: Mapping[str, Agent]) -> None:
    queries = agenda.need_stage("A shot")
    place = agenda.place(shot, queries)
    aim = shot.direction
    if shot.object:
        aim = as_tuple(np.multiply(getattr(place, shot.axis[-1]), -1.0 if shot.axis.startswith("-") else 1.0))
    direction, attacker = _direction(np.array(aim, float)), shot.attacker or None
    shapes = agenda.history.scenario.max_shapes
    ray = Ray(
        origin=place.position,
        direction=direction,
        length=shot.range,
        max_shapes=shapes,
        ignore=attacker,
        source=shot.object or None,
    )
    contact = queries.trace(ray, agenda.moment) or Contact(
        position=as_tuple(np.multiply(direction, ray.length) + ray.origin)
    )
    impulse = as_tuple(np.multiply(direction, shot.impulse))
    agenda.log(
        cues.ShotFired,
        contact.target or "",
        origin=ray.origin,
        end=contact.position,
        impulse=impulse,
        attacker=attacker,
    )
    if contact.target:
        blow = Blow(position=contact.position, direction=direction, impulse=impulse, attacker=attacker)
        agent = agents[contact.target]
        _strike(agent, damage.attack_of(shot, on_body(blow, agent, contact.body)))


def explode(explosion: Explosion, agenda: Agenda, agents: Mapping[str, Agent]) -> None:
    queries = agenda.need_stage("An explosion")
    centre, attacker = agenda.place(explosion, queries).position, explosion.attacker or None
    contacts = _nearest(
        queries.reach(centre, explosion.radius, explosion.line_of_sight, agenda.moment), centre
    )
    agenda.log(
        cues.Exploded,
        "",
        position=centre,
        radius=explosion.radius,
        strength=explosion.impulse,
        line_of_sight=explosion.line_of_sight,
        attacker=attacker,
    )
    for name, contact in contacts.items():
        share = 1 - math.dist(centre, contact.position) / explosion.radius
        if share <= 0:
            continue
        direction = _direction(np.subtract(contact.centre or contact.position, centre, dtype=float))
        impulse = as_tuple(np.multiply(direction, explosion.impulse * share))
        blow = Blow(
            position=contact.position, direction=direction, impulse=impulse, attacker=attacker, blast=True
        )
        attack = damage.attack_of(explosion, on_body(blow, agents[name], contact.body))
        extra = {attribute: amount * share for attribute, amount in attack.extra.items()}
        attack = replace(attack, amount=attack.amount * share, extra=extra, area=True)
        _strike(agents[name], attack, is_near_blast=share > 1 - NEAR_BLAST)


def find_hitbox(blow: Blow, agent: Agent) -> Blow:
    """Find the hitbox of a hit that has only a position and a direction, by tracing a ray into the body."""
    agenda = agent.agenda
    if blow.hitbox or not (agenda.queries and blow.position and blow.direction):
        return blow
    shapes = agenda.history.scenario.max_shapes
    ray = Ray(
        origin=blow.position,
        direction=blow.direction,
        length=FOLLOW_THROUGH,
        max_shapes=shapes,
        only=agent.name,
    )
    contact = agenda.queries.trace(ray, agenda.moment)
    return on_body(blow, agent, contact.body) if contact else blow


def schedule_landings(agent: Agent) -> None:
    queries, owner = agent.agenda.queries, agent.settings
    falls = [owner.health.fall, *(vars(state.health)["fall"] for state in owner.states.values())]
    if queries is None or not any(fall and fall.enabled and fall.detect for fall in falls):
        return
    for landing in queries.landings(agent.name):
        if landing.time >= 0:
            agent.agenda.at(landing.time, partial(_land, agent, landing.height))


class Pickups:
    """Checks on every frame whether an owner touches a pickup, for as long as any pickups are left.

    No other rule has to look at every frame, but the time of a touch cannot be known in advance.
    """

    def __init__(self, agenda: Agenda, agents: Mapping[str, Agent]) -> None:
        self._agenda = agenda
        self._actors = agents
        self._left = dict(enumerate(agenda.history.scenario.pickups))

    def start(self) -> None:
        if self._left:
            self._queries = self._agenda.need_stage("A pickup")
            self._schedule(self._agenda.history.clock.start_frame)

    def _schedule(self, frame: int) -> None:
        self._agenda.at(self._agenda.history.clock.time_at(frame), lambda: self._look(frame))

    def _look(self, frame: int) -> None:
        for index, pickup in list(self._left.items()):
            taker = self._taker(pickup)
            if taker:
                del self._left[index]
                taker.log(cues.PickedUp, index=index, object=pickup.object or None)
                damage.heal(taker, pickup.amount)
        if self._left:
            self._schedule(frame + 1)

    def _taker(self, pickup: Pickup) -> Agent | None:
        wanting = {name: agent for name, agent in self._actors.items() if _wants(agent, pickup)}
        if not wanting:
            return None
        centre = self._agenda.place(pickup, self._queries).position
        touching = _nearest(
            self._queries.reach(centre, pickup.radius, False, self._agenda.moment, wanting), centre
        )
        return next((wanting[name] for name in touching if name in wanting), None)


def _wants(agent: Agent, pickup: Pickup) -> bool:
    if not (agent.status.alive and agent.status.active and agent.vitals):
        return False
    # The pickup's own object may be a prop, so that it can be shot.
    if pickup.object and pickup.object == agent.settings.object:
        return False
    return pickup.always or (
        pickup.amount > 0 and any(gauge.value < gauge.spec.max for gauge in agent.vitals)
    )


def _land(agent: Agent, height: float) -> None:
    status = agent.status
    if status.alive and status.active and not status.ragdoll and agent.settings.health.fall.detect:
        damage.land(agent, height)


def _nearest(contacts: Iterable[Contact], centre: Vector) -> dict[str, Contact]:
    """Each owner's nearest contact, nearest owner first."""
    found: dict[str, Contact] = {}
    for contact in sorted(
        contacts, key=lambda contact: (math.dist(centre, contact.position), contact.target or "")
    ):
        if contact.target:
            found.setdefault(contact.target, contact)
    return found


def on_body(blow: Blow, agent: Agent, body: str | None) -> Blow:
    owner = agent.settings
    if not isinstance(owner, Character) or body is None or body not in owner.hitboxes:
        return blow
    return replace(blow, hitbox=owner.hitboxes[body].part or body, body=body)


def _strike(agent: Agent, attack: Attack, *, is_near_blast: bool = False) -> None:
    if agent.status.alive or attack.blow.impulse == ZERO:
        damage.strike(agent, attack, is_near_blast=is_near_blast)
    else:  # The dead refuse only the damage, so the impulse is not part of the refusal.
        damage.strike(agent, replace(attack, blow=replace(attack.blow, impulse=ZERO)))
        agent.log(cues.Pushed, **vars(attack.blow))
    agent.agenda.settle()
