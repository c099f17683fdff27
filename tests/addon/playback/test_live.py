import json
import random
import subprocess
import sys

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data, playback
from deadweight.addon.blender.generated import Role
from deadweight.addon.rig.floor import find_floor
from deadweight.addon.rig.mounts import ragdoll_objects
from deadweight.addon.rig.ragdoll import remove_ragdoll
from tests.shots import MM, apart, bones, character, curves, joints, kill, part

SHOT = {
    "frames": [1, 70],
    "character": [{"name": "Guard", "action": "Walk"}],
    "event": [
        {
            "frame": 12,
            "type": "kill",
            "target": "Guard",
            "hitbox": "chest",
            "direction": [0, 1, 0],
            "impulse": 90,
        }
    ],
}
ORDERS = {
    "played": list(range(1, 71)),
    "dropped": list(range(1, 71, 3)),
    "at random": random.Random(1).sample(range(1, 71), 30),
    "backwards": list(range(70, 0, -1)),
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shot")
    name = api.run(SHOT, folder).report["characters"]["Guard"]["object"]
    bpy.ops.wm.open_mainfile(filepath=str(folder / "baked.blend"))
    return folder, name, bones(bpy.context.scene, bpy.data.objects[name], range(1, 71))


@pytest.mark.parametrize("order", ORDERS)
def test_a_live_file_opened_cold_shows_the_bake_in_any_order_of_frames(outputs, order):
    folder, name, baked = outputs
    bpy.ops.wm.open_mainfile(filepath=str(folder / "live.blend"))
    live = bones(bpy.context.scene, bpy.data.objects[name], ORDERS[order])
    assert apart(live, baked[np.array(ORDERS[order]) - 1]) < MM
    assert baked[-1, part(bpy.data.objects[name], "head"), 2, 3] < 0.4


@pytest.mark.slow
def test_separate_processes_give_the_same_bake(tmp_path, child_environment):
    (tmp_path / "shot.json").write_text(json.dumps(SHOT | {"frames": [1, 40]}))
    found = []
    for threads in "12314":
        command = [sys.executable, "-c", "from deadweight.addon.cli import console; console()"]
        environment = child_environment | {"OPENBLAS_NUM_THREADS": threads, "PYTHONHASHSEED": str(len(found))}
        arguments = ["run", "shot.json", "--out", "out"]
        subprocess.run(command + arguments, cwd=tmp_path, env=environment, check=True, timeout=120)
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out/baked.blend"))
        found.append(curves(bpy.data.actions["Guard Death"]))
    assert all(each == found[0] for each in found)


def test_the_body_leaves_from_the_animated_pose_with_its_momentum(scene):
    scene.frame_end = 40
    guard = character(scene)
    walk = bones(scene, guard, range(1, 13))
    kill(scene, guard, 10)
    shot = bones(scene, guard, range(1, 13))
    assert apart(shot[:10], walk[:10]) < 0.01 * MM
    pelvis = part(guard, "pelvis")
    assert np.diff(shot[9:11, pelvis, 1, 3]) == pytest.approx(np.diff(walk[8:10, pelvis, 1, 3]), rel=0.25)


def test_a_death_on_frame_1400_falls_where_the_walk_has_led(scene):
    scene.frame_end = 1480
    guard = character(scene)
    kill(scene, guard, 1400)
    standing, lying, later = joints(scene, guard, [1400, 1475, 1480])
    assert standing[:, 1].mean() < -30
    assert 0 < lying[:, 2].min() < lying[:, 2].max() < 0.5
    assert np.linalg.norm(lying.mean(0) - standing.mean(0)) < 2
    assert np.array_equal(lying, later)


def _retime(scene, guard):
    data.scene_data(scene).events[0].frame = 14


def _lower_the_floor(scene, guard):
    find_floor(scene).location.z -= 0.5


def _weigh_a_body(scene, guard):
    ragdoll_objects(guard, Role.BODY)[0].rigid_body.mass *= 4


def _move(scene, guard):
    guard.location.x += 1


def _weaken_gravity(scene, guard):
    scene.gravity.z = -3


def _stay_standing(scene, guard):
    data.owner_data(guard).health.death = "none"


@pytest.mark.parametrize(
    "edit", [_retime, _lower_the_floor, _weigh_a_body, _move, _weaken_gravity, _stay_standing]
)
def test_an_edit_shows_the_next_time_the_frame_is_drawn(scene, edit):
    scene.frame_end = 25
    guard = character(scene)
    kill(scene, guard, 5)
    before = bones(scene, guard, [20])
    edit(scene, guard)
    after = bones(scene, guard, [20])
    assert apart(before, after) > 10 * MM
    playback.refresh(scene)
    assert apart(after, bones(scene, guard, [20])) == 0


def test_a_fall_is_the_same_once_the_bones_follow_it(scene):
    scene.frame_end = 40
    guard = character(scene, location=(3.3, -7.1, 0))
    guard.rotation_euler.z = 0.7
    kill(scene, guard, 5)
    first = bones(scene, guard, [40])
    playback.refresh(scene)
    assert apart(first, bones(scene, guard, [40])) == 0


def test_a_pose_that_is_not_keyed_yet_survives_a_refresh(scene):
    scene.frame_end = 20
    guard = character(scene)
    kill(scene, guard, 10)
    scene.frame_set(4)
    guard.pose.bones["thigh.L"].rotation_quaternion = (0.6, 0.8, 0, 0)
    find_floor(scene).location.z -= 0.1
    playback.refresh(scene)
    assert guard.pose.bones["thigh.L"].rotation_quaternion[:] == pytest.approx((0.6, 0.8, 0, 0))


def test_another_character_far_away_changes_nothing(scene):
    scene.frame_end = 30
    guard = character(scene)
    kill(scene, guard, 5)
    alone = bones(scene, guard, [30])
    kill(scene, character(scene, "Other", location=(8, 0, 0), floor=False), 5)
    assert apart(alone, bones(scene, guard, [30])) == 0


def test_a_fall_without_a_floor_or_a_ragdoll_is_explained(scene):
    scene.frame_end = 8
    kill(scene, character(scene, floor=False), 5)
    bare = api.add_mannequin(scene, "Bare")
    data.make_owner(bare)
    kill(scene, bare, 5)
    warnings = " ".join(playback.refresh(scene).warnings)
    assert "Guard has nothing to land on" in warnings
    assert "Bare has no ragdoll" in warnings


def test_a_fall_is_worked_out_under_a_callers_own_context(scene):
    scene.frame_end = 30
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        guard = character(scene)
        kill(scene, guard, 2)
        assert joints(scene, guard, [30])[0, :, 2].max() < 1


def test_a_character_that_a_script_brings_into_an_idle_scene_is_noticed(scene):
    scene.frame_end = 30
    guard = character(scene)
    idle = bpy.data.scenes.new("Idle")
    idle.frame_set(1)
    idle.frame_set(2)
    for item in scene.objects:
        idle.collection.objects.link(item)
    idle.frame_set(3)
    assert playback.session(idle).plan.scenario.characters[0].name == guard.name


def test_a_constraint_that_has_lost_its_puppet_is_mended_and_still_comes_off(scene):
    scene.frame_end = 12
    guard = character(scene)
    kill(scene, guard, 2)
    before = bones(scene, guard, [12])
    guard.pose.bones["pelvis"].constraints[0].target = find_floor(scene)
    assert apart(bones(scene, guard, [12]), before) == 0
    guard.pose.bones["pelvis"].constraints[0].target = find_floor(scene)
    remove_ragdoll(guard)
    assert not guard.pose.bones["pelvis"].constraints
