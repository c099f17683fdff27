from itertools import product

import numpy as np
import pytest

from deadweight.core.batch.quality import Measures, acting_time, measure, measure_standing
from deadweight.core.dynamics.articulation import Articulation, RigidBody
from deadweight.core.math.transforms import compose, from_angles
from deadweight.core.model import ClipKind
from deadweight.core.model.behavior import Behavior, Stagger, Writhe

PLANK = Articulation(
    (RigidBody("BOX", np.array(list(product((-0.2, 0.2), (-0.1, 0.1), (-0.9, 0.9)))), 75.0),)
)


@pytest.mark.parametrize(
    ("tilt", "height", "rests", "flags"),
    [
        (90, 0.1, True, []),
        (0, 0.9, True, ["upright"]),
        (90, 0, True, ["sunk"]),
        (90, 0.1, False, ["restless"]),
    ],
)
def test_a_fall_is_flagged_by_how_it_ends(tilt, height, rests, flags):
    turns = from_angles(np.radians([[0, 0, 0], [tilt, 0, 0]]))
    track = compose(turns, np.array([[0, 0, 0.9], [0, 0, height]]))
    assert measure(PLANK, track[:, None], 24, 0.0, rests=rests).flags() == flags


@pytest.mark.parametrize(("heights", "flags"), [([1.4, 0.8], []), ([0.5, 0.8], ["bounces"])])
def test_a_body_may_be_thrown_upwards_but_not_rise_again(heights, flags):
    turns = from_angles(np.radians([[0, 0, 0], *[[90, 0, 0]] * 3]))
    track = compose(turns, np.array([[0, 0, height] for height in (0.9, *heights, 0.1)]))
    assert measure(PLANK, track[:, None], 24, 0.0, rests=True).flags() == flags


@pytest.mark.parametrize(("height", "flags"), [(0.3, []), (0.8, ["raised"])])
def test_a_lying_body_with_a_foot_in_the_air_is_flagged(height, flags):
    foot = RigidBody("BOX", np.array(list(product((-0.05, 0.05), repeat=3))), 1.0)
    turns = from_angles(np.radians([[[0, 0, 0]] * 2, [[90, 0, 0]] * 2]))
    track = compose(turns, np.array([[[0, 0, 0.9], [0, 0, 0.05]], [[0, 0, 0.1], [0, 0.9, height]]]))
    assert measure(Articulation((*PLANK.bodies, foot)), track, 24, 0.0, rests=True).flags() == flags


@pytest.mark.parametrize(
    ("behavior", "flags"),
    [
        (Behavior(), ["slow"]),
        (Behavior(stagger=Stagger(steps=1)), ["slow"]),
        (Behavior(stagger=Stagger(steps=5)), []),
        (Behavior(dying_time=3), []),
        (Behavior(writhe=Writhe()), []),
    ],
)
def test_time_spent_acting_is_not_slow(behavior, flags):
    found = Measures(end_speed=0, settle_time=5, end_height=0, end_peak=0, plunge=0, sink=0, overbend=0)
    assert found.flags(acting_time(behavior)) == flags


@pytest.mark.parametrize(
    ("kind", "tilts", "heights", "footfalls", "flags"),
    [
        (ClipKind.HIT_REACTION, [0, 5, 0], [0.9] * 3, 0, []),
        (ClipKind.HIT_REACTION, [0, 0.1, 0], [0.9] * 3, 0, ["no_reaction"]),
        (ClipKind.STAGGER, [0, 5, 0], [0.9] * 3, 0, ["no_steps"]),
        (ClipKind.STAGGER, [0, 5, 0], [0.9, 0.7, 0.9], 2, ["sunk"]),
        (ClipKind.GET_UP, [90, 0], [0.1, 0.9], 0, []),
        (ClipKind.GET_UP, [90, 60], [0.1, 0.55], 0, ["not_standing"]),
    ],
)
def test_a_clip_that_ends_standing_has_flags_of_its_own(kind, tilts, heights, footfalls, flags):
    turns = from_angles(np.radians([[tilt, 0, 0] for tilt in (0, *tilts)]))
    poses = compose(turns, np.array([[0, 0, height] for height in (0.9, *heights)]))[:, None]
    assert measure_standing(PLANK, poses[1:], poses[0], 0.0, footfalls).flags(kind) == flags
