"""A hit that was placed on a character stays on it when the character is moved."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from deadweight import api
from deadweight.addon import data
from deadweight.addon.blender.compat import active_fcurves
from deadweight.core.model import Damage
from tests.production import shot

POSITION = (0.05, -0.2, 1.3)


@pytest.fixture
def hits(guard):
    """The fatal hit, and a later one on the fallen body."""
    scene = bpy.context.scene
    data.add_event(scene, Damage(target="Guard", frame=14, amount=1, position=(0, 0.3, 0.5)))
    found = [event.details for event in data.scene_data(scene).events]
    found[0].position = POSITION
    shot.messages()
    return found


def places(hits):
    assert shot.messages() == ""
    return np.array([hit.position for hit in hits])


def move_object(guard):
    guard.location.x += 2


def move_parent(guard):
    guard.parent = bpy.data.objects.new("Parent", None)
    guard.parent.location.x = 2


def move_root_bone(guard):
    root = guard.pose.bones[0]
    offset = root.bone.matrix_local.to_3x3().inverted() @ Vector((2, 0, 0))
    root.location += offset
    for curve in active_fcurves(guard):
        for key in curve.keyframe_points if curve.data_path == root.path_from_id("location") else ():
            key.co_ui.y += offset[curve.array_index]
    guard.animation_data.action.update_tag()


@pytest.mark.parametrize("move", [move_object, move_parent, move_root_bone])
def test_hits_move_with_their_character(guard, hits, move):
    before = places(hits)
    move(guard)
    assert places(hits) == pytest.approx(np.add(before, (2, 0, 0)), abs=1e-4)


def test_a_hit_turns_with_its_character_and_comes_back_exactly(guard, hits):
    before, fall = places(hits), shot.poses()
    guard.matrix_basis = Matrix.Rotation(math.pi / 2, 4, "Z")
    assert places(hits)[0] == pytest.approx((0.2, 0.05, 1.3), abs=1e-4)
    assert hits[0].direction[:] == pytest.approx((-1, 0, 0), abs=1e-4)
    guard.matrix_basis = Matrix.Identity(4)
    assert (places(hits) == before).all()
    assert shot.same(fall, shot.poses())


def test_a_position_that_is_typed_is_in_world_space(guard, hits):
    move_object(guard)
    hits[0].position = (2, 0, 1)
    assert tuple(places(hits)[0]) == (2, 0, 1)


def test_baking_leaves_hits_alone_and_they_catch_up_afterwards(guard, hits):
    before = places(hits)
    api.bake(bpy.context.scene)
    assert (places(hits) == before).all()
    move_object(guard)
    api.unbake(bpy.context.scene)
    assert places(hits) == pytest.approx(np.add(before, (2, 0, 0)), abs=1e-4)


def test_a_scenarios_position_is_in_world_space(scene):
    hit = {"type": "damage", "target": "G", "frame": 2, "amount": 1, "position": [3, 0, 1.25]}
    rig = api.build({"frames": [1, 6], "character": [{"name": "G", "location": [3, 0, 0]}], "event": [hit]})[
        "G"
    ]
    stored = data.scene_data(bpy.context.scene).events[0].details
    assert stored.position[:] == (3, 0, 1.25)
    move_object(rig)
    assert places([stored])[0] == pytest.approx((5, 0, 1.25), abs=1e-4)
