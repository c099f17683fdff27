"""A body that a character holds stays out of him, and a hold gives way before it throws anything."""

import bpy
import numpy as np
import pytest

from deadweight.addon import playback
from tests.staging import IDLE, body_poses, build, event, fastest, key, overlaps, path, position

OTHER = {"name": "Other", "action": "Idle"}
WALKER = {"name": "Other", "action": "Walk"}


def fastest_part(frames):
    ((_, poses),) = body_poses("C")
    return max(fastest(track) for track in poses[frames, :, :3, 3].swapaxes(0, 1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "way", "start", "frame"),
    [("hand.L", -1, [0.55, 0.6, 0], 30), ("foot.L", 1, [0.5, 1.6, 0], 36), ("chest", -1, [0.65, 0.6, 0], 30)],
)
def test_a_walker_neither_steps_through_the_body_that_he_drags_nor_kicks_it_away(part, way, start, frame):
    kill = event("kill", 10 if way < 0 else 2, "C", hitbox="chest", direction=[0, way, 0], impulse=60)
    grab = event("grab", frame, "C", hitbox=part, object="Other", bone="hand.R", blend=0.6)
    build(kill, grab, character=[IDLE, WALKER | {"location": start}], last=96)
    ((_, poses),) = body_poses("Other")
    legs = poses[:, :, 2, 3].mean(0).argsort()[:6]
    assert overlaps("C", "Other")[50:, :, legs].max() < 0.06
    assert fastest_part(slice(50, None)) < 9
    assert position("C", 96, "pelvis")[1] < -2


@pytest.mark.slow
@pytest.mark.parametrize("by_empty", [False, True])
def test_a_body_is_carried_on_a_shoulder_and_not_inside_it(by_empty):
    grip = {"name": "Grip", "shape": "empty", "parent": "Other", "bone": "upper_arm.R"}
    holder = {"object": "Grip"} if by_empty else {"object": "Other", "bone": "upper_arm.R"}
    facing = IDLE | {"location": [-0.2, -0.9, 0], "rotation": [0, 0, 180]}
    lift = event("grab", 2, "C", hitbox="pelvis", blend=0.7, **holder)
    build(event("kill", 2, "C"), lift, character=[facing, WALKER], object=[grip], last=60)
    assert overlaps("C", "Other")[24:].max() < 0.04
    assert fastest_part(slice(40, None)) < 5
    above = position("C", 60, "pelvis") - position("Other", 60, "upper_arm.R")
    assert above[2] > 0
    assert np.linalg.norm(above) < 0.4


@pytest.mark.slow
def test_two_holders_who_part_do_not_shoot_the_body_off():
    away = WALKER | {"name": "Second", "rotation": [0, 0, 180], "location": [0, 0.2, 0]}
    grabs = [
        event("grab", 2, "C", hitbox=hand, object=name, bone="hand.R", blend=0.3)
        for name, hand in (("Other", "hand.L"), ("Second", "hand.R"))
    ]
    cast = [IDLE | {"rotation": [0, 0, -90]}, WALKER | {"location": [0.3, -0.5, 0]}, away]
    build(event("kill", 2, "C"), *grabs, character=cast, last=48)
    assert "cannot keep up" in " ".join(playback.refresh(bpy.context.scene).warnings)
    assert fastest(path("C", range(12, 49))) < 6


def test_a_grab_between_two_fallen_bodies_throws_neither():
    kills = [event("kill", 1, name, direction=[0, 1, 0], impulse=80) for name in ("C", "Other")]
    grab = event("grab", 30, "C", hitbox="pelvis", object="Other", bone="hand.R")
    build(*kills, grab, character=[IDLE, OTHER | {"location": [1.2, 0, 0]}], last=66)
    for name in ("C", "Other"):
        track = path(name, range(30, 67))
        assert fastest(track) < 3
        assert track[:, 2].max() < 0.4
    assert np.linalg.norm(position("C", 66, "pelvis") - position("Other", 66, "hand.R")) < 0.25


