from dataclasses import replace

import numpy as np

from deadweight.core.control.fall_context import FallContext
from deadweight.core.control.presets import TOPPLING_SPEED, launch
from deadweight.core.dynamics.acting import Release
from deadweight.core.dynamics.articulation import MotionState
from deadweight.core.dynamics.impulse import Push
from deadweight.core.dynamics.terrain import Terrain
from deadweight.core.model.ragdoll import Ragdoll
from tests.core.articulations import at, chain

STRAIGHT = np.zeros((2, 3))


def lean(speed, terrain=Terrain):
    """The spin that `tipping` adds, under a hit that gives the body this speed."""
    body = chain()
    push = Push(0, np.array([0, speed * body.masses.sum(), 0]))
    state = MotionState.still(body.posed(at(), STRAIGHT))
    release = Release(state, push, Ragdoll(), np.ones(3), np.ones(3), STRAIGHT, "seed")
    with_it, without = (
        launch(FallContext(body, replace(release, ragdoll=Ragdoll(tipping=amount))), terrain).angular
        for amount in (1, 0)
    )
    return np.abs(with_it - without).max()


def test_a_hit_that_is_weak_for_the_body_leaves_it_some_of_the_lean():
    assert lean(0.1 * TOPPLING_SPEED) > lean(0.8 * TOPPLING_SPEED) > lean(TOPPLING_SPEED * 1.1) == 0


def test_a_body_against_a_wall_gets_no_lean():
    x = at()[0, 3] + 0.01
    wall = Terrain(np.array([[(x, -9, -9), (x, 9, -9), (x, 0, 9)]], float), np.zeros(1, bool))
    assert lean(0.01) > lean(0.01, lambda: wall) == 0
