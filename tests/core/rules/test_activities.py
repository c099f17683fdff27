from pathlib import Path

import pytest

from deadweight.core.errors import InputError
from deadweight.core.rules import simulate
from deadweight.core.scenario import load_scenario

POOLS = {"Stamina": {"max": 50, "depleted_tag": "tired"}, "Rage": {"value": 0}}


def start(time, name):
    return time, "start_activity", {"activity": name}


def turn(time, kind, name, on=True):
    return time, kind, {kind: name, "value": on}


def test_costs_are_paid_all_or_none_and_a_negative_one_fills(play):
    game = play(
        start(1, "Lunge"),
        start(2, "Lunge"),
        attributes=POOLS,
        activities={"Lunge": {"costs": {"Rage": -10, "Stamina": 30}}},
    )
    assert (game.values("Stamina", 2), game.values("Rage", 2)) == ([20], [10])
    assert game.reasons == ["cannot_afford"]


def test_a_gate_needs_a_level_and_spends_nothing(play):
    angry = (2, "set", {"attribute": "Rage", "value": 40})
    game = play(
        start(1, "Roar"),
        angry,
        start(3, "Roar"),
        attributes=POOLS,
        activities={"Roar": {"gates": {"Rage": 40}, "action": "Shout"}},
    )
    assert game.reasons == ["gate"]
    assert [(event.time, event.action) for event in game.logged("activity_start")] == [(3, "Shout")]
    assert game.values("Rage", 3) == [40]


def test_a_blocked_activity_runs_its_fallback(play):
    activities = {
        "Dodge": {"costs": {"Stamina": 50}, "blocked_by": ["tired"], "fallback": "Trip"},
        "Trip": {},
    }
    game = play(start(1, "Dodge"), start(2, "Dodge"), attributes=POOLS, activities=activities)
    assert [event.activity for event in game.logged("activity_start")] == ["Dodge", "Trip"]
    assert game.reasons == ["blocked"]


def test_fallbacks_in_a_circle_are_each_tried_once(play):
    activities = {name: {"gates": {"Rage": 1}, "fallback": other} for name, other in ("AB", "BA")}
    game = play(start(1, "A"), attributes=POOLS, activities=activities)
    assert [event.name for event in game.logged("rejected")] == ["A", "B"]


@pytest.mark.parametrize(
    ("on_empty", "time", "outcome"),
    [("continue", 5, "completed"), ("complete", 3, "completed"), ("abort", 3, "aborted")],
)
def test_a_drain_that_runs_dry_continues_completes_or_aborts(play, on_empty, time, outcome):
    sprint = {"duration": 4, "drains": {"Stamina": 25}, "on_empty": on_empty, "tags": ["fast"]}
    game = play(start(1, "Sprint"), attributes=POOLS, activities={"Sprint": sprint})
    assert [(event.time, event.outcome) for event in game.logged("activity_stop")] == [(time, outcome)]
    assert [game.state(time).tags for time in (2, 6)] == [("fast",), ("tired",)]


def test_a_guard_absorbs_what_it_can_pay_for_and_then_drops(play):
    hits = [(time, "damage", {"amount": 20}) for time in (2, 3, 4)]
    game = play(
        start(1, "Block"),
        *hits,
        attributes=POOLS,
        activities={"Block": {"hold": True, "guard": "Stamina", "guard_cost": 2}},
    )
    assert [(event.guarded, event.health_damage) for event in game.logged("damage")] == [
        (20, 0),
        (5, 15),
        (0, 20),
    ]
    assert game.times("activity_stop") == [3]


def test_death_aborts_activities_and_the_dead_start_none(play):
    game = play(
        start(1, "Run"),
        (2, "kill"),
        start(3, "Run"),
        attributes=POOLS,
        activities={"Run": {"hold": True, "drains": {"Stamina": 10}}},
    )
    assert game.values("Stamina", 9) == [40]
    assert game.reasons == ["dead"]


@pytest.mark.parametrize(
    ("reaction", "logged"),
    [
        ("stagger", "stagger"),
        ({"type": "knockdown", "duration": 0.5}, "ragdoll_start"),
        ({"type": "activity", "activity": "Reel"}, "activity_start"),
    ],
)
def test_a_reaction_runs_once_per_emptying_and_after_the_hit(play, reaction, logged):
    hits = [(time, "damage", {"amount": 1, "extra": {"Poise": 100}}) for time in (1, 2, 4)]
    game = play(
        *hits,
        (3, "fill", {"attribute": "Poise"}),
        attributes={"Poise": {"reaction": reaction}},
        activities={"Reel": {}},
    )
    assert game.types("damage", logged) == ["damage", logged, "damage", "damage", logged]


