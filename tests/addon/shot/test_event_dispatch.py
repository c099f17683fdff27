import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from deadweight import api
from deadweight.addon import data
from deadweight.addon.blender.compat import assign_action, new_action
from deadweight.core.model import RespawnNow
from tests.staging import IDLE, build, event, logged, position, rendered, shot

WALKER = {"name": "C"}
STANDS = {"health": {"death": "none"}}
PUSH = {"direction": [0, 1, 0], "impulse": 60}


def lean(armature, name, degrees, frames=8):
    """An action in which the whole body tips forwards."""
    own = armature.animation_data.action
    action = new_action(name, armature)
    root = armature.pose.bones["root"]
    axis = root.bone.matrix_local.to_quaternion().inverted() @ Quaternion((1, 0, 0), 1).axis
    for frame, angle in ((1, 0), (frames, degrees)):
        root.rotation_quaternion = Quaternion(axis, np.radians(angle))
        root.keyframe_insert("rotation_quaternion", frame=frame)
    root.rotation_quaternion = Quaternion()
    assign_action(armature, own)
    return action


def tilt(frame):
    """How far the head is ahead of the pelvis."""
    return (position("C", frame, "pelvis") - position("C", frame, "head"))[1]


def with_clips(*events, last=20):
    armature = build(*events, last=last)["C"]
    health = data.owner_data(armature).health
    health.clips.forward, health.clips.backward = lean(armature, "Forward", 85), lean(armature, "Back", -85)
    health.death = "animation"
    return health


@pytest.mark.parametrize(("way", "action", "sign"), [(1, "Back", -1), (-1, "Forward", 1)])
def test_the_death_clip_is_chosen_by_the_side_of_the_hit_and_held(way, action, sign):
    with_clips(event("kill", 3, "C", direction=[0, way, 0]))
    assert [each.action for each in logged("death_clip")] == [action]
    assert abs(tilt(3)) < 0.1 < 0.4 < sign * tilt(20)
    assert not logged("ragdoll_start")


def test_a_death_clip_hands_over_to_the_ragdoll_without_a_jump():
    health = with_clips(event("kill", 3, "C"), last=40)
    clip = position("C", 8, "head")
    health.clips.ragdoll_after = 5 / 24
    assert [each.frame for each in logged("ragdoll_start")] == [8]
    assert position("C", 8, "head") == pytest.approx(clip, abs=1e-3)
    assert position("C", 40, "head")[2] < 0.5


@pytest.mark.slow
def test_a_revive_rises_from_a_death_clip():
    with_clips(event("kill", 2, "C"), event("revive", 15, "C"), last=60)
    heights = [position("C", frame, "head")[2] for frame in (15, 16, 60)]
    assert max(heights[:2]) < 0.6 < 1.4 < heights[2]


def test_a_paid_activity_plays_its_action_and_a_refused_one_does_not():
    dodger = IDLE | {"attributes": {"Wind": {"max": 10}}, "activities": {"Bow": {"costs": {"Wind": 10}}}}
    events = (event("start_activity", frame, "C", activity="Bow") for frame in (2, 25))
    armature = build(*events, last=40, character=[dodger])["C"]
    data.owner_data(armature).activities["Bow"].action = lean(armature, "Bow", 40)
    assert tilt(9) > 0.3 > 0.1 > max(abs(tilt(20)), abs(tilt(32)))


def test_a_held_activity_keeps_its_last_pose_until_it_is_stopped():
    events = event("start_activity", 2, "C", activity="Bow"), event("stop_activity", 25, "C", activity="Bow")
    armature = build(*events, last=40, character=[IDLE | {"activities": {"Bow": {"hold": True}}}])["C"]
    data.owner_data(armature).activities["Bow"].action = lean(armature, "Bow", 40)
    assert min(tilt(25), tilt(26)) > 0.3 > 0.1 > abs(tilt(36))


def test_a_cyclic_action_that_a_scenario_names_repeats_and_travels():
    walks = IDLE | {"activities": {"Go": {"hold": True, "action": "Walk"}}}
    built = build(
        event("start_activity", 2, "D", activity="Go"), last=80, character=[IDLE, walks | {"name": "D"}]
    )
    action = data.owner_data(built["D"]).activities["Go"].action
    assert action.name == "Walk.001"
    once = -position("D", 80, "pelvis")[1]
    action.use_frame_range = action.use_cyclic = True
    logged()
    assert -position("D", 80, "pelvis")[1] > 2.5 * once > 2


