"""A held object leaves the hand on the performance's cue, or at an event."""

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import playback
from deadweight.core.performance.key_poses import built_in
from tests import shots

SWORD = {"name": "Sword", "size": [0.04, 0.7, 0.04], "parent": "C", "bone": "hand.R"}
KILL = {"frame": 2, "type": "kill", "target": "C", "hitbox": "chest", "direction": [0, -1, 0], "impulse": 40}
KNEELS = {"performance": {"name": "kneel"}, "ragdoll": {"drop": ["Sword"], "mass": 75}}


def drop(frame):
    return {"frame": frame, "type": "drop", "target": "C", "object": "Sword"}


def build(character, *events, last=40, objects=(SWORD,)):
    character = {"name": "C", "action": "Idle"} | character
    scenario = {"frames": [1, last], "character": [character], "object": list(objects), "event": list(events)}
    return api.build(scenario)["C"]


def flight(armature):
    """The sword's matrix on each frame from the first, and the last frame on which it is in the hand."""
    scene, poses, held = bpy.context.scene, [], []
    for frame in range(1, scene.frame_end + 1):
        scene.frame_set(frame)
        poses.append(np.array(bpy.data.objects["Sword"].matrix_world))
        held.append(np.linalg.inv(armature.matrix_world @ armature.pose.bones["hand.R"].matrix) @ poses[-1])
    is_held = np.abs(np.array(held) - held[0]).max((1, 2)) < 1e-3
    return np.array(poses), int(np.logical_and.accumulate(is_held).sum())


def test_a_weapon_is_held_until_the_cue_and_does_not_change_the_death():
    frames = range(2, 50, 4)
    unarmed = build(KNEELS | {"ragdoll": {"mass": 75}}, KILL, last=50, objects=())
    plain = shots.bones(bpy.context.scene, unarmed, frames)
    armed = build(KNEELS, KILL, last=50)
    assert shots.apart(shots.bones(bpy.context.scene, armed, frames), plain) < shots.MM
    poses, last_held = flight(armed)
    assert 2 < last_held - 2 == pytest.approx(24 * built_in("kneel").cues["drop"], abs=3)
    assert -0.01 < poses[-1, 2, 3] < 0.1
    assert np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1).max() * 24 < 6

    api.lock_fall(bpy.context.scene, armed)
    assert flight(armed)[1] == last_held


def test_a_drop_event_lets_go_with_the_speed_and_spin_of_a_living_hand():
    armature = build({"action": "Walk"}, drop(17))
    poses, last_held = flight(armature)
    assert last_held == 17
    before, after = np.diff(poses[15:18, :2, 3], axis=0) * 24
    assert np.linalg.norm(before) > 0.5 and after == pytest.approx(before, abs=0.3)
    turns = poses[16:18, :3, :3] @ np.linalg.inv(poses[15:17, :3, :3])
    assert np.abs(turns[1] - turns[0]).max() < 0.5 * np.abs(turns[0] - np.eye(3)).max()
    assert poses[-1, 2, 3] < 0.1


def test_a_drop_event_after_death_takes_the_place_of_the_cue():
    assert flight(build(KNEELS, KILL, drop(33)))[1] == 33


def test_dropping_what_is_not_held_gives_a_warning():
    build({}, drop(3), last=5, objects=[{"name": "Sword", "size": [0.1] * 3, "location": [2, 0, 1]}])
    assert any("cannot drop 'Sword'" in each for each in playback.refresh(bpy.context.scene).warnings)
