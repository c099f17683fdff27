import json

import pytest

from deadweight.core.errors import InputError
from deadweight.core.report import build_report


def test_a_frame_and_its_time_are_one_instant_in_written_order(play):
    rows = [
        {"type": "set", "target": "C", "attribute": "Health", "value": value, **when}
        for value, when in [(1, {"time": 0.1 + 0.2}), (2, {"frame": 3})]
    ]
    game = play(top={"event": rows})
    assert game.values("Health", 0.29, 0.3) == [100, 2]
    assert [event.frame for event in game.logged()] == [3, 3]


def test_the_rules_wait_for_the_start_frame(play):
    game = play((0, "kill"), attributes={"Fuel": {"auto": "decrease", "rate": 10}}, top={"start_frame": 50})
    guard = build_report(game.history)["characters"]["C"]
    assert guard["alive"][49:51] == [True, False]
    assert guard["attributes"]["Fuel"][49:52] == [100, 100, 99]


def test_an_event_past_the_end_warns_and_does_not_happen(play):
    game = play((11, "kill"))
    assert game.state(12).alive
    assert "frame 110" in game.history.warnings[0]


def test_consecutive_spans_give_each_event_once(play):
    history = play((0, "damage", {"amount": 1}), (1, "kill"), (1.05, "revive")).history
    spans = [history.between((frame - 1) / 10, frame / 10) for frame in range(20)]
    assert [event for span in spans for event in span] == history.events
    assert all(event.frame == frame for frame, span in enumerate(spans) for event in span)


def test_an_unknown_owner_gets_the_nearest_name(play):
    with pytest.raises(InputError, match="Did you mean 'C'"):
        play().state(0, "c")


def test_the_report_is_strict_json_with_one_entry_per_frame(play):
    report = build_report(play((1, "kill")).history, {"C": "Rig"}, ["Mind the gap"])
    assert json.loads(json.dumps(report, allow_nan=False)) == report
    assert report["characters"]["C"]["object"] == "Rig"
    assert report["characters"]["C"]["ragdoll"] == [False] * 10 + [True] * 91
    assert report["events"][-1].items() >= {"type": "ragdoll_start", "frame": 10, "cause": "death"}.items()
    assert report["warnings"] == ["Mind the gap"]
