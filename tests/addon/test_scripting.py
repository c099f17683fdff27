import json
from dataclasses import replace

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data
from tests.staging import IDLE, build, event, logged, position, shot

BOX = {"name": "Box", "mass": 0}


def test_a_script_reads_what_the_scene_did_and_its_writes_become_events():
    build(shot(3, 0.3, amount=30), character=[], prop=[BOX])
    scene = bpy.context.scene
    box = api.script(scene).attributes("Box", time=0.25)
    assert (box.value("Health"), box.take("Health", 50), box.value("Health")) == (70, 50, 20)
    assert [each.type for each in data.scene_data(scene).events] == ["shot", "take"]
    with pytest.warns(UserWarning, match="Did you mean 'Health'"):
        box.set("Helth", 1)


def test_a_script_of_a_scenario_needs_no_scene():
    box = api.script({"prop": [BOX]}).attributes("Box", time=1)
    assert (box.modify("Health", -101), box.modify("Health", -1), box.value("Health")) == (False, True, 99)


def test_a_registered_processor_changes_the_open_scene():
    api.register_processor("double", lambda attack, *_: replace(attack, amount=2 * attack.amount))
    try:
        doubled = BOX | {"health": {"processors": [{"type": "double"}]}}
        build(event("damage", 2, "Box", amount=10), character=[], prop=[doubled])
        assert logged("damage")[0].health_damage == 20
    finally:
        api.unregister_processor("double")
    with pytest.raises(api.InputError, match="no type 'double'"):
        api.script(bpy.context.scene)


def test_a_snapshot_has_the_pose_and_momentum_of_every_body(tmp_path):
    kill = event("kill", 4, "C", direction=[1, 0, 0], impulse=150)
    crate = {"name": "Box", "location": [0, 4, 5]}
    build(kill, character=[IDLE | {"ragdoll": {"mass": 75}}], prop=[crate])
    scene = bpy.context.scene
    before, after, later = (api.snapshot(scene, frame, tmp_path / "s.json") for frame in (3, 4, 5))
    assert json.loads((tmp_path / "s.json").read_text()) == later

    def momentum(snapshot):
        bodies = snapshot["characters"]["C"]["bodies"].values()
        return sum(body["mass"] * np.array(body["linear_velocity"]) for body in bodies)

    assert (momentum(after) - momentum(before))[0] == pytest.approx(150, rel=0.15)
    head = later["characters"]["C"]["bodies"]["head"]
    assert head["position"] == pytest.approx(position("C head Body", 5), abs=1e-3)
    turn = bpy.data.objects["C head Body"].matrix_world.to_quaternion()
    assert abs(np.dot(head["rotation"], turn)) == pytest.approx(1, abs=1e-5)
    assert later["props"]["Box"]["linear_velocity"][2] == pytest.approx(-9.81 * 4 / 24, rel=0.1)


def test_a_snapshot_is_written_by_a_run_and_by_the_operator(tmp_path):
    scenario = {"frames": [1, 9], "prop": [BOX]}
    api.run(scenario, tmp_path, snapshots=[7])
    api.build(scenario)
    bpy.context.scene.frame_set(7)
    bpy.ops.deadweight.write_snapshot(filepath=str(tmp_path / "mine"))
    assert (tmp_path / "mine.json").read_text() == (tmp_path / "snapshot_0007.json").read_text()
    with pytest.raises(api.InputError, match="from 1 to 9"):
        api.snapshot(bpy.context.scene, 10)
    with pytest.raises(api.InputError, match="cannot be written"):
        api.snapshot(bpy.context.scene, 1, tmp_path / "no" / "folder.json")
