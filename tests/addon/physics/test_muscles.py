"""Keyed muscle strength, and muscles that aim at an animation, an action or a pose."""

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data, playback
from deadweight.addon.blender.compat import assign_action
from deadweight.addon.data.convert import write_fields
from deadweight.core.model import MuscleGroup, RagdollOverride, SetState, SetStrength, State
from tests import shots

DEATH = 5


def path(scene, armature, part, frames):
    return shots.bones(scene, armature, frames)[:, shots.part(armature, part), :3, 3]


def strength(scene, frame, value, muscles=MuscleGroup.BODY, blend=0.0):
    data.add_event(scene, SetStrength(target="Guard", frame=frame, muscles=muscles, value=value, blend=blend))


def raise_arms(guard):
    """Pose a character that has no action with both arms out level."""
    for side, sign in (("L", 1), ("R", -1)):
        bone = guard.pose.bones[shots.part(guard, f"upper_arm.{side}")]
        swing = bone.vector.rotation_difference((sign, 0, 0)).to_matrix()
        rest = bone.bone.matrix_local.to_3x3()
        bone.matrix_basis = (rest.inverted() @ swing @ rest).to_4x4()


def test_a_keyed_arm_hangs_and_comes_back_wherever_the_playhead_is(scene):
    scene.frame_end = 70
    guard = shots.character(scene, walking=False)
    raise_arms(guard)
    before = shots.bones(scene, guard, [1])[0]
    muscles = data.owner_data(guard).muscles
    for frame, value in {5: 1, 10: 0, 45: 0, 55: 1}.items():
        muscles.left_arm = value
        muscles.keyframe_insert("left_arm", frame=frame)
    results = []
    for playhead in (1, 20):
        scene.frame_set(playhead)
        plan = playback.refresh(scene)
        results.append(shots.bones(scene, guard, [4, 44, 65]))
    early, limp, late = results[0]
    left, right = shots.part(guard, "hand.L"), shots.part(guard, "hand.R")
    assert np.array_equal(*results)
    assert limp[left, 2, 3] < before[left, 2, 3] - 0.4
    assert shots.apart(limp[right], before[right]) < shots.MM
    assert max(shots.apart(early, before), shots.apart(late, before)) < shots.MM
    assert not plan.history.state("Guard", 1.0).ragdoll


def test_a_limp_arm_is_baked_and_a_fall_begins_with_it(scene):
    scene.frame_end = 40
    guard = shots.character(scene, walking=False)
    raise_arms(guard)
    strength(scene, 2, 0, MuscleGroup.RIGHT_ARM)
    shots.kill(scene, guard, 32)
    playback.refresh(scene)
    live = path(scene, guard, "hand.R", range(1, 41))
    assert np.linalg.norm(live[31] - live[30]) < 0.1 < live[0, 2] - live[30, 2]
    api.bake(scene)
    assert np.abs(path(scene, guard, "hand.R", range(1, 41)) - live).max() < shots.MM


def test_a_character_keyed_limp_collapses_alive_and_gets_up_again(scene):
    scene.frame_end = 120
    guard = shots.character(scene, walking=False)
    muscles = data.owner_data(guard).muscles
    for frame, value in {4: 1, 7: 0, 50: 0, 53: 1}.items():
        muscles.body = value
        muscles.keyframe_insert("body", frame=frame)
    history = playback.refresh(scene).history
    assert [(each.type, each.frame) for each in history.events] == [
        ("ragdoll_start", 6),
        ("ragdoll_stop", 52),
    ]
    standing, down, up = path(scene, guard, "head", [1, 50, 120])[:, 2]
    assert down < 0.5
    assert up == pytest.approx(standing, abs=0.02)


@pytest.mark.parametrize("weak", ["L", "R"])
def test_only_the_weak_arm_of_a_stiff_fall_drops(scene, weak):
    scene.frame_end = 16
    guard = shots.character(scene, walking=False, preset="stiff", tipping=0)
    raise_arms(guard)
    shots.kill(scene, guard, DEATH)
    strength(scene, DEATH + 2, 0, MuscleGroup.LEFT_ARM if weak == "L" else MuscleGroup.RIGHT_ARM)
    playback.refresh(scene)
    heights = {side: path(scene, guard, f"hand.{side}", [16])[0, 2] for side in "LR"}
    assert heights.pop(weak) < heights.popitem()[1] - 0.3


@pytest.mark.parametrize(("start", "later"), [(1.0, 0.0), (0.0, 1.0)])
def test_a_state_changes_the_tone_during_a_fall(scene, start, later):
    scene.frame_end = 30
    guard = shots.character(scene, walking=False, preset="stiff", tone=start)
    write_fields(data.owner_data(guard), {"states": {"Other": State(ragdoll=RagdollOverride(tone=later))}})
    shots.kill(scene, guard, DEATH, direction=(0, 1, 0), impulse=40)
    playback.refresh(scene)
    before = shots.joints(scene, guard, range(1, 31))
    data.add_event(scene, SetState(target="Guard", frame=9, state="Other", value=True))
    playback.refresh(scene)
    change = np.abs(shots.joints(scene, guard, range(1, 31)) - before).max((1, 2))
    assert change[:9].max() < shots.MM
    assert change.max() > 0.2


