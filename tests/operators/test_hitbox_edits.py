import bpy
import numpy as np
import pytest
from mathutils import Vector

from deadweight.addon import data
from deadweight.addon.blender.meshes import mesh_points
from deadweight.addon.blender.rigid_body_settings import read_limits
from deadweight.addon.editing.bodies import face_centre, joint_of
from deadweight.addon.editing.mapping import bones_by_part, carry_hitboxes
from deadweight.addon.rig.mounts import bodies_are_shown, rest_matrix
from deadweight.core.math.transforms import moved
from deadweight.core.model import Hitbox

ops = bpy.ops.deadweight


def hitbox(armature, part):
    return data.hitbox_data(armature.pose.bones[bones_by_part(armature)[part]])


def faces(body, axis):
    return [body.matrix_basis @ face_centre(body, axis, side) for side in (-1, 1)]


def test_resizing_moves_one_face_and_lasts_until_edits_are_reset(body, activate):
    activate("head")
    low, high = faces(body("head"), 2)
    ops.resize_hitbox(axis=2, factor=1.5)
    ops.generate_ragdoll()
    assert np.allclose(faces(body("head"), 2), [low, low.lerp(high, 1.5)], atol=1e-5)
    ops.generate_ragdoll(reset=True)
    assert np.allclose(faces(body("head"), 2), [low, high], atol=1e-5)


def test_a_resized_sphere_stays_round(character, body, activate):
    hitbox(character, "head").shape = "sphere"
    ops.generate_ragdoll()
    activate("head")
    ops.resize_hitbox(axis=0, factor=2)
    assert body("head").scale[:] == pytest.approx((2, 2, 2), abs=1e-5)


def test_mirroring_copies_settings_and_an_edited_shape(character, body, activate):
    hitbox(character, "forearm.L").multiplier = 0.25
    activate("forearm.L")
    ops.resize_hitbox(axis=0, factor=2)
    body("forearm.L").location += Vector((0.02, 0.03, 0))
    body("forearm.L").rigid_body.mass = 9
    ops.mirror_hitboxes(side="L")
    ops.generate_ragdoll()
    assert hitbox(character, "forearm.R").multiplier == 0.25
    assert body("forearm.R").rigid_body.mass == 9
    left, right = (
        moved(rest_matrix(each), mesh_points(each.data)) for each in (body("forearm.L"), body("forearm.R"))
    )
    assert np.allclose(right, left * (-1, 1, 1), atol=1e-4)


def test_mirroring_keeps_symmetric_limits_and_carries_an_edited_one(character):
    def limits(side):
        parts = [part for part in bones_by_part(character) if part.endswith(side)]
        joints = [joint_of(character, bones_by_part(character)[part]) for part in sorted(parts)]
        return np.array([read_limits(joint.rigid_body_constraint) for joint in joints])

    generated = limits(".R")
    ops.mirror_hitboxes(side="L")
    assert np.allclose(limits(".R"), generated, atol=1e-3)
    knee = joint_of(character, bones_by_part(character)["shin.L"]).rigid_body_constraint
    knee.limit_ang_z_lower, knee.limit_ang_z_upper = -0.3, 0.1
    ops.mirror_hitboxes(side="L")
    assert np.allclose(np.ptp(limits(".R"), axis=1), np.ptp(limits(".L"), axis=1), atol=1e-5)


def test_assigning_a_taken_part_trades_it(character, activate):
    before = bones_by_part(character)
    activate("hand.L")
    ops.assign_part(part="hand.R")
    assert bones_by_part(character) == before | {"hand.R": before["hand.L"], "hand.L": before["hand.R"]}


def test_assigning_a_part_to_an_untagged_bone_moves_the_hitbox_there(character, activate):
    head = character.pose.bones[bones_by_part(character)["head"]]
    assert not data.is_hitbox(head.parent)
    data.hitbox_data(head).multiplier = 3
    activate(head.parent.name)
    ops.assign_part(part="head")
    assert (bones_by_part(character)["head"], hitbox(character, "head").multiplier) == (head.parent.name, 3)
    assert not data.is_hitbox(head)


def test_the_active_bone_is_untagged_and_tagged_again(character, activate):
    activate("foot.L")
    ops.toggle_hitbox()
    assert "foot.L" not in bones_by_part(character)
    ops.toggle_hitbox()
    assert "foot.L" in bones_by_part(character)


def test_bodies_start_hidden_and_can_be_shown(character, body):
    assert not body("head").visible_get()
    ops.toggle_bodies()
    assert bodies_are_shown(bpy.context.view_layer, character)
    assert body("head").visible_get()


def rename_bones(armature):
    for bone in armature.data.bones:
        bone.name = f"x_{bone.name}"


def test_a_preset_carries_settings_by_part_to_a_rig_with_other_names(character, second, select, tmp_path):
    hitbox(character, "head").multiplier = 4
    data.owner_data(character).ragdoll.preset = "stiff"
    ops.save_preset(filepath=str(tmp_path / "heavy"))
    rename_bones(second)
    select(second)
    ops.load_preset(filepath=str(tmp_path / "heavy.json"))
    assert hitbox(second, "head").multiplier == 4
    assert data.read_owner(second).ragdoll.preset == "stiff"


def test_a_preset_carries_the_mapping_to_the_same_kind_of_rig(character, second, select, activate, tmp_path):
    activate("hand.L")
    ops.toggle_hitbox()
    ops.save_preset(filepath=str(tmp_path / "handless.json"))
    select(second)
    ops.set_up()
    ops.load_preset(filepath=str(tmp_path / "handless.json"))
    assert data.read_hitboxes(second) == data.read_hitboxes(character)


def test_a_broken_preset_is_named_and_changes_nothing(character, tmp_path):
    before = data.read_owner(character)
    (tmp_path / "bad.json").write_text('{"character": [{"name": "A", "ragdoll": {"mas": 3}}]}')
    with pytest.raises(RuntimeError, match=r"bad\.json.*mas"):
        ops.load_preset(filepath=str(tmp_path / "bad.json"))
    assert data.read_owner(character) == before


def test_settings_copy_to_a_selected_rig_that_keeps_its_name(character, second, select):
    ops.add_item(path="deadweight.attributes")
    data.owner_data(character).health.spawn_grace = 2
    data.owner_data(character).ragdoll.mass = 120
    hitbox(character, "chest").multiplier = 0.5
    rename_bones(second)
    select(character, second)
    ops.copy_to_selected()
    source, copy = data.read_owner(character), data.read_owner(second)
    assert (copy.attributes, copy.health, copy.ragdoll) == (source.attributes, source.health, source.ragdoll)
    assert (copy.name, hitbox(second, "chest").multiplier) == ("Second", 0.5)


def test_hitboxes_are_carried_to_a_bone_whose_accent_is_encoded_differently(character):
    character.data.bones[bones_by_part(character)["head"]].name = "t\u00eate"
    assert carry_hitboxes(character, {"te\u0302te": Hitbox(part="head", multiplier=3)}) == 1
    assert list(data.read_hitboxes(character)) == ["t\u00eate"]
