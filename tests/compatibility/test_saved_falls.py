"""A saved fall plays and bakes as it was approved, whichever solver made it, until an edit changes it."""

import io
import os
import pickle
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path

import bpy
import numpy as np
import pytest

import deadweight
from deadweight import api
from deadweight.addon import data, physics, playback
from deadweight.addon.animation.proxy import proxy_of
from deadweight.addon.blender.compat import active_fcurves
from deadweight.core.saved import cache as result_cache
from tests import shots
from tests.compatibility import old_shots

HERE = Path(__file__).parent
FIRST_RELEASE = "28b2f52"
NOTICE = "a newer solver made the new one"
SOLVE = """
import os, pickle, sys, bpy
from deadweight.addon import physics
with open(sys.argv[1], "rb") as job, open(sys.argv[2], "wb") as result:
    pickle.dump(physics.simulate(pickle.load(job)), result)
os._exit(0)
"""


@pytest.fixture(scope="module")
def old_file(tmp_path_factory):
    """Has the real release 0.1.0 save a shot. Gives the file, and what that release showed."""
    command = ["git", "-C", HERE.parent.parent, "archive", "--prefix=deadweight/", FIRST_RELEASE]
    try:
        archive = subprocess.run(command, check=True, capture_output=True).stdout
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs the git history, from which release 0.1.0 is unpacked")
    release = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(release, filter="data")

    @cache
    def saved(*shot):
        folder = tmp_path_factory.mktemp("shot")
        environment = os.environ | {"PYTHONPATH": str(release)}
        command = [sys.executable, HERE / "old_shots.py", folder, *shot]
        subprocess.run(command, check=True, timeout=600, env=environment, cwd=release)
        return folder / "old.blend", dict(np.load(folder / "shown.npz"))

    return saved


def opened(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.scene


def reopened(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "again.blend"))
    return opened(folder / "again.blend")


def off_by(approved, *names):
    now = old_shots.shown(bpy.context.scene)
    return max(shots.apart(approved[name], now[name]) for name in names or approved)


def notices():
    return [each for each in playback.refresh(bpy.context.scene).warnings if NOTICE in each]


def check_life(path, approved, folder):
    opened(path)
    assert off_by(approved) < shots.MM
    scene = reopened(folder)
    assert off_by(approved) < shots.MM
    api.bake(scene)
    assert off_by(approved) < shots.MM
    api.unbake(reopened(folder))
    assert off_by(approved) < shots.MM
    assert notices() == []


QUICK = ("flinch", "crates")


@pytest.mark.parametrize(
    "shot", [pytest.param(each, marks=() if each in QUICK else pytest.mark.slow) for each in old_shots.SHOTS]
)
def test_an_old_fall_survives_saving_baking_and_going_back_to_live(scene, old_file, tmp_path, shot):
    check_life(*old_file(shot), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rig", "shot"),
    [
        ("cesium_man.glb", "get_up"),
        ("kaykit_knight.glb", "flinch"),
        ("rocketbox_male.fbx", "corpse"),
        ("m2m_horse.glb", "flinch"),
        ("m2m_control_rig.blend", "flinch"),
    ],
)
def test_an_old_fall_of_a_real_rig_survives_too(scene, old_file, shared, tmp_path, rig, shot):
    check_life(*old_file(shot, str(shared / "rigs" / rig)), tmp_path)


def test_an_old_fall_survives_edits_that_do_not_touch_it(scene, old_file):
    path, approved = old_file("bystander")
    scene = opened(path)
    data.scene_data(scene).events[2].details.impulse = 30
    bpy.data.objects["Far"].location.x += 1
    bpy.data.objects["Near"].location.y += 0.1
    data.owner_data(bpy.data.objects["A"]).health.spawn_grace = 0.01
    scene.frame_end += 30
    assert off_by(approved, "A") < shots.MM
    assert off_by(approved, "B") > 10 * shots.MM
    assert ["fall of B" in each for each in notices()] == [True]


