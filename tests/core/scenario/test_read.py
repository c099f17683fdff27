import pytest

from deadweight.core.errors import InputError
from deadweight.core.model import Character, Damage, Scenario
from deadweight.core.scenario import check_scenario, dump_scenario, limits, parse_scenario


def guard(**settings):
    return {"character": [{"name": "Guard", **settings}]}


def hit(**fields):
    return guard() | {"event": [{"type": "damage", "target": "Guard", "frame": 5, "amount": 1, **fields}]}


def test_health_is_there_unless_redefined():
    (added,) = parse_scenario(guard(attributes={"Mana": {}})).characters
    (redefined,) = parse_scenario(guard(attributes={"Health": {"max": 5}})).characters
    assert list(added.attributes) == ["Health", "Mana"]
    assert redefined.attributes["Health"].max == 5


@pytest.mark.parametrize(
    ("settings", "on"), [({}, False), ({"respawn": {}}, True), ({"respawn": {"enabled": False}}, False)]
)
def test_writing_a_table_turns_it_on(settings, on):
    assert parse_scenario(guard(**settings)).characters[0].respawn.enabled is on


def test_a_dump_reads_back_from_another_folder(tmp_path):
    table = hit(extra={"Health": 2}) | guard(file="a.glb", hitboxes={"head": 2}, health={"fall": {}})
    scenario = parse_scenario(table | {"vary": {"hitbox": ["head"], "impulse": [1, 2]}}, tmp_path)
    dumped = dump_scenario(scenario, tmp_path)
    assert dumped["character"][0]["file"] == "a.glb"
    assert parse_scenario(dumped, tmp_path) == parse_scenario(dump_scenario(scenario)) == scenario


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"version": 2, "novelty": 1}, "version: 2 is newer"),
        ({"characters": []}, "Did you mean 'character'"),
        ({"character": {"name": "A"}}, r"write \[\[character\]\]"),
        ({"character": [{}]}, "name: is missing"),
        ({"character": [{"name": "A"}], "prop": [{"name": "A"}]}, "called 'A'"),
        ({"frames": [9, 1]}, "frames: .* reversed"),
        ({"frames": [1, 10**7]}, "frames: must be at most"),
        ({"frames": [1, 10**6], "prop": [{"name": name} for name in "ABCDEF"]}, "frames: .* over the limit"),
        ({"fps": "24"}, "fps: must be a number"),
        ({"seed": 10**400}, "seed: must be at most"),
        ({"vary": {"impulse": [9, 1]}}, "vary.impulse: .* reversed"),
        ({"event": [{}] * (limits.EVENTS + 1)}, "over the limit"),
        (guard(name=" "), "name: is empty"),
        (guard(file="a.glb", object="Rig"), "object: cannot be used with file"),
        (guard(ragdoll={"mass": -1}), "ragdoll.mass: must be above 0"),
        (guard(health={"death": "Ragdol"}), "Did you mean 'ragdoll'"),
        (guard(health={"invincible": "yes"}), "true or false"),
        (guard(health={"shield": "Armour"}), "Guard has no attribute 'Armour'"),
        (guard(attributes={"": {}}), "is empty"),
        (guard(attributes={"A": {"min": 2, "max": 1}}), "A.min: 2 is above max"),
        (guard(attributes={"A": {"auto": "increase"}}), "needs a speed"),
        (guard(attributes={"A": {"auto": "increase", "rate": 1, "amount": 1}}), "two forms"),
        (guard(respawn={"min_delay": 4}), "min_delay: is above"),
        (hit(type="damge"), "Did you mean 'damage'"),
        (hit(target="guard"), "Did you mean 'Guard'"),
        (hit(time=1), "cannot be used with frame"),
        (hit(frame=0), "before the rules begin"),
        (hit(frame=1.5), "whole number"),
        (hit(amount=True), "amount: must be a number"),
        (hit(impulse=5, direction=[0, 0, 0]), "direction: must be given"),
        (hit(position=[0, 0]), "list of 3 numbers"),
        (hit(extra={"health": 1}), "Did you mean 'Health'"),
    ],
)
def test_bad_input_names_the_key_and_the_mend(table, message):
    with pytest.raises(InputError, match=message):
        parse_scenario(table)


def test_records_made_by_a_script_are_checked_alike():
    scenario = Scenario(characters=(Character(name="A"),), events=(Damage(time=0, target="A", amount=-1),))
    with pytest.raises(InputError, match=r"event\[1\] \(damage\).amount"):
        check_scenario(scenario)
