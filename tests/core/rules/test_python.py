from dataclasses import replace

import pytest

from deadweight.core.errors import InputError
from deadweight.core.rules import Listeners, Script, register_processor, unregister_processor


@pytest.fixture
def script(play):
    attributes = {
        "Shield": {"max": 20},
        "Mana": {"min": 10, "max": 50, "value": 30, "auto": "increase", "rate": 5},
    }
    return Script(play(attributes=attributes, health={"shield": "Shield"}).history.scenario)


def test_reads(script):
    now = script.attributes("C", 2)
    assert (now.value("Mana"), now.fraction("Mana"), now.min("Mana"), now.max("Mana")) == (40, 0.75, 10, 50)
    assert (now.health_and_shield(), now.is_depleted("Mana"), now.is_at_destination("Mana")) == (
        120,
        False,
        False,
    )
    assert script.attributes("C", 4).is_at_destination("Mana")
    assert now.can_afford_all([("Mana", 20), ("Mana", 10), ("Shield", 20)])
    assert not now.can_afford_all([("Mana", 20), ("Mana", 11)])


def test_a_missing_name_reads_zero_and_a_write_to_it_warns(script):
    now = script.attributes("C", 0)
    assert (now.exists("mana"), now.value("mana"), now.fraction("mana"), now.max("mana")) == (False, 0, 0, 0)
    with pytest.warns(UserWarning, match="Did you mean 'Mana'"):
        now.fill("mana")
    assert script.scenario.events == ()


def test_writes_become_events_and_tell_what_they_did(script):
    now = script.attributes("C", 2)
    assert not now.modify("Mana", -31)
    assert now.take_all([("Mana", 25), ("Luck", 1), ("Shield", 5), ("Mana", 25)]) == {"Mana": 30, "Shield": 5}
    assert now.is_depleted("Mana")
    now.start_drain("bleed", "Health", 10)
    script.attributes("C", 5).stop_drain("bleed")
    assert script.history.state("C", 9).attributes == {"Health": 70, "Shield": 15, "Mana": 45}


def test_a_bad_write_adds_nothing(script):
    for time, amount in [(1, -1), (99, 1)]:
        with pytest.raises(InputError):
            script.attributes("C", time).take("Mana", amount)
    assert script.scenario.events == ()


def test_resistance_matches_its_kind_and_armor_is_flat(play):
    processors = [{"type": "resistance", "kind": "fire", "amount": 0.75}, {"type": "armor", "amount": 4}]
    hits = [
        {"amount": 40, "kind": "fire"},
        {"amount": 40},
        {"amount": 3},
        {"amount": 3, "processors": [{"type": "armor", "amount": -2}]},
    ]
    game = play(*[(1, "damage", hit) for hit in hits], health={"processors": processors})
    assert [event.health_damage for event in game.logged("damage")] == [6, 36, 1]
    assert game.reasons == ["zero"]


def test_a_registered_processor_can_change_or_cancel_damage(play):
    def last_stand(attack, settings, target):
        spare = target.attributes["Health"] - settings.amount
        return replace(attack, amount=min(attack.amount, spare)) if spare > 0 else None

    events, health = (
        [(1, "damage", {"amount": 500})] * 2,
        {"processors": [{"type": "last_stand", "amount": 1}]},
    )
    register_processor("last_stand", last_stand)
    try:
        game = play(*events, health=health)
    finally:
        unregister_processor("last_stand")
    assert (game.values("Health", 1), game.reasons) == ([1], ["cancelled"])
    with pytest.raises(InputError, match="no type 'last_stand'"):
        play(*events, health=health)


def test_listeners_hear_each_event_once_going_forward_even_if_one_raises(play):
    history, listeners, heard = play((1, "kill"), (2, "revive")).history, Listeners(), []
    listeners.add(lambda event: 1 / 0, "death")
    listeners.add(heard.append)
    failures = [
        failure
        for span in [(0, 9), (9, 15), (15, 60), (60, 0)]
        for failure in listeners.advance(history, *span)
    ]
    assert heard == history.events
    assert len(failures) == 1
    assert "death, frame 10" in failures[0]
    with pytest.raises(InputError, match="Did you mean 'death'"):
        listeners.add(print, "deaths")