def test_an_emptied_attribute_makes_its_owner_step_backwards():
    tired = IDLE | {"attributes": {"Poise": {"reaction": "stagger"}}}
    armature = build(last=40, character=[tired])["C"]
    before = position(armature, 40, "head")
    api.script(bpy.context.scene).attributes("C", 4 / 24).take("Poise", 100)
    moved = position(armature, 40, "head") - before
    assert moved[1] > 0.4
    assert abs(moved[2]) < 1e-3


@pytest.mark.parametrize(("place", "frame"), [("start", 1), ("in_place", 39)])
def test_a_walker_respawns_at_its_place_and_walks_on(place, frame):
    mortal = WALKER | {"respawn": {"min_delay": 1, "max_delay": 1, "place": place}}
    build(event("kill", 16, "C"), last=52, character=[mortal])
    back = position("C", 40, "pelvis")
    assert back[:2] == pytest.approx(position("C", frame, "pelvis")[:2], abs=0.2)
    assert back[2] == pytest.approx(position("C", 1, "pelvis")[2], abs=0.06)
    assert np.linalg.norm(position("C", 52, "pelvis") - back) > 0.4


def test_a_respawn_on_the_spot_leaves_the_animation_alone():
    armature = build(event("kill", 2, "C"), event("respawn", 9, "C"), character=[IDLE | STANDS])["C"]
    assert not any(bone.constraints for bone in armature.pose.bones)


def test_the_ragdoll_takes_its_settings_from_the_state_in_force():
    states = {"Death": {"ragdoll": {"mass": 300, "start_delay": 0.25}}}
    build(event("kill", 2, "C", **PUSH), character=[IDLE | {"ragdoll": {"mass": 60}, "states": states}])
    before, after = (api.snapshot(bpy.context.scene, frame)["characters"]["C"] for frame in (7, 8))
    assert (before["ragdoll"], after["ragdoll"]) == (False, True)
    masses = [sum(body["mass"] for body in each["bodies"].values()) for each in (before, after)]
    assert masses == pytest.approx([60, 300])


@pytest.mark.parametrize("down_first", [False, True])
def test_a_body_that_death_moves_to_another_layer_sinks_through_what_is_not_on_it(down_first):
    mortal = IDLE | {"location": [0, 0, 1], "health": {"aftermath": {"layer": 2}}}
    table = {"name": "Table", "size": [6, 6, 0.1], "location": [0, 0, 0.95], "mass": 0}
    events = [event("knockdown", 1, "C")] * down_first + [event("kill", 24, "C")]
    build(*events, last=50, character=[mortal], object=[table], scene={"ground": 0})
    bpy.data.objects["Table"].rigid_body.collision_collections = [True] + [False] * 19
    assert position("C", 24, "pelvis")[2] > 1 > 0.7 > position("C", 50, "pelvis")[2]


def test_a_dropped_object_falls_stays_seen_and_returns_with_a_respawn():
    sword = {"name": "Sword", "size": [0.05, 0.5, 0.05], "parent": "C", "bone": "hand.R"}
    mortal = IDLE | {
        "ragdoll": {"drop": ["Sword"]},
        "health": {"death": "none", "aftermath": {"deactivate_after": 0.5}},
    }
    build(event("kill", 2, "C"), event("respawn", 30, "C"), last=32, character=[mortal], object=[sword])
    assert position("Sword", 29)[2] < 0.3 < 0.7 < position("Sword", 30)[2]
    assert rendered(29) == {"Floor", "Sword"}


def crate(**settings):
    return {"name": "Crate", "mass": 10} | settings


def test_an_accepted_hit_pushes_a_prop_and_a_refused_one_does_not():
    props = [crate(), crate(name="Safe", location=[2, 0, 0], health={"invincible": True})]
    hits = [event("damage", 3, name, amount=1, direction=[0, 1, 0], impulse=30) for name in ("Crate", "Safe")]
    build(*hits, character=[], prop=props, last=20)
    assert position("Crate", 20)[1] > 0.3
    assert position("Safe", 20)[:2] == pytest.approx((2, 0), abs=0.01)


def test_a_broken_crate_gives_no_more_cover_and_drops_what_lay_on_it():
    breaks = crate(location=[0, -2, 0], size=[1, 1, 1.5], health={"aftermath": {"deactivate_after": 0}})
    lid = {"name": "Lid", "size": [0.4] * 3, "location": [0, -2, 1.7], "mass": 2}
    build(shot(5, amount=100), shot(6), prop=[breaks], object=[lid], last=30)
    assert [each.target for each in logged("shot")] == ["Crate", "C"]
    assert position("Lid", 5)[2] > 1.6 > 0.3 > position("Lid", 30)[2]


