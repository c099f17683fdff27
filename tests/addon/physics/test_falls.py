"""How a body moves, measured on its bones."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from deadweight.addon import data
from deadweight.addon.bake import bake
from deadweight.addon.blender.generated import Role
from deadweight.addon.rig.mounts import ragdoll_objects
from deadweight.core.math.transforms import to_rotation_vectors
from deadweight.core.math.vectors import length, unit
from deadweight.core.model import Damage, Knockdown, Ragdoll, Revive
from tests.shots import MM, apart, bones, box, character, joints, kill, part

FPS = 24


def centres(scene, armature, frames):
    """The centre of mass of the bodies that ride on the bones."""
    bodies = ragdoll_objects(armature, Role.BODY)
    found = []
    for frame in frames:
        scene.frame_set(frame)
        places = [body.matrix_world.translation for body in bodies]
        found.append(np.average(places, axis=0, weights=[body.rigid_body.mass for body in bodies]))
    return np.array(found)


def afloat(scene, **hit):
    scene.frame_end, scene.use_gravity = 14, False
    guard = character(scene, walking=False, floor=False)
    kill(scene, guard, 2, **hit)
    return guard


def is_at_rest(scene, armature):
    return apart(*bones(scene, armature, [scene.frame_end - 10, scene.frame_end])) == 0


@pytest.mark.parametrize("hitbox", ["chest", "head", "hand.L", "foot.R"])
def test_the_momentum_added_is_the_impulse(scene, hitbox):
    guard = afloat(scene, hitbox=hitbox, direction=(0.6, 0.8, 0), impulse=60)
    momenta = 75 * np.diff(centres(scene, guard, range(2, 10)), axis=0) * FPS
    assert length(momenta - (36, 48, 0)).max() < 0.05 * 60


@pytest.mark.parametrize("side", [1, -1])
def test_an_off_centre_hit_spins_the_body_the_right_way(scene, side):
    guard = afloat(scene, hitbox="chest", position=(0.15 * side, 0, 1.35), direction=(0, 1, 0), impulse=40)
    before, after = bones(scene, guard, [2, 8])[:, part(guard, "chest"), :3, :3]
    assert side * to_rotation_vectors(after @ before.T)[2] > 0.3


@pytest.mark.parametrize("wall", [3.0, 3.4, 3.83])
def test_a_body_at_30_metres_a_second_does_not_pass_a_wall_of_5_centimetres(scene, wall):
    scene.frame_end = 16
    guard = character(scene, walking=False)
    box(scene, "Wall", (0, wall + 0.025, 10), (40, 0.05, 20))
    kill(scene, guard, 2, hitbox="spine", direction=(0, 1, 0), impulse=75 * 30)
    assert np.diff(centres(scene, guard, [2, 3])[:, 1]) * FPS == pytest.approx(30, rel=0.05)
    assert joints(scene, guard, range(2, 17))[..., 1].max() < wall + 0.025


@pytest.mark.parametrize(("hitbox", "way"), [("hand.L", 1), ("upper_arm.L", -1), ("chest", 1), ("chest", -1)])
def test_elbows_and_knees_do_not_bend_backwards(scene, hitbox, way):
    scene.frame_end = 45
    guard = character(scene, walking=False, preset="limp")
    kill(scene, guard, 2, hitbox=hitbox, direction=(0, way, 0), impulse=120)
    track = bones(scene, guard, range(1, 46))
    for names, forwards in ((("upper_arm", "forearm", "hand"), -1), (("thigh", "shin", "foot"), 1)):
        for side in "LR":
            upper, middle, end = (track[:, part(guard, f"{name}.{side}")] for name in names)
            first, second = (middle - upper)[:, :3, 3], (end - middle)[:, :3, 3]
            bending_way = upper[:, :3, :3] @ upper[0, :3, :3].T @ (0, forwards, 0)
            axis = np.cross(first, bending_way)
            bend = np.arctan2((np.cross(first, second) * axis).sum(1) / length(axis), (first * second).sum(1))
            assert np.degrees(bend).min() > -6


@pytest.mark.slow
def test_ten_bodies_in_a_pile_come_to_rest_on_each_other(scene):
    scene.frame_end = 130
    crowd = []
    for index in range(10):
        guard = character(scene, f"Guard {index}", walking=False, floor=not index, quality="fast")
        guard.rotation_euler = (np.pi / 2, 0, 1.3 * index)
        guard.location = (-0.9 * np.sin(1.3 * index), 0.9 * np.cos(1.3 * index), 0.2 + 0.33 * index)
        kill(scene, guard, 1)
        crowd.append(guard)
    assert all(is_at_rest(scene, guard) for guard in crowd)
    heights = np.array([joints(scene, guard, [130])[0, :, 2] for guard in crowd])
    assert heights.min() > 0
    assert 0.5 < heights.max() < 2


def test_a_body_falls_down_stairs_and_stays_there(scene):
    scene.frame_end = 130
    guard = character(scene, location=(0, 1, 1.8))
    box(scene, "Landing", (0, 1.5, 0.9), (3, 3, 1.8))
    for step in range(1, 10):
        height = 1.8 - 0.18 * step
        box(scene, "Step", (0, 0.14 - 0.28 * step, height / 2), (3, 0.28, height))
    kill(scene, guard, 17, hitbox="chest", direction=(0, -1, 0), impulse=90)
    _, y, z = centres(scene, guard, [130])[0]
    assert y < -1.5
    assert 0 < z - max(1.8 + y * 0.18 / 0.28, 0) < 0.4
    assert is_at_rest(scene, guard)


def test_a_body_slides_down_a_steep_slope(scene):
    scene.frame_end = 72
    guard = character(scene, walking=False, floor=False)
    box(scene, "Slope", (0, 0, -0.3), (9, 60, 0.2), rotation=(0.7, 0, 0))
    kill(scene, guard, 2)
    _, y, z = centres(scene, guard, [72])[0]
    assert y < -4
    assert abs(z - y * np.tan(0.7)) < 0.6


def test_a_body_knocks_over_the_scenes_own_rigid_bodies_live_and_baked(scene):
    scene.frame_end = 70
    guard = character(scene)
    post = box(scene, "Post", (0, -1.9, 0.6), (0.3, 0.3, 1.2), mass=8)
    far = box(scene, "Far", (6, 0, 0.5), (1, 1, 1), mass=8)
    kill(scene, guard, 12, hitbox="chest", direction=(0, -1, 0), impulse=200)
    scene.frame_set(65)
    live = np.array(post.matrix_world)
    assert abs(live[2, 2]) < 0.5
    assert not far.constraints
    bake(scene)
    scene.frame_set(1)
    scene.frame_set(65)
    assert np.abs(np.array(post.matrix_world) - live).max() < MM


def test_a_pose_outside_the_limits_with_limbs_inside_the_body_does_not_burst(scene):
    guard = afloat(scene)
    for name, turn in (
        ("shin.L", (0.8, -0.6, 0, 0)),
        ("shin.R", (0.8, 0.6, 0, 0)),
        ("head", (0.5, 0, 0.87, 0)),
    ):
        guard.pose.bones[name].rotation_quaternion = turn
    guard.pose.bones["upper_arm.L"].location = guard.pose.bones["upper_arm.R"].location = (0, -0.1, 0)
    data.owner_data(guard).ragdoll.preset = "stiff"
    assert length(np.diff(joints(scene, guard, range(2, 10)), axis=0)).max() * FPS < 1.5


def test_the_presets_differ_as_they_are_named(scene):
    scene.frame_end = 60
    guard = character(scene, walking=False)
    kill(scene, guard, 2, hitbox="chest", direction=(0, 1, 0), impulse=20)
    found = {}
    for preset in ("limp", "buckle", "stiff", "blown_back"):
        data.owner_data(guard).ragdoll.preset = preset
        found[preset] = bones(scene, guard, [2, 20])[..., :3, 3]
    head, hips, knee, foot = (part(guard, name) for name in ("head", "pelvis", "shin.L", "foot.L"))
    assert found["limp"][1, head, 2] < 0.7
    assert found["buckle"][1, knee, 2] < 0.3 < found["buckle"][1, head, 2] - found["buckle"][1, hips, 2]
    assert np.ptp(length(found["stiff"][:, head] - found["stiff"][:, foot])) < 0.05
    assert found["blown_back"][1, hips, 1] > 1.5


def test_tone_holds_a_part_for_as_long_as_it_is_set_to(scene):
    guard = afloat(scene, hitbox="hand.L", direction=(0, -1, 0), impulse=5)
    bends = []
    for tone, fade in ((8, 1), (0, 1), (8, 0)):
        settings = data.hitbox_data(guard.pose.bones["hand.L"])
        settings.tone, settings.fade = tone * 10, fade
        arm, hand = bones(scene, guard, [2, 6])[
            :, [part(guard, "forearm.L"), part(guard, "hand.L")], :3, :3
        ].swapaxes(0, 1)
        before, after = arm.transpose(0, 2, 1) @ hand
        bends.append(length(to_rotation_vectors(after @ before.T)))
    assert bends[0] < 0.3 * min(bends[1:])


def test_a_hit_that_does_not_kill_moves_the_part_and_the_animation_recovers(scene):
    scene.frame_end = 30
    guard = character(scene)
    walk = bones(scene, guard, range(1, 31))
    hit = {"hitbox": "head", "direction": (0, 1, 0), "impulse": 20}
    data.add_event(scene, Damage(target="Guard", frame=5, amount=1, **hit))
    shift = ((bones(scene, guard, range(1, 31)) - walk) @ (0, 0.12, 0, 1))[..., :3]
    assert shift[7, part(guard, "head"), 1] > 0.02
    assert length(shift[:, part(guard, "foot.L")]).max() < 0.02
    assert length(shift[[4, 27]]).max() < 0.1 * MM


@pytest.mark.parametrize(("way", "revived"), [(1, False), (-1, False), (1, True)])
def test_a_body_gets_up_where_it_lies_with_no_snap(scene, way, revived):
    scene.frame_end = 120
    guard = character(scene, walking=False)
    hit = {"hitbox": "chest", "direction": (0, way, 0), "impulse": 200}
    if revived:
        kill(scene, guard, 2, **hit)
        data.add_event(scene, Revive(target="Guard", frame=62))
    else:
        data.add_event(scene, Knockdown(target="Guard", frame=2, duration=2.5, **hit))
    track = bones(scene, guard, range(60, 121))[..., :3, 3]
    lying, standing = track[[0, -1], part(guard, "pelvis")]
    assert abs(lying[1]) > 0.7
    # From his front he rises over his hips. From his back he rises over a foot that he has drawn up.
    towards_feet = unit((lying - track[0, part(guard, "chest")])[:2])
    assert length((standing - lying)[:2] - 0.3 * (way > 0) * towards_feet) < 0.1
    assert track[-1, part(guard, "head"), 2] > 1.5
    assert length(np.diff(track[:, 1:], axis=0)).max() * FPS < 5
    assert track[:, 1:, 2].min() > -0.02


def test_a_held_object_collides_or_is_dropped(scene):
    scene.frame_end = 80
    guard = character(scene, walking=False)
    bpy.ops.mesh.primitive_cube_add(size=1, scale=(0.05, 0.9, 0.05))
    sword = bpy.context.object
    sword.parent, sword.parent_type, sword.parent_bone = guard, "BONE", "hand.R"
    data.owner_data(guard).ragdoll.mass = 76
    kill(scene, guard, 2, hitbox="chest", direction=(0, 1, 0), impulse=120)

    def in_hand_and_lowest():
        scene.frame_set(80)
        matrix = np.array(sword.matrix_world)
        lowest = min((sword.matrix_world @ vertex.co).z for vertex in sword.data.vertices)
        return length(matrix[:3, 3] - guard.matrix_world @ guard.pose.bones["hand.R"].tail) < MM, lowest

    held, lowest = in_hand_and_lowest()
    assert held
    assert lowest > -0.01
    data.write_owner(guard, replace(data.read_owner(guard), ragdoll=Ragdoll(mass=75, drop=(sword.name,))))
    held, lowest = in_hand_and_lowest()
    assert not held
    assert lowest == pytest.approx(0, abs=0.02)
    live = np.array(sword.matrix_world)
    bake(scene)
    scene.frame_set(80)
    assert np.abs(np.array(sword.matrix_world) - live).max() < MM
