"""Which fall an event such as `land` directs."""

import pytest

from deadweight.core import rules
from deadweight.core.model import Character, GetUp, Kill, Knockdown, Land, Revive, Scenario
from deadweight.core.rules.directions import FallDirections

DOWN_AND_DEAD = (Knockdown(frame=10, target="A", duration=1), Kill(frame=60, target="A"))
UNTIL_TOLD = (Knockdown(frame=10, target="A"), GetUp(frame=90, target="A"), Kill(frame=110, target="A"))
DEAD_TWICE = (Kill(frame=10, target="A"), Revive(frame=40, target="A"), Kill(frame=80, target="A"))


@pytest.mark.parametrize(
    ("events", "frame", "counts"),
    [
        (DOWN_AND_DEAD, 1, [1, 0]),
        (DOWN_AND_DEAD, 33, [1, 0]),
        (DOWN_AND_DEAD, 34, [0, 1]),
        (DOWN_AND_DEAD, 120, [0, 1]),
        (UNTIL_TOLD, 89, [1, 0]),
        (UNTIL_TOLD, 90, [0, 1]),
        (DEAD_TWICE, 39, [1, 0]),
        (DEAD_TWICE, 50, [0, 1]),
    ],
)
def test_it_directs_the_fall_that_is_on_or_else_the_next(events, frame, counts):
    cast = (Character(name="A"), Character(name="B"))
    marks = tuple(Land(frame=frame, target=name, position=(0, 1, 0)) for name in "AB")
    scenario = Scenario(characters=cast, events=events + marks)
    directions = FallDirections(scenario)
    falls = [each for each in rules.simulate(scenario).events if isinstance(each, rules.RagdollStarted)]
    assert [len(directions.claim(Land, fall, cast[0])) for fall in falls] == counts
    assert directions.unclaimed(Land) == [marks[1]]