def test_weak_legs_end_the_steps_of_a_stagger(scene):
    scene.frame_end = 28
    guard = shots.character(scene, walking=False)
    data.owner_data(guard).behavior.stagger.enabled = True
    shots.kill(scene, guard, DEATH, direction=(0, 1, 0), impulse=80)
    playback.refresh(scene)
    stepping = path(scene, guard, "pelvis", [26])[0, 2]
    strength(scene, DEATH + 3, 0)
    playback.refresh(scene)
    assert path(scene, guard, "pelvis", [26])[0, 2] < min(0.35, stepping - 0.3)


def test_muscles_play_a_walk_until_a_wall_stops_it(scene):
    scene.frame_end = 90
    guard = shots.character(scene)
    animated = shots.joints(scene, guard, range(DEATH, 35))
    data.owner_data(guard).muscles.aim = "animation"
    shots.kill(scene, guard, DEATH)
    wall = animated[-1, 0, 1] - 0.8
    shots.box(scene, "Wall", (0, wall - 0.2, 1), (4, 0.4, 2))
    playback.refresh(scene)
    played = shots.joints(scene, guard, range(DEATH, 91))
    assert np.linalg.norm(played[: len(animated)] - animated, axis=-1).mean() < 0.04
    assert played[..., 1].min() > wall
    assert played[-1, 0, 2] < 0.5


def test_the_muscles_go_on_aiming_after_the_kept_frames_of_a_lock(scene):
    scene.frame_end = 36
    guard = shots.character(scene)
    animated = shots.joints(scene, guard, [36])
    data.owner_data(guard).muscles.aim = "animation"
    shots.kill(scene, guard, DEATH)
    api.lock_fall(scene, guard, until=18)
    playback.refresh(scene)
    assert np.linalg.norm(shots.joints(scene, guard, [36]) - animated, axis=-1).mean() < 0.05


def test_a_body_settles_into_an_end_pose(scene):
    scene.frame_end = 90
    guard = shots.character(scene, walking=False)
    raise_arms(guard)
    for bone in guard.pose.bones:
        bone.keyframe_insert(
            "rotation_quaternion" if bone.rotation_mode == "QUATERNION" else "rotation_euler"
        )
    muscles = data.owner_data(guard).muscles
    muscles.aim, muscles.action = "pose", guard.animation_data.action
    span = np.linalg.norm(path(scene, guard, "hand.L", [1]) - path(scene, guard, "hand.R", [1]))
    assign_action(guard, None)
    for bone in guard.pose.bones:
        bone.matrix_basis.identity()
    shots.kill(scene, guard, DEATH, direction=(0, 1, 0), impulse=120)
    playback.refresh(scene)
    assert path(scene, guard, "head", [90])[0, 2] < 0.3
    hands = np.linalg.norm(path(scene, guard, "hand.L", [90]) - path(scene, guard, "hand.R", [90]))
    assert hands == pytest.approx(span, abs=0.08)


def test_an_aim_without_an_action_says_so(scene):
    scene.frame_end = DEATH + 2
    guard = shots.character(scene)
    data.owner_data(guard).muscles.aim = "action"
    shots.kill(scene, guard, DEATH)
    assert "The muscles of Guard have no action to aim at" in " ".join(playback.refresh(scene).warnings)


@pytest.mark.slow
def test_a_keyed_death_plays_through_physics_and_meets_a_crate(scene, shared):
    def die(objects=(), **settings):
        rig = {"name": "C", "file": str(shared / "rigs/ual_rigify_def.gltf"), "action": "Idle_Loop"}
        kill = {"frame": DEATH, "type": "kill", "target": "C"}
        plan = {"fps": 24, "frames": [1, 70], "character": [rig | settings], "event": [kill]}
        armature = api.build(plan | {"object": list(objects)})["C"]
        return shots.joints(bpy.context.scene, armature, range(DEATH, 71))

    aimed = {"muscles": {"aim": "action", "action": "Death01"}}
    keyed = die(health={"death": "animation", "clips": {"backward": "Death01"}})
    assert np.linalg.norm(die(**aimed) - keyed, axis=-1).mean() < 0.08
    crate = {"name": "Crate", "size": [1.5, 1.2, 0.5], "location": [0, 1.2, 0.25], "mass": 0}
    on_crate = die([crate], **aimed)
    inside = (np.abs(on_crate - crate["location"]) < np.array(crate["size"]) / 2).all(-1)
    assert not inside.any()
    assert on_crate[-1, :, 2].max() > 0.5 > keyed[-1, :, 2].max()
