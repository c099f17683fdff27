"""Clips keep the nodes of the character's file. ufbx reads the FBX files, since Blender hides such faults."""

import json
import math
import struct
import subprocess
import sys

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from deadweight import api
from deadweight.addon.blender.meshes import world_points
from deadweight.addon.io.blend_files import import_file, open_scene
from deadweight.addon.mannequin import add_mannequin
from deadweight.core.errors import InputError
from tests import source_files
from tests.shots import MM

# The ufbx module crashes as it frees a scene, so it runs in a process that exits without doing so.
DESCRIBE = """
import json, os, sys, ufbx
scene = ufbx.load_file(sys.argv[1])
axes, nodes = scene.settings.axes, list(scene.nodes)
print(json.dumps({
    "space": [scene.settings.unit_meters, int(axes.right), int(axes.up), int(axes.front)],
    "spans": [[stack.time_begin, stack.time_end] for stack in scene.anim_stacks],
    "fps": scene.settings.frames_per_second,
    "parents": {node.name: node.parent.name for node in nodes[1:]},
    "joints": [node.name for node in nodes if node.bone],
    "rests": {node.name: [list(column) for column in node.node_to_parent] for node in nodes},
}), flush=True)
os._exit(0)
"""


def described(path):
    pytest.importorskip("ufbx")
    return json.loads(subprocess.check_output([sys.executable, "-c", DESCRIBE, path], timeout=60))


def top_joints(file):
    return [name for name in file["joints"] if file["parents"][name] not in file["joints"]]


def gltf_table(path):
    content = path.read_bytes()
    return json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    makers = source_files.like_mixamo, source_files.like_biped, source_files.nested_gltf
    return {path.stem: path for path in (make(folder) for make in makers)}


def loaded(scene, path):
    scene.frame_end = 13
    return next(item for item in import_file(scene, path).objects if item.type == "ARMATURE")


def exported(armature, folder, **settings):
    """Export the whole shot of an armature that is not set up. Return the file and the warnings."""
    settings = {"trim": False} | settings
    result = api.export(bpy.context.scene, folder, armatures=[armature], settings=settings)
    return result.files[0], " ".join(result.report["warnings"])


def vertices(scene):
    depsgraph = bpy.context.evaluated_depsgraph_get()
    meshes = (item.evaluated_get(depsgraph) for item in scene.objects if item.type == "MESH")
    return np.concatenate([world_points(item) for item in meshes])


@pytest.mark.parametrize(("name", "preset"), [("biped", "unreal"), ("mixamo", "unity")])
def test_an_fbx_clip_has_the_nodes_axes_and_unit_of_its_source(scene, sources, tmp_path, name, preset):
    loaded(scene, sources[name])
    second = loaded(scene, sources[name])
    second.location.x, second.scale = 4, second.scale * 1.5
    clip, source = described(exported(second, tmp_path, preset=preset)[0]), described(sources[name])
    assert clip["spans"] == [[0, pytest.approx(0.5)]]
    assert (clip["space"], clip["parents"]) == (source["space"], source["parents"])
    assert sorted(clip["joints"]) == sorted(source["joints"]) and len(top_joints(clip)) == 1
    for node, rest in source["rests"].items():
        assert np.abs(np.subtract(clip["rests"][node], rest)).max() < 1e-5, node


@pytest.mark.parametrize(("name", "kind"), [("biped", "fbx"), ("nested", "glb"), ("mixamo", "glb")])
def test_the_meshes_of_a_placed_character_are_where_the_source_has_them(scene, sources, tmp_path, name, kind):
    armature = loaded(scene, sources[name])
    before = vertices(scene)
    holder = bpy.data.objects.new("Placement", None)
    for item in [item for item in scene.objects if item.parent is None]:
        item.parent = holder
    scene.collection.objects.link(holder)
    holder.location, holder.rotation_euler.z, holder.scale = (3, 2, 1), math.radians(70), (2, 2, 2)
    path, _ = exported(armature, tmp_path, format=kind, start="origin", add_root=True)
    import_file(open_scene(None), path)
    bpy.context.scene.frame_set(2)
    after = np.concatenate([vertices(bpy.context.scene)[::40], world_points(bpy.data.objects["Sword"])])
    assert np.linalg.norm(after[:, None] - before, axis=-1).min(axis=1).max() < MM


