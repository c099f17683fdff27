"""The set keeps to its settings while a ragdoll falls beside it or on it."""

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import playback
from deadweight.addon.animation.proxy_constraints import is_held_by_us
from tests import shots
from tests.shots import MM, box, joint, key

DEATH = 6


def dying(scene, last=36, height=0.0, **more):
    """A character who falls along +Y."""
    scene.frame_end = last
    guard = shots.character(scene, location=(0, 0, height), walking=False, **more)
    shots.kill(scene, guard, DEATH, hitbox="chest", direction=(0, 1, 0), impulse=120)
    return guard


def played(scene, *items):
    """(frames, items, 4, 4), from playing the whole shot."""
    rows = []
    for frame in range(1, scene.frame_end + 1):
        scene.frame_set(frame)
        rows.append([item.matrix_world.copy() for item in items])
    return np.array(rows)


def places(scene, item):
    return played(scene, item)[:, 0, :3, 3]


def lowest_skin(scene, guard):
    scene.frame_set(scene.frame_end)
    skin = bpy.data.objects[f"{guard.name} Skin"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return min((skin.matrix_world @ vertex.co).z for vertex in skin.data.vertices)


def terrain(scene):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=10, y_subdivisions=10, size=10)
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    bpy.context.object.rigid_body.collision_shape = "MESH"
    return bpy.context.object


def test_a_body_lies_on_a_mesh_while_a_crate_stays_on_its_margin(scene):
    guard = dying(scene, 60, floor=False)
    terrain(scene)
    crate = box(scene, "Crate", (0.3, 1, 0.14), (0.2, 0.2, 0.2), mass=30)
    heights = places(scene, crate)[:, 2]
    assert is_held_by_us(crate)
    assert heights[-1] == pytest.approx(0.14, abs=5 * MM)
    assert abs(lowest_skin(scene, guard)) < 0.015


@pytest.mark.parametrize("rise", [-0.5, 0.5])
def test_a_body_follows_a_mesh_that_is_set_to_deform(scene, rise):
    guard, ground = dying(scene, 75, floor=False), terrain(scene)
    ground.rigid_body.use_deform = True
    ground.shape_key_add()
    moved = ground.shape_key_add()
    for point in moved.data:
        point.co.z += rise
    key(moved, "value", {45: 0, 65: 1}, interpolation="BEZIER")
    assert not playback.refresh(scene).warnings
    assert lowest_skin(scene, guard) == pytest.approx(rise, abs=0.02)


def test_a_compound_table_is_knocked_over_in_one_piece(scene):
    dying(scene)
    table = box(scene, "Table", (0, 0.8, 0.75), (0.8, 0.4, 0.06), mass=8)
    table.rigid_body.collision_shape = "COMPOUND"
    parts = [box(scene, "Top", (0, 0, 0), (0.8, 0.4, 0.06), mass=1)]
    parts += [box(scene, "Leg", (x, 0, -0.39), (0.06, 0.4, 0.72), mass=1) for x in (-0.35, 0.35)]
    for part in parts:
        part.parent = table
    poses = played(scene, table, *parts)
    assert np.ptp(poses[:DEATH], axis=0).max() < 2 * MM
    assert np.abs(poses[-1, 0] - poses[0, 0]).max() > 0.1
    assert np.ptp(np.linalg.inv(poses[:, :1]) @ poses, axis=0).max() < MM


def test_what_starts_deactivated_hangs_until_it_is_touched(scene):
    dying(scene)
    touched, missed = (
        box(scene, "Crate", at, (0.2, 0.2, 0.2), mass=1) for at in ((0, 0.7, 1.1), (0, 1, 2.1))
    )
    for item in (touched, missed):
        item.rigid_body.use_deactivation = item.rigid_body.use_start_deactivated = True
    heights = played(scene, touched, missed)[..., 2, 3]
    assert np.ptp(heights[:DEATH, 0]) < MM
    assert heights[-1, 0] < 0.6
    assert np.ptp(heights[:, 1]) < MM


def bake_cache(scene):
    scene.frame_set(1)
    scene.rigidbody_world.point_cache.frame_end = scene.frame_end
    bpy.ops.ptcache.bake_all(bake=True)
    assert scene.rigidbody_world.point_cache.is_baked


def test_baking_the_cache_changes_neither_the_fall_nor_what_it_knocks_over(scene):
    guard = dying(scene, height=0.8)
    box(scene, "Table", (0, 0, 0.4), (4, 4, 0.8), mass=2000)
    crate = box(scene, "Crate", (0, 0.8, 1.2), (0.3, 0.3, 0.8), mass=3)
    before = places(scene, crate), shots.joints(scene, guard, [20, 36])
    bake_cache(scene)
    assert not playback.refresh(scene).warnings
    assert np.ptp(before[0], axis=0).max() > 0.1
    assert np.abs(places(scene, crate) - before[0]).max() < MM
    assert np.abs(shots.joints(scene, guard, [20, 36]) - before[1]).max() < MM


