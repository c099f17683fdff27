"""Which meshes are the character, what it weighs, and what happens when they are edited."""

import json
import struct
from pathlib import Path

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data, playback
from deadweight.addon.blender.generated import Role
from deadweight.addon.blender.meshes import mesh_points, world_bounds
from deadweight.addon.io.blend_files import import_file
from deadweight.addon.mannequin import add_mannequin
from deadweight.addon.rig.figure import SKIN, summary
from deadweight.addon.rig.floor import add_floor
from deadweight.addon.rig.hitboxes import tag_automatically
from deadweight.addon.rig.mounts import ragdoll_objects
from deadweight.addon.rig.ragdoll import generate_ragdoll
from deadweight.addon.rig.survey import survey
from deadweight.core.clips.sources import unpack_glb
from tests.shots import character, kill


def hulls(armature):
    return {
        body.parent_bone: mesh_points(body.data).tolist() for body in ragdoll_objects(armature, Role.BODY)
    }


def fatten(points, by):
    normals = [vertex.normal.copy() for vertex in bpy.data.objects["Guard Skin"].data.vertices]
    for point, normal in zip(points, normals, strict=True):
        point.co += by * normal


def add_suit(scene, thickness):
    suit = bpy.data.objects["Guard Skin"].copy()
    suit.data = suit.data.copy()
    scene.collection.objects.link(suit)
    fatten(suit.data.vertices, thickness)
    return suit


def add_ball(armature, bone, radius):
    bpy.ops.mesh.primitive_ico_sphere_add(radius=radius)
    ball = bpy.context.object
    ball.parent, ball.parent_type, ball.parent_bone = armature, "BONE", bone
    return ball


def hide(scene, item, how):
    if how == "render":
        item.hide_render = True
    elif how == "everywhere":
        item.hide_render = item.hide_viewport = True
    elif how == "camera":
        item.visible_camera = False
    else:
        collection = bpy.data.collections.new("Hidden")
        scene.collection.children.link(collection)
        item.users_collection[0].objects.unlink(item)
        collection.objects.link(item)
        collection.hide_render = how == "collection"
        bpy.context.view_layer.layer_collection.children["Hidden"].exclude = how == "excluded"


HIDINGS = ["render", "everywhere", "camera", "collection", "excluded"]


@pytest.mark.parametrize("how", HIDINGS)
def test_a_hidden_mesh_beside_the_body_is_left_out(scene, how):
    guard = character(scene, floor=False, walking=False)
    before = hulls(guard)
    hide(scene, add_suit(scene, 0.1), how)
    generate_ragdoll(scene, guard)
    assert hulls(guard) == before
    floor = add_floor(scene)
    bpy.context.view_layer.update()
    assert world_bounds(floor)[1, 2] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("how", [*HIDINGS, "deleted"])
def test_with_only_the_eyes_shown_the_floor_and_the_bodies_still_fit(scene, how):
    guard, skin = add_mannequin(scene, "Guard"), bpy.data.objects["Guard Skin"]
    guard.location.z = 2
    count = len(skin.data.vertices)
    bpy.data.objects.remove(skin) if how == "deleted" else hide(scene, skin, how)
    eyes = add_ball(guard, "head", 0.03)
    tag_automatically(guard)
    floor = add_floor(scene)
    bpy.context.view_layer.update()
    assert world_bounds(floor)[1, 2] == pytest.approx(2, abs=0.04)
    points = survey(guard).skin.points
    assert len(points) == len(eyes.data.vertices) + count * (how != "deleted")
    assert how == "deleted" or points[:, 2].min() == pytest.approx(0, abs=0.02)


def test_clothes_are_not_weighed_as_flesh(scene):
    guard = character(scene)
    data.owner_data(guard).ragdoll.use_mass = False

    def mass():
        generate_ragdoll(scene, guard)
        return sum(body.rigid_body.mass for body in ragdoll_objects(guard, Role.BODY))

    bare = mass()
    add_suit(scene, 0.05)
    assert mass() == pytest.approx(bare, rel=0.03)
    bpy.data.objects.remove(bpy.data.objects["Guard Skin"])  # A game's soldier has no body under his kit.
    assert bare < mass() < 100


@pytest.mark.parametrize("edit", ["vertices", "shape_key", "modifier", "scale", "weights", "new_mesh", "hat"])
def test_an_edit_of_the_skin_fits_the_bodies_again(scene, edit):
    scene.frame_end = 3
    guard, skin = character(scene), bpy.data.objects["Guard Skin"]
    playback.keep_current(scene)
    before = hulls(guard)
    match edit:
        case "vertices":
            fatten(skin.data.vertices, 0.05)
            skin.data.update()
        case "shape_key":
            skin.shape_key_add(name="Basis")
            key = skin.shape_key_add(name="Fat")
            fatten(key.data, 0.05)
            key.value = 1
        case "modifier":
            skin.modifiers.new("Fat", "SOLIDIFY").thickness = -0.05
        case "scale":
            skin.scale.y = 1.5
        case "weights":
            low = [vertex.index for vertex in skin.data.vertices if vertex.co.z < 0.3 and vertex.co.x > 0]
            skin.vertex_groups["shin.L"].remove(low)
            skin.vertex_groups["foot.L"].add(low, 1, "REPLACE")
            skin.data.update()
        case "new_mesh":
            add_suit(scene, 0.05)
        case "hat":
            add_ball(guard, "head", 0.2)
    scene.frame_set(2)
    after = hulls(guard)
    generate_ragdoll(scene, guard)
    assert before != after
    assert all(
        np.allclose(np.ptp(after[bone], axis=0), np.ptp(points, axis=0), atol=1e-3)
        for bone, points in hulls(guard).items()
    )