def test_root_motion_without_a_root_bone_warns_and_can_add_one(scene, sources, tmp_path):
    armature = loaded(scene, sources["mixamo"])
    for frame, centimetres in ((1, 0), (13, 100)):
        armature.location.x = centimetres / 100
        armature.keyframe_insert("location", frame=frame)
    assert "--add-root" in exported(armature, tmp_path / "plain", preset="unity")[1]
    path, warnings = exported(armature, tmp_path / "rooted", preset="unity", add_root=True)
    assert not warnings and top_joints(described(path)) == ["root"]
    again = loaded(open_scene(None), path)
    bpy.context.scene.frame_set(14)
    root, pelvis = (again.matrix_world @ again.pose.bones[name].head for name in ("root", "pelvis"))
    assert (*root, *pelvis) == pytest.approx((1, 0, 0, 1, 0, 0.97), abs=MM)


@pytest.mark.parametrize(("preset", "is_known"), [("unreal", True), ("unreal", False), ("godot", False)])
def test_a_skin_that_is_bound_below_the_ground_plays_on_it(tmp_path, monkeypatch, preset, is_known):
    source = source_files.bound_below_ground(tmp_path)
    armature = loaded(open_scene(None), source)
    if not is_known:
        monkeypatch.setattr("deadweight.addon.export.source.recorded_source", lambda _: None)
    before = vertices(bpy.context.scene)
    path, _ = exported(armature, tmp_path / "out", preset=preset)
    import_file(open_scene(None), path)
    bpy.context.scene.frame_set(2)
    after = vertices(bpy.context.scene)
    assert abs(before[:, 2].min()) < 0.1
    assert (*after.min(0), *after.max(0)) == pytest.approx((*before.min(0), *before.max(0)), abs=MM)


@pytest.mark.parametrize("preset", ["none", "godot", "unreal"])
def test_a_character_in_a_centimetre_scene_keeps_its_size_in_metres(scene, tmp_path, preset):
    scene.frame_end, scene.unit_settings.scale_length = 3, 0.01
    armature = add_mannequin(scene)
    armature.animation_data.action, armature.scale = None, (1, 1, 1)
    for block in (armature.data, armature.children[0].data):
        block.transform(Matrix.Scale(100, 4))
    before = vertices(scene) / 100
    path, warnings = exported(armature, tmp_path, preset=preset)
    import_file(open_scene(None), path)
    after = vertices(bpy.context.scene)
    assert not warnings and 1.5 < np.ptp(before[:, 2]) < 2
    assert (*after.min(0), *after.max(0)) == pytest.approx((*before.min(0), *before.max(0)), abs=MM)


def test_an_fbx_clip_states_the_chosen_rate_and_ends_on_a_whole_frame_of_it(scene, tmp_path):
    scene.frame_end = 8
    file = described(exported(add_mannequin(scene), tmp_path, preset="unreal", fps=30)[0])
    assert (file["fps"], file["spans"]) == (30, [[0, pytest.approx(9 / 30)]])
    assert scene.render.fps == 24


def test_unreal_gets_one_root_where_the_rig_has_two(scene, tmp_path):
    scene.frame_end = 3
    armature = bpy.context.view_layer.objects.active = add_mannequin(scene)
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones.new("aim").tail = 0, 0, 1
    bpy.ops.object.mode_set(mode="OBJECT")
    path, warnings = exported(armature, tmp_path, preset="unreal")
    file = described(path)
    assert top_joints(file) == ["root_2"] and "'root_2'" in warnings
    assert (file["parents"]["root_2"], file["space"][0]) == ("Armature", pytest.approx(0.01))


