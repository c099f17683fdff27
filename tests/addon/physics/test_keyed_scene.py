"""A fall reads the scene as it is on the frames of the fall, wherever the playhead is."""

import bpy
import numpy as np
import pytest

from deadweight.addon import data, playback
from deadweight.addon.blender.generated import Role
from deadweight.addon.rig.mounts import ragdoll_objects
from deadweight.core.model import Shot
from tests import shots
from tests.shots import key

DEATH = 10


def on_platform(scene, last=40):
    """A character who dies on a platform whose top is 1 m above the floor."""
    scene.frame_end = last
    guard = shots.character(scene, location=(0, 0, 1), walking=False)
    shots.kill(scene, guard, DEATH, direction=(0, 1, 0), impulse=80)
    return guard, shots.box(scene, "Platform", (0, 0, 0.5), (6, 6, 1))


def fall(scene, guard, playhead=1):
    scene.frame_set(playhead)
    playback.refresh(scene)
    return shots.joints(scene, guard, [DEATH + 10, scene.frame_end])


def lowest(scene, guard):
    return fall(scene, guard)[-1, :, 2].min()


def warnings(scene):
    return " ".join(playback.refresh(scene).warnings)


@pytest.mark.parametrize(
    ("whose", "name", "early", "value"),
    [
        ("platform", "friction", 1.0, 0.0),
        ("body", "mass", 1.0, 40.0),
        ("body", "linear_damping", 0.0, 1.0),
        ("joint", "enabled", True, False),
        ("joint", "limit_ang_x_lower", 0.0, -1.5),
    ],
)
def test_a_setting_that_is_keyed_before_the_fall_acts_as_if_it_were_set(scene, whose, name, early, value):
    guard, platform = on_platform(scene, last=24)
    holder = {
        "platform": platform.rigid_body,
        "body": ragdoll_objects(guard, Role.BODY)[0].rigid_body,
        "joint": ragdoll_objects(guard, Role.JOINT)[0].rigid_body_constraint,
    }[whose]
    setattr(holder, name, early)
    other = fall(scene, guard)
    setattr(holder, name, value)
    wanted = fall(scene, guard)
    assert np.abs(other - wanted).max() > shots.MM
    key(holder, name, {1: early, 5: value})
    for playhead in (1, 20):
        assert np.abs(fall(scene, guard, playhead) - wanted).max() < shots.MM


def test_a_driven_setting_is_read_on_the_frames_of_the_fall(scene):
    guard, platform = on_platform(scene, last=24)
    platform.rigid_body.friction = 0
    wanted = fall(scene, guard)
    platform.rigid_body.driver_add("friction").driver.expression = "frame < 5"
    assert np.abs(fall(scene, guard) - wanted).max() < shots.MM


def test_a_corpse_drops_when_its_platform_is_keyed_off_its_collision_collection(scene):
    guard, platform = on_platform(scene, last=125)
    key(platform.rigid_body, "collision_collections", {1: True, 90: False}, index=0)
    before, after = shots.joints(scene, guard, [89, 125])[..., 2]
    assert before.min() > 1
    assert after.max() < 0.5


def test_a_prop_drops_when_its_constraint_is_keyed_off(scene):
    _, platform = on_platform(scene, last=50)
    lamp = shots.box(scene, "Lamp", (0, 0.6, 2.2), (0.3, 0.3, 0.3), mass=2)
    link = bpy.data.objects.new("Cord", None)
    scene.collection.objects.link(link)
    link.location = (0, 0.6, 3.5)
    bpy.context.view_layer.objects.active = link
    bpy.ops.rigidbody.constraint_add(type="POINT")
    link.rigid_body_constraint.object1, link.rigid_body_constraint.object2 = platform, lamp
    key(link.rigid_body_constraint, "enabled", {1: True, 30: False})
    heights = []
    for frame in (29, 50):
        scene.frame_set(frame)
        heights.append(lamp.matrix_world.translation.z)
    assert heights[0] > 2.1 > 1.7 > heights[1]


@pytest.mark.parametrize("first_scale", [0.0, 0.1])
def test_a_collider_has_its_keyed_size(scene, first_scale):
    guard, platform = on_platform(scene)
    key(platform, "scale", {1: (first_scale,) * 3, 5: (1, 1, 1)})
    assert 1 < lowest(scene, guard) < 1.15


