from contextlib import suppress

import bpy
import pytest

from deadweight import api
from deadweight.addon import data
from deadweight.addon.batch import launch
from deadweight.addon.batch.fingerprint import scene_fingerprint
from deadweight.addon.batch.running import Batch
from deadweight.addon.blender import compat
from deadweight.addon.rig.ragdoll import remove_ragdoll

SHOT = {
    "frames": [1, 12],
    "character": [
        {
            "name": "G",
            "action": "Idle",
            "health": {"death": "animation", "clips": {"backward": "Walk"}},
            "feedback": {"hit_effect": "Spark"},
        }
    ],
    "object": [{"name": "Car", "location": [0, 9, 1], "mass": 0}, {"name": "Spark"}],
    "event": [{"frame": 10, "type": "kill", "target": "G"}],
}


def fingerprint():
    return launch.order(bpy.context.scene).fingerprint


def test_every_edit_changes_the_fingerprint(tmp_path):
    guard = api.build(SHOT)["G"]
    scene, objects = bpy.context.scene, bpy.data.objects
    car, skin, cache = objects["Car"], objects["G Skin"], tmp_path / "cache.pc2"
    clip = next(c for c in compat.fcurves(bpy.data.actions["Walk"]) if len(c.keyframe_points) > 2)
    guard["reach"] = 1.0
    remove_ragdoll(guard)  # Reading its bodies and joints would take most of this test's time.
    edits = {
        "a death clip's key": lambda: setattr(clip.keyframe_points[1].co, "y", 0.77),
        "its interpolation": lambda: setattr(clip.keyframe_points[1], "interpolation", "CONSTANT"),
        "a curve modifier": lambda: clip.modifiers.new("NOISE"),
        "a key after the last frame": lambda: car.keyframe_insert("location", index=1, frame=50),
        "an unkeyed channel beside it": lambda: setattr(car.location, "x", 1),
        "keyed gravity": lambda: scene.keyframe_insert("gravity", frame=40),
        "the world's speed": lambda: setattr(scene.rigidbody_world, "time_scale", 0.5),
        "friction": lambda: setattr(car.rigid_body, "friction", 0.1),
        "a vertex": lambda: setattr(skin.data.vertices[5].co, "x", 0.3),
        "a weight": lambda: setattr(skin.data.vertices[5].groups[0], "weight", 0.3),
        "a shape key": skin.shape_key_add,
        "its points": lambda: setattr(skin.data.shape_keys.key_blocks[0].data[0].co, "z", 2),
        "a colour": lambda: setattr(skin.data.materials[0], "diffuse_color", (0, 1, 0, 1)),
        "a template": lambda: setattr(objects["Spark"].data.vertices[0].co, "x", 3),
        "a custom property": lambda: guard.__setitem__("reach", 2.0),
        "a constraint": lambda: guard.pose.bones["head"].constraints.new("LIMIT_ROTATION"),
        "a setting": lambda: setattr(data.owner_data(guard).ragdoll, "start_delay", 0.2),
        "an event": lambda: setattr(data.scene_data(scene).events[0], "frame", 9),
        "a cache": lambda: setattr(car.modifiers.new("Cache", "MESH_CACHE"), "filepath", str(cache)),
        "its file": lambda: cache.write_bytes(b"points"),
    }
    before = scene_fingerprint(scene)
    assert scene_fingerprint(scene) == before
    for name, edit in edits.items():
        edit()
        after = scene_fingerprint(scene)
        assert after != before, name
        before = after


def test_building_again_scrubbing_selecting_and_export_settings_keep_the_fingerprint():
    api.build(SHOT)
    first = fingerprint()
    guard, scene = api.build(SHOT)["G"], bpy.context.scene
    assert fingerprint() == first
    scene.frame_set(11)
    guard.select_set(not guard.select_get())
    data.scene_data(scene).vary.count = 5
    data.scene_data(scene).clip_set.draws = 5
    data.scene_data(scene).export.format = "fbx"
    assert fingerprint() == first


@pytest.mark.slow
def test_a_resumed_batch_sees_an_obstacle_that_arrives_after_the_last_frame(tmp_path, own_process):
    def order():
        return launch.order(bpy.context.scene, {"count": 1}, sheet=False)

    def clip(order, folder):
        list(Batch(order, tmp_path / folder).steps(own_process))
        return (tmp_path / folder / "G_0001.glb").read_bytes()

    api.build(SHOT | {"character": [{"name": "G", "action": "Idle", "ragdoll": {"quality": "fast"}}]})
    car = bpy.data.objects["Car"]
    car.rigid_body.kinematic = True
    for frame, place in ((13, (0, 3, 0.4)), (30, (0, 3, 0.4))):
        car.location = place
        car.keyframe_insert("location", frame=frame)
    before = order()
    car.location.y = -2
    car.keyframe_insert("location", frame=30)
    after = order()
    assert clip(before, "resumed") != clip(after, "resumed") == clip(after, "fresh")


def test_every_kind_of_object_modifier_and_constraint_can_be_read(scene):
    def kinds(struct):
        return [item.identifier for item in struct.bl_rna.properties["type"].enum_items]

    for kind in kinds(bpy.types.Object):
        with suppress(RuntimeError):
            bpy.ops.object.add(type=kind)
    bpy.ops.curve.primitive_bezier_circle_add()
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    cube["nested"] = {"list": [1, 2], "groups": [{"object": cube}], "bytes": b"x"}
    cube.data.materials.append(None)
    for kind in kinds(bpy.types.Constraint):
        cube.constraints.new(kind)
    for kind in kinds(bpy.types.Modifier):
        with suppress(RuntimeError, TypeError):
            if modifier := cube.modifiers.new(kind, kind):
                modifier.show_viewport = False
    before = scene_fingerprint(scene)
    assert scene_fingerprint(scene) == before
    cube.modifiers["ARRAY"].count = 5
    assert scene_fingerprint(scene) != before
