"""The ragdoll that is exported is the one in the scene. tests/godot drops it in an engine."""

import json
import math

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon.blender.generated import Role
from deadweight.addon.cli.main import main
from deadweight.addon.rig.mounts import jointed_bone, ragdoll_objects
from tests.godot.measures import Y_UP, matrix

CAST = {"frames": [1, 2], "character": [{"name": "Guard", "hitboxes": {"head": 2.5}}]}


@pytest.fixture
def guard():
    return api.build(CAST)["Guard"]


def parts(armature):
    bodies = {item.parent_bone: item for item in ragdoll_objects(armature, Role.BODY)}
    joints = {
        jointed_bone(item): item.rigid_body_constraint for item in ragdoll_objects(armature, Role.JOINT)
    }
    return bodies, joints


def test_the_button_writes_the_artists_edits(guard, tmp_path, capfd):
    bodies, joints = parts(guard)
    bodies["head"].rigid_body.mass, bodies["head"].rigid_body.collision_shape = 9.5, "BOX"
    bodies["head"].scale.x *= 2
    joints["shin.L"].limit_ang_z_lower, joints["shin.L"].limit_ang_z_upper = -1.0, 0.25
    joints["hand.L"].type, joints["hand.R"].enabled, joints["head"].use_breaking = "POINT", False, True
    guard.data.pose_position = "REST"
    bpy.context.view_layer.update()
    before = set(bpy.data.objects)
    bpy.ops.deadweight.export_ragdolls(directory=str(tmp_path))
    assert set(bpy.data.objects) == before
    ragdoll = json.loads((tmp_path / "Guard.ragdoll.json").read_text())
    found = {body["bone"]: body for body in ragdoll["bodies"]}
    limits = {ragdoll["bodies"][joint["child"]]["bone"]: joint["limits"] for joint in ragdoll["joints"]}
    assert (ragdoll["version"], ragdoll["file"]) == (1, "Guard.model.glb")
    assert (found["head"]["mass"], found["head"]["multiplier"], found["head"]["part"]) == (9.5, 2.5, "head")
    assert found["head"]["shape"] == {
        "type": "box",
        "size": pytest.approx(bodies["head"].dimensions[:], abs=1e-4),
    }
    assert found["head"]["angular_damping"] == pytest.approx(-math.log(0.7), abs=1e-5)
    assert limits["shin.L"]["z"] == [-0.25, 1.0]  # Blender's run against the right-hand rule.
    assert limits["hand.L"] == {"x": None, "y": None, "z": None} and "hand.R" not in limits
    assert "'head' is written without breaking" in capfd.readouterr().out
    to_model = Y_UP @ np.linalg.inv(guard.matrix_world)
    for bone, body in found.items():
        placed = to_model @ np.array(bodies[bone].matrix_world.normalized())
        np.testing.assert_allclose(matrix(body["in_model"]), placed, atol=1e-4)
        in_bone = np.linalg.inv(Y_UP @ np.array(guard.data.bones[bone].matrix_local)) @ placed
        np.testing.assert_allclose(matrix(body["in_bone"]), in_bone, atol=1e-4)


def test_the_scene_refers_to_the_copy_that_the_game_has(guard, tmp_path, capsys):
    api.export_ragdolls(bpy.context.scene, tmp_path)
    model, game = (tmp_path / "Guard.model.glb").rename(tmp_path / "guard.glb"), tmp_path / "game"
    for folder, content in (("another", b"another character"), ("people", model.read_bytes())):
        (game / folder).mkdir(parents=True)
        (game / folder / model.name).write_bytes(content)
    outside = api.export_ragdolls(bpy.context.scene, game / "out", source_file=model)
    assert "needs guard.glb beside it" in outside.report["warnings"][0]
    (game / "project.godot").touch()
    assert main(["ragdoll", str(model), "--out", str(game / "ragdolls")]) == 0
    assert 'path="res://people/guard.glb"' in (game / "ragdolls" / "guard.ragdoll.tscn").read_text()
    assert "warning" not in capsys.readouterr().err


def test_a_file_that_does_not_fit_is_refused_and_nothing_is_written(guard, tmp_path):
    scene, out, other = bpy.context.scene, tmp_path / "out", tmp_path / "other.gltf"
    other.write_text(json.dumps({"asset": {"version": "2.0"}, "nodes": [{}], "skins": [{"joints": [0]}]}))
    with pytest.raises(api.InputError, match="does not have the bones of Guard"):
        api.export_ragdolls(scene, out, source_file=other)
    with pytest.raises(api.InputError, match="there is no file"):
        api.export_ragdolls(scene, out, source_file=tmp_path / "absent.glb")
    with pytest.raises(api.InputError, match="not a character"):
        api.export_ragdolls(scene, out, armatures=guard.children[:1])
    api.export_ragdolls(scene, tmp_path)
    guard.data.bones["head"].name = "skull"
    with pytest.raises(api.InputError, match="'skull' is not a bone of Guard"):
        api.export_ragdolls(scene, out, source_file=tmp_path / "Guard.model.glb")
    assert not out.exists()
