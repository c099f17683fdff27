"""Puts performances on uneven ground."""

from dataclasses import replace

import numpy as np
import pytest

from deadweight.core.body.figure import LEGS, STANDARD
from deadweight.core.dynamics.terrain import Terrain
from deadweight.core.performance.grounding import grounded
from deadweight.core.performance.record import Performance


def slab(front, back, height):
    corners = np.array([(-9, front, height), (9, front, height), (9, back, height), (-9, back, height)])
    return Terrain(corners[[[0, 1, 2], [0, 2, 3]]].astype(float), np.zeros(2, bool))


@pytest.mark.parametrize("front", [-0.08, -0.04])
def test_a_foot_on_a_narrow_ledge_is_not_planted_on_the_floor_far_below(front):
    hips, turns = np.tile((0, 0, STANDARD.hips_height), (48, 1)), np.tile(np.eye(3), (48, 16, 1, 1))
    planted = np.zeros((48, 4), bool)
    planted[10:, LEGS] = True
    standing = replace(Performance.of("", STANDARD, hips, turns, 48), planted=planted, level=0.0)
    found = grounded(standing, Terrain.joined([slab(front, 0.1, 0), slab(-9, 9, -3)]))
    assert found.levels == pytest.approx(0, abs=0.01)
