import numpy as np
import pytest

from deadweight.core.dynamics.terrain import NO_GROUND, Terrain


def hills(cells):
    steps = np.linspace(-2, 2, cells + 1)
    x, y = np.meshgrid(steps, steps, indexing="ij")
    grid = np.stack([x, y, 0.2 * np.sin(2 * x) + 0.1 * y], -1)
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    triangles = np.concatenate([np.stack(each, -2).reshape(-1, 3, 3) for each in ((a, b, c), (a, d, c))])
    return Terrain(triangles, np.zeros(len(triangles), bool))


def test_the_ground_under_many_points_is_what_a_ray_finds():
    terrain = hills(40)
    points = np.random.default_rng(0).uniform(-1.9, 1.9, (20, 30, 3)) * (1, 1, 0) + (0, 0, 2)
    ground = terrain.under(points)
    for index in np.ndindex(20, 2):
        hit = terrain.cast(points[index], np.array([0, 0, -1.0]), 9)
        assert ground.heights[index] == pytest.approx(hit.point[2])
        assert ground.normals[index] == pytest.approx(hit.normal)


@pytest.mark.parametrize("terrain", [Terrain(), hills(4)])
def test_there_is_no_ground_beside_the_set_or_below_it(terrain):
    assert (terrain.under(np.array([[5.0, 0, 1], [0, 0, -1]])).heights == NO_GROUND).all()
