"""What an artist does after the set-up gives the fall that a fresh set-up would."""

import bpy
import numpy as np
import pytest

from deadweight.addon import data, playback
from deadweight.addon.blender.compat import active_fcurves, assign_action
from deadweight.addon.blender.generated import Role, built, role
from deadweight.addon.rig.hitboxes import tag_automatically
from deadweight.addon.rig.mounts import ragdoll_objects
from deadweight.addon.rig.ragdoll import generate_ragdoll
from tests import shots
from tests.production import shot
from tests.production.shot import ops


def move(guard):
    guard.location = (3, -2, 0.5)


def rotate(guard):
    guard.rotation_euler.z = 2


def scale(guard):
    guard.scale = (0.5, 0.5, 0.5)


def apply_transform(guard):
    shot.select(guard, bpy.data.objects["Guard Skin"])
    bpy.ops.object.transform_apply()


def apply_scale(guard):
    scale(guard)
    apply_transform(guard)


def apply_rotation(guard):
    rotate(guard)
    apply_transform(guard)


def apply_location(guard):
    move(guard)
    apply_transform(guard)


def parent(guard):
    guard.parent = cart = bpy.data.objects.new("Cart", None)
    bpy.context.scene.collection.objects.link(cart)
    cart.scale = (1.2, 1.2, 1.2)
    cart.keyframe_insert("location", frame=1)
    cart.location.x = 1
    cart.keyframe_insert("location", frame=20)


def delete_bone(guard):
    shot.select(guard)
    bpy.ops.object.mode_set(mode="EDIT")
    for name in ("hand.L", "hand.R"):
        guard.data.edit_bones.remove(guard.data.edit_bones[name])
    bpy.ops.object.mode_set(mode="OBJECT")


def swap_action(guard):
    assign_action(guard, bpy.data.actions["Idle"])


def edit_action(guard):
    curve = next(each for each in active_fcurves(guard) if each.data_path == 'pose.bones["root"].location')
    for key in curve.keyframe_points:
        key.co.y += 0.02 * key.co.x
    curve.update()
    guard.animation_data.action.update_tag()


def use_strips(guard):
    animation = guard.animation_data
    animation.nla_tracks.new().strips.new("Walk", -5, animation.action)
    animation.action = None


def change_rate(_):
    bpy.context.scene.render.fps = 30


def change_range(_):
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 2, 20


EDITS = [
    *(move, rotate, scale, parent, delete_bone),
    *(apply_scale, apply_rotation, apply_location),
    *(swap_action, edit_action, use_strips, change_rate, change_range),
]


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_after_set_up_gives_the_fall_of_one_before_it(guard, edit):
    edit(guard)
    edited = shot.poses()
    assert shot.messages() == ""
    fresh = shot.bare()
    edit(fresh)
    shot.set_up(fresh)
    assert shots.apart(edited, shot.poses()) < shots.MM


def rename_bones(guard):
    for bone in guard.data.bones:
        bone.name = f'Zoë "{bone.name}"\\'


def delete_body(guard):
    shot.select(ragdoll_objects(guard, Role.BODY)[3])
    bpy.ops.object.delete()


def delete_joint(guard):
    bpy.data.objects.remove(ragdoll_objects(guard, Role.JOINT)[3])


def delete_collection(guard):
    bpy.data.collections.remove(built(guard).collection)


def delete_collection_and_contents(guard):
    bpy.data.batch_remove([built(guard).collection, *built(guard).collection.objects])


def delete_world(_):
    for frame in (1, 2, 3):
        bpy.context.scene.frame_set(frame)
    bpy.ops.rigidbody.world_remove()


def delete_puppet(guard):
    bpy.data.objects.remove(built(guard).puppet)


def point_at_itself(guard):
    """As an undo can leave it; see `playback.undo`."""
    built(guard).puppet = guard
    for curve in guard.animation_data.drivers:
        curve.driver.variables[0].targets[0].id = guard
    for bone in guard.pose.bones:
        bone.constraints[0].target = guard


def clear_constraints(guard):
    for bone in guard.pose.bones:
        bone.constraints.remove(bone.constraints[0])


def mute_a_constraint(guard):
    guard.pose.bones["head"].constraints[0].mute = True


def purge(_):
    bpy.data.orphans_purge(do_recursive=True)


def change_units(_):
    bpy.context.scene.unit_settings.scale_length = 0.01


HARMLESS = [
    *(rename_bones, delete_body, delete_joint, delete_collection, delete_collection_and_contents),
    *(delete_world, delete_puppet, point_at_itself, clear_constraints),
    *(mute_a_constraint, purge, change_units),
]


@pytest.mark.parametrize("edit", HARMLESS)
def test_the_fall_outlives(guard, saved, edit):
    edit(guard)
    assert shots.apart(saved.poses, shot.poses()) < shots.MM
    assert shot.messages() == ""
    assert len(ragdoll_objects(guard, Role.BODY)) == 16


def test_removing_a_set_up_that_points_at_itself_keeps_the_armature(guard):
    shot.select(guard)
    point_at_itself(guard)
    data.remove_event(bpy.context.scene, 0)
    ops.remove_set_up()
    assert not any(bone.constraints for bone in bpy.data.objects["Guard"].pose.bones)


def test_a_range_trimmed_to_start_after_the_hit_keeps_the_fall(guard, saved):
    bpy.context.scene.frame_start = shot.DEATH + 3
    assert shot.same(saved.poses[1:], shot.poses()[1:])


