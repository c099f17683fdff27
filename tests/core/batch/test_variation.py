from dataclasses import replace

import pytest

from deadweight.core.batch.variation import draw, find_original
from deadweight.core.errors import InputError
from deadweight.core.model import Character, Damage, HitSide, Kill, Scenario, Vary
from deadweight.core.model.behavior import Behavior, Brace
from deadweight.core.rules import simulate


def original(amount):
    hit = Damage(frame=9, target="C", amount=amount, direction=(0, 2, 0), impulse=50)
    scenario = Scenario(characters=(Character(name="C"),), events=(replace(hit, frame=3, amount=10), hit))
    return find_original(scenario, simulate(scenario), "")


def test_the_fatal_hit_is_varied_as_a_kill():
    found = original(100)
    assert (type(found.hit), found.frame, found.replaces, found.hit.impulse) == (Kill, 9, (1,), 50)


def test_a_shot_in_which_nobody_falls_is_refused():
    with pytest.raises(InputError, match="nobody falls"):
        original(10)


def test_draws_keep_to_their_ranges_and_do_not_depend_on_other_settings():
    base, vary = original(100), Vary(impulse=(30, 140), heading=(90, 90), frame=(4, 6))
    clips = [draw(base, vary, 7, number) for number in range(1, 41)]
    assert {clip.frame for clip in clips} == {4, 5, 6}
    assert all(30 <= clip.hit.impulse <= 140 and clip.hit.direction == (-1, 0, 0) for clip in clips)
    assert draw(base, Vary(impulse=(30, 140)), 7, 5).hit.impulse == clips[4].hit.impulse
    assert draw(base, vary, 8, 5).hit.impulse != clips[4].hit.impulse


def test_listed_behaviors_are_drawn_and_the_others_are_kept():
    own = Behavior(brace=Brace(strength=2))
    base = replace(original(100), behavior=own)
    vary = Vary(behavior=("stagger", "writhe"), steps=(1, 3), dying_time=(1, 2))
    drawn = [draw(base, vary, 7, number).behavior.applied_to(own) for number in range(1, 41)]
    assert len({(each.stagger.enabled, each.writhe.enabled) for each in drawn}) == 4
    assert {each.stagger.steps for each in drawn} == {1, 2, 3}
    assert all(each.brace == own.brace and not each.clutch.enabled for each in drawn)
    assert all(1 <= each.dying_time <= 2 for each in drawn)
    assert draw(base, Vary(), 7, 1).behavior.applied_to(drawn[0]) == own


def test_directions_come_in_turn_and_a_further_attempt_keeps_its_side():
    base = replace(original(100), facing={9: (1, 0, 0)})
    vary = Vary(direction=tuple(HitSide), impulse=(30, 140))
    clips = [draw(base, vary, 7, number) for number in range(1, 6)]
    assert [clip.hit.direction for clip in clips] == [
        (-1, 0, 0),
        (1, 0, 0),
        (0, -1, 0),
        (0, 1, 0),
        (-1, 0, 0),
    ]
    again = draw(base, vary, 7, 3, attempt=2)
    assert again == draw(base, vary, 7, 3, attempt=2)
    assert (again.side, again.take, clips[2].take) == ("left", 1, 0)
    assert again.hit.impulse != clips[2].hit.impulse