def test_a_glb_without_meshes_keeps_the_nodes_and_needs_no_source_file(scene, sources, tmp_path):
    folder = tmp_path / "moved"
    folder.mkdir()
    for each in sources["nested"].parent.glob("nested.*"):
        (folder / each.name).write_bytes(each.read_bytes())
    armature = loaded(scene, folder / "nested.gltf")
    folder.rename(tmp_path / "gone")
    table = gltf_table(exported(armature, tmp_path, mesh=False)[0])
    source = json.loads(sources["nested"].read_text())
    assert "meshes" not in table and len(table["skins"]) == 1
    for ours, theirs in zip(table["nodes"], source["nodes"], strict=True):
        assert (ours["name"], ours.get("children", [])) == (
            theirs["name"],
            sorted(theirs.get("children", [])),
        )
        for key, plain in (("translation", [0] * 3), ("rotation", [0, 0, 0, 1]), ("scale", [1] * 3)):
            assert np.abs(ours.get(key, plain)) == pytest.approx(np.abs(theirs.get(key, plain)), abs=1e-6)


def test_a_mesh_on_a_bone_of_a_scaled_gltf_armature_is_imported_in_its_place(scene, sources):
    loaded(scene, sources["nested"])
    bpy.context.view_layer.update()
    assert scene.objects["Sword"].matrix_world.translation[:] == pytest.approx(source_files.SWORD, abs=MM)


def test_a_prop_held_by_child_of_is_on_its_bone_even_after_it_is_let_go(scene, tmp_path):
    scene.frame_end = 3
    armature = add_mannequin(scene)
    bpy.ops.mesh.primitive_cube_add(size=0.1)
    hold = bpy.context.object.constraints.new("CHILD_OF")
    hold.target, hold.subtarget = armature, "hand.R"
    for frame, influence in ((1, 1.0), (3, 0.0)):
        hold.influence = influence
        hold.keyframe_insert("influence", frame=frame)
    table = gltf_table(exported(armature, tmp_path)[0])
    nodes = table["nodes"]
    assert "Cube" in {nodes[each["target"]["node"]]["name"] for each in table["animations"][0]["channels"]}
    (hand,) = (node for node in nodes if node["name"] == "hand.R")
    assert [(nodes[each]["name"], "mesh" in nodes[each]) for each in hand["children"]] == [("Cube", True)]


def test_a_wrong_source_is_refused_and_nothing_is_written(scene, sources, tmp_path):
    armature, out = add_mannequin(scene), tmp_path / "out"
    (tmp_path / "text.fbx").write_text("; FBX 7.4.0 project file")
    (tmp_path / "other.gltf").write_text('{"nodes": [{"name": "Tail"}], "skins": [{"joints": [0]}]}')
    causes = {
        "none.glb": "there is no file",
        "text.fbx": "binary FBX",
        "other.gltf": "does not have the bones",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"export.source: .*{cause}"):
            exported(armature, out, source=str(tmp_path / name))
    assert not out.exists()


@pytest.mark.slow
def test_a_batch_keys_the_dropped_prop_and_the_dying_face_and_warns_of_a_missing_root(sources, tmp_path):
    dying = {"name": "C", "file": str(sources["mixamo"]), "ragdoll": {"drop": ["Sword"]}, "finishing": {}}
    shot = {"frames": [1, 10], "character": [dying]}
    result = api.batch(shot, tmp_path, count=1, jobs=1, sheet=False, settings={"preset": "godot"})
    table = gltf_table(result.files[0])
    (clip,) = table["animations"]
    keys = {
        (table["nodes"][each["target"]["node"]]["name"], each["target"]["path"]): table["accessors"][
            clip["samplers"][each["sampler"]]["input"]
        ]["count"]
        for each in clip["channels"]
    }
    assert keys["Sword", "translation"] > 5 and keys["Body", "weights"] > 2
    assert any("--add-root" in each for each in result.report["warnings"])
