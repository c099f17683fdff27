"""Rigs of every kind fall, come to rest in one piece, and bake."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from deadweight.addon import data
from deadweight.addon.bake import bake
from deadweight.addon.rig.floor import add_floor
from deadweight.addon.rig.hitboxes import tag_automatically
from deadweight.addon.rig.ragdoll import generate_ragdoll
from deadweight.core.math.vectors import length
from tests.core.anatomy import conventions, skeletons
from tests.shots import MM, apart, bones, joints, kill, part

LAST = 100


def armature_of(scene, skeleton, scale=1.0):
    """With no mesh. At a scale of 0.01 it is in centimetres, as from an FBX."""
    armature = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    made = [armature.data.edit_bones.new(name) for name in skeleton.names]
    for bone, parent, rest, size in zip(made, skeleton.parents, skeleton.rest, skeleton.lengths, strict=True):
        bone.tail = (0, max(size, 0.01) / scale, 0)
        matrix = Matrix(rest.tolist())
        matrix.translation /= scale
        bone.matrix, bone.parent = matrix, made[parent] if parent >= 0 else None
    bpy.ops.object.mode_set(mode="OBJECT")
    armature.scale = (scale,) * 3
    return armature


def shoot(scene, armature):
    scene.frame_end = LAST
    tag_automatically(armature)
    settings = data.owner_data(armature).ragdoll
    settings.use_mass, settings.mass = True, 75
    generate_ragdoll(scene, armature)
    add_floor(scene)
    kill(scene, armature, 2, hitbox="chest", direction=(0.3, 1, 0), impulse=80)


def assert_fell_and_bakes(scene, armature):
    head, hip, knee = (part(armature, name) for name in ("head", "thigh.L", "shin.L"))
    frames = [2, 12, 24, LAST - 5, LAST]
    live = bones(scene, armature, frames)
    heads = live[..., :3, 3]
    ground = joints(scene, armature, [LAST])[0, :, 2].min()
    assert heads[-1, head, 2] - ground < 0.5 * (heads[0, head, 2] - ground)
    assert np.ptp(length(heads[:, hip] - heads[:, knee])) < 2 * MM
    assert apart(live[-2], live[-1]) == 0
    bake(scene)
    # Live, Rigify's own drivers keep its IK on, which moves hidden mechanism bones that carry no skin.
    skin = [bone.bone.use_deform for bone in armature.pose.bones]
    assert apart(bones(scene, armature, frames)[:, skin], live[:, skin]) < MM


@pytest.mark.parametrize(("name", "scale"), [("MIXAMO", 0.01), ("TOY", 1), ("DOG", 100), ("RAPTOR", 1)])
def test_a_skeleton_with_no_mesh_falls(scene, name, scale):
    table, sides = getattr(conventions, name), ("Left", "Right")
    armature = armature_of(scene, skeletons.build(table, sides, skinned=False), scale)
    shoot(scene, armature)
    assert_fell_and_bakes(scene, armature)


@pytest.mark.slow
def test_a_generated_rigify_rig_falls(rigify):
    shoot(bpy.context.scene, rigify)
    assert_fell_and_bakes(bpy.context.scene, rigify)
