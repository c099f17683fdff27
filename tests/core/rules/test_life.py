import pytest

from deadweight.core.errors import InputError

FALLS = ("ragdoll_start", "ragdoll_stop")


def test_an_owner_that_starts_empty_dies_at_once(play):
    assert play(attributes={"Health": {"value": 0}}).times("death") == [0]


def test_health_and_shield_that_run_out_together_are_both_logged_before_the_death(play):
    bleeding = {"auto": "decrease", "rate": 50}
    game = play(attributes={"Health": bleeding, "Shield": bleeding}, health={"shield": "Shield"})
    assert game.types("depleted", "death") == ["depleted", "depleted", "death"]


def test_death_stops_regeneration_and_drains_of_health_only(play):
    regenerating = {"value": 10, "auto": "increase", "rate": 1}
    game = play(
        (0, "start_drain", {"id": "bleed", "attribute": "Health", "rate": 10}),
        (5, "revive"),
        attributes={"Health": regenerating, "Mana": regenerating},
    )
    assert game.values("Health", 1, 4, 5, 6) == [0, 0, 10, 11]
    assert game.values("Mana", 4) == [14]


def test_a_delayed_start_still_carries_the_hit(play):
    game = play((1, "kill", {"direction": [2, 0, 0], "impulse": 5}), ragdoll={"start_delay": 0.5})
    (start,) = game.logged("ragdoll_start")
    assert (start.time, start.cause, start.impulse) == (1.5, "death", (5, 0, 0))


def test_an_authored_respawn_cancels_the_scheduled_one(play):
    game = play((1, "kill"), (2, "respawn"), (2.5, "kill"), respawn={"min_delay": 2, "max_delay": 2})
    assert game.times("respawn") == [2, 4.5]
    assert game.types("will_respawn", "ragdoll_stop", "respawn")[:3] == [
        "will_respawn",
        "ragdoll_stop",
        "respawn",
    ]


def test_a_respawn_has_grace_and_a_revive_has_none(play):
    events = [(2, "kill"), (3, "respawn"), (3.5, "kill"), (4, "kill"), (5, "revive"), (5, "kill")]
    game = play(*events, health={"spawn_grace": 1})
    assert game.times("death") == [2, 4, 5]
    assert [event.cause for event in game.logged("ragdoll_stop")] == ["respawn", "revive"]


def test_the_respawn_delay_depends_on_seed_and_name_alone(play):
    def delay(seed, *others):
        cast = [{"name": name, "respawn": {}} for name in (*others, "C")]
        kills = [(1, "kill", {"target": name}) for name in (*others, "C")]
        game = play(*kills, top={"seed": seed, "character": cast})
        return next(event.time for event in game.logged("respawn") if event.target == "C") - 1

    assert 2 <= delay(1) <= 3
    assert delay(1) == delay(1, "A", "B") != delay(2)


def test_overlapping_knockdowns_end_at_the_later_time(play):
    game = play(*[(time, "knockdown", {"duration": duration}) for time, duration in [(1, 2), (2, 3), (3, 1)]])
    assert game.times(*FALLS) == [1, 5]


def test_a_knockdown_without_a_duration_lasts_until_getting_up(play):
    game = play((1, "knockdown"), (2, "knockdown", {"duration": 1}), (6, "get_up"))
    assert game.times(*FALLS) == [1, 6]


def test_death_during_a_knockdown_keeps_the_body_down(play):
    game = play((1, "knockdown", {"duration": 2}), (2, "kill"), (4, "get_up"), (5, "knockdown"))
    assert game.types("knockdown", *FALLS) == ["knockdown", "ragdoll_start"]


def test_a_prop_dies_without_a_ragdoll(play):
    game = play((1, "kill"), top={"character": [], "prop": [{"name": "C"}]})
    assert (game.state(1).alive, game.state(1).ragdoll) == (False, False)


def test_endless_deaths_at_one_instant_are_refused(play, monkeypatch):
    monkeypatch.setattr("deadweight.core.rules.life.MOST_LIVES", 50)
    with pytest.raises(InputError, match="C dies more than"):
        play(attributes={"Health": {"value": 0}}, respawn={"min_delay": 0, "max_delay": 0})
