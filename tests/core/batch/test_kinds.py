import pytest

from deadweight.core.batch.kinds import clip_names, clip_spans
from deadweight.core.rules import simulate
from deadweight.core.scenario import parse_scenario

PUSH = {"direction": [0, 1, 0], "impulse": 30}
GRAZE, FATAL = ({"type": "damage", "amount": amount, **PUSH} for amount in (1, 500))
KNOCKDOWN = {"type": "knockdown", "duration": 2}


def spans(events, action_length=None, **settings):
    table = {
        "fps": 10,
        "frames": [1, 100],
        "character": [{"name": "C", **settings}, {"name": "Other"}],
        "event": [{"target": "C", "frame": frame} | event for frame, event in events.items()],
    }
    return clip_spans(simulate(parse_scenario(table)), "C", action_length)


def listed(*arguments, **settings):
    return [(span.kind, span.frames[0], span.frames[-1]) for span in spans(*arguments, **settings)]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ({5: FATAL, 9: GRAZE}, [("death", 5, 100)]),
        ({5: GRAZE, 9: GRAZE, 30: GRAZE}, [("hit_reaction", 5, 17), ("hit_reaction", 30, 38)]),
        ({5: GRAZE, 9: FATAL}, [("hit_reaction", 5, 9), ("death", 9, 100)]),
        ({5: {"type": "stagger"}, 7: GRAZE}, [("stagger", 5, 29)]),
        ({5: KNOCKDOWN, 7: GRAZE, 27: GRAZE}, [("knockdown", 5, 25), ("get_up", 25, 47)]),
        ({5: KNOCKDOWN, 15: FATAL}, [("knockdown", 5, 15), ("death", 15, 100)]),
        ({5: FATAL, 40: {"type": "respawn"}}, [("death", 5, 39)]),
        ({5: FATAL, 40: {"type": "revive"}}, [("death", 5, 40), ("get_up", 40, 62)]),
        ({5: {"type": "damage", "amount": 1}, 9: FATAL | {"target": "Other"}}, []),
    ],
)
def test_each_clip_has_its_kind_and_its_frames(events, expected):
    assert listed(events) == expected


def test_the_settings_decide_what_a_hit_becomes():
    assert listed({5: GRAZE}, ragdoll={"flinch": 0}) == []
    assert listed({5: GRAZE | {"impulse": 90}}, behavior={"stagger": True}) == [("stagger", 5, 29)]
    assert listed({5: KNOCKDOWN}, ragdoll={"recovery": "snap_back"}) == [("knockdown", 5, 24)]
    assert listed({5: KNOCKDOWN}, {"Rise": 4.0}.get, ragdoll={"get_up_face_up": "Rise"})[1][2] == 65


def test_clips_are_named_by_kind_and_say_when_the_shot_cuts_them_short():
    found = spans({5: KNOCKDOWN, 70: KNOCKDOWN})
    assert clip_names("C", found) == ["C_Knockdown", "C_GetUp", "C_Knockdown_2", "C_GetUp_2"]
    assert [span.is_cut_short for span in found] == [False, False, False, True]
