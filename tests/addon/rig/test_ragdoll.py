import bpy
import pytest

from deadweight.addon import data
from deadweight.addon.blender.generated import Role
from deadweight.addon.mannequin import add_mannequin
from deadweight.addon.rig.floor import add_floor
from deadweight.addon.rig.hitboxes import tag_automatically, tag_bones
from deadweight.addon.rig.mounts import ragdoll_objects
from deadweight.addon.rig.ragdoll import generate_ragdoll, remove_ragdoll
from deadweight.core.errors import InputError
from tests.shots import character, joints, kill, rig_state


def bodies(armature):
    return {body.parent_bone: body for body in ragdoll_objects(armature, Role.BODY)}


def blocks():
    kinds = ("objects", "meshes", "armatures", "actions", "collections", "scenes")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


def test_a_humanoid_gets_rigid_bodies_with_human_masses_and_limited_joints(scene):
    guard = character(scene)
    masses = {bone: body.rigid_body.mass for bone, body in bodies(guard).items()}
    constraints = [joint.rigid_body_constraint for joint in ragdoll_objects(guard, Role.JOINT)]
    assert (len(masses), len(constraints)) == (16, 15)
    assert sum(masses.values()) == pytest.approx(75)
    assert masses["thigh.L"] > 2 * masses["shin.L"] > 2 * masses["hand.L"]
    assert all(c.use_limit_ang_x and c.use_limit_ang_y and c.use_limit_ang_z for c in constraints)
    assert len(bpy.data.collections["Guard Ragdoll"].objects) == 31


def test_generating_again_updates_the_ragdoll_and_keeps_edits_until_reset(scene):
    guard = character(scene)
    before = blocks()
    head, thigh = bodies(guard)["head"], bodies(guard)["thigh.L"]
    head.rigid_body.mass, head.scale = 9, (1.5, 1.5, 1.5)
    mass = thigh.rigid_body.mass
    data.owner_data(guard).ragdoll.mass = 150
    generate_ragdoll(scene, guard)
    assert blocks() == before
    assert (head.rigid_body.mass, head.scale.x) == (9, 1.5)
    assert thigh.rigid_body.mass == pytest.approx(2 * mass)
    generate_ragdoll(scene, guard, reset=True)
    assert head.rigid_body.mass != 9
    assert head.scale.x == pytest.approx(1)


def test_removing_the_ragdoll_in_mid_fall_leaves_the_file_as_it_was(scene):
    scene.frame_end = 20
    guard = add_mannequin(scene, "Guard")
    add_floor(scene, 0)
    before = rig_state(guard), blocks()
    tag_automatically(guard)
    generate_ragdoll(scene, guard)
    kill(scene, guard, 3)
    scene.frame_set(15)
    remove_ragdoll(guard)
    assert (rig_state(guard), blocks()) == before


@pytest.mark.parametrize("shape", ["capsule", "box", "sphere"])
def test_any_chosen_bones_fall_with_any_shape(scene, shape):
    scene.frame_end = 70
    guard = add_mannequin(scene, "Guard")
    with pytest.raises(InputError, match="no hitboxes"):
        generate_ragdoll(scene, guard)
    tag_bones(guard, ["pelvis", "head", "thigh.L", "thigh.R", "upper_arm.L"])
    for bone in data.hitbox_bones(guard):
        data.hitbox_data(bone).shape = shape
    generate_ragdoll(scene, guard)
    add_floor(scene)
    kill(scene, guard, 3)
    assert {body.rigid_body.collision_shape for body in bodies(guard).values()} == {shape.upper()}
    heights = joints(scene, guard, [70])[0, :, 2]
    assert 0 < heights.min() < heights.max() < 1.2


def test_the_floor_goes_under_the_feet_and_there_is_only_one(scene):
    character(scene, location=(0, 0, 2), floor=False)
    floor = add_floor(scene)
    assert add_floor(scene) == floor
    assert floor.location.z + max(vertex.co.z for vertex in floor.data.vertices) == pytest.approx(2, abs=0.01)
