"""A saved fall plays and bakes as it was approved, whichever solver made it, until an edit changes it."""

import os
import subprocess
import sys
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
from deadweight.addon.playback import migration
from deadweight.core.model import Shot
from tests import rig_edits, shots
from tests.compatibility import old_shots

HERE = Path(__file__).parent
RELEASES = {"0.1.0": "28b2f52", "0.2.0": "93707b3"}
NOTICE = "a newer solver made the new one"


@pytest.fixture(scope="module")
def old_file(tmp_path_factory):
    """Has a real release save a shot. Gives the file, and what that release showed."""

    @cache
    def unpacked(release):
        command = ["git", "-C", HERE.parent.parent, "archive", "--prefix=deadweight/", RELEASES[release]]
        try:
            archive = subprocess.run(command, check=True, capture_output=True).stdout
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("needs the git history, from which the releases are unpacked")
        folder = tmp_path_factory.mktemp("release")
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        return folder

    @cache
    def saved(*shot, release="0.2.0"):
        folder, source = tmp_path_factory.mktemp("shot"), unpacked(release)
        environment = os.environ | {"PYTHONPATH": str(source)}
        command = [sys.executable, HERE / "old_shots.py", folder, *shot]
        subprocess.run(command, check=True, timeout=600, env=environment, cwd=source)
        return folder / "old.blend", dict(np.load(folder / "shown.npz"))

    return saved


def opened(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.scene


def reopened(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "again.blend"))
    return opened(folder / "again.blend")


def off_by(approved, *names, frames=slice(None)):
    now = old_shots.shown(bpy.context.scene)
    return max(shots.apart(approved[name][frames], now[name][frames]) for name in names or approved)


def notices():
    return [each for each in playback.refresh(bpy.context.scene).warnings if NOTICE in each]


def check_life(path, approved, folder):
    opened(path).frame_end += 20
    assert off_by(approved) < shots.MM
    scene = reopened(folder)
    assert off_by(approved) < shots.MM
    api.bake(scene)
    assert off_by(approved) < shots.MM
    api.unbake(reopened(folder))
    assert off_by(approved) < shots.MM
    assert notices() == []
    api.unbake(opened(path.with_name("baked.blend")))
    assert off_by(approved) < shots.MM
    assert notices() == []


QUICK = [("0.1.0", "crates"), ("0.2.0", "acted")]
SLOW = [
    *(("0.1.0", each) for each in ("get_up", "pile", "corpse", "dropped", "moving", "stepped")),
    *(
        ("0.2.0", each)
        for each in ("respawn", "shot", "debris", *old_shots.DIRECTED_SHOTS)
        if each != "acted"
    ),
]


@pytest.mark.parametrize(
    ("release", "shot"), [*QUICK, *(pytest.param(*each, marks=pytest.mark.slow) for each in SLOW)]
)
def test_an_old_fall_survives_saving_baking_and_going_back_to_live(scene, old_file, tmp_path, release, shot):
    check_life(*old_file(shot, release=release), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "rig", "shot"),
    [
        ("0.1.0", "cesium_man.glb", "get_up"),
        ("0.1.0", "m2m_horse.glb", "flinch"),
        ("0.2.0", "rocketbox_male.fbx", "locked"),
        ("0.2.0", "m2m_control_rig.blend", "flinch"),
    ],
)
def test_an_old_fall_of_a_real_rig_survives_too(scene, old_file, shared, tmp_path, release, rig, shot):
    if rig.endswith(".blend") and bpy.app.version < (4, 5):
        pytest.skip("saved by a newer Blender")
    check_life(*old_file(shot, str(shared / "rigs" / rig), release=release), tmp_path)


@pytest.mark.slow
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


def death(scene):
    return next(each for each in data.scene_data(scene).events if each.type == "kill").details


def body(part):
    return bpy.data.objects[f"A {part} Body"]


def change(holder, name, by):
    setattr(holder, name, getattr(holder, name) + by)


EDITS = {
    "hit": lambda scene, by: change(death(scene), "impulse", by),
    "setting": lambda _, by: change(data.owner_data(bpy.data.objects["A"]).ragdoll, "tone", by / 10),
    "performance": lambda _, by: change(data.owner_data(bpy.data.objects["A"]).performance, "enabled", by),
    "place": lambda _, by: change(bpy.data.objects["A"].delta_location, "x", by / 20),
    "body": lambda _, by: change(body("head").rigid_body, "mass", by),
    "gravity": lambda scene, by: change(scene.gravity, "z", by),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit", [pytest.param(each, marks=() if each == "hit" else pytest.mark.slow) for each in EDITS]
)
def test_an_edit_gives_a_new_fall_with_a_notice_and_undoing_it_brings_the_old_one_back(scene, old_file, edit):
    path, approved = old_file("acted")
    scene = opened(path)
    EDITS[edit](scene, 1)
    assert len(notices()) == 1
    assert off_by(approved) > 10 * shots.MM
    armature = bpy.data.objects["A"]
    assert shots.bones(scene, armature, [70])[0, shots.part(armature, "head"), 2, 3] < 0.9
    EDITS[edit](scene, -1)
    assert notices() == []
    assert off_by(approved) < shots.MM


