import bpy
import pytest

from deadweight.addon import data
from deadweight.addon.bake import is_baked
from deadweight.addon.playback import session
from deadweight.addon.rig.floor import find_floor
from deadweight.addon.rig.ragdoll import has_ragdoll

ops = bpy.ops.deadweight


def head_height(scene, armature, frame):
    scene.frame_set(frame)
    head = next(bone for bone in data.hitbox_bones(armature) if data.hitbox_data(bone).part == "head")
    return (armature.matrix_world @ head.head).z


def test_one_button_sets_up_from_the_mesh_and_leaves_selection_and_frame(scene, mannequin):
    scene.frame_set(17)
    mesh = bpy.context.object
    assert ops.set_up() == {"FINISHED"}
    assert list(data.read_owner(mannequin).attributes) == ["Health"]
    assert len(data.hitbox_bones(mannequin)) == 16
    assert has_ragdoll(mannequin)
    assert find_floor(scene)
    assert (bpy.context.object, bpy.context.selected_objects, scene.frame_current) == (mesh, [mesh], 17)


def test_setting_up_again_keeps_edits_and_adds_nothing(character):
    data.hitbox_data(data.hitbox_bones(character)[0]).multiplier = 3
    before = set(bpy.data.objects)
    ops.set_up()
    assert set(bpy.data.objects) == before
    assert data.hitbox_data(data.hitbox_bones(character)[0]).multiplier == 3


def test_a_ground_of_the_artists_gets_no_second_floor(scene, mannequin, select):
    bpy.ops.mesh.primitive_plane_add(size=20)
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    select(mannequin)
    ops.set_up()
    assert find_floor(scene) is None


def test_a_table_beside_the_character_is_no_ground(scene, mannequin, select):
    bpy.ops.mesh.primitive_cube_add(size=0.8, location=(1, 0, 0.4))
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    select(mannequin)
    ops.set_up()
    assert find_floor(scene) is not None


def test_a_hit_plays_bakes_and_returns_to_live(scene, character):
    source = character.animation_data.action
    scene.frame_end = 70
    scene.frame_set(5)
    ops.add_event(type="damage")
    live = head_height(scene, character, 70)
    assert live < 0.7
    ops.bake()
    assert is_baked(character)
    assert character.animation_data.action != source
    assert head_height(scene, character, 70) == pytest.approx(live, abs=1e-3)
    ops.unbake()
    assert character.animation_data.action == source


def test_baking_with_no_fall_says_what_to_do(character):
    with pytest.raises(RuntimeError, match="Add a hit first"):
        ops.bake()


def test_a_shield_added_in_the_list_absorbs_the_hit(scene, character):
    ops.add_item(path="deadweight.attributes")
    stored = data.owner_data(character)
    stored.attributes[1].name = stored.health.shield = "Shield"
    ops.add_event(type="damage")
    scene.frame_set(2)
    assert session(scene).plan.history.state("Mannequin", 1).attributes == {"Health": 100, "Shield": 0}


def test_selected_bones_are_tagged_and_untagged(mannequin, select):
    select(mannequin)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    ops.tag_bones()
    assert len(data.hitbox_bones(mannequin)) == len(mannequin.pose.bones)
    ops.untag_bones()
    assert not data.hitbox_bones(mannequin)
    assert mannequin.mode == "POSE"


def test_removing_the_set_up_takes_its_objects_and_events(scene, mannequin):
    before = set(bpy.data.objects)
    ops.set_up()
    ops.add_event(type="kill")
    scene.frame_set(10)
    ops.remove_set_up()
    assert set(bpy.data.objects) == before | {find_floor(scene)}
    assert not data.is_owner(mannequin)
    assert not data.scene_data(scene).events
    assert not any(bone.constraints for bone in mannequin.pose.bones)


def test_an_unavailable_operator_says_why(scene):
    with pytest.raises(RuntimeError, match="Select a rigged character"):
        ops.set_up()
    with pytest.raises(RuntimeError, match="Nothing is baked"):
        ops.unbake()
