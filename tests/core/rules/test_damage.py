import pytest

from deadweight.core.model import Hitbox
from deadweight.core.scenario import resolve_hitbox

SHIELDED = {"attributes": {"Shield": {"max": 40}}, "health": {"shield": "Shield"}}
RIG = {"Hips": {"part": "pelvis"}, "LeftForeArm": {"part": "forearm.L", "multiplier": 0.5}}


def hit(time, amount, **fields):
    return time, "damage", {"amount": amount, **fields}


def test_a_fatal_hit_logs_shield_health_damage_death_and_ragdoll_in_order(play):
    game = play(hit(1, 200, direction=[0, 0, -4], impulse=30, position=[1, 2, 3], attacker="B"), **SHIELDED)
    assert game.types() == ["changed", "depleted", "changed", "depleted", "damage", "death", "ragdoll_start"]
    damage, death, start = game.logged()[-3:]
    assert (damage.absorbed, damage.health_damage, damage.fatal) == (40, 160, True)
    for event in (damage, death, start):
        assert (event.impulse, event.position, event.attacker) == ((0, 0, -30), (1, 2, 3), "B")


def test_only_an_attribute_that_loses_something_is_written(play):
    assert [event.attribute for event in play(hit(1, 10), **SHIELDED).logged("changed")] == ["Shield"]


def test_the_owner_lives_while_its_shield_does(play):
    game = play((1, "set", {"attribute": "Health", "value": 0}), hit(2, 40), **SHIELDED)
    assert game.times("death") == [2]


@pytest.mark.parametrize(
    ("fields", "lost"),
    [
        ({"hitbox": "LeftForeArm", "direction": [1, 0, 0]}, 5),
        ({"hitbox": "forearm.L", "direction": [1, 0, 0]}, 5),
        ({"hitbox": "hand.L", "direction": [1, 0, 0]}, 5),
        ({"hitbox": "head", "direction": [1, 0, 0]}, 10),
        ({"hitbox": "forearm.L", "direction": [0, 0, 0]}, 10),
        ({"hitbox": "forearm.L", "direction": [1, 0, 0], "area": True}, 10),
    ],
)
def test_the_multiplier_follows_the_resolved_hitbox_of_a_directed_hit(play, fields, lost):
    assert play(hit(1, 10, **fields), hitboxes=RIG).values("Health", 1) == [100 - lost]


def test_a_lone_named_part_does_not_cover_the_rest():
    assert resolve_hitbox("chest", {"Skull": Hitbox(part="head")}) is None


def test_extras_are_unmultiplied_and_give_their_result_once(play):
    blow = hit(1, 2, hitbox="head", direction=[1, 0, 0], extra={"Poise": 60})
    game = play(blow, blow, blow, hitboxes={"head": 3}, attributes={"Poise": {"depleted_result": "reel"}})
    assert [event.results for event in game.logged("damage")] == [(), ("reel",), ()]


@pytest.mark.parametrize(
    ("amount", "health", "reason"),
    [
        (0, {"attribute": ""}, "zero"),
        (1, {"attribute": "", "invincible": True}, "no_health"),
        (1, {"invincible": True, "spawn_grace": 2}, "invincible"),
        (1, {"spawn_grace": 2}, "spawn_grace"),
    ],
)
def test_a_refusal_gives_the_first_reason_and_changes_nothing(play, amount, health, reason):
    game = play(hit(1, amount), health=health)
    assert (game.types(), game.reasons) == (["rejected"], [reason])


def test_a_kill_takes_what_is_left_even_from_the_invincible(play):
    game = play(hit(1, 55), (2, "invincible", {"value": True}), (3, "kill"), (4, "kill"), **SHIELDED)
    assert game.logged("damage")[1].health_damage == 85
    assert game.reasons == ["dead"]


def test_healing_reports_what_was_applied(play):
    game = play(hit(1, 50), (2, "heal", {"amount": 500}), (3, "heal", {"amount": 1}), **SHIELDED)
    assert [event.amount for event in game.logged("heal")] == [50]


@pytest.mark.parametrize(
    ("curve", "lost"), [("linear", 10), ("ease_in", 2.5), ("ease_out", 17.5), ("smooth", 6.25)]
)
def test_fall_damage_follows_its_curve(play, curve, lost):
    fall = {"min_height": 2, "death_height": 6, "min_damage": 0, "max_damage": 40, "curve": curve}
    assert play((1, "fall", {"height": 3}), health={"fall": fall}).values("Health", 1) == [100 - lost]


def test_falls_are_harmless_by_default_and_to_the_invincible(play):
    assert play((1, "fall", {"height": 99})).logged() == []
    assert play((1, "fall", {"height": 99}), health={"fall": {}, "invincible": True}).reasons == [
        "invincible"
    ]