def test_reactions_that_set_each_other_off_are_refused(play, monkeypatch):
    monkeypatch.setattr("deadweight.core.rules.agent.MOST_REACTIONS", 50)
    attributes = {name: {"reaction": {"type": "activity", "activity": name}} for name in "AB"}
    activities = {name: {"costs": {name: -100, other: 100}} for name, other in ("AB", "BA")}
    with pytest.raises(InputError, match="set itself off"):
        play(start(1, "A"), attributes=attributes, activities=activities)


def test_a_single_modifier_is_paid_or_refused(play):
    game = play(
        *[turn(time, "modifier", "Cast") for time in (1, 2)],
        attributes=POOLS,
        modifiers={"Cast": {"attribute": "Stamina", "amount": -30}},
    )
    assert game.values("Stamina", 2) == [20]
    assert game.reasons == ["cannot_afford"]


def test_a_repeating_modifier_takes_over_and_hands_back_with_a_new_delay(play):
    mana = {"max": 30, "auto": "increase", "delay": 2, "rate": 5}
    leech = {"attribute": "Mana", "amount": -10, "interval": 1, "stop_at_min": True}
    game = play(turn(1, "modifier", "Leech"), attributes={"Mana": mana}, modifiers={"Leech": leech})
    assert game.values("Mana", 1, 2, 3, 5, 6) == [20, 10, 0, 0, 5]
    assert [(event.time, event.value) for event in game.logged("modifier")] == [(1, True), (3, False)]


@pytest.mark.parametrize(
    ("ending", "events"), [({"duration": 2.5}, []), ({}, [turn(3.5, "modifier", "Poison", False)])]
)
def test_a_hit_does_not_disturb_the_rhythm_of_a_poison(play, ending, events):
    poison = {"attribute": "Health", "amount": -5, "interval": 1, **ending}
    game = play(
        turn(1, "modifier", "Poison"), (1.5, "damage", {"amount": 1}), *events, modifiers={"Poison": poison}
    )
    assert game.times("changed") == [1, 1.5, 2, 3]


def test_the_highest_state_wins_and_the_plain_settings_return(play):
    states = {
        "Weak": {"attributes": {"Health": {"max": 40}}, "health": {"invincible": True}},
        "Giant": {"priority": 1, "attributes": {"Health": {"max": 300}}},
    }
    events = [
        turn(1, "state", "Giant"),
        turn(2, "state", "Weak"),
        turn(3, "state", "Giant", False),
        turn(4, "state", "Weak", False),
    ]
    game = play(*events, states=states)
    settings = [game.state(time).settings for time in (1, 2, 3, 4)]
    assert [owner.attributes["Health"].max for owner in settings] == [300, 300, 40, 100]
    assert [owner.health.invincible for owner in settings] == [False, True, True, False]
    assert game.values("Health", 2, 3, 4) == [100, 40, 40]


def test_the_death_state_is_on_while_dead(play):
    death = {"ragdoll": {"start_delay": 1}, "attributes": {"Heat": {"auto": "decrease", "rate": 10}}}
    game = play((1, "kill"), (4, "revive"), attributes={"Heat": {}}, states={"Death": death})
    assert [game.state(time).states for time in (0, 1, 4)] == [(), ("Death",), ()]
    assert game.times("ragdoll_start") == [2]
    assert game.values("Heat", 9) == [70]


def test_a_state_that_breaks_a_range_is_refused(play):
    with pytest.raises(InputError, match=r"under Odd, Health\.min 200 is above max"):
        play(states={"Odd": {"attributes": {"Health": {"min": 200}}}})


def test_the_stamina_duel_ends_in_a_broken_stance():
    history = simulate(load_scenario(Path(__file__).parents[3] / "docs/examples/stamina_duel.toml"))
    knight = [event for event in history.events if event.target == "Knight"]
    hits = [(event.guarded, event.results) for event in knight if event.type == "damage"]
    assert hits == [(35, ()), (25, ()), (0, ("stance_broken",))]
    assert [event.activity for event in knight if event.type == "activity_start"] == ["Guard", "Stumble"]
    assert (history.state("Knight", 4).alive, history.state("Knight", 4).ragdoll) == (True, True)
    assert history.warnings == []
