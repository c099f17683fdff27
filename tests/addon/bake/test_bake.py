import bpy
import numpy as np
import pytest

import deadweight
from deadweight.addon.bake import bake, is_baked, unbake
from deadweight.addon.blender.compat import fcurves
from deadweight.addon.rig.ragdoll import generate_ragdoll, remove_ragdoll
from tests.shots import MM, apart, bones, character, curves, kill, rig_state

FRAMES = range(1, 41)


@pytest.fixture
def guard(scene):
    scene.frame_end = FRAMES[-1]
    armature = character(scene)
    kill(scene, armature, 8, hitbox="head", direction=(1, 1, 0), impulse=120)
    return armature


def test_a_bake_plays_without_the_add_on_as_the_live_set_up_did(scene, guard):
    frames = [*FRAMES, 15.5, 20.25]
    live = bones(scene, guard, frames)
    source = guard.animation_data.action
    keys = curves(source)
    (action,) = bake(scene).values()
    deadweight.unregister()
    assert guard.animation_data.action == action != source
    assert not guard.animation_data.drivers
    assert not any(bone.constraints for bone in guard.pose.bones)
    assert apart(bones(scene, guard, frames), live) < MM
    assert curves(source) == keys


def test_baked_quaternions_never_flip(scene, guard):
    (action,) = bake(scene).values()
    for bone in guard.pose.bones:
        path = bone.path_from_id("rotation_quaternion")
        track = np.array([[c.evaluate(f) for c in fcurves(action) if c.data_path == path] for f in FRAMES])
        assert ((track[1:] * track[:-1]).sum(1) > 0.5).all()


def test_returning_to_live_shows_the_same_fall_and_keeps_the_bake(scene, guard):
    live = bones(scene, guard, FRAMES)
    (action,) = bake(scene).values()
    scene.frame_set(30)
    unbake(scene)
    assert not is_baked(guard)
    assert action.use_fake_user
    assert apart(bones(scene, guard, FRAMES), live) < 0.01 * MM


def test_euler_bones_an_ik_chain_and_a_moving_object_play_bake_and_come_back(scene):
    scene.frame_end = FRAMES[-1]
    guard = character(scene, walking=False)
    for bone in guard.pose.bones:
        bone.rotation_mode = "ZXY"
    target = bpy.data.objects.new("Target", None)
    scene.collection.objects.link(target)
    target.location = (0.3, -0.3, 1.3)
    reach = guard.pose.bones["forearm.L"].constraints.new("IK")
    reach.target, reach.chain_count = target, 2
    for frame, x in ((1, 0), (40, 2)):
        guard.location.x = x
        guard.keyframe_insert("location", frame=frame)
    remove_ragdoll(guard)
    before, alive = rig_state(guard), bones(scene, guard, FRAMES)
    generate_ragdoll(scene, guard)
    kill(scene, guard, 8)
    live = bones(scene, guard, FRAMES)
    assert live[-1, guard.pose.bones.find("hand.L"), 2, 3] < 0.6
    bake(scene)
    assert apart(bones(scene, guard, FRAMES), live) < MM
    unbake(scene)
    scene.frame_set(30)
    remove_ragdoll(guard)
    assert rig_state(guard) == before
    assert apart(bones(scene, guard, FRAMES), alive) < 0.01 * MM