def test_a_body_meets_what_a_baked_cache_shows(scene):
    """The slab was baked while it hung in the air, and would now drop."""
    scene.frame_end = 36
    slab = box(scene, "Slab", (0, 0, 0.9), (5, 5, 0.2), mass=50)
    scene.use_gravity = False
    bake_cache(scene)
    scene.use_gravity = True
    guard = dying(scene, height=1)
    assert np.ptp(places(scene, slab), axis=0).max() < MM
    assert lowest_skin(scene, guard) == pytest.approx(1, abs=0.03)


def test_wind_carries_a_body_as_far_as_a_crate_of_its_mass(scene):
    guard = dying(scene, 24, height=20)
    crate = box(scene, "Crate", (0, 9, 20), (0.5, 0.5, 0.5), mass=75)
    crate.rigid_body.linear_damping, scene.rigidbody_world.point_cache.frame_start = 0.02, DEATH
    assert abs(shots.joints(scene, guard, [24])[..., 0].mean()) < 0.05
    bpy.ops.object.effector_add(type="WIND", location=(-5, 0, 1), rotation=(0, np.pi / 2, 0))
    for strength in (5000, 10000):
        bpy.context.object.field.strength = strength
        blown = places(scene, crate)[-1, 0]
        assert blown > 0.5
        assert shots.joints(scene, guard, [24])[..., 0].mean() == pytest.approx(blown, rel=0.2)


def test_a_field_that_falls_cannot_follow_gets_a_warning(scene):
    dying(scene, 8)
    bpy.ops.object.effector_add(type="WIND")
    bpy.context.object.field.use_absorption = True
    assert "'Wind' has Absorption" in " ".join(playback.refresh(scene).warnings)


def test_the_artists_driver_on_animated_is_left_alone(scene):
    dying(scene, 20)
    crate = box(scene, "Crate", (0, 0.5, 0.5), (0.4, 0.4, 1), mass=2)
    driver = crate.rigid_body.driver_add("kinematic").driver
    driver.expression = "frame > 100"
    assert "switches 'Crate' between" in " ".join(playback.refresh(scene).warnings)
    assert (driver.type, len(driver.variables)) == ("SCRIPTED", 0)


def test_a_door_that_reaches_into_its_post_swings_on_its_hinge(scene):
    dying(scene)
    post = box(scene, "Post", (-0.6, 0.6, 1), (0.3, 0.3, 2))
    door = box(scene, "Door", (-0.1, 0.6, 1.1), (1, 0.05, 1.8), mass=10)
    joint(scene, "HINGE", post, door, (-0.6, 0.6, 1))
    path = places(scene, door)
    assert np.ptp(path[:DEATH], axis=0).max() < 2 * MM
    assert path[:, 1].max() > 0.9
    assert np.linalg.norm(path - (-0.6, 0.6, 1.1), axis=1) == pytest.approx(0.5, abs=0.02)


def test_a_joint_that_broke_before_the_fall_stays_broken(scene):
    dying(scene, 45)
    scene.deadweight.events[0].frame = 20
    beam = box(scene, "Beam", (0.3, 0.8, 0.6), (0.2, 0.2, 1.2), mass=40)
    sign = box(scene, "Sign", (-0.2, 0.8, 1), (0.2, 0.2, 0.2), mass=5)
    nail = joint(scene, "FIXED", beam, sign, (0.2, 0.8, 1)).rigid_body_constraint
    nail.use_breaking, nail.breaking_threshold = True, 0.01
    heights = places(scene, sign)[:, 2]
    assert is_held_by_us(sign)
    assert heights[18:].max() < 0.3


def test_hair_of_rigid_bodies_stays_on_a_character_from_a_blend_file(scene, tmp_path):
    rig = api.add_mannequin(scene, "Guard")
    head = rig.matrix_world @ rig.pose.bones["head"].center
    knot, tip = (
        box(scene, name, (head.x + 0.3, head.y, head.z - drop), (0.05,) * 3, mass=0.1)
        for name, drop in (("Knot", 0), ("Tip", 0.2))
    )
    placed, knot.rigid_body.kinematic = knot.matrix_world.copy(), True
    knot.parent, knot.parent_type, knot.parent_bone = rig, "BONE", "head"
    bpy.context.view_layer.update()
    knot.matrix_world = placed
    joint(scene, "POINT", knot, tip, placed.translation)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "guard.blend"), copy=True)
    api.build(
        {
            "frames": [1, 40],
            "character": [{"name": "Guard", "file": str(tmp_path / "guard.blend")}],
            "event": [{"frame": DEATH, "type": "kill", "target": "Guard"}],
        }
    )
    path = played(bpy.context.scene, bpy.data.objects["Knot"], bpy.data.objects["Tip"])[..., :3, 3]
    assert path[-1, 0, 2] < 0.8
    assert np.linalg.norm(path[:, 0] - path[:, 1], axis=1).max() < 0.3
