"""The way to a mark, on sets of boxes."""

from itertools import product

import numpy as np
import pytest

from deadweight.core.dynamics.terrain import Terrain
from deadweight.core.math.vectors import length
from deadweight.core.performance.paths import FloorPlan, resampled_way, way_length

LEG, NOBODY = 0.84, np.zeros((0, 3))
FACES = [(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5)]
FLOOR = (-20, 20), (-20, 20), (-1, 0)
GOAL = np.array([0.0, 3.0, 0.0])


def way(*boxes, goal=GOAL, bodies=NOBODY, headroom=1.6):
    """Each box is its ranges along X, Y and Z."""
    corners = np.array([list(product(*each)) for each in (FLOOR, *boxes)], float)
    triangles = corners[:, [part for a, b, c, d in FACES for part in ((a, b, c), (a, c, d))]].reshape(
        -1, 3, 3
    )
    terrain = Terrain(triangles, np.zeros(len(triangles), bool))
    floor = FloorPlan.of(terrain, np.zeros(3), goal, LEG, bodies, headroom)
    found = floor.way_to(floor.goal)
    return resampled_way(found, np.linspace(0, way_length(found), 200))


def gap(points, box):
    low, high = np.array(box[:2]).T
    return length(points[:, :2] - np.clip(points[:, :2], low, high)).min()


@pytest.mark.parametrize("middle", [-1.5, 0.3, 2.0])
def test_the_way_goes_through_a_narrow_door_and_under_its_lintel(middle):
    wall = (1.4, 1.5), (0, 2.5)
    sides = [((-9, middle - 0.35), *wall), ((middle + 0.35, 9), *wall)]
    points = way(*sides, ((-9, 9), (1.4, 1.5), (2, 2.5)))
    assert points[-1] == pytest.approx(GOAL, abs=0.01)
    assert min(gap(points, each) for each in sides) > 0.22


def test_the_way_winds_between_two_walls():
    walls = [((-9, 0.8), (0.9, 1.0), (0, 2)), ((-0.8, 9), (2.1, 2.2), (0, 2))]
    points = way(*walls)
    assert points[-1] == pytest.approx(GOAL, abs=0.01)
    assert min(gap(points, each) for each in walls) > 0.3
    assert way_length(points) < 7.5


def test_stairs_are_not_in_the_way():
    stairs = [((-1, 1), (1 + 0.3 * n, 1.3 + 0.3 * n), (0, 0.17 * (n + 1))) for n in range(7)]
    assert np.abs(way(*stairs, goal=np.array([0, 3, 1.19]))[:, 0]).max() < 1e-6


def test_a_table_is_walked_round_and_crawled_under():
    top = (-0.8, 0.8), (1, 2), (0.72, 0.76)
    assert gap(way(top), top) > 0.3
    assert gap(way(top, headroom=0.6), top) == 0


def test_the_way_to_a_place_that_is_shut_off_ends_at_the_wall():
    assert way(((-20, 20), (2, 2.1), (0, 2)))[-1] == pytest.approx([0, 1.75, 0], abs=0.1)


def test_a_body_is_gone_round_where_there_is_room_and_else_stepped_over():
    body = np.linspace([-0.8, 1.5, 0.2], [0.8, 1.5, 0.2], 12)
    assert length(way(bodies=body)[:, None, :2] - body[:, :2]).min() > 0.3
    corridor = [(each, (-9, 9), (0, 2)) for each in ((-1, -0.9), (0.9, 1))]
    assert way(*corridor, bodies=body)[-1] == pytest.approx(GOAL, abs=0.01)
