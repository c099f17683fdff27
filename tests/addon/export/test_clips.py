import json
import shutil
import struct
import subprocess

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon.blender.compat import assign_action, fcurves
from deadweight.addon.io.blend_files import import_file, open_scene
from tests.shots import MM, bones

HIT = {"frame": 8, "type": "kill", "target": "C", "hitbox": "chest", "direction": [1, 1, 0], "impulse": 90}
VALIDATE = """require('gltf-validator')
.validateBytes(new Uint8Array(require('fs').readFileSync(process.argv[1])))
.then(report => console.log(JSON.stringify(report.issues)))"""


def baked(**character):
    armature = api.build({"frames": [1, 40], "character": [{"name": "C", **character}], "event": [HIT]})["C"]
    scene = bpy.context.scene
    api.bake(scene)
    tree = {bone.name: bone.parent and bone.parent.name for bone in armature.pose.bones}
    return tree, bones(scene, armature, range(8, 41))[..., :3, 3]


def imported(path, names):
    scene = open_scene(None)
    contents = import_file(scene, path)
    (armature,) = (item for item in contents.objects if item.type == "ARMATURE")
    action = armature.animation_data.action
    assign_action(armature, action)
    first = round(action.frame_range[0])
    heads = bones(scene, armature, range(first, first + 33))[..., :3, 3]
    return armature, heads[:, [armature.pose.bones.find(name) for name in names]]


@pytest.mark.parametrize(
    ("rig", "kind"),
    [(None, "glb"), (None, "fbx"), ("rocketbox_male.fbx", "fbx"), ("robot_expressive.glb", "glb")],
)
def test_a_clip_imported_again_is_the_bake(tmp_path, request, rig, kind):
    tree, heads = baked(**({"file": str(request.getfixturevalue("shared") / "rigs" / rig)} if rig else {}))
    before = len(bpy.data.objects), bpy.context.scene
    (path,) = api.export(bpy.context.scene, tmp_path, settings={"format": kind, "tolerance": 0.004}).files
    assert (len(bpy.data.objects), bpy.context.scene) == before
    armature, again = imported(path, tree)
    assert {bone.name: bone.parent and bone.parent.name for bone in armature.pose.bones} == tree
    assert np.linalg.norm(again - heads, axis=-1).max() < 5 * MM
    assert {item.type for item in bpy.context.scene.objects} - {"EMPTY"} == {"ARMATURE", "MESH"}
    if kind == "glb" and not rig:
        assert not [each for each in fcurves(armature.animation_data.action) if "scale" in each.data_path]


def test_presets_start_at_the_origin_and_move_the_root_or_stay_in_place(tmp_path):
    _, heads = baked(location=[3, 2, 0])
    travel = heads[:, 1, :2] - heads[0, 1, :2]
    scene = bpy.context.scene
    (moving,) = api.export(scene, tmp_path, settings={"preset": "unreal"}).files
    (staying,) = api.export(scene, tmp_path, settings={"preset": "godot", "root_motion": "in_place"}).files
    assert np.abs(imported(moving, ["root"])[1][:, 0, :2] - travel).max() < 2 * MM
    assert np.ptp(imported(staying, ["pelvis"])[1][:, 0, :2], axis=0).max() < 2 * MM


def test_a_wider_tolerance_drops_keys_and_the_validator_finds_no_error(tmp_path):
    baked()
    keys = []
    for tolerance in (0, 0.01):
        (path,) = api.export(bpy.context.scene, tmp_path, settings={"tolerance": tolerance}).files
        content = path.read_bytes()
        table = json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])
        keys.append(sum(table["accessors"][s["output"]]["count"] for s in table["animations"][0]["samplers"]))
    assert keys[1] < keys[0]
    if not shutil.which("node") or subprocess.run(["node", "-e", "require('gltf-validator')"]).returncode:
        pytest.skip("needs node and its package gltf-validator")
    issues = json.loads(subprocess.check_output(["node", "-e", VALIDATE, path], timeout=60))
    assert issues["numErrors"] == 0, issues
