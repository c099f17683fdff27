"""Hair, coats and packs stay out of the ground, with finishing and without it."""

from itertools import pairwise

import bpy
import numpy as np
import pytest

from deadweight.addon import data
from deadweight.addon.blender.meshes import world_points
from tests import shots
from tests.dressed import add_bones

DEATH, LAST = 2, 44
# Each has a name, a parent, its joints, and half the width and the depth of the lumps around its bones.
WORN = {
    "flat_lock": (
        "hair",
        "head",
        [(0, 0.11, 1.7), (0, 0.18, 1.68), (0, 0.21, 1.6), (0, 0.22, 1.4)],
        (0.015, 0.09),
    ),
    "broad_coat": (
        "coat",
        "pelvis",
        [(0, 0.14, 1), (0, 0.2, 0.8), (0, 0.26, 0.6), (0, 0.3, 0.4)],
        (0.25, 0.02),
    ),
    "spike": ("braid", "head", [(0, 0.1, 1.7), (0, 0.3, 1.7), (0, 0.5, 1.7)], (0.04, 0.04)),
    "pack": ("thing", "chest", [(0, 0.24, 1.45), (0, 0.25, 1.25), (0, 0.25, 1.05)], (0.18, 0.13)),
}


def wear(armature, name, parent, joints, size):
    joints, lumps = np.array(joints, float), []
    add_bones(armature, [(name, parent, joints, 0)])
    for joint, (start, end) in enumerate(pairwise(joints)):
        scale = np.maximum((*size, size[1] / 2), 0.6 * np.abs(end - start))
        bpy.ops.mesh.primitive_ico_sphere_add(location=(start + end) / 2, scale=scale)
        lumps.append(lump := bpy.context.object)
        lump.vertex_groups.new(name=f"{name}.{joint}").add(range(len(lump.data.vertices)), 1, "REPLACE")
        lump.modifiers.new("Skin", "ARMATURE").object = armature
    return lumps


@pytest.mark.parametrize("finishing", [True, False], ids=["finished", "plain"])
@pytest.mark.parametrize("worn", WORN)
def test_nothing_that_is_worn_goes_through_the_floor(scene, worn, finishing):
    scene.frame_end = LAST
    guard = shots.character(scene, walking=False)
    lumps = wear(guard, *WORN[worn])
    data.owner_data(guard).finishing.enabled = finishing
    shots.kill(scene, guard, DEATH, hitbox="chest", direction=(0.1, 1, 0), impulse=130)
    lowest = []
    for frame in range(DEATH, LAST + 1):
        scene.frame_set(frame)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        lowest.append(min(world_points(lump.evaluated_get(depsgraph))[:, 2].min() for lump in lumps))
    assert -0.01 < min(lowest) < 0.15