@pytest.mark.slow
def test_an_old_flinch_outlasts_the_death_that_interrupted_it(scene, old_file):
    path, approved = old_file("acted")
    scene, armature = opened(path), bpy.data.objects["A"]
    events = data.scene_data(scene).events
    events[1].enabled = False
    assert off_by(approved, frames=slice(6)) < shots.MM
    foot = shots.bones(scene, armature, range(6, 50))[:, shots.part(armature, "foot.L"), :3, 3]
    assert np.ptp(foot[20:], axis=0).max() > 0.3
    assert np.linalg.norm(np.diff(foot, axis=0), axis=1).max() < 0.25


@pytest.mark.slow
def test_the_notice_is_gone_once_the_new_fall_has_been_saved(scene, old_file, tmp_path):
    scene = opened(old_file("acted")[0])
    death(scene).impulse += 1
    new = old_shots.shown(scene)
    reopened(tmp_path)
    assert off_by(new) < shots.MM
    assert notices() == []


@pytest.mark.slow
def test_an_old_fall_survives_a_range_that_is_trimmed_and_restored(scene, old_file, tmp_path):
    path, approved = old_file("acted")
    scene = opened(path)
    scene.frame_start, scene.frame_end = 10, 20
    assert off_by(approved, frames=slice(9, 20)) < shots.MM
    scene = reopened(tmp_path)
    scene.frame_start, scene.frame_end = 1, old_shots.LAST_FRAME
    assert off_by(approved) < shots.MM


def test_an_old_fall_survives_edits_of_the_rig(scene, old_file):
    scene = opened(old_file("acted")[0])
    armature = bpy.data.objects["A"]
    before = rig_edits.skin(scene, armature, [5, 20, 60])
    rig_edits.everything(scene, armature)
    assert np.abs(rig_edits.skin(scene, armature, [5, 20, 60]) - before).max() < shots.MM
    assert notices() == []


@pytest.mark.parametrize("link", [False, True])
def test_an_old_fall_comes_along_with_its_scene(scene, old_file, link):
    path, approved = old_file("acted")
    with bpy.data.libraries.load(str(path), link=link) as (found, loaded):
        loaded.scenes = found.scenes
    playback.refresh(loaded.scenes[0])
    with bpy.context.temp_override(scene=loaded.scenes[0]):
        assert off_by(approved) < shots.MM


@pytest.mark.slow
@pytest.mark.parametrize("shot", ["acted", pytest.param("locked", marks=pytest.mark.slow)])
def test_an_old_fall_that_is_locked_survives_an_edit_of_its_hit(scene, old_file, shot):
    path, approved = old_file(shot)
    scene = opened(path)
    if shot != "locked":
        api.lock_fall(scene, bpy.data.objects["A"])
    death(scene).impulse += 30
    assert off_by(approved) < shots.MM
    assert notices() == []
    api.unlock_fall(scene, bpy.data.objects["A"])
    assert off_by(approved) > 10 * shots.MM


@pytest.mark.slow
def test_an_edit_of_the_death_leaves_the_earlier_knockdown_alone(scene, old_file):
    path, approved = old_file("get_up", release="0.1.0")
    death(opened(path)).impulse += 30
    assert off_by(approved, frames=slice(29)) < shots.MM
    assert off_by(approved) > 10 * shots.MM


@pytest.mark.slow
def test_a_shot_finds_an_old_corpse_where_it_lies_and_moves_it_from_then_on(scene, old_file):
    path, approved = old_file("bystander")
    scene, frame = opened(path), old_shots.LAST_FRAME - 5
    x, y, _ = approved["A"][-1, shots.part(bpy.data.objects["A"], "chest"), :3, 3].tolist()
    data.add_event(
        scene, Shot(frame=frame, position=(x + 2, y, 2.1), direction=(-1, 0, -1), impulse=90, amount=1)
    )
    assert off_by(approved, frames=slice(frame)) < shots.MM
    assert off_by(approved, "A") > 10 * shots.MM
    assert notices() == []