def test_animation_and_a_missing_fingerprint_leave_the_bodies_alone(scene, monkeypatch):
    scene.frame_end = 8
    guard, skin = character(scene), bpy.data.objects["Guard Skin"]
    skin.shape_key_add(name="Basis")
    key, ball = skin.shape_key_add(name="Breath"), add_ball(guard, "hand.R", 0.1)
    for frame in (1, 8):
        key.value, ball.location.x, ball.hide_render = frame / 8, frame / 50, frame > 1
        for holder, path in ((key, "value"), (ball, "location"), (ball, "hide_render")):
            holder.keyframe_insert(path, frame=frame)
    kill(scene, guard, 5)
    for body in ragdoll_objects(guard, Role.BODY):
        body.pop(SKIN, None)
    monkeypatch.setattr(playback.repair, "generate_ragdoll", lambda *_: pytest.fail("It was fitted again."))
    for frame in (1, 8, 4):
        scene.frame_set(frame)
        playback.refresh(scene)


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrms_humanoid_map_says_which_bone_is_which(scene, tmp_path, version):
    guard = add_mannequin(scene, "Guard")
    guard.animation_data_clear()
    slots = {"upper_arm": "UpperArm", "forearm": "LowerArm", "hand": "Hand"}
    slots |= {"thigh": "UpperLeg", "shin": "LowerLeg", "toe": "Foot"}  # The shape alone would give `foot`.
    slots = {
        f"{bone}.{side[0].upper()}": side + slot for bone, slot in slots.items() for side in ("left", "right")
    }
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "guard.glb"))
    table, binary = unpack_glb((tmp_path / "guard.glb").read_bytes())
    nodes = {
        slots[node["name"]]: {"node": k} for k, node in enumerate(table["nodes"]) if node["name"] in slots
    }
    listed = [{"bone": slot, **node} for slot, node in nodes.items()]
    table["extensions"] = {
        ("VRM", "VRMC_vrm")[version]: {"humanoid": {"humanBones": (listed, nodes)[version]}}
    }
    text = json.dumps(table).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
    (tmp_path / "guard.vrm").write_bytes(header + text + struct.pack("<I4s", len(binary), b"BIN") + binary)
    imported = next(item for item in import_file(scene, tmp_path / "guard.vrm").objects if item.pose)
    imported.data.bones["toe.L"].name = "renamed"
    parts = tag_automatically(imported)
    assert (parts["renamed"], parts["toe.R"], parts["head"]) == ("foot.L", "foot.R", "head")


def test_the_reading_is_summed_up_and_corrected_in_one_click(scene):
    scene.frame_end = 2
    guard = bpy.context.view_layer.objects.active = character(scene)
    guard.select_set(True)
    assert summary(guard) == "Humanoid, 16 parts, 75 kg"
    before = data.read_hitboxes(guard)
    bpy.ops.deadweight.tag_automatically(kind="animal")
    scene.frame_set(1)
    assert summary(guard).startswith("4 legs, ")
    assert not any("read as an animal" in each for each in playback.refresh(scene).warnings)
    bpy.ops.deadweight.tag_automatically(kind="humanoid")
    assert data.read_hitboxes(guard) == before
    bpy.ops.deadweight.swap_sides()
    assert data.read_hitboxes(guard)["shin.L"].part == "shin.R"


def test_doubts_are_warnings_until_they_are_accepted(scene, tmp_path):
    scene.frame_end = 2
    guard = bpy.context.view_layer.objects.active = character(scene)
    guard.select_set(True)
    guard.data.bones["chest"].name = "cape"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.deadweight.mend_ragdoll(kind="doubtful_part")
    assert playback.refresh(scene).warnings == ()
    (warning,) = api.run(tmp_path / "shot.blend", tmp_path / "out").report["warnings"]
    assert warning.startswith("Guard: The part chest may be on the wrong bone")


def test_a_file_of_an_earlier_release_keeps_its_bodies_until_its_skin_is_edited(scene):
    path = Path(__file__).parents[2] / "compatibility/releases/0.2.0/live.blend"
    for depth in (1, 1.5):
        bpy.ops.wm.open_mainfile(filepath=str(path))
        guard = next(item for item in data.owners(bpy.context.scene).values() if item.pose)
        before = hulls(guard)
        for vertex in next(item for item in guard.children if item.find_armature()).data.vertices:
            vertex.co.y *= depth
        playback.repair.repair_scene(bpy.context.scene)
        assert (hulls(guard) == before) == (depth == 1)
