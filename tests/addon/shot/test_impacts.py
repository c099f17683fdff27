"""Moving things and other bodies strike the living, and riders stay with their mounts."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from deadweight import api
from deadweight.addon import data
from deadweight.addon.animation.sampling import remembered_bones, sample_bones
from deadweight.addon.export.parts import carried_meshes
from tests import shots
from tests.staging import IDLE, body_poses, build, event, fastest, key, logged, overlaps, path, position

MAN = IDLE | {"impacts": True, "ragdoll": {"mass": 75}}
OTHER = {"name": "Other", "action": "Idle"}


def thing(speed, size=(2, 1.8, 0.7), height=0.6, **more):
    """It reaches whoever stands at the origin after a fifth of a second or so."""
    place = [-size[0] / 2 - 0.25 - 0.2 * speed, 0, height]
    return {"name": "Thing", "size": size, "location": place, "mass": 0, "velocity": [speed, 0, 0]} | more


def kinds():
    return {each.type for each in logged("impact", "stagger", "knockdown", "death")}


@pytest.mark.parametrize(
    ("speed", "outcome"),
    [
        (0.5, set()),
        (1.5, {"impact", "stagger"}),
        (3, {"impact", "knockdown"}),
        (8, {"impact", "knockdown"}),
        (20, {"impact", "death"}),
    ],
)
def test_a_car_upsets_by_its_speed(speed, outcome):
    build(character=[MAN], object=[thing(speed)], last=11)
    assert kinds() - ({"stagger"} - outcome) == outcome
    if outcome:
        hit = logged("impact")[0]
        assert (hit.attacker, hit.speed) == ("Thing", pytest.approx(speed, rel=0.15))
        assert 4 <= hit.frame <= 9
        assert 0.3 * speed < fastest(path("C", range(1, 12))) < 1.3 * speed + 1


def test_a_slow_car_that_goes_on_runs_him_down():
    build(character=[MAN], object=[thing(1.6)], last=36)
    assert logged("stagger")[0].frame < logged("knockdown")[0].frame


@pytest.mark.parametrize(
    ("size", "height", "is_lifted"),
    [((4, 1.8, 0.7), 0.6, True), ((4, 2, 2.4), 1.5, False), ((1, 1, 0.2), 0.15, False)],
)
def test_only_a_bonnet_lifts_him(size, height, is_lifted):
    build(character=[MAN], object=[thing(8, size, height)], last=6)
    assert (logged("impact")[-1].lift > 0) == is_lifted


def test_he_slides_up_the_bonnet():
    build(character=[MAN], object=[thing(8, (4, 1.8, 0.7))], last=22)
    behind, _, above = position("Thing", 22) + np.array([2, 0, 0.35]) - position("C", 22, "pelvis")
    assert behind > 0.4
    assert above < 0


def test_a_keyed_beam_does_not_pass_through_one_who_stays_up():
    build(character=[MAN], object=[thing(6, (0.1, 3, 0.1), 1.35)], last=8)
    assert "knockdown" in kinds()


@pytest.mark.parametrize("fps", [12, 60])
def test_the_frame_rate_does_not_change_an_impact(fps):
    build(character=[MAN], object=[thing(8)], last=fps // 2, fps=fps)
    assert logged("knockdown")[0].time == pytest.approx(0.22, abs=0.04 + 1 / fps)
    assert sum(each.health_damage for each in logged("damage")) == pytest.approx(60, abs=5)


@pytest.mark.parametrize("metre", [100, 0.1])
def test_the_unit_scale_does_not_change_an_impact(scene, metre):
    scene.unit_settings.scale_length, scene.frame_end = 1 / metre, 10
    guard = shots.character(scene, walking=False)
    data.owner_data(guard).impacts.enabled = True
    car = shots.box(scene, "Car", (0, 0, 0.6 * metre), np.multiply((2, 1.8, 0.7), metre))
    car.rigid_body.kinematic = True
    key(car, "location", {1: -2.5 * metre, 25: 5.5 * metre}, index=0)
    hit = logged("impact")[-1]
    assert hit.speed == pytest.approx(8, abs=0.1)
    assert np.divide(hit.position, metre) == pytest.approx((-0.15, 0, 0.75), abs=0.25)
    assert sum(each.health_damage for each in logged("damage")) == pytest.approx(60, abs=5)
    assert position(guard, 10, "pelvis")[0] / metre == pytest.approx(1.1, abs=0.4)


def test_a_thrown_body_gives_no_more_than_its_momentum():
    throw = event("kill", 2, "Other", hitbox="chest", direction=[0, 1, 0.1], impulse=280)
    build(throw, character=[MAN, OTHER | {"location": [0, -0.9, 0]}], last=6)
    assert 120 < np.linalg.norm(logged("impact")[-1].impulse) < 280


@pytest.mark.slow
def test_he_gets_up_from_under_a_body_unhurt():
    down = event("knockdown", 1, "C", hitbox="chest", direction=[0, 1, 0], impulse=90, duration=2)
    dead = event("kill", 20, "Other", hitbox="chest", direction=[1, 0, 0], impulse=70)
    build(down, dead, character=[MAN, OTHER | {"location": [-0.8, 1, 0]}], last=84)
    assert not logged("impact", "stagger")
    assert fastest(path("Other", range(49, 85), "chest")) < 4


def test_twins_that_are_sampled_once_keep_their_own_differences():
    rigs = build(character=[{"name": name, "location": [x, 0, 0]} for x, name in enumerate("ABCD")], last=60)
    key(rigs["C"], "location", {1: 0, 60: 1})
    rigs["D"].pose.bones["head"].keyframe_insert("rotation_quaternion", frame=5.5)
    scene, frames = bpy.context.scene, tuple(range(1, 61))
    for rig in rigs.values():
        assert np.array_equal(remembered_bones(scene, rig, frames), sample_bones(scene, rig, frames))


@pytest.mark.parametrize("impulse", [220, 400])
def test_a_hard_hit_to_the_head_turns_no_somersault(impulse):
    build(event("kill", 1, "C", hitbox="head", direction=[0, 1, 0], impulse=impulse), last=9)
    frames = range(1, 9)  # until he lands
    assert (path("C", frames) - path("C", frames, "head"))[:, 2].max() < 0.15


def test_without_impacts_a_car_does_nothing():
    build(object=[thing(8)])
    assert not kinds()


def test_one_who_cannot_be_hurt_is_still_thrown_and_stays_down_while_he_tumbles():
    man = MAN | {"health": {"invincible": True}, "behavior": {"stagger": {"knockdown_time": 0.3}}}
    build(character=[man], object=[thing(12)], last=20)
    assert kinds() == {"impact", "knockdown"}
    assert not logged("damage", "ragdoll_stop")


def test_a_fast_thin_pole_does_not_tunnel_and_hits_the_part_in_its_way():
    build(character=[MAN], object=[thing(100, (0.01, 2, 0.01), 1.68)], last=8)
    (hit,) = logged("damage")
    assert (hit.hitbox, hit.kind, hit.direction[0]) == ("head", "impact", pytest.approx(1, abs=0.01))


def test_a_simulated_crate_strikes_with_its_own_mass_and_is_stopped():
    build(character=[MAN], object=[thing(6, (0.4, 0.4, 0.4), 1.35, mass=15)], last=14)
    assert kinds() == {"impact", "stagger"}
    assert logged("impact")[-1].impulse[0] == pytest.approx(6 * 12.5, rel=0.3)
    assert position("Thing", 14)[0] < position("C", 14, "chest")[0]


@pytest.mark.parametrize(("mass", "outcome"), [(2, set()), (60, {"knockdown"})])
def test_a_crate_that_drops_on_his_head_fells_him_by_its_weight(mass, outcome):
    crate = {"name": "Thing", "size": [0.6] * 3, "location": [0, 0, 4], "mass": mass}
    build(character=[MAN], object=[crate], last=18)
    assert kinds() - {"stagger"} == {"impact"} | outcome


@pytest.mark.slow
@pytest.mark.parametrize(("gap", "impulse"), [(0.5, 400), (0.7, 350), (0.9, 600)])
def test_one_who_has_no_room_to_step_takes_the_next_with_him(gap, impulse):
    row = [
        MAN | {"name": f"C{index}", "location": [0.03 * (index % 2), gap * index, 0]} for index in range(4)
    ]
    throw = event("kill", 2, "Other", hitbox="spine", direction=[0, 1, 0.3], impulse=impulse)
    build(throw, character=[*row, OTHER | {"location": [0, -1.2, 0]}], last=24)
    assert {each.target for each in logged("knockdown")} >= {"C0", "C1", "C2"}
    assert "C3" in {each.target for each in logged("knockdown", "stagger")}


@pytest.mark.slow
def test_a_heap_gets_up_from_the_top_and_stands_apart():
    cast = [MAN, MAN | {"name": "Next", "location": [0, 0.5, 0]}, OTHER | {"location": [0, -1.2, 0]}]
    build(
        event("kill", 2, "Other", hitbox="spine", direction=[0, 1, 0.3], impulse=450),
        character=cast,
        last=170,
    )
    first, second = logged("ragdoll_stop")
    assert second.frame - first.frame > 10
    depths = overlaps("C", "Next")
    assert depths[first.frame :, 0, 0].max() < 0.05
    assert depths[-1].max() < 0.03


@pytest.mark.slow
def test_one_who_lies_on_a_corpse_does_not_stand_up_in_it():
    down = event("knockdown", 1, "C", hitbox="chest", direction=[0, 1, 0], impulse=110, duration=2)
    dead = event("kill", 1, "Other", hitbox="chest", direction=[0, 1, 0], impulse=60)
    build(down, dead, character=[IDLE, OTHER | {"location": [0.1, 0.5, 0]}], last=104)
    assert overlaps("C", "Other")[80:].max() < 0.05


def test_what_he_holds_stands_on_or_ignores_does_not_count():
    held = {"name": "Club", "parent": "C", "bone": "hand.R", "size": [0.6, 0.1, 0.1], "mass": 0}
    belt = {"name": "Belt", "size": [9, 9, 0.2], "location": [0, 0, -0.09], "mass": 0, "velocity": [3, 0, 0]}
    man = MAN | {"action": "Walk", "action_speed": 2, "impacts": {"ignore": ["Thing"]}}
    build(character=[man], object=[held, belt, thing(8, (2, 4, 0.7))])
    assert not kinds()


def test_a_jump_cut_strikes_nobody():
    build(character=[MAN], object=[thing(0)])
    key(bpy.data.objects["Thing"], "location", {5: -3, 6: 3}, index=0)
    assert not kinds()


def aim(rig, frame, **directions):
    for name, direction in directions.items():
        bone = rig.pose.bones[f"{name}.R"]
        bone.matrix_basis.identity()
        bpy.context.view_layer.update()
        turn = bone.vector.rotation_difference(Vector(direction)).to_matrix().to_4x4()
        bone.matrix = Matrix.Translation(bone.head) @ turn @ Matrix.Translation(-bone.head) @ bone.matrix
        bone.keyframe_insert("rotation_quaternion", frame=frame)


@pytest.mark.parametrize("is_armed", [False, True])
def test_a_keyed_blow_lands_on_the_other_alone(is_armed):
    club = {"name": "Club", "parent": "Other", "bone": "hand.R", "size": [0.6] * 3, "mass": 0}
    cast = [MAN, OTHER | {"location": [0, 0.95 if is_armed else 0.72, 0], "impacts": True}]
    cast[1]["ragdoll"] = {"drop": ["Club"] * is_armed}  # So it is no part of the hand's hull.
    boxer = build(character=cast, object=[club] * is_armed)["Other"]
    boxer.animation_data_clear()
    aim(boxer, 6, upper_arm=(-0.7, 0.3, 0.1), forearm=(1, -0.3, 0.3))
    aim(boxer, 9, upper_arm=(0.25, -1, 0.3), forearm=(0.3, -1, 0.3))
    hits = logged("damage")
    assert {(each.target, each.attacker) for each in hits} == {("C", "Other")}
    assert 6 <= hits[0].frame <= 8
    assert not logged("knockdown")


def test_walkers_who_pass_each_other_are_not_upset():
    walk = {"action": "Walk", "impacts": True}
    passing = walk | {"name": "Other", "rotation": [0, 0, 180], "location": [0.7, -1.2, 0]}
    build(character=[MAN | walk, passing], last=24)
    assert not kinds()


@pytest.mark.parametrize("is_head_on", [False, True])
def test_a_walker_does_not_go_through_one_whom_he_meets(is_head_on):
    met = MAN | {"action": "Walk", "rotation": [0, 0, 180], "location": [0, -1.5, 0]} if is_head_on else MAN
    build(character=[met, MAN | {"name": "Other", "action": "Walk", "location": [0.15, 1.5, 0]}], last=72)
    assert {each.target for each in logged("stagger")} == ({"C", "Other"} if is_head_on else {"C"})
    assert not logged("knockdown")
    frames = range(1, 73)
    assert np.linalg.norm(path("C", frames, "chest") - path("Other", frames, "chest"), axis=1).min() > 0.25


@pytest.mark.parametrize("striker", ["car", "walker"])
def test_a_bake_tells_the_same_story(striker):
    if striker == "car":
        build(character=[MAN], object=[thing(20)])
    else:
        met = MAN | {"name": "Other", "action": "Walk", "rotation": [0, 0, 180], "location": [0.1, -1.5, 0]}
        build(character=[MAN | {"action": "Walk", "location": [0, 1.5, 0]}, met], last=36)
    before = logged("impact", "damage", "stagger", "death")
    api.bake(bpy.context.scene)
    assert logged("impact", "damage", "stagger", "death") == before != []


def test_a_baked_character_who_is_moved_away_is_not_struck():
    rig = build(character=[MAN], object=[thing(20)])["C"]
    api.bake(bpy.context.scene)
    rig.delta_location.y = 5
    assert not kinds()


def test_a_walker_trips_on_a_corpse_unhurt():
    walker = MAN | {"action": "Walk", "loop": True, "location": [0.7, 2.2, 0]}
    kill = event("kill", 1, "Other", hitbox="chest", direction=[1, 0, 0], impulse=80)
    build(kill, character=[walker, OTHER], last=48)
    assert [(each.target, each.attacker) for each in logged("stagger")] == [("C", "Other")]
    assert [each.target for each in logged("damage")] == ["Other"]


@pytest.mark.parametrize(("speed", "outcome"), [(0.65, "stagger"), (3.5, "knockdown")])
def test_a_trip_adds_no_speed(speed, outcome):
    walker = MAN | {"action": "Walk", "action_speed": speed, "loop": True}
    kill = event("kill", 1, "Other", hitbox="chest", direction=[1, 0, 0], impulse=80)
    build(kill, character=[walker | {"location": [0.7, 0.6 + 1.7 * speed, 0]}, OTHER], last=48)
    assert logged("impact")[-1].trips
    tripped = logged(outcome)[0].frame
    before, after = (fastest(path("C", range(each, each + 6))) for each in (tripped - 6, tripped))
    assert after < before + 1


def test_steps_go_over_a_corpse():
    kill = event("kill", 1, "Other", hitbox="chest", direction=[1, 0, 0], impulse=80)
    push = event("stagger", 40, "C", direction=[0, 1, 0], impulse=150)
    build(kill, push, character=[IDLE | {"location": [0.8, -0.8, 0]}, OTHER], last=76)
    assert position("C", 76, "pelvis")[1] > position("Other", 76, "pelvis")[1] + 0.3
    depths = overlaps("C", "Other")[40:].max((1, 2))
    assert (depths > 0.05).sum() < 4
    assert depths[-1] < 0.02


def test_steps_go_round_a_bystander():
    push = event("stagger", 2, "C", direction=[0, 1, 0], impulse=120)
    build(push, character=[IDLE, OTHER | {"location": [0.05, 0.9, 0]}], last=36)
    track = path("C", range(2, 37, 2))
    assert np.linalg.norm(track[:, :2] - (0.05, 0.9), axis=1).min() > 0.4
    assert np.linalg.norm(track[-1] - track[0]) > 0.5


@pytest.mark.parametrize("start", [0.6, 1.4, 1.8])
def test_steps_keep_out_of_the_way_of_a_walker(start):
    walker = OTHER | {"action": "Walk", "location": [0.8, start, 0]}
    build(event("stagger", 5, "C", direction=[1, 0, 0], impulse=130), character=[IDLE, walker], last=66)
    assert overlaps("C", "Other").max() < 0.06


@pytest.mark.parametrize(("way", "bone", "gap"), [(1, "head", 0.16), (-1, "hand.L", 0.08)])
def test_a_survivor_leans_on_the_wall_that_stops_him(way, bone, gap):
    wall = {"name": "Wall", "size": [2, 0.1, 2.2], "location": [0, way, 1.1], "mass": 0}
    build(event("stagger", 5, "C", direction=[0, way, 0], impulse=110), object=[wall], last=36)
    gaps = 0.95 - way * path("C", range(26, 33), bone)[:, 1]
    assert 0 < gaps.min() < gaps.max() < gap


def test_the_rules_alone_say_that_impacts_need_a_scene():
    assert "Impacts need the scene" in api.simulate({"character": [MAN]})["warnings"][0]


def test_a_rider_leaves_a_vehicle_with_its_speed():
    cart = thing(6, (1, 1, 0.1), 0.05, location=[0, 0, 0.05])
    rider = MAN | {"parent": "Thing", "location": [0, 0, 0.1]}
    build(event("kill", 6, "C"), character=[rider], object=[cart], last=10)
    assert kinds() == {"death"}
    assert 24 * np.diff(path("C", [1, 2, 7, 8])[:, 0])[[0, 2]] == pytest.approx([6, 6], abs=0.7)


@pytest.mark.parametrize("starts", [1, 12])
def test_a_performance_does_not_leave_him_in_the_air_as_the_ground_goes(starts):
    lift = thing(0, (3, 3, 0.1), location=[0, 0, 2.95])
    actor = IDLE | {"location": [0, 0, 3], "performance": {"name": "kneel"}}
    build(event("kill", 4, "C"), character=[actor], object=[lift], last=starts + 20, scene={"ground": 0})
    key(bpy.data.objects["Thing"], "location", {starts: 2.95, starts + 24: -0.05})
    assert position("C", starts + 20, "pelvis")[2] < 2


@pytest.mark.slow
def test_a_rider_who_dies_in_the_saddle_goes_on_with_his_horse(shared):
    rigs = shared / "rigs"
    horse = {"name": "Horse", "file": str(rigs / "m2m_horse.glb"), "action": "Walk", "loop": True}
    rider = {"name": "C", "file": str(rigs / "ual_rigify_def.gltf"), "action": "Sitting_Idle_Loop"}
    rider |= {"performance": {}, "location": [0, -0.5, 1.05]}
    kill = event("kill", 6, "C", hitbox="chest", direction=[0, 1, 0], impulse=40)
    made = build(kill, character=[horse, rider], last=24)
    made["C"].parent, made["C"].matrix_parent_inverse = made["Horse"], made["Horse"].matrix_world.inverted()
    key(made["Horse"], "location", {1: 0, 25: -6}, index=1)
    assert position(made["C"], 24, "DEF-hips")[1] - position(made["C"], 6, "DEF-hips")[1] < -3.5


@pytest.mark.parametrize("has_impacts", [False, True])
def test_a_rider_goes_down_with_his_mount_live_and_baked(has_impacts):
    rider = MAN | {"impacts": has_impacts, "parent": "Other", "bone": "chest", "location": [0, 0.4, 0.7]}
    fall = event("kill", 2, "Other", hitbox="chest", direction=[1, 0, 0], impulse=100)
    build(fall, event("kill", 20, "C"), character=[rider, OTHER], last=30)
    (thrown,) = logged("knockdown")
    assert thrown.target == "C"
    live = path("C", range(1, 31))
    assert fastest(live) < 8
    assert live[-1, 2] < 0.6
    api.bake(bpy.context.scene)
    assert path("C", range(1, 31)) == pytest.approx(live, abs=0.002)
    assert [each.frame for each in logged("knockdown")] == [thrown.frame]


def test_a_rider_is_no_part_of_his_mounts_body():
    rigs = build(character=[MAN | {"location": [0, 0.4, 0.7]}, OTHER])
    ((alone, _),) = body_poses("Other")
    rider, mount = rigs["C"], rigs["Other"]
    rider.parent, rider.parent_type, rider.parent_bone = mount, "BONE", "chest"
    ((ridden, _),) = body_poses("Other")
    assert ridden.radii == pytest.approx(alone.radii)
    assert not set(rider.children) & set(carried_meshes(bpy.context.scene, mount))


def test_a_rider_cannot_carry_his_own_mount():
    with pytest.raises(api.InputError, match="carried by this character"):
        build(character=[MAN | {"parent": "Other"}, OTHER | {"parent": "C"}])
