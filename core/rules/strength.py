"""Works out a character's muscle strengths on every frame, and when they are too weak to stand on."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from ..math.transforms import smoothstep
from ..math.vectors import Array
from ..model import Character, Scenario
from ..model.muscles import MuscleGroup, SetStrength
from .agent import Agent
from .clock import TOLERANCE, Clock

STANDING_STRENGTH = 0.5
SUPPORTING = (MuscleGroup.TRUNK, MuscleGroup.LEFT_LEG, MuscleGroup.RIGHT_LEG)

Strengths = dict[MuscleGroup, Array]
"""Each group's strength on a range of frames. It is empty where all are 1 throughout."""


def strengths_on(
    scenario: Scenario, character: Character, frames: range, keyed: Mapping[MuscleGroup, Sequence[float]]
) -> Strengths:
    """`keyed` has the keyed settings on these frames. An event takes over from the setting and its keys."""
    clock = Clock.of(scenario)
    events = [e for e in scenario.events if isinstance(e, SetStrength) and e.target == character.name]
    values = {group: keyed.get(group, getattr(character.muscles, group.value)) for group in MuscleGroup}
    if not events and not keyed and set(values.values()) == {1}:
        return {}
    curves = {group: np.ones(len(frames)) * value for group, value in values.items()}
    times = (np.array(frames) - clock.start_frame) / clock.fps
    for event in sorted(events, key=clock.time_of):
        since = times - clock.time_of(event)
        shares = smoothstep(since / event.blend) if event.blend > TOLERANCE else 1.0 * (since > -TOLERANCE)
        curves[event.muscles] = (1 - shares) * curves[event.muscles] + shares * event.value
    return curves


def support(strengths: Strengths) -> Array:
    """The strength of the weakest muscles that a character stands on."""
    return strengths[MuscleGroup.BODY] * np.min([strengths[group] for group in SUPPORTING], axis=0)


def schedule_limpness(agent: Agent) -> None:
    agenda, owner = agent.agenda, agent.settings
    if not isinstance(owner, Character):
        return
    clock = agenda.history.clock
    frames = range(clock.start_frame, clock.last_frame + 1)
    keyed = agenda.queries.keyed_strengths(owner.name, frames) if agenda.queries else {}
    if strengths := strengths_on(agenda.history.scenario, owner, frames, keyed):
        is_limp = support(strengths) < STANDING_STRENGTH
        for row in np.flatnonzero(np.diff(is_limp, prepend=False)).tolist():
            agenda.at(clock.time_at(frames[row]), partial(agent.life.set_limp, bool(is_limp[row])))