@pytest.mark.slow
def test_a_new_fall_lands_on_an_old_corpse(scene, old_file):
    path, approved = old_file("bystander")
    scene = opened(path)
    scene.frame_end += 30
    x, y, _ = approved["A"][-1, shots.part(bpy.data.objects["A"], "chest"), :3, 3].tolist()
    newcomer = shots.character(scene, "New", location=(x, y, 0.5), walking=False, floor=False)
    shots.kill(scene, newcomer, old_shots.LAST_FRAME - 10)
    on_corpse = shots.bones(scene, newcomer, [scene.frame_end])
    assert off_by(approved, "A") < shots.MM
    data.scene_data(scene).events[1].enabled = False
    assert shots.apart(on_corpse, shots.bones(scene, newcomer, [scene.frame_end])) > 50 * shots.MM


@pytest.mark.slow
def test_a_longer_range_lets_what_was_cut_off_come_to_rest(scene, old_file):
    path, approved = old_file("cut_off")
    scene, armature = opened(path), bpy.data.objects["A"]
    scene.frame_end += 40
    assert off_by(approved) < shots.MM
    head = shots.bones(scene, armature, range(68, scene.frame_end + 1))[
        :, shots.part(armature, "head"), :3, 3
    ]
    steps = np.linalg.norm(np.diff(head, axis=0), axis=1)
    assert head[-1, 2] < head[2, 2] - 0.2
    assert steps[2] == pytest.approx(steps[1], rel=0.5)
    assert notices() == []


@pytest.mark.slow
def test_an_old_survivor_walks_on_through_a_longer_range(scene, old_file):
    path, approved = old_file("survivor")
    scene, armature = opened(path), bpy.data.objects["A"]
    scene.frame_end += 30
    assert off_by(approved) < shots.MM
    foot = shots.bones(scene, armature, range(66, 101))[:, shots.part(armature, "foot.L"), :3, 3]
    assert np.ptp(foot[10:], axis=0).max() > 0.3
    assert np.linalg.norm(np.diff(foot, axis=0), axis=1).max() < 0.2


@pytest.mark.slow
def test_an_edit_in_a_pile_solves_the_pile_anew(scene, old_file):
    scene = opened(old_file("pile", release="0.1.0")[0])
    death(scene).impulse += 60
    assert len(notices()) == 3


def test_an_obstacle_that_is_moved_into_an_old_fall_changes_it(scene, old_file):
    path, approved = old_file("bystander")
    opened(path)
    bpy.data.objects["Near"].location = (0, 0.7, 0.15)
    assert off_by(approved, "A") > 10 * shots.MM
    assert off_by(approved, "B") < shots.MM


def test_an_old_fall_survives_enabling_the_add_on_after_opening(scene, old_file):
    path, approved = old_file("acted")
    deadweight.unregister()
    try:
        opened(path)
    finally:
        deadweight.register()
    assert off_by(approved) < shots.MM


def test_a_bake_that_does_not_record_its_edits_is_kept(scene, old_file):
    path, approved = old_file("crates", release="0.1.0")
    scene = opened(path.with_name("baked.blend"))
    action = bpy.data.objects["A"].animation_data.action
    assert api.bake(scene)["A"] == action
    api.bake(scene, replace_edited=True)
    assert off_by(approved) < shots.MM


@pytest.mark.slow
def test_an_old_bake_goes_back_to_live_though_its_range_was_trimmed(scene, old_file, tmp_path):
    path, approved = old_file("acted")
    deadweight.unregister()
    try:
        scene = opened(path.with_name("baked.blend"))
        scene.frame_start, scene.frame_end = 10, 20
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "trimmed.blend"))
    finally:
        deadweight.register()
    scene = opened(tmp_path / "trimmed.blend")
    scene.frame_start, scene.frame_end = 1, old_shots.LAST_FRAME
    api.unbake(scene)
    assert off_by(approved) < shots.MM


@pytest.mark.slow
def test_an_edit_while_an_old_fall_is_baked_shows_when_it_is_live_again(scene, old_file):
    path, approved = old_file("acted")
    scene = opened(path.with_name("baked.blend"))
    death(scene).impulse += 30
    assert off_by(approved) < shots.MM
    api.unbake(scene)
    assert len(notices()) == 1


def test_a_run_on_an_old_file_bakes_its_fall(scene, old_file, tmp_path):
    path, approved = old_file("crates", release="0.1.0")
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


@pytest.mark.slow
def test_a_fall_of_this_release_survives_a_newer_solver(scene, tmp_path, monkeypatch):
    scene.frame_end = old_shots.LAST_FRAME
    shots.kill(scene, shots.character(scene, "A"), 5, direction=(0, 1, 0), impulse=60)
    approved = old_shots.shown(scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    api.bake(scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    monkeypatch.setattr(migration, "__version__", "99.0.0")
    monkeypatch.setattr(sys.modules[physics.simulate.__module__], "ITERATIONS", 7)
    check_life(tmp_path / "saved.blend", approved, tmp_path)
    data.scene_data(bpy.context.scene).events[0].details.impulse = 61
    assert len(notices()) == 1
