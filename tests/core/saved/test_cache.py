from dataclasses import make_dataclass

import numpy as np
import pytest

from deadweight.core.saved import cache, storage
from deadweight.core.saved.cache import CachedSolver, ResultCache
from deadweight.core.saved.fingerprint import Fingerprint
from tests.core.articulations import Sliding, at, job


def solves_again(first, second, between=lambda: None):
    """Whether the second job needs the physics, after the first was solved, saved and opened again."""
    physics, opened = Sliding(), ResultCache()
    solver = CachedSolver(ResultCache(), physics.simulate)
    solver.simulate([first])
    between()
    for result in storage.unpack(storage.pack(solver.used)):
        opened.add(result)
    CachedSolver(opened, physics.simulate).simulate([second])
    return len(physics.jobs) == 2


def test_rounding_finds_the_saved_result_and_an_edit_of_a_millimetre_does_not():
    assert not solves_again(job(), job(1e-7))
    assert solves_again(job(), job(1e-3))


def test_a_longer_range_needs_the_physics_only_if_the_motion_was_cut_off():
    assert not solves_again(job(frames=10), job(frames=50))
    assert solves_again(job(frames=3), job(frames=50))


@pytest.mark.parametrize(("place", "is_new"), [(at(y=2), False), (at(0.3), True)])
def test_an_older_solvers_result_is_kept_unless_an_obstacle_comes_into_its_way(monkeypatch, place, is_new):
    def upgrade():
        monkeypatch.setattr(cache, "SOLVER_VERSION", cache.SOLVER_VERSION + 1)

    assert solves_again(job(obstacles=[at(y=1)]), job(obstacles=[place]), upgrade) == is_new


def test_a_new_field_changes_a_fingerprint_only_when_it_leaves_its_default():
    old = Fingerprint.of(make_dataclass("Old", ["mass"])(2.0))
    new = make_dataclass("New", ["mass", ("grip", float, 1.0)])
    assert old.difference(Fingerprint.of(new(2.0)), 0) == 0
    assert old.difference(Fingerprint.of(new(2.0, 0.5)), 0) == np.inf


@pytest.mark.parametrize("length", [1, 40, -40])
def test_damaged_text_gives_no_results(length):
    solver = CachedSolver(ResultCache(), Sliding().simulate)
    solver.simulate([job()])
    assert storage.unpack(storage.pack(solver.used)[:length]) == []
