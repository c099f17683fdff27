"""A bake belongs to its character, and outlasts edits of the rig and of others, and a change of file."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from deadweight import api
from deadweight.addon import bake, data
from deadweight.addon.blender.compat import fcurves
from deadweight.addon.blender.generated import Role, built, role
from deadweight.core.model import Damage, Knockdown
from tests import shots
from tests.production import shot
from tests.production.shot import ops
from tests.production.test_edited_bakes import move_keys


def other_in_the_shot():
    other = shots.character(bpy.context.scene, "Other", location=(6, 0, 0), floor=False)
    shots.kill(bpy.context.scene, other, shot.DEATH, **shot.HIT)
    return other


@pytest.mark.slow
def test_back_to_live_leaves_the_others_polish_and_what_they_knocked_about(guard):
    scene, other = bpy.context.scene, other_in_the_shot()
    swords = {}
    for rig in (guard, other):
        sword = swords[rig] = shots.box(scene, "Sword", (rig.location.x, -0.3, 1), (0.05, 0.05, 0.5), mass=1)
        bpy.ops.rigidbody.object_remove()
        sword.parent, sword.matrix_parent_inverse = rig, rig.matrix_basis.inverted()
        data.owner_data(rig).ragdoll.drop.add().value = sword
    ops.bake()
    move_keys(guard)
    polished = shot.poses()
    shot.select(other)
    ops.unbake(only_selected=True)
    assert [bake.is_baked(each) for each in (guard, swords[guard], other, swords[other])] == [1, 1, 0, 0]
    with pytest.raises(RuntimeError, match="Nothing that is selected is baked"):
        ops.unbake(only_selected=True)
    ops.bake()
    assert bake.is_baked(other)
    assert shot.same(polished, shot.poses())


def rename_bones(guard):
    for bone in guard.data.bones:
        bone.name = f"DEF-{bone.name}"


def swap_sides(guard):
    for old, new in (("hand.L", "spare"), ("hand.R", "hand.L"), ("spare", "hand.R")):
        guard.data.bones[old].name = new


def edit_bones(guard, edit):
    shot.select(guard)
    bpy.ops.object.mode_set(mode="EDIT")
    edit(guard.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def add_root_and_rename(guard):
    def edit(bones):
        tops = [bone for bone in bones if bone.parent is None]
        root = bones.new("World")
        root.tail = (0, 0.3, 0)
        for bone in tops:
            bone.parent = root

    edit_bones(guard, edit)
    rename_bones(guard)


def delete_and_rename(guard):
    edit_bones(guard, lambda bones: bones.remove(next(b for b in bones if not b.children)))
    rename_bones(guard)


def rename_object_and_actions(guard):
    for block in (guard, guard.data, *bpy.data.actions):
        block.name = f"New {block.name}"


def by_identity(rig, frames):
    """The poses of the bones that the rig began with, whatever they are called now."""
    poses = shot.poses(rig.name, frames)
    return {bone["first"]: poses[:, index] for index, bone in enumerate(rig.pose.bones) if "first" in bone}


def same_bones(before, after):
    return shot.same(*(np.stack([each[name] for name in after], 1) for each in (before, after)))


@pytest.mark.parametrize(
    ("edit", "options"),
    [(edit, {}) for edit in (rename_bones, swap_sides, add_root_and_rename, delete_and_rename)]
    + [(rename_object_and_actions, {}), (add_root_and_rename, {"nla": True})],
)
def test_the_bake_and_the_artists_action_outlast_edits_of_the_rig(guard, edit, options, tmp_path):
    for bone in guard.pose.bones:
        bone["first"] = bone.name
    guard.pose.bones["hand.L"].location.x = 0.02  # not keyed, so only the bake's record holds it
    walking = by_identity(guard, (1, 3))
    api.bake(bpy.context.scene, **options)
    falling = by_identity(guard, shot.FRAMES)
    edit(guard)
    name = guard.name
    scene = shot.reopen(shot.save(tmp_path / "edited.blend"))
    guard = scene.objects[name]
    assert same_bones(falling, by_identity(guard, shot.FRAMES))
    api.bake(scene)
    assert shot.has_fallen(name)
    api.unbake(scene)
    assert same_bones(walking, by_identity(guard, (1, 3)))
    assert not guard.animation_data.nla_tracks
    assert shot.messages() == ""


@pytest.mark.parametrize("options", [{}, {"replace_edited": True}])
def test_an_appended_character_keeps_its_death_until_the_new_scene_gives_it_one(
    guard, saved, options, tmp_path
):
    api.bake(bpy.context.scene)
    path = shot.save(tmp_path / "baked.blend")
    scene = shot.new_file()
    bpy.ops.wm.append(directory=f"{path}/Object/", filename="Guard Skin")
    guard, death = scene.objects["Guard"], built(scene.objects["Guard"]).baked
    other_in_the_shot()
    data.add_event(scene, Damage(target="Guard", frame=2, amount=1, **shot.HIT))
    assert api.bake(scene, **options)["Guard"] == death
    assert shot.same(saved.poses, shot.poses())
    assert bake.is_baked(scene.objects["Other"])
    assert not any(item.visible_get() for item in guard.children if role(item) in (Role.BODY, Role.JOINT))
    shots.kill(scene, guard, 6, **shot.HIT)
    assert api.bake(scene)["Guard"] != death


def test_a_duplicate_keeps_its_death_and_hides_its_ragdoll(guard):
    api.bake(bpy.context.scene)
    shot.select(guard, bpy.data.objects["Guard Skin"])
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    ops.bake()
    assert shot.has_fallen(copy.name)
    parts = [item for item in copy.children if role(item) in (Role.BODY, Role.JOINT)]
    assert len(parts) == 31 and not any(item.visible_get() for item in parts)
    rename_bones(copy)
    api.unbake(bpy.context.scene, [copy])
    paths = [curve.data_path for curve in fcurves(copy.animation_data.action)]
    assert all(path.split('"')[1] in copy.pose.bones for path in paths if path.startswith("pose."))
    assert bake.is_baked(guard)


def test_baking_again_takes_off_a_fall_whose_hit_was_deleted(guard):
    api.bake(bpy.context.scene)
    data.remove_event(bpy.context.scene, 0)
    assert api.bake(bpy.context.scene) == {}
    assert not shot.has_fallen()


@pytest.mark.parametrize(
    ("kind", "more", "name"),
    [(Knockdown, {}, "Guard Knockdown"), (Damage, {"amount": 1, "impulse": 10}, "Guard Hit Reaction")],
)
def test_a_bake_is_named_after_what_happens(guard, kind, more, name):
    data.write_events(bpy.context.scene, [kind(target="Guard", frame=shot.DEATH, **shot.HIT | more)])
    assert api.bake(bpy.context.scene)["Guard"].name == name


def between_frames(guard, mode, tolerance):
    """How far the bake strays from the live fall."""
    scene = bpy.context.scene
    api.unbake(scene)
    guard.animation_data.action, scene.frame_end = None, 40
    for bone in guard.pose.bones:
        bone.rotation_mode = mode
        bone.matrix_basis = Matrix.Identity(4)
    frames = np.arange(shot.DEATH + 1, 40, 0.25)
    live = shots.bones(scene, guard, frames)
    api.bake(scene, tolerance=tolerance)
    return shots.apart(live, shots.bones(scene, guard, frames))


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "tolerance"), [("ZXY", 0), ("AXIS_ANGLE", 0), ("ZXY", 0.005)])
def test_a_bake_swings_no_wider_between_frames_than_one_with_quaternions(guard, mode, tolerance):
    assert between_frames(guard, mode, tolerance) < between_frames(guard, "QUATERNION", tolerance) + 0.012


def test_a_scale_that_is_keyed_only_after_the_death_does_not_stay_in_the_bake(guard):
    head = guard.pose.bones["head"]
    for frame, size in ((shot.DEATH + 2, 1), (8, 1.5)):
        head.scale = (size,) * 3
        head.keyframe_insert("scale", frame=frame)
    live = shot.poses()
    api.bake(bpy.context.scene)
    assert shot.same(live, shot.poses())