@pytest.mark.parametrize("mass", [10, 0])
def test_a_prop_respawns_at_a_spawn_point_and_can_be_hit_there(mass):
    returns = crate(mass=mass, respawn={"min_delay": 0.25, "max_delay": 0.25, "place": "spawn_point"})
    returns["health"] = {"aftermath": {"deactivate_after": 0}}
    events = event("kill", 2, "Crate"), shot(10, 0.3, position=[4, -5, 0.3])
    build(*events, character=[], prop=[returns], spawn_point=[{"position": [4, 0, 0]}])
    assert "Crate" not in rendered(7)
    assert "Crate" in rendered(8)
    assert position("Crate", 12) == pytest.approx((4, 0, 0.3), abs=0.01)
    assert logged("shot")[0].target == "Crate"


def test_a_pushed_prop_respawns_at_its_start():
    events = event("kill", 2, "Crate", **PUSH), event("respawn", 15, "Crate")
    build(*events, character=[], prop=[crate()], last=20)
    assert position("Crate", 14)[1] > 1
    assert position("Crate", 20) == pytest.approx((0, 0, 0.3), abs=0.01)


def test_a_removed_object_is_gone_for_good():
    door = {"name": "Door", "size": [2, 0.1, 3], "location": [0, -1, 1.5], "mass": 0}
    lock = {"name": "Lock", "location": [4, 0, 0], "mass": 0, "health": {"aftermath": {"remove": ["Door"]}}}
    build(shot(2), event("kill", 3, "Lock"), event("respawn", 4, "Lock"), shot(5), prop=[lock], object=[door])
    assert [each.target for each in logged("shot")] == ["", "C"]
    assert ["Door" in rendered(frame) for frame in (2, 3, 12)] == [True, False, False]


def test_a_dead_props_layer_lets_things_through_and_a_respawn_restores_it():
    table = crate(mass=0, size=[2, 2, 1], health={"aftermath": {"layer": 2}})
    cup = {"name": "Cup", "size": [0.2] * 3, "location": [0, 0, 1.1], "mass": 1}
    build(event("kill", 5, "Crate"), character=[], prop=[table], object=[cup], last=24)
    assert position("Cup", 5)[2] > 1 > 0.2 > position("Cup", 24)[2]
    data.add_event(bpy.context.scene, RespawnNow(target="Crate", frame=5))
    assert position("Cup", 24)[2] > 1


def test_what_hangs_from_a_prop_by_a_joint_falls_when_the_prop_goes():
    post = crate(size=[0.4, 0.4, 2], mass=500, health={"aftermath": {"deactivate_after": 0}})
    sign = {"name": "Sign", "size": [0.3] * 3, "location": [0.4, 0, 1.8], "mass": 1}
    build(event("kill", 10, "Crate"), character=[], prop=[post], object=[sign], last=34)
    bpy.ops.object.empty_add(location=(0.2, 0, 1.8))
    bpy.ops.rigidbody.constraint_add(type="FIXED")
    joint = bpy.context.object.rigid_body_constraint
    joint.object1, joint.object2 = bpy.data.objects["Crate"], bpy.data.objects["Sign"]
    assert position("Sign", 10)[2] > 1.7 > 0.4 > position("Sign", 34)[2]


@pytest.mark.parametrize(("layer", "is_moved"), [(0, False), (1, True)])
def test_a_walker_disturbs_things_only_on_an_animated_layer(layer, is_moved):
    can = {"name": "Can", "size": [0.5] * 3, "location": [0, -1, 0.25], "mass": 2}
    build(character=[WALKER | {"ragdoll": {"animated_layer": layer}}], object=[can], last=36)
    assert (np.linalg.norm(position("Can", 36) - (0, -1, 0.25)) > 0.1) == is_moved


def test_a_prop_that_falls_by_itself_is_seen_where_a_shot_meets_it_on_any_frame():
    build(shot(24, 0.3), character=[], prop=[crate(location=[0, 0, 2])], scene={"ground": 0}, last=24)
    assert position("Crate", 24)[2] == pytest.approx(0.3, abs=0.05)
    assert logged("shot")[0].target == "Crate"
