"""Every performance in the library is sound as data, before any body plays it."""

import numpy as np
import pytest

from deadweight.core.body.figure import LEGS
from deadweight.core.math.vectors import LEVEL, length
from deadweight.core.performance import key_poses
from deadweight.core.performance.key_poses import built_ins
from deadweight.core.performance.measures import kneeling_time, standing_time
from deadweight.core.performance.record import Posture, Timing, spans

DEATHS = [each for each in built_ins() if each.traits.purpose == "death"]
STANDING = [each for each in DEATHS if each.traits.stance is Posture.STANDING]


def every(performances):
    return pytest.mark.parametrize("performance", performances, ids=lambda each: each.name)


@every(DEATHS)
def test_a_death_ends_limp_after_physics_has_taken_over(performance):
    assert performance.lets_go < performance.duration
    assert performance.strengths[-1].max() < 0.02
    assert performance.traits.title


@every(STANDING)
def test_the_hips_never_drop_faster_than_gravity_could_take_them(performance):
    # The hips may outrun the centre of mass a little, as the trunk lags.
    heights = performance.hips[: performance.row(performance.lets_go) + 1, 2]
    speeds = -np.diff(heights) * performance.rate
    assert (speeds < 1.15 * np.sqrt(2 * 9.81 * (heights.max() - heights[1:])) + 0.05).all()


@every(STANDING)
def test_a_standing_death_can_wait_for_its_beat(performance):
    assert any(each.timing is Timing.HOLD and each.end <= performance.lands for each in performance.phases)


@every([each for each in STANDING if not each.traits.leans_on])
def test_a_held_pose_has_its_weight_over_what_is_on_the_ground(performance):
    for phase, seconds in zip(performance.phases, performance.lengths, strict=True):
        if phase.timing is Timing.HOLD:
            row = performance.row(phase.end - seconds / 2)
            hulls = performance.figure.hulls(performance.joints[row], performance.turns[row])
            centre = np.average(
                hulls.mean(1), axis=0, weights=np.ptp(performance.figure.points, axis=1).prod(1)
            )
            support = hulls[hulls[..., 2] < 0.1]
            outside = np.maximum(support.min(0) - centre, centre - support.max(0))[:2]
            assert outside.max() < 0.08, phase.name


@every(STANDING)
def test_no_knee_swings_through_the_ground(performance):
    knees = [performance.figure.limbs[leg].lower for leg in LEGS]
    assert performance.joints[: performance.row(performance.lets_go), knees, 2].min() > -0.03


@every(built_ins())
def test_a_planted_foot_stays_where_it_is(performance):
    for leg in LEGS:
        for start, stop in spans(performance.planted[:, leg]):
            grip = performance.grip(leg)[start:stop] * LEVEL
            assert length(grip - grip[0]).max() < 0.08


def test_a_mirror_swaps_the_sides_and_a_second_one_swaps_them_back():
    spin = key_poses.built_in("buckle_side")
    mirror = spin.mirrored()
    assert (spin.traits.shot_from, mirror.traits.shot_from) == (("right",), ("left",))
    assert np.allclose(mirror.grip(LEGS[0]), spin.grip(LEGS[1]) * (-1, 1, 1), atol=1e-6)
    assert np.allclose(mirror.mirrored().turns, spin.turns)


def test_retiming_a_hold_delays_the_landing_and_leaves_its_place():
    kneel = key_poses.built_in("kneel")
    lengths = kneel.lengths.copy()
    lengths[1] += 1.5
    later = kneel.retimed(lengths)
    assert later.lands == pytest.approx(kneel.lands + 1.5, abs=0.03)
    assert kneeling_time(later) == pytest.approx(kneeling_time(kneel) + 1.5, abs=0.03)
    assert standing_time(later) == pytest.approx(standing_time(kneel) + 1.5, abs=0.03)
    assert np.allclose(later.hips[-1], kneel.hips[-1], atol=1e-3)


@pytest.mark.parametrize(("keys", "named"), [({"elbow": 3}, "elbow"), ({"hand_l": "knee"}, "knee")])
def test_a_mistake_in_a_data_file_is_named(keys, named):
    with pytest.raises(ValueError, match=named):
        key_poses.read_performance("new", {"phase": [{"name": "hit", "seconds": 0.2, **keys}]})
