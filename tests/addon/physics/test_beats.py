"""Deaths that are directed by beats, poses and reaches."""

import math

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data
from deadweight.addon.playback.plan import planned
from deadweight.core.errors import InputError
from deadweight.core.math.vectors import length
from deadweight.core.model import PassThroughPose
from tests.addon.physics.acting import FROM_BEHIND, HIT, block, die, play
from tests.shots import part

KNEEL = {"performance": {"name": "kneel"}}


def land(**fields):
    return {"type": "land", "target": "Guard", "frame": HIT} | fields


def planned_fall():
    with planned(bpy.context.scene) as shot:
        return shot.plan.directed[0].beats, list(shot.plan.warnings)


def test_the_knees_the_ground_and_the_stillness_come_on_their_frames():
    wanted = {"knees": 34, "ground": 66, "still": 104}
    beats = land(**{f"{name}_frame": frame for name, frame in wanted.items()})
    death = die(character={"performance": {}}, events=[beats], seconds=5.5)
    knees = np.minimum(death["shin.L"], death["shin.R"])[:, 2]
    assert HIT + (knees < 0.12).argmax() == pytest.approx(34, abs=2)
    shoulders = (death["upper_arm.L"] + death["upper_arm.R"])[:, 2] / 2
    assert HIT + (shoulders < 0.3).argmax() == pytest.approx(66, abs=2)
    head = death.track[:, part(death.rig, "head"), :3, :3]
    assert degrees_between(head[108 - HIT], head[-1]) < 4 < 10 < degrees_between(head[92 - HIT], head[-1])
    found, warnings = planned_fall()
    assert found == pytest.approx(wanted | {"hit": HIT}, abs=4)
    assert warnings == []


def test_retiming_leaves_the_landing_place_and_the_speed_of_the_fall_alone():
    soon, late = (
        die(character={"performance": {}}, events=[land(ground_frame=n)], seconds=6) for n in (48, 90)
    )
    assert length(soon["pelvis"][-1] - late["pelvis"][-1]) < 0.1
    speeds = [-np.diff(each["chest"][:, 2]).min() for each in (soon, late)]
    assert speeds[1] == pytest.approx(speeds[0], rel=0.25)


def test_a_beat_that_cannot_be_met_gets_the_nearest_and_a_message():
    die(hit=FROM_BEHIND, character=KNEEL, events=[land(ground_frame=HIT + 5)])
    found, (warning,) = planned_fall()
    assert found["ground"] < HIT + 36
    assert f"lands on frame {found['ground']} and not on {HIT + 5}" in warning


def test_beats_out_of_order_are_refused():
    with pytest.raises(InputError, match="must come after knees_frame"):
        die(events=[land(knees_frame=40, ground_frame=30)])


def test_the_way_to_a_mark_goes_round_a_pillar():
    pillar, mark = block("Pillar", [0.3, 0.3, 2.5], [0, -1.1, 1.25]), [0, -3.2, 0]
    events = [land(position=mark, face="down")]
    death = die(
        {"stagger": {"steps": 8}}, FROM_BEHIND, character=KNEEL, events=events, object=[pillar], seconds=8
    )
    assert length((death["pelvis"][-1] - mark)[:2]) < 0.25
    assert length((death["pelvis"] - pillar["location"])[:, :2]).min() > 0.4


def test_a_hand_is_on_its_object_for_as_long_as_it_is_asked():
    ledge = {"name": "Ledge", "shape": "empty", "location": [0.4, -0.45, 1.0]}
    reach = {"type": "reach", "target": "Guard", "frame": 24, "hitbox": "hand.L", "object": "Ledge"}
    death = die(hit=FROM_BEHIND, character=KNEEL, events=[reach], object=[ledge], seconds=5)
    gaps = length(death["hand.L"] - ledge["location"])
    assert gaps[24 - HIT : 38 - HIT].max() < 0.15 < gaps[-1]


def bend(death, frame, inner, outer):
    """One bone's turn against another's."""
    first, second = (death.track[frame - HIT, part(death.rig, name), :3, :3] for name in (inner, outer))
    return first.T @ second


def degrees_between(first, second):
    return math.degrees(math.acos(min((np.trace(first.T @ second) - 1) / 2, 1)))


def key_pose(rig, track_row, changes, *, level=False):
    """An action with one frame of the fall, and these bones turned about their own X or the vertical."""
    own = rig.animation_data.action
    rig.animation_data.action = action = bpy.data.actions.new("Pose")
    world = dict(zip((bone.name for bone in rig.pose.bones), track_row, strict=True))
    for bone in (bone for bone in rig.pose.bones if bone.parent):
        rest = np.array(bone.parent.bone.matrix_local.inverted() @ bone.bone.matrix_local)
        basis = np.linalg.inv(world[bone.parent.name] @ rest) @ world[bone.name]
        bone.rotation_mode, bone.matrix_basis = bone.rotation_mode, basis.T.tolist()
        axis = world[bone.name][2, :3].tolist() if level else "X"
        turn = bone.matrix_basis.Rotation(math.radians(changes.get(bone.name, 0)), 4, axis)
        bone.matrix_basis = bone.matrix_basis @ turn
        bone.keyframe_insert(
            "rotation_quaternion" if bone.rotation_mode == "QUATERNION" else "rotation_euler", frame=7
        )
    rig.animation_data.action = own
    return action


@pytest.mark.parametrize("frame", [34, 90], ids=["on the knees", "at the end"])
def test_a_key_pose_is_met_by_each_joint(frame):
    plain = die(hit=FROM_BEHIND, character=KNEEL, seconds=6.5)
    changes = {"forearm.L": 45, "head": 0 if frame > 60 else -30}
    # On the ground the forearm stays level, since a hand that ends in the air drops.
    action = key_pose(plain.rig, plain.track[frame - HIT], changes, level=frame > 60)
    data.add_event(
        bpy.context.scene, PassThroughPose(target="Guard", frame=frame, action=action.name, action_frame=7)
    )
    posed, joints = play(plain.rig), [("upper_arm.L", "forearm.L"), ("chest", "head"), ("thigh.R", "shin.R")]
    for inner, outer in joints:
        change = degrees_between(bend(plain, frame, inner, outer), bend(posed, frame, inner, outer))
        assert change == pytest.approx(abs(changes.get(outer, 0)), abs=10)
    assert np.allclose(plain.track[:12], posed.track[:12], atol=1e-3)
    assert posed.track[:, 1:, 2, 3].min() > -0.02
    if frame > 60:
        last = bpy.context.scene.frame_end
        assert degrees_between(*(bend(posed, each, *joints[0]) for each in (frame, last))) < 10
    api.bake(bpy.context.scene)
    assert np.allclose(play(plain.rig).track, posed.track, atol=1e-3)
