import math

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from deadweight.addon import data
from deadweight.addon.animation.keys import fingerprint
from deadweight.addon.animation.sampling import sample_clip
from deadweight.addon.blender.compat import fcurves
from deadweight.addon.editing.mapping import bones_by_part
from deadweight.addon.playback import refresh
from deadweight.core.model import Kill

ops = bpy.ops.deadweight


@pytest.fixture
def falling(scene, character):
    scene.frame_end = 60
    data.owner_data(character).performance.name = "kneel"
    data.add_event(scene, Kill(frame=3, target="Mannequin", direction=(0, 1, 0), impulse=30))
    scene.frame_set(25)
    return character


def elbow(rig, bones):
    upper, lower = (
        rig.pose.bones[bones[part]].matrix.to_quaternion() for part in ("upper_arm.L", "forearm.L")
    )
    return upper.inverted() @ lower


def apart(one, other):
    return math.degrees(2 * math.acos(min(abs(one.dot(other)), 1)))


def test_a_keyed_pose_is_met_outlasts_a_renamed_bone_and_leaves_the_rig_alone(scene, falling):
    bones, source, objects = bones_by_part(falling), falling.animation_data.action, set(bpy.data.objects)
    before, natural = fingerprint(source), elbow(falling, bones)
    ops.begin_pose()
    stand_in = bpy.context.object
    refresh(scene)
    assert apart(elbow(stand_in, bones), natural) < 0.2 and not falling.visible_get()
    stand_in.pose.bones[bones["forearm.L"]].rotation_quaternion @= Quaternion((1, 0, 0), 0.9)
    bpy.context.view_layer.update()
    wanted = elbow(stand_in, bones)
    assert apart(wanted, natural) > 25
    ops.key_pose()
    assert set(bpy.data.objects) == objects and falling.visible_get()
    assert (falling.animation_data.action, fingerprint(source)) == (source, before)
    scene.frame_set(25)
    assert apart(elbow(falling, bones), wanted) < 10
    falling.data.bones[bones["upper_arm.L"]].name = "Renamed"
    refresh(scene)
    paths = {curve.data_path for curve in fcurves(data.scene_data(scene).events[-1].pose.action)}
    assert all(falling.path_resolve(path) is not None for path in paths)


def test_the_pose_of_a_constrained_rig_is_stored_as_it_was_posed(scene, falling):
    bones = bones_by_part(falling)
    holder = falling.pose.bones[bones["forearm.L"]].constraints.new("LIMIT_ROTATION")
    holder.use_limit_x = holder.use_limit_y = holder.use_limit_z = True
    refresh(scene)
    ops.begin_pose()
    posed = {bone.name: falling.matrix_world @ bone.matrix for bone in bpy.context.object.pose.bones}
    ops.key_pose()
    (stored,) = sample_clip(scene, falling, data.scene_data(scene).events[-1].pose.action)
    assert stored == pytest.approx(np.array([posed[bone.name] for bone in falling.pose.bones]), abs=2e-3)
    assert not holder.mute


def test_cancelling_leaves_nothing_and_a_frame_outside_the_fall_cannot_be_posed(scene, falling):
    sizes = [len(kind) for kind in (bpy.data.objects, bpy.data.armatures, bpy.data.actions)]
    ops.begin_pose()
    ops.cancel_pose()
    assert [len(kind) for kind in (bpy.data.objects, bpy.data.armatures, bpy.data.actions)] == sizes
    scene.frame_set(2)
    assert not ops.begin_pose.poll()


def test_a_reach_goes_to_a_spot_that_follows_its_object(scene, falling):
    table = bpy.data.objects.new("Table", None)
    scene.collection.objects.link(table)
    ops.add_reach(hitbox="forearm.L", object="Table", location=(0.4, -0.3, 0.8))
    reach = data.scene_data(scene).events[-1].reach
    assert (reach.hitbox, reach.object.parent) == ("hand.L", table)
    with pytest.raises(RuntimeError, match="cannot reach"):
        ops.add_reach(hitbox="chest", object="Table")


def test_then_adds_the_next_performance(scene, falling):
    ops.perform_next(name="crawl")
    event = data.scene_data(scene).events[-1]
    assert (event.frame, event.perform.name) == (25, "crawl")


def test_a_muscles_keys_act_and_stay_out_of_the_action(scene, character, happened):
    before = fingerprint(character.animation_data.action)
    scene.frame_set(5)
    ops.key_muscle(muscles="body")
    assert not happened("ragdoll_start")
    holder = scene.objects["Mannequin Muscles"]
    holder["body"] = 0.0
    holder.keyframe_insert('["body"]', frame=15)
    bpy.context.view_layer.update()
    assert 5 < happened("ragdoll_start")[0].frame < 15
    assert fingerprint(character.animation_data.action) == before


def test_a_pose_and_a_reach_come_along_with_an_appended_character(scene, falling, tmp_path):
    ops.add_event(type="pose")
    assert any("has no action" in warning for warning in refresh(scene).warnings)
    ops.add_reach(hitbox="hand.L", location=(0.4, -0.3, 0.8))
    scene.frame_set(40)
    ops.begin_pose()
    ops.key_pose()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 60
    bpy.ops.wm.append(directory=str(tmp_path / "shot.blend" / "Object"), filename="Mannequin")
    events = refresh(bpy.context.scene).scenario.events
    assert [(event.type, event.frame) for event in events] == [("kill", 3), ("reach", 25), ("pose", 40)]
