import json
import random
from dataclasses import replace

from hypothesis import assume, given

from deadweight.core.errors import InputError
from deadweight.core.model import EVENT_TYPES
from deadweight.core.report import build_report
from deadweight.core.rules import simulate
from deadweight.core.scenario import dump_scenario, parse_scenario
from tests.core.rules.stages import SphereStage
from tests.core.rules.strategies import SECONDS, scenarios, seeded

TIMES = [step / 12 for step in range(SECONDS * 12 + 1)]


def run(scenario):
    try:
        return simulate(scenario, SphereStage({"Guard": (0, 2, 0), "Crate": (1, 0.5, 0)}))
    except InputError as error:
        # Two states may clash, and an owner may die for ever at one instant. Nothing else may be refused.
        assert "under" in str(error) or "more than" in str(error)
        assume(False)


@seeded(80)
@given(scenarios())
def test_values_stay_in_range_and_each_life_has_one_death(scenario):
    history = run(scenario)
    assert [event.time for event in history.events] == sorted(event.time for event in history.events)
    for owner in scenario.owners:
        for time in TIMES:
            state = history.state(owner.name, time)
            for name, value in state.attributes.items():
                assert state.settings.attributes[name].min <= value <= state.settings.attributes[name].max
        alive, down = True, False
        for event in (event for event in history.events if event.target == owner.name):
            if event.type in ("death", "revive"):
                assert alive == (event.type == "death")
            if event.type in ("ragdoll_start", "ragdoll_stop"):
                assert down == (event.type == "ragdoll_stop")
                down = not down
            alive = {"death": False, "respawn": True, "revive": True}.get(event.type, alive)
        end = history.state(owner.name, SECONDS)
        assert (end.alive, end.ragdoll) == (alive, down)
        vitals = [
            name
            for name in (end.settings.health.attribute, end.settings.health.shield)
            if name in end.attributes
        ]
        assert not (end.alive and vitals) or any(end.fraction(name) > 0 for name in vitals)
    json.dumps(build_report(history), allow_nan=False)


# Pickups and muscle strengths are looked at once a frame, so their times depend on the frame rate.
@seeded(40)
@given(scenarios(types=tuple(each for each in EVENT_TYPES if each != "strength"), pickups=()))
def test_any_frame_rate_and_any_order_of_reading_agree(scenario):
    slow, fast = (run(replace(scenario, fps=fps, frames=(7, 7 + SECONDS * fps))) for fps in (5, 60))
    assert [replace(event, frame=0) for event in slow.events] == [
        replace(event, frame=0) for event in fast.events
    ]
    shuffled = {time: fast.state("Guard", time) for time in random.Random(0).sample(TIMES, len(TIMES))}
    assert shuffled == {time: slow.state("Guard", time) for time in TIMES}


@seeded(40)
@given(scenarios())
def test_a_scenario_survives_the_trip_through_json(scenario):
    assert parse_scenario(json.loads(json.dumps(dump_scenario(scenario)))) == scenario
