from types import SimpleNamespace

import bpy
import pytest

import deadweight
from deadweight.addon import physics
from tests.production import shot


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """The shot saved in mid-fall as `path`, and the `poses` that it showed."""
    deadweight.register()
    shot.set_up(shot.bare())
    poses = shot.poses()
    assert shot.has_fallen()
    bpy.context.scene.frame_set(10)
    return SimpleNamespace(path=shot.save(tmp_path_factory.mktemp("saved") / "shot.blend"), poses=poses)


@pytest.fixture
def guard(saved):
    """The character of the saved shot, opened and played."""
    deadweight.register()
    shot.reopen(saved.path).frame_set(10)
    return bpy.data.objects["Guard"]


@pytest.fixture
def simulations(monkeypatch):
    """Grows by one for each run of the physics."""
    runs, simulate = [], physics.simulate
    monkeypatch.setattr(physics, "simulate", lambda job: runs.append(job) or simulate(job))
    return runs