def test_a_collider_that_shrinks_during_a_fall_lets_the_body_down(scene):
    guard, platform = on_platform(scene, last=60)
    key(platform, "scale", {1: (1, 1, 1), 30: (1, 1, 0.2)})
    assert 0.6 < lowest(scene, guard) < 0.75


def lowered_by_shape_key(platform, frame):
    platform.rigid_body.collision_shape = "MESH"
    platform.shape_key_add()
    lowered = platform.shape_key_add()
    for point in lowered.data:
        point.co.z -= 0.5
    key(lowered, "value", {1: 0, frame: 1})


def test_a_collider_has_the_shape_that_it_has_when_the_fall_starts(scene):
    guard, platform = on_platform(scene)
    lowered_by_shape_key(platform, 5)
    assert 0.5 < lowest(scene, guard) < 0.65
    assert warnings(scene) == ""


def test_a_collider_that_deforms_under_a_fall_gets_a_warning(scene):
    _, platform = on_platform(scene, last=24)
    lowered_by_shape_key(platform, 20)
    assert "'Platform' changes its shape while Guard falls" in warnings(scene)


def test_a_joint_limit_that_is_keyed_during_a_fall_gets_a_warning(scene):
    guard, _ = on_platform(scene, last=24)
    key(ragdoll_objects(guard, Role.JOINT)[0].rigid_body_constraint, "limit_ang_x_lower", {1: -0.1, 15: -1})
    assert "A joint limit of Guard is keyed" in warnings(scene)


@pytest.mark.parametrize("how", ["shape key", "scale"])
def test_cover_stops_a_shot_only_while_it_is_in_the_way(scene, how):
    scene.frame_end = 12
    shots.character(scene, walking=False)
    wall = shots.box(scene, "Wall", (0, -2, 0.75), (2, 0.2, 1.5))
    if how == "scale":
        key(wall, "scale", {1: (0, 0, 0), 5: (1, 1, 1)})
    else:
        lowered_by_shape_key(wall, 5)
    for frame in (3, 8):
        data.add_event(scene, Shot(frame=frame, position=(0, -5, 1.3), direction=(0, 1, 0), amount=10))
    hits = [each.frame for each in playback.refresh(scene).history.events if each.type == "damage"]
    assert hits == [3 if how == "scale" else 8]


def in_the_air(scene, last):
    scene.frame_end = last
    guard = shots.character(scene, location=(0, 0, 50), walking=False, preset="limp")
    shots.kill(scene, guard, 1)
    return lambda *frames: shots.joints(scene, guard, frames)[..., 2].mean(-1)


def test_a_keyed_speed_slows_and_pauses_a_fall(scene):
    height = in_the_air(scene, 50)
    normal = height(11, 16)
    key(scene.rigidbody_world, "time_scale", {1: 1, 12: 0, 22: 0.25})
    assert height(11, 21, 41) == pytest.approx(normal[[0, 0, 1]], abs=0.02)


def test_keyed_gravity_acts_from_its_frame_on(scene):
    height = in_the_air(scene, 30)
    key(scene, "gravity", {1: 0.0, 13: -9.81}, index=2)
    start, floating, fallen = height(1, 12, 24)
    assert floating == pytest.approx(start, abs=0.05)
    assert floating - fallen == pytest.approx(9.81 / 2 * 0.5**2, abs=0.1)


@pytest.mark.parametrize("hold", [2, 3, 4])
@pytest.mark.parametrize("death", [13, 14])
def test_stepped_animation_gives_its_mean_velocity(scene, hold, death):
    scene.frame_end = 20
    guard = shots.character(scene, location=(0, 0, 50), walking=False)
    key(guard, "location", {frame: 0.1 * frame for frame in range(1, 30, hold)}, index=0)
    shots.kill(scene, guard, death)
    start, later = shots.joints(scene, guard, [death, death + 4])[..., 0].mean(-1)
    assert later - start == pytest.approx(0.4, abs=0.03)


@pytest.mark.slow
def test_the_floor_catches_a_body_however_far_it_is_thrown(scene):
    scene.frame_end = 48
    guard = shots.character(scene, location=(0, 0, 2), walking=False)
    shots.kill(scene, guard, 1, direction=(0, 1, 0), impulse=75 * 60)
    track = shots.joints(scene, guard, range(2, 49))
    assert track[-1, :, 1].min() > 50
    assert track[..., 2].min() > -0.05
