"""A bake shows the live fall on rigs with drivers, with shared actions, and under Time Stretching."""

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data
from deadweight.addon.blender.compat import HAS_SLOTS, assign_action, played_fcurves
from deadweight.addon.editing.events import new_event
from deadweight.addon.views.readings import reading
from tests.shots import MM, apart, bones, box, character, kill

FRAMES = range(1, 17)
OPTIONS = [{}, {"deform_only": True}, {"nla": True}]


@pytest.fixture
def guard(scene):
    scene.frame_end = FRAMES[-1]
    armature = character(scene)
    kill(scene, armature, 6, hitbox="chest", direction=(0, 1, 0), impulse=80)
    return armature


def stretch(scene, old, new):
    scene.render.frame_map_old, scene.render.frame_map_new = old, new
    scene.frame_end = FRAMES[-1] * new // old


@pytest.mark.parametrize("options", OPTIONS)
def test_drivers_on_bones_and_constraints_are_baked_and_work_again_afterwards(scene, guard, options):
    pose = guard.pose.bones
    pose["pelvis"].driver_add("location", 1).driver.expression = "0.02 * sin(frame / 2)"
    pose["head"].driver_add("scale", 0).driver.expression = "1 + frame / 50"
    pose["hand.L"].driver_add("location", 0).mute = True
    pose["forearm.L"].constraints.new("COPY_ROTATION").target = guard
    pose["forearm.L"].constraints[0].driver_add("mute").driver.expression = "frame < 3"
    live = bones(scene, guard, FRAMES)
    api.bake(scene, **options)
    assert apart(bones(scene, guard, FRAMES), live) < MM
    guard.data.bones["pelvis"].name = "hips"
    api.unbake(scene)
    assert [curve.mute for curve in guard.animation_data.drivers][:4] == [False, False, True, False]


def test_a_dropped_object_with_a_driver_and_a_delta_transform_is_baked_where_it_fell(scene, guard):
    sword = box(scene, "Sword", (0.6, 0, 1), (0.1, 0.1, 0.5))
    bpy.ops.rigidbody.object_remove()
    sword.parent, sword.delta_location, sword.delta_rotation_euler = guard, (0.2, 0, 0), (0.3, 0, 0)
    sword.driver_add("location", 2).driver.expression = "1 + frame / 100"
    data.owner_data(guard).ragdoll.drop.add().value = sword

    def track():
        return np.array([scene.frame_set(frame) or np.array(sword.matrix_world) for frame in FRAMES])

    live = track()
    assert live[-1, 2, 3] < 0.7
    api.bake(scene)
    assert apart(track(), live) < MM


@pytest.mark.skipif(not HAS_SLOTS, reason="actions have slots from Blender 4.4")
def test_an_nla_bake_keeps_a_pose_that_another_slot_of_the_action_keys(scene, guard):
    assign_action(guard, None)
    action = bpy.data.actions.new("Shared")
    bags = action.layers.new("Layer").strips.new(type="KEYFRAME").channelbags
    for name, bone in (("Other", "head"), ("Guard", "root")):
        slot = action.slots.new("OBJECT", name)
        bags.new(slot).fcurves.new(f'pose.bones["{bone}"].location').keyframe_points.insert(1, 0)
    guard.animation_data.nla_tracks.new().strips.new("Shared", 1, action).action_slot = slot
    guard.pose.bones["head"].location.x = 0.1
    assert [curve.data_path for curve in played_fcurves(guard)] == ['pose.bones["root"].location']
    live = bones(scene, guard, FRAMES)
    api.bake(scene, nla=True)
    assert apart(bones(scene, guard, FRAMES), live) < MM


@pytest.mark.parametrize(("old", "new"), [(100, 200), (200, 100), (100, 150)])
def test_time_stretching_retimes_the_same_fall_and_the_bake_matches(scene, guard, old, new):
    plain = bones(scene, guard, FRAMES[1::2])
    stretch(scene, old, new)
    assert apart(bones(scene, guard, [frame * new / old for frame in FRAMES[1::2]]), plain) < 0.01 * MM
    shown = range(1, scene.frame_end + 1)
    live = bones(scene, guard, shown)
    for options in OPTIONS:
        api.bake(scene, **options)
        assert apart(bones(scene, guard, shown), live) < MM, options


def test_readings_listeners_and_snapshots_count_animation_frames(scene, guard):
    stretch(scene, 100, 200)
    scene.frame_set(1)
    heard = []

    def listener(event):
        heard.append((event.frame, scene.frame_current))

    api.add_listener(listener, "death")
    alive = [scene.frame_set(frame) or reading(scene, guard).state.alive for frame in (11, 12, 13)]
    api.remove_listener(listener)
    assert alive == [True, False, False]
    assert heard == [(6, 12)]
    with pytest.raises(api.InputError, match="from 1 to 16"):
        api.snapshot(scene, 20)
    bpy.ops.deadweight.go_to_frame(frame=5)
    assert scene.frame_current == 10
    assert new_event(scene, "damage", guard).frame == 5