def test_an_edit_gives_a_new_fall_with_a_notice_and_undoing_it_brings_the_old_one_back(scene, old_file):
    path, approved = old_file("flinch")
    death = data.scene_data(opened(path)).events[1].details
    death.impulse += 1
    assert off_by(approved) > 10 * shots.MM
    assert len(notices()) == 1
    death.impulse -= 1
    assert off_by(approved) < shots.MM
    assert notices() == []


def test_an_old_fall_that_is_locked_survives_an_edit_of_its_hit(scene, old_file):
    path, approved = old_file("flinch")
    scene = opened(path)
    api.lock_fall(scene, bpy.data.objects["A"])
    data.scene_data(scene).events[1].details.impulse += 30
    assert off_by(approved) < shots.MM


def test_an_obstacle_that_is_moved_into_an_old_fall_changes_it(scene, old_file):
    path, approved = old_file("bystander")
    opened(path)
    bpy.data.objects["Near"].location = (0, 0.7, 0.15)
    assert off_by(approved, "A") > 10 * shots.MM
    assert off_by(approved, "B") < shots.MM


def test_an_old_fall_survives_enabling_the_add_on_after_opening(scene, old_file):
    path, approved = old_file("flinch")
    deadweight.unregister()
    try:
        opened(path)
    finally:
        deadweight.register()
    assert off_by(approved) < shots.MM


def test_an_old_bake_is_kept_and_going_back_to_live_says_that_the_fall_is_new(scene, old_file):
    path, approved = old_file("flinch")
    scene = opened(path.with_name("baked.blend"))
    api.bake(scene)
    assert off_by(approved) < shots.MM
    assert notices() == []
    api.unbake(scene)
    assert len(notices()) == 1


def test_a_run_on_an_old_file_bakes_its_fall(scene, old_file, tmp_path):
    path, approved = old_file("flinch")
    api.run({"scene": {"file": str(path)}, "character": [{"name": "A", "object": "A"}]}, tmp_path)
    for name in ("live.blend", "baked.blend"):
        opened(tmp_path / name)
        assert off_by(approved) < shots.MM


@pytest.mark.parametrize("release", sorted(HERE.glob("releases/*")), ids=lambda folder: folder.name)
def test_the_recorded_file_plays_the_keys_that_it_was_saved_with(scene, release):
    def keys():
        guard = data.owners(bpy.context.scene)["Guard"]
        curves = active_fcurves(proxy_of(guard))
        return np.array([[each.evaluate(frame) for frame in range(1, 25)] for each in curves])

    deadweight.unregister()
    try:
        scene = opened(release / "live.blend")
    finally:
        deadweight.register()
    before = keys()
    playback.refresh(scene)
    assert np.abs(keys() - before).max() < shots.MM


def test_a_fall_of_this_release_survives_a_newer_solver(scene, tmp_path, monkeypatch):
    scene.frame_end = old_shots.LAST_FRAME
    shots.kill(scene, shots.character(scene, "A"), 5, direction=(0, 1, 0), impulse=60)
    approved = old_shots.shown(scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    monkeypatch.setattr(result_cache, "SOLVER_VERSION", result_cache.SOLVER_VERSION + 1)
    monkeypatch.setattr(sys.modules[physics.simulate.__module__], "ITERATIONS", 7)
    check_life(tmp_path / "saved.blend", approved, tmp_path)
    data.scene_data(bpy.context.scene).events[0].details.impulse = 61
    assert len(notices()) == 1


def test_a_job_gives_the_same_result_in_another_process(scene, tmp_path, monkeypatch, child_environment):
    solved, simulate = [], physics.simulate

    def recording(job):
        solved.append((pickle.dumps(job), simulate(job)))
        return solved[-1][1]

    monkeypatch.setattr(physics, "simulate", recording)
    scene.frame_end = 30
    shots.kill(scene, shots.character(scene), 5, direction=(0, 1, 0), impulse=60)
    playback.refresh(scene)
    job, here = solved[-1]
    (tmp_path / "job").write_bytes(job)
    command = [sys.executable, "-c", SOLVE, tmp_path / "job", tmp_path / "result"]
    subprocess.run(command, check=True, timeout=300, env=child_environment)
    assert np.array_equal(pickle.loads((tmp_path / "result").read_bytes()).tracks[0], here.tracks[0])
