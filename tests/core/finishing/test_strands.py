import numpy as np
import pytest

from deadweight.core.dynamics.articulation import Articulation, RigidBody
from deadweight.core.dynamics.terrain import Terrain
from deadweight.core.finishing.strands import Strands, StrandSurroundings, swing
from deadweight.core.math.transforms import CORNERS, smoothstep, translation

BONES, RADIUS = 6, 0.02


def slope(height, rise=0.0):
    return np.array([[(x, y, height + rise * x) for x, y in ((-9, -9), (9, -9), (0, 9))]], float)


def swung(fps, triangles):
    """A level strand on top of a box, which moves half a metre sideways and stops."""
    times = np.arange(3 * fps + 1) / fps
    centres = np.outer(smoothstep(times), (0, 0.5, 0)) + np.array([0, 0, 1.0])
    carried = centres[:, None, None] + np.array([[(0.1 * k, 0, 0.2) for k in range(BONES + 1)]])
    strands = Strands(np.array([BONES]), [], np.full((1, BONES), RADIUS), np.array([0.07]), [], 1.8)
    box = Articulation((RigidBody("BOX", 0.15 * CORNERS, 1.0),))
    grounds = [Terrain(triangles, np.zeros(len(triangles), bool))] * len(times)
    gravity = np.tile([0, 0, -9.81], (len(times), 1))
    around = StrandSurroundings(box, translation(centres)[:, None], times, gravity, grounds)
    return swing(strands, carried, around)[:, 0] - centres[:, None]


def test_a_strand_drapes_over_the_body_and_keeps_its_length():
    points = swung(24, np.zeros((0, 3, 3)))
    assert np.abs(points).max(-1).min() > 0.145
    assert points[-1, -1, 2] < -0.15
    assert np.linalg.norm(np.diff(points[-1], axis=0), axis=1) == pytest.approx([0.1] * BONES, abs=0.005)
    assert np.abs(points[-1] - points[-2]).max() < 1e-9


def test_it_comes_to_lie_on_the_ground_under_it_and_not_on_a_roof():
    points = swung(24, np.concatenate([slope(0.9, 0.2), slope(0), slope(3)]))[-1]
    assert 0.9 * RADIUS < (points[:, 2] + 1 - (0.9 + 0.2 * points[:, 0])).min() < 2.5 * RADIUS


@pytest.mark.parametrize("fps", [30, 60])
def test_the_frame_rate_makes_little_difference(fps):
    assert np.abs(swung(fps, slope(0))[:: fps // 2] - swung(24, slope(0))[::12]).max() < 0.01


@pytest.mark.parametrize("facing", [1, -1])
def test_a_wall_stops_it_whichever_way_the_wall_faces(facing):
    wall = np.array([[(-9, 0.51, -9), (9, 0.51, -9), (0, 0.51, 9)][::facing]], float)
    centres = smoothstep(np.arange(73) / 24)[:, None] * 0.5
    assert (swung(24, wall)[..., 1] + centres).max() < 0.51 < (swung(24, slope(0))[..., 1] + centres).max()
