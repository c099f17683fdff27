"""Creatures go down by their own muscles, with Tipping turned off."""

import bpy
import numpy as np
import pytest

from deadweight.addon import data
from deadweight.core.math.vectors import length
from tests.addon.physics.test_any_rig_falls import armature_of, shoot
from tests.core.anatomy import conventions, skeletons
from tests.core.anatomy.test_hard_rigs import HUNG_BY_THE_TIP, POINTING_INWARDS, ROOT_AT_THE_TIP
from tests.shots import bones, part

LAST = 60


def first_and_last_pose(scene, table, last=LAST):
    skeleton = skeletons.build(table)
    armature = armature_of(scene, skeleton)
    skin = bpy.data.objects.new("Skin", bpy.data.meshes.new("Skin"))
    skin.data.from_pydata(skeleton.skin.points.tolist(), [], [])
    for bone, name in enumerate(skeleton.names):
        skin.vertex_groups.new(name=name).add(
            np.flatnonzero(skeleton.skin.bones == bone).tolist(), 1, "REPLACE"
        )
    skin.modifiers.new("Armature", "ARMATURE").object = armature
    scene.collection.objects.link(skin)
    shoot(scene, armature)
    data.owner_data(armature).ragdoll.tipping = 0
    scene.frame_end = last
    return armature, *bones(scene, armature, [1, last])


@pytest.mark.parametrize("name", ["HIPPO", "DOG", "RAPTOR"])
def test_an_animal_ends_on_its_side(scene, name):
    armature, alive, dead = first_and_last_pose(scene, getattr(conventions, name))
    pelvis = part(armature, "pelvis")
    left = dead[pelvis, :3, :3] @ alive[pelvis, 0, :3]
    assert abs(left[2]) > 0.7


def test_a_spider_draws_its_legs_in(scene):
    armature, alive, dead = first_and_last_pose(scene, conventions.SPIDER)
    names = armature.pose.bones.keys()
    hips, ankles = (
        [k for k, name in enumerate(names) if name[0] == letter and "." in name] for letter in "ac"
    )
    before, after = (length(pose[ankles, :3, 3] - pose[hips, :3, 3]) for pose in (alive, dead))
    assert np.all(after < 0.75 * before)


@pytest.mark.parametrize("table", [ROOT_AT_THE_TIP, POINTING_INWARDS, HUNG_BY_THE_TIP], ids=range(3))
def test_a_tail_that_runs_from_its_tip_to_the_body_bends_and_holds_together(scene, table):
    armature, alive, dead = first_and_last_pose(scene, table, last=14)
    tail = [armature.pose.bones.find(f"tail{k}") for k in range(1, 6)]
    assert alive[tail[0], :3, 1] @ alive[tail[-1], :3, 1] > 0.999
    assert dead[tail[0], :3, 1] @ dead[tail[-1], :3, 1] < 0.99
    ends = dead[tail[:-1], :3, 3] + 0.12 * dead[tail[:-1], :3, 1]
    assert length(ends - dead[tail[1:], :3, 3]).max() < 0.005


def test_the_front_legs_buckle_while_the_hind_legs_still_stand(scene):
    armature, alive, kneeling = first_and_last_pose(scene, conventions.DOG, last=14)
    ends = [part(armature, name) for name in ("front_thigh.L", "front_thigh.R", "thigh.L", "thigh.R")]
    front, hind = (kneeling[ends, 2, 3] / alive[ends, 2, 3]).reshape(2, 2).mean(1)
    assert front < 0.75 and hind > front + 0.15