def test_renaming_the_armature_keeps_its_fall(guard, saved):
    guard.name = 'Zoë "the" Guard'
    assert shot.same(saved.poses, shot.poses(guard.name))


@pytest.mark.parametrize("tagged", [True, False])
def test_a_hit_follows_its_bone_through_a_rename(guard, tagged):
    guard.data.bones["head" if tagged else "neck"].name = "Skull"
    assert data.hitbox_bones(guard).count(guard.pose.bones["Skull"]) == tagged
    hit = data.scene_data(bpy.context.scene).events[0].details
    hit.hitbox = "Skull"
    before = shot.poses()
    guard.data.bones["Skull"].name = "Cranium"
    assert shot.same(before, shot.poses())
    assert (hit.hitbox, shot.messages()) == ("Cranium", "")


def test_deleting_the_character_leaves_none_of_its_parts(guard):
    shot.select(guard)
    bpy.ops.object.delete()
    assert "Choose a target" in shot.messages()
    assert [role(item) for item in bpy.context.scene.objects if role(item)] == [Role.FLOOR]
    assert not bpy.context.scene.collection.children


@pytest.mark.parametrize(("linked", "with_ragdoll"), [(True, False), (False, True)])
@pytest.mark.slow
def test_fourteen_duplicates_are_characters_of_their_own(guard, saved, linked, with_ragdoll):
    scene, copies = bpy.context.scene, []
    for index in range(14):
        shot.select(guard, *(each for each in guard.children if with_ragdoll or not role(each)))
        bpy.ops.object.duplicate(linked=linked)
        copies.append(bpy.context.object)
        copies[-1].location.x = 4 * (index + 1)
    shots.kill(scene, copies[-1], shot.DEATH, **shot.HIT)
    assert shot.same(saved.poses, shot.poses())
    assert [shot.has_fallen(copy.name) for copy in copies] == [False] * 13 + [True]
    assert {len(ragdoll_objects(each, Role.BODY)) for each in (guard, *copies)} == {16}
    assert sum(role(item) == Role.BODY for item in bpy.data.objects) == 15 * 16
    guard.name, copies[-1].name = "Original", "Guard"  # a fall's chances come from the name
    last = shot.poses()
    copies[-1].name, guard.name = "Copy", "Guard"
    last[..., 0, 3] -= copies[-1].location.x
    assert shots.apart(saved.poses, last) < 10 * shots.MM
    shot.select(copies[-1])
    ops.remove_set_up()
    assert shot.same(saved.poses, shot.poses())


@pytest.mark.parametrize(("frame", "mode"), [(80, "OBJECT"), (10, "POSE"), (1, "EDIT")])
def test_the_frame_and_mode_of_generating_do_not_matter(saved, frame, mode):
    settings = data.read_owner(shot.reopen(saved.path).objects["Guard"])
    guard, scene = shot.bare(), bpy.context.scene
    scene.frame_set(frame)
    shot.select(guard)
    bpy.ops.object.mode_set(mode=mode)
    tag_automatically(guard)
    data.write_owner(guard, settings)
    generate_ragdoll(scene, guard)
    shots.kill(scene, guard, shot.DEATH, **shot.HIT)
    assert (guard.mode, scene.frame_current) == (mode, frame)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert shots.apart(saved.poses, shot.poses()) < shots.MM


def test_generating_in_mid_fall_changes_nothing(guard, saved):
    shot.select(guard)
    ops.generate_ragdoll(reset=True)
    assert shots.apart(saved.poses, shot.poses()) < shots.MM


def test_a_body_in_edit_mode_holds_the_refresh_back(guard, saved):
    shot.select(ragdoll_objects(guard, Role.BODY)[0])
    bpy.ops.object.mode_set(mode="EDIT")
    delete_joint(guard)
    assert shot.same(saved.poses, shot.poses())
    bpy.ops.object.mode_set(mode="OBJECT")
    assert (shot.messages(), len(ragdoll_objects(guard, Role.JOINT))) == ("", 15)


def test_the_rest_position_is_named_as_the_cause(guard):
    guard.data.pose_position = "REST"
    assert "Choose Pose Position" in shot.messages()


def test_another_action_in_place_of_a_bake_gets_its_constraints_back(guard):
    limit = guard.pose.bones["head"].constraints.new("LIMIT_ROTATION")
    ops.bake()
    bpy.context.scene.frame_set(shot.END)
    assert limit.mute
    swap_action(guard)
    assert "Back to Live" in shot.messages()
    assert not limit.mute


@pytest.mark.parametrize("kind", ["light", "camera", "dressing"])
def test_moving_a_bystander_keeps_the_plan(guard, kind):
    add = {"light": bpy.ops.object.light_add, "camera": bpy.ops.object.camera_add}
    add.get(kind, bpy.ops.mesh.primitive_cube_add)()
    scene, item = bpy.context.scene, bpy.context.object
    item.keyframe_insert("scale")
    scene.frame_set(5)
    plan = playback.session(scene).plan
    item.location.x = 3
    bpy.context.view_layer.update()
    scene.frame_set(7)
    assert playback.session(scene).plan is plan
    assert item.matrix_world.translation.x == 3


def test_moving_what_the_character_follows_moves_its_fall(guard):
    bpy.ops.object.camera_add()
    camera = guard.constraints.new("COPY_LOCATION").target = bpy.context.object
    before = shot.poses()
    camera.location.x = 2
    assert np.allclose((shot.poses() - before)[..., 0, 3], 2, atol=0.05)
