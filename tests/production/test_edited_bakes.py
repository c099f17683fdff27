"""Bakes that the artist has edited are kept, and the artist's own actions are never lost."""

import json

import bpy
import pytest

from deadweight import api
from deadweight.addon import bake, data
from deadweight.addon.blender.compat import fcurves
from deadweight.addon.blender.generated import built
from tests import shots
from tests.production import shot
from tests.production.shot import ops


def move_keys(guard):
    curve = next(c for c in fcurves(built(guard).baked) if c.data_path.endswith('"head"].location'))
    for key in curve.keyframe_points:
        key.co.y += 0.3


def edit_a_duplicate(guard):
    shot.duplicate_action(guard)
    fcurves(guard.animation_data.action)[0].modifiers.new("NOISE")


def add_layer(guard):
    guard.pose.bones["head"].keyframe_insert("location", frame=9)


def slide_strip(guard):
    guard.animation_data.nla_tracks[-1].strips[0].frame_start_ui += 2


def as_release_0_1_0(guard):
    record = json.loads(built(guard).before_bake)
    del record["mark"], record["fingerprint"], record["drivers"], built(guard).baked["deadweight_bake"]
    built(guard).before_bake = json.dumps(record)


@pytest.mark.parametrize("edit", [shot.duplicate_action, shot.push_down])
@pytest.mark.parametrize("leave", [api.unbake, bake.strip, lambda s: api.bake(s, replace_edited=True)])
def test_no_action_is_lost_after_a_bake_was_duplicated_or_pushed_down(guard, edit, leave, tmp_path):
    guard.animation_data.action.use_fake_user = False
    api.bake(bpy.context.scene)
    edit(guard)
    names = set(bpy.data.actions.keys())
    leave(bpy.context.scene)
    shot.reopen(shot.save(tmp_path / "left.blend"))
    assert names <= set(bpy.data.actions.keys())


@pytest.mark.parametrize("edit", [shot.duplicate_action, shot.push_down])
def test_back_to_live_plays_the_live_fall_whatever_was_done_to_the_bake(guard, saved, edit):
    api.bake(bpy.context.scene)
    edit(guard)
    ops.unbake()
    assert guard.animation_data.action.name == "Walk"
    assert shot.same(shot.poses(), saved.poses)


@pytest.mark.parametrize(
    ("edit", "nla"),
    [(move_keys, False), (edit_a_duplicate, False), (shot.push_down, False)]
    + [(edit, True) for edit in (move_keys, add_layer, slide_strip)],
)
def test_an_edited_bake_is_kept_until_it_is_replaced_on_request(guard, saved, edit, nla, capfd):
    api.bake(bpy.context.scene, nla=nla)
    edit(guard)
    edited, actions = shot.poses(), set(bpy.data.actions)
    assert api.bake(bpy.context.scene)["Guard"] in actions
    assert "Kept the bake of Guard" in capfd.readouterr().err
    assert ops.bake() == ops.bake_to(deform_only=True) == {"FINISHED"}
    assert set(bpy.data.actions) == actions
    assert shot.same(shot.poses(), edited)
    ops.bake(replace_edited=True)
    assert shot.same(shot.poses(), saved.poses)
    assert all(action.users for action in bpy.data.actions)


@pytest.mark.parametrize("nla", [False, True])
def test_renaming_a_bone_and_reopening_the_file_are_not_edits(guard, nla, tmp_path):
    name = api.bake(bpy.context.scene, nla=nla)["Guard"].name
    guard.data.bones["head"].name = "skull"
    scene = shot.reopen(shot.save(tmp_path / "baked.blend"))
    assert api.bake(scene)["Guard"].name != name


def test_a_bake_that_does_not_record_its_keys_is_kept_until_it_is_replaced_on_request(guard):
    old = api.bake(bpy.context.scene)["Guard"]
    as_release_0_1_0(guard)
    assert api.bake(bpy.context.scene)["Guard"] == old
    assert api.bake(bpy.context.scene, replace_edited=True)["Guard"] != old


def test_a_run_keeps_an_edited_bake_and_reports_it(guard, tmp_path):
    api.bake(bpy.context.scene)
    move_keys(guard)
    poses = shot.poses()
    result = api.run(shot.save(tmp_path / "edited.blend"), tmp_path / "out")
    assert any("edited by hand" in warning for warning in result.report["warnings"])
    shot.reopen(tmp_path / "out" / "baked.blend")
    assert shot.same(shot.poses(), poses)


def test_bake_selected_leaves_the_other_characters_live(guard):
    other = shots.character(bpy.context.scene, "Other", location=(6, 0, 0), floor=False)
    shots.kill(bpy.context.scene, other, 12)
    shot.select(bpy.data.objects["Other Skin"])
    ops.bake(only_selected=True)
    assert (bake.is_baked(guard), bake.is_baked(other)) == (False, True)
    shot.select()
    with pytest.raises(RuntimeError, match="No character or prop is selected"):
        ops.bake(only_selected=True)


@pytest.mark.parametrize("remove", [lambda _: ops.remove_set_up(), bake.strip])
def test_an_object_that_only_the_settings_used_stays_in_the_file(guard, remove):
    sword = bpy.data.objects.new("Sword", None)
    data.owner_data(guard).ragdoll.drop.add().value = sword
    assert sword.users == 1
    shot.select(guard)
    remove(bpy.context.scene)
    assert sword.use_fake_user
