import numpy as np
import pytest

from deadweight.core.body.ik import two_bone
from deadweight.core.math.transforms import turned
from deadweight.core.math.vectors import length, unit

HIP, KNEE, ANKLE = np.array([[0, 0, 0.9], [0, -0.1, 0.5], [0, 0, 0.1]])
HINGE = np.array([1.0, 0, 0])


def solved(targets, pole=None):
    upper, lower = two_bone(HIP, KNEE, ANKLE, HINGE, targets, pole)
    knees = HIP + turned(upper, KNEE - HIP)
    return knees, knees + turned(lower, ANKLE - KNEE)


def test_a_limb_reaches_every_target_within_its_length():
    chance = np.random.default_rng(1)
    targets = HIP + unit(chance.normal(size=(50, 3))) * chance.uniform(0.3, 0.8, (50, 1))
    assert length(solved(targets)[1] - targets).max() < 1e-9


def test_a_limb_at_its_target_does_not_change():
    assert np.allclose(two_bone(HIP, KNEE, ANKLE, HINGE, ANKLE), np.eye(3), atol=1e-7)


def test_a_limb_points_at_a_target_that_is_too_far():
    ankle = solved(HIP + np.array([3.0, 0, 0]))[1]
    assert ankle - HIP == pytest.approx([0.82, 0, 0], abs=0.005)


def test_the_knee_points_towards_the_pole():
    knee = solved(np.array([0, 0, 0.4]), np.array([1.0, 0, 0]))[0]
    assert knee[0] > 0.3 and knee[1] == pytest.approx(0)
