import pytest

from deadweight.core.saved.cache import CachedSolver, ResultCache, pack_results, unpack_results
from tests.core.articulations import Sliding, at, job


def solves_again(first, second):
    """Whether the second job needs the physics, after the first was solved, saved and opened again."""
    physics, opened = Sliding(), ResultCache()
    solver = CachedSolver(ResultCache(), physics.simulate)
    solver.simulate([first])
    for result in unpack_results(pack_results(solver.used)):
        opened.add(result)
    CachedSolver(opened, physics.simulate).simulate([second])
    return len(physics.jobs) == 2


def test_rounding_finds_the_saved_result_and_an_edit_of_a_millimetre_does_not():
    assert not solves_again(job(), job(1e-7))
    assert solves_again(job(), job(1e-3))


def test_a_longer_range_needs_the_physics_only_if_the_motion_was_cut_off():
    assert not solves_again(job(frames=10), job(frames=50))
    assert solves_again(job(frames=3), job(frames=50))


def test_a_moved_obstacle_needs_the_physics_again():
    assert not solves_again(job(obstacles=[at(y=1)]), job(obstacles=[at(y=1)]))
    assert solves_again(job(obstacles=[at(y=1)]), job(obstacles=[at(0.3)]))


@pytest.mark.parametrize("length", [1, 40, -40])
def test_damaged_text_gives_no_results(length):
    solver = CachedSolver(ResultCache(), Sliding().simulate)
    solver.simulate([job()])
    assert unpack_results(pack_results(solver.used)[:length]) == []
