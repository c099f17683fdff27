"""What the artist attaches to a ragdoll's bodies and joints, or to the floor, survives regeneration."""

import bpy
import pytest

from deadweight.addon import data
from deadweight.addon.blender.generated import Role, role
from deadweight.addon.rig.floor import find_floor
from deadweight.addon.rig.mounts import jointed_bone, ragdoll_objects
from tests.production import shot
from tests.production.shot import ops


def head_parts(guard):
    body = next(item for item in ragdoll_objects(guard, Role.BODY) if item.parent_bone == "head")
    joint = next(item for item in ragdoll_objects(guard, Role.JOINT) if jointed_bone(item) == "head")
    return [body, joint, find_floor(bpy.context.scene)]


def follow(targets):
    follower = bpy.data.objects.new("Follower", None)
    bpy.context.scene.collection.objects.link(follower)
    for target in targets:
        follower.constraints.new("COPY_LOCATION").target = target
    return follower


def untag_and_tag(guard):
    for enabled in (False, True):
        data.hitbox_data(guard.pose.bones["head"]).enabled = enabled
        shot.messages()


def remove_and_generate(guard):
    ops.remove_ragdoll()
    assert "no longer part of the shot" in shot.messages()
    ops.generate_ragdoll()


def reset(guard):
    ops.generate_ragdoll(reset=True)
    ops.add_floor()


@pytest.mark.parametrize("regenerate", [untag_and_tag, remove_and_generate, reset])
def test_constraints_keep_their_targets(guard, regenerate):
    follower = follow(head_parts(guard))
    shot.select(guard)
    regenerate(guard)
    assert shot.messages() == ""
    assert [constraint.target for constraint in follower.constraints] == head_parts(guard)
    assert shot.has_fallen()


def test_a_kept_body_goes_when_its_last_user_does(guard):
    follower = follow(head_parts(guard)[:1])
    shot.select(guard)
    ops.remove_set_up()
    shot.messages()
    assert follower.constraints[0].target.parent == guard
    bpy.data.objects.remove(follower)
    shot.messages()
    assert {role(item) for item in bpy.data.objects} == {"", Role.FLOOR}