@pytest.mark.slow
def test_two_fallen_bodies_that_hold_each_other_come_to_rest_apart():
    kills = [event("kill", 1, name, direction=[0, 1, 0], impulse=80) for name in ("C", "Other")]
    grabs = [
        event("grab", 24, "C", hitbox="pelvis", object="Other", bone="hand.L"),
        event("grab", 36, "Other", hitbox="pelvis", object="C", bone="chest"),
    ]
    build(*kills, *grabs, character=[IDLE, OTHER | {"location": [1, 0, 0]}], last=84)
    assert fastest_part(slice(24, None)) < 6
    assert overlaps("C", "Other")[:, 0, 0].max() < 0.04


@pytest.mark.slow
def test_what_a_holder_does_later_changes_no_earlier_frame():
    grab = event("grab", 2, "C", hitbox="hand.L", object="Other", bone="hand.R", blend=0.5)
    rigs = build(event("kill", 2, "C"), grab, character=[IDLE, OTHER | {"location": [0.7, 0, 0]}], last=72)
    rigs["Other"].animation_data_clear()
    playback.refresh(bpy.context.scene)
    before = path("C", range(1, 41))
    thigh = rigs["Other"].pose.bones["thigh.R"]
    for frame, shift in ((1, 0), (60, 0), (66, 0.5)):
        thigh.location.z = shift
        thigh.keyframe_insert("location", frame=frame)
    assert np.array_equal(path("C", range(1, 41)), before)
    assert np.linalg.norm(position("Other", 66, "foot.R") - position("Other", 60, "foot.R")) > 0.4


@pytest.mark.slow
def test_a_solid_character_who_creeps_along_still_pushes_a_sleeping_body():
    solid = OTHER | {"location": [0.6, 0.9, 0], "ragdoll": {"animated_layer": 1}}
    kill = event("kill", 1, "C", hitbox="chest", direction=[0, 1, 0], impulse=80)
    rigs = build(kill, character=[IDLE, solid], last=240)
    rigs["Other"].animation_data_clear()
    key(rigs["Other"], "location", {60: 0, 240: -0.55}, index=0)
    assert overlaps("C", "Other")[60:].max() < 0.05
    assert position("C", 240, "pelvis")[0] < position("C", 60, "pelvis")[0] - 0.05


def test_a_grab_breaks_before_it_throws_the_body():
    grip = {"name": "Grip", "shape": "empty", "location": [0.3, 0, 1]}
    build(
        event("kill", 1, "C"), event("grab", 1, "C", hitbox="hand.L", object="Grip"), object=[grip], last=24
    )
    key(bpy.data.objects["Grip"], "location", {16: 0.3, 18: 6}, index=0)
    assert "On frame 17, 'Grip' jerks harder" in " ".join(playback.refresh(bpy.context.scene).warnings)
    assert fastest(path("C", range(15, 25))) < 3


def test_a_holder_who_is_blown_away_loses_his_grip():
    falls = [event("knockdown", 1, name, direction=[0, 1, 0], impulse=80) for name in ("C", "Other")]
    grab = event("grab", 16, "C", hitbox="hand.L", object="Other", bone="hand.R", blend=0.4)
    blow = event("knockdown", 30, "Other", hitbox="pelvis", direction=[1, 0, 0.5], impulse=900)
    build(*falls, grab, blow, character=[IDLE, OTHER | {"location": [1, 0, 0]}], last=38)
    assert fastest(path("C", range(30, 39))) < 2 < 10 < fastest(path("Other", range(30, 39)))


def test_a_dying_man_slides_down_a_living_one_and_not_through_him():
    hold = event("grab", 2, "C", hitbox="hand.L", object="Other", bone="chest", blend=0.5, slide=0.8)
    facing = OTHER | {"rotation": [0, 0, 180], "location": [0, -0.6, 0]}
    build(event("kill", 2, "C", direction=[0, -1, 0], impulse=20), hold, character=[IDLE, facing], last=40)
    heights = path("C", [16, 28, 40], "hand.L")[:, 2]
    assert np.diff(heights) == pytest.approx([-0.4, -0.4], abs=0.08)
    assert np.linalg.norm(path("C", range(2, 41), "chest")[:, :2] - (0, -0.6), axis=1).min() > 0.13
