"""Turns what strikes a character into hits, and throws a rider whose mount goes down."""

from collections.abc import Mapping

import numpy as np

from ..math.vectors import as_tuple
from ..model import Character
from . import cues, damage
from .agenda import Agenda
from .agent import Agent
from .log import Blow
from .processors import Attack
from .scene_queries import Impact, SceneQueries
from .spatial_events import on_body

IMPACT = "impact"
"""The damage `kind` that an impact has."""
USUAL_ENERGY = 50.0  # J/kg, of something far heavier at 10 m/s
BREATH = 1.0  # s for which a body lies still before it gets up


class ImpactWatch:
    """Looks for impacts on every frame, since their time cannot be known in advance."""

    def __init__(self, agenda: Agenda, agents: Mapping[str, Agent]) -> None:
        self._agenda, self._clock = agenda, agenda.history.clock
        characters = agenda.history.scenario.characters
        self._agents = {each.name: agents[each.name] for each in characters}
        self._has_impacts = any(each.impacts.enabled for each in characters)
        self._thrown: dict[str, Agent] = {}

    def start(self) -> None:
        if self._agenda.queries and (self._has_impacts or len(self._agents) > 1):
            self._schedule(self._agenda.queries, self._clock.start_frame)
        elif self._has_impacts:
            self._agenda.warn("Impacts need the scene's geometry, so none happen here. Use `deadweight run`.")

    def _schedule(self, queries: SceneQueries, frame: int) -> None:
        self._agenda.at(self._clock.time_at(frame), lambda: self._look(queries, frame))

    def _look(self, queries: SceneQueries, frame: int) -> None:
        moment = self._agenda.moment
        self._thrown = {
            name: agent for name, agent in self._thrown.items() if agent.status.alive and agent.status.ragdoll
        }
        waiting = [name for name, agent in self._thrown.items() if agent.life.will_get_up]
        for name in waiting:
            if queries.is_tumbling(name, moment):
                self._thrown[name].life.stay_down(BREATH)
            elif queries.lies_under(name, waiting, moment):
                self._thrown[name].life.stay_down(1.5 / self._clock.fps)
        unseated = [
            agent
            for name, agent in self._agents.items()
            if agent.status.alive and not agent.status.ragdoll and queries.is_unseated(name, moment)
        ]
        for impact in queries.impacts(moment) if self._has_impacts else ():
            self._strike(self._agents[impact.target], impact)
        for agent in unseated:
            agent.life.knock_down(Blow(), None)  # His animation is a ride, so he cannot go back to it.
        self._schedule(queries, frame + 1)

    def _strike(self, agent: Agent, impact: Impact) -> None:
        assert isinstance(agent.settings, Character)
        impulse = as_tuple(np.multiply(impact.direction, impact.impulse))
        blow = Blow(
            position=impact.position, direction=impact.direction, impulse=impulse, attacker=impact.attacker
        )
        blow = on_body(blow, agent, impact.body)
        agent.log(
            cues.Impacted,
            speed=impact.speed,
            presses=impact.presses,
            lift=impact.lift,
            trips=impact.trips,
            **vars(blow),
        )
        amount = agent.settings.impacts.damage * impact.energy / USUAL_ENERGY
        if not (amount and damage.hurt(agent, Attack(amount=amount, blow=blow, kind=IMPACT))):
            agent.log(cues.Pushed, **vars(blow))  # One who cannot be hurt is still thrown.
        self._agenda.settle()
        agent.balance.take(blow, is_impact=True, is_hemmed_in=impact.is_hemmed_in)
        self._agenda.settle()
        self._thrown[agent.name] = agent
