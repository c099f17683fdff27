import pytest

from deadweight.core.rules.gauge import LOGGED_STEPS


def mana(**settings):
    return {"attributes": {"Mana": settings}}


def write(time, kind, **fields):
    return time, kind, {"attribute": "Mana", **fields}


def test_the_start_and_every_write_stay_in_range(play):
    game = play(write(1, "set", value=-50), write(2, "modify", amount=99), **mana(min=-5, max=5, value=8))
    assert game.values("Mana", 0, 1, 2) == [5, -5, 5]


def test_a_cost_is_paid_whole_or_refused_without_restarting_the_delay(play):
    game = play(write(1, "modify", amount=-11), **mana(value=10, auto="increase", delay=2, rate=1))
    assert game.reasons == ["cannot_afford"]
    assert game.values("Mana", 1, 3) == [10, 11]


def test_take_fill_and_reset(play):
    game = play(write(1, "take", amount=70), write(2, "fill"), write(3, "reset"), **mana(value=40))
    assert game.values("Mana", 1, 2, 3) == [0, 100, 40]
    assert game.types() == ["changed", "depleted", "changed", "full", "changed"]


def test_tenths_add_up_to_empty(play):
    game = play(*[write(1, "modify", amount=-0.1)] * 10, **mana(max=1))
    assert game.state(1).attributes["Mana"] == 0
    assert game.reasons == []


def test_each_step_is_logged_and_the_last_one_stops_at_the_bound(play):
    game = play(**mana(value=75, auto="increase", delay=2, interval=1, amount=10))
    assert [(event.time, event.previous, event.value) for event in game.logged("changed")] == [
        (2, 75, 85),
        (3, 85, 95),
        (4, 95, 100),
    ]
    assert game.times("full", "destination") == [4, 4]


def test_a_write_restarts_the_delay(play):
    game = play(write(3, "take", amount=0), **mana(auto="decrease", delay=2, rate=10))
    assert game.values("Mana", 3, 5, 6) == [90, 90, 80]


def test_a_step_comes_before_an_authored_event_of_the_same_instant(play):
    game = play(
        write(0.3, "modify", amount=-3), **mana(value=0, auto="increase", delay=0.1, interval=0.1, amount=1)
    )
    assert game.reasons == []


@pytest.mark.parametrize("form", [{"rate": 0}, {"interval": 0, "amount": 5}, {"interval": 1, "amount": 0}])
def test_zero_turns_the_update_off(play, form):
    assert play(**mana(auto="decrease", **form)).values("Mana", 10) == [100]


def test_steps_keep_their_rhythm_across_inactivity(play):
    off, on = (1.5, "active", {"value": False}), (5, "active", {"value": True})
    game = play(off, on, **mana(value=0, max=3, auto="increase", delay=1, interval=2, amount=1))
    assert game.times("changed") == [1, 6.5, 8.5]


def test_the_delay_stands_still_while_inactive(play):
    off, on = (1, "active", {"value": False}), (5, "active", {"value": True})
    game = play(off, on, **mana(auto="decrease", delay=3, rate=1))
    assert game.values("Mana", 7, 8) == [100, 99]


def test_drains_add_up_and_the_delay_starts_when_the_last_stops(play):
    game = play(
        write(0, "start_drain", id="a", rate=30),
        write(0, "start_drain", id="b", rate=20),
        (1, "stop_drain", {"id": "a"}),
        (5, "stop_drain", {"id": "b"}),
        **mana(auto="increase", delay=1, rate=10, depleted_tag="dry"),
    )
    assert game.values("Mana", 1, 2, 5, 6, 7) == [50, 30, 0, 0, 10]
    assert game.times("depleted") == [3.5]
    assert [game.state(time).tags for time in (3.4, 3.5, 5.9, 6.1)] == [(), ("dry",), ("dry",), ()]


def test_a_drain_id_moves_to_its_new_attribute_and_ignores_a_rate_of_zero(play):
    game = play(
        write(0, "start_drain", id="a", rate=10),
        write(1, "start_drain", id="a", rate=0),
        write(2, "start_drain", id="a", rate=5, attribute="Health"),
        **mana(),
    )
    assert game.values("Mana", 4) == [80]
    assert game.values("Health", 4) == [90]


@pytest.mark.parametrize("interval", [1e-7, 1e-12, 1e-300])
def test_a_tiny_interval_gives_exact_values_and_a_short_log(play, interval):
    game = play(**mana(max=8, auto="decrease", interval=interval, amount=interval))
    assert game.values("Mana", 2, 6, 9) == [6, 2, 0]
    assert game.times("depleted") == [8]
    assert len(game.logged()) < LOGGED_STEPS
    assert "Mana" in game.history.warnings[0]


def test_an_attribute_without_a_range_is_left_out_with_a_warning(play):
    game = play(write(1, "fill"), **mana(min=5, max=5))
    assert list(game.state(1).attributes) == ["Health"]
    assert "Mana" in game.history.warnings[0]
