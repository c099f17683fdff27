"""Built-in deaths on builds that are unlike a person's."""

from dataclasses import replace

import numpy as np
import pytest

from deadweight.core.body.figure import ARMS, STANDARD
from deadweight.core.performance import builds
from deadweight.core.performance.key_poses import built_in


def with_hull_scaled(name, body, factor):
    points = STANDARD.points.copy()
    points[body] *= factor
    return built_in(name).on(replace(STANDARD, points=points))


def test_a_person_needs_no_fitting():
    kneel = built_in("kneel")
    assert builds.with_loads_held(builds.with_balance(kneel)) is kneel


def test_a_huge_head_bows_less_and_still_ends_on_the_ground():
    own = with_hull_scaled("double_over", STANDARD.head, 6)
    fitted, row = builds.with_balance(own), own.row(0.7)
    assert fitted.turns[row, STANDARD.chest, 2, 2] > own.turns[row, STANDARD.chest, 2, 2] + 0.2
    assert np.allclose(fitted.turns[[0, -1]], own.turns[[0, -1]], atol=1e-6)


def test_a_hand_with_a_sword_goes_to_no_wound_and_the_other_one_does():
    left, right = ARMS
    fitted = builds.with_loads_held(with_hull_scaled("double_over", STANDARD.limbs[right].end, 5))
    assert fitted.touches[:, left].any()
    assert not fitted.touches[:, right].any()


def test_a_slow_death_that_has_been_leant_far_over_is_left_to_physics():
    sink = built_in("sink")
    leant = sink.with_turn(STANDARD.chest, np.outer(sink.times, (-1.2, 0, 0)))
    assert builds.overbalances_at(sink, leant) == pytest.approx(0.5, abs=0.03)
    assert builds.overbalances_at(sink, sink) == np.inf
