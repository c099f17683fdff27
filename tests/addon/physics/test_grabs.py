"""Grabs, and the artist's own rigid body constraints on a ragdoll's bodies."""

import bpy
import numpy as np
import pytest

from deadweight.addon import data, playback
from deadweight.addon.blender.generated import Role
from deadweight.addon.rig.mounts import ragdoll_objects
from deadweight.core.errors import InputError
from deadweight.core.model import Explosion, Grab, Knockdown, ReleaseGrab, StaggerNow
from tests import shots

DEATH = 5
HELD = 0.05  # m


def empty(scene, location, keys=()):
    item = bpy.data.objects.new("Grip", None)
    item.location = location
    scene.collection.objects.link(item)
    for frame, place in dict(keys).items():
        item.location = place
        item.keyframe_insert("location", frame=frame)
    return item


def dying(scene, last, **settings):
    scene.frame_end = last
    guard = shots.character(scene, walking=False, **settings)
    shots.kill(scene, guard, DEATH, direction=(0, 1, 0), impulse=60)
    return guard


def grab(scene, frame, hitbox, holder, **fields):
    return data.add_event(
        scene, Grab(target="Guard", frame=frame, hitbox=hitbox, object=holder.name, **fields)
    )


def path(scene, armature, part, frames):
    return shots.bones(scene, armature, frames)[:, shots.part(armature, part), :3, 3]


def gaps(first, second):
    return np.linalg.norm(first - second, axis=-1)


def solve(scene):
    return " ".join(playback.refresh(scene).warnings)


@pytest.mark.slow
def test_a_body_at_rest_is_lifted_hangs_still_and_drops_when_released(scene):
    guard = dying(scene, 250)
    solve(scene)
    before = shots.joints(scene, guard, range(1, 71))
    grab(scene, 70, "foot.L", empty(scene, (0, 1, 2.8)), blend=1.0)
    data.add_event(scene, ReleaseGrab(target="Guard", frame=225))
    assert solve(scene) == ""
    assert np.abs(shots.joints(scene, guard, range(1, 71)) - before).max() < shots.MM
    assert gaps(path(scene, guard, "foot.L", range(96, 225, 8)), (0, 1, 2.8)).max() < HELD
    assert np.ptp(shots.joints(scene, guard, [220, 224]), axis=0).max() < 1e-5
    hanging, dropped = path(scene, guard, "pelvis", [224, 250])
    assert gaps(hanging[:2], (0, 1)) < 0.15
    assert dropped[2] < hanging[2] - 1


@pytest.mark.slow
def test_a_holder_that_moves_later_wakes_the_body_and_a_blast_does_not_free_it(scene):
    guard = dying(scene, 150)
    grip = empty(scene, (0, 0, 0), {100: (0.5, 1, 0.4), 140: (0.5, 4, 0.4)})
    grab(scene, 20, "hand.L", grip)
    data.add_event(scene, Explosion(frame=120, position=(-1, 2, 0.2), amount=1, impulse=200))
    assert solve(scene) == ""
    assert np.ptp(shots.joints(scene, guard, [95, 99]), axis=0).max() < 1e-5
    assert gaps(path(scene, guard, "hand.L", [99, 150]), [(0.5, 1, 0.4), (0.5, 4, 0.4)]).max() < HELD


def test_a_grab_ends_the_steps_of_a_stagger(scene):
    guard = dying(scene, 40)
    data.owner_data(guard).behavior.stagger.enabled = True
    grab(scene, DEATH + 3, "hand.R", empty(scene, (0, 0, 3)), blend=0.5)
    solve(scene)
    assert gaps(path(scene, guard, "hand.R", [22, 40]), (0, 0, 3)).max() < HELD
    assert path(scene, guard, "foot.L", [22])[0, 2] > 0.5


@pytest.mark.parametrize("fps", [12, 30, 60])
def test_a_grab_follows_its_holder_at_any_frame_rate(scene, fps):
    scene.render.fps, last = fps, DEATH + fps
    guard = dying(scene, last)
    grip = empty(scene, (0, 0, 0), {DEATH: (0.5, 0, 1.2), 2 * last: (0.5, 2, 1.2)})
    grab(scene, DEATH, "hand.L", grip, blend=0.4)
    solve(scene)
    for frame in (last - 1, last):
        assert gaps(path(scene, guard, "hand.L", [frame]), grip.location[:]) < HELD


def test_two_characters_carry_a_body(scene):
    guard = dying(scene, 70)
    front = shots.character(scene, "Front", location=(0.4, -0.3, 0), floor=False)
    back = shots.character(scene, "Back", location=(0.4, 1.3, 0), floor=False)
    grab(scene, 20, "foot.L", front, bone="hand.R", blend=0.8)
    grab(scene, 20, "hand.L", back, bone="hand.R", blend=0.8)
    assert solve(scene) == ""
    frames = range(42, 71, 4)
    assert gaps(path(scene, guard, "foot.L", frames), path(scene, front, "hand.R", frames)).max() < HELD
    assert gaps(path(scene, guard, "hand.L", frames), path(scene, back, "hand.R", frames)).max() < HELD


@pytest.mark.slow
@pytest.mark.parametrize("falls_on", [10, 45])
def test_the_part_stays_with_a_holder_who_staggers_and_falls(scene, falls_on):
    guard = dying(scene, 90)
    porter = shots.character(scene, "Porter", location=(1, 0.5, 0), walking=False, floor=False)
    grab(scene, 15, "hand.L", porter, bone="hand.R", blend=0.6)
    data.add_event(scene, StaggerNow(target="Porter", frame=32, direction=(0, 1, 0), impulse=90))
    shots.kill(scene, porter, falls_on, direction=(1, 0, 0), impulse=100)
    solve(scene)
    frames = range(32, 91, 2)
    holding = path(scene, porter, "hand.R", frames)
    assert holding[-1, 2] < 0.5
    assert gaps(path(scene, guard, "hand.L", frames), holding).max() < 2 * HELD


@pytest.mark.slow
def test_a_body_that_a_wall_holds_back_stays_there_and_says_so(scene):
    guard = dying(scene, 80)
    shots.box(scene, "Wall", (0, 2.5, 1), (8, 0.4, 2))
    grab(scene, 10, "hand.L", empty(scene, (0, 0, 0), {25: (0, 1.5, 0.5), 55: (0, 5, 0.5)}))
    assert "hand.L of Guard cannot keep up with 'Grip'" in solve(scene)
    pelvis = path(scene, guard, "pelvis", range(70, 81))
    assert pelvis[:, 1].max() < 2.3
    assert path(scene, guard, "hand.L", [80])[0, 2] < 0.3
    assert gaps(pelvis[1:], pelvis[:-1]).max() < 0.03


def test_a_grab_on_a_standing_character_waits_for_the_fall_and_ends_as_it_gets_up(scene):
    scene.frame_end = 50
    guard = shots.character(scene, walking=False)
    grab(scene, 3, "hand.L", empty(scene, (0.3, 0, 1.6)))
    data.add_event(scene, Knockdown(target="Guard", frame=10, duration=1.5))
    plan = playback.refresh(scene)
    assert "Guard is still animated on frame 3" in " ".join(plan.warnings)
    logged = [(each.type, each.frame) for each in plan.history.events if each.type in ("grab", "release")]
    assert logged == [("grab", 10), ("release", 46)]
    assert gaps(path(scene, guard, "hand.L", [45]), (0.3, 0, 1.6)) < HELD


def test_a_missing_holder_or_bone_is_named(scene):
    dying(scene, 12)
    with pytest.raises(InputError, match="there is no object 'Hook'"):
        data.add_event(scene, Grab(target="Guard", frame=8, hitbox="hand.L", object="Hook"))
    grip = empty(scene, (0, 0, 1))
    grab(scene, 8, "hand.L", grip, bone="hand.R")
    with pytest.raises(InputError, match="'Grip' has no bones"):
        solve(scene)
    bpy.data.objects.remove(grip)
    assert "The grab event on frame 8 is skipped" in solve(scene)


def pin(scene, guard, part, other):
    """A point constraint at the head of that part's bone."""
    bone = guard.pose.bones[shots.part(guard, part)]
    scene.frame_set(DEATH)
    bpy.ops.object.empty_add(location=guard.matrix_world @ bone.head)
    bpy.ops.rigidbody.constraint_add(type="POINT")
    item = bpy.context.object
    body = next(each for each in ragdoll_objects(guard, Role.BODY) if each.parent_bone == bone.name)
    item.rigid_body_constraint.object1, item.rigid_body_constraint.object2 = other, body
    return item


def test_a_constraint_of_the_artists_holds_until_it_is_keyed_off(scene):
    guard = dying(scene, 80)
    item = pin(scene, guard, "hand.R", shots.box(scene, "Hook", (-1, 0, 2), (0.1, 0.1, 0.1)))
    for frame, value in {1: True, 45: False}.items():
        item.rigid_body_constraint.enabled = value
        item.rigid_body_constraint.keyframe_insert("enabled", frame=frame)
    scene.frame_set(60)
    solve(scene)
    held, free = gaps(path(scene, guard, "hand.R", [44, 80]), item.location[:])
    assert held < 0.02
    assert free > 0.3


@pytest.mark.slow
def test_a_constraint_to_a_light_prop_drags_the_prop_along(scene):
    guard = dying(scene, 50)
    ankle = path(scene, guard, "foot.L", [1])[0]
    ball = shots.box(scene, "Ball", (ankle[0] + 0.25, ankle[1], 0.08), (0.15, 0.15, 0.15), mass=1)
    pin(scene, guard, "foot.L", ball)
    data.add_event(scene, Explosion(frame=DEATH + 1, position=(0, -1, 0.5), amount=1, impulse=500))
    solve(scene)
    end = path(scene, guard, "foot.L", [50])[0]
    assert gaps(end, ankle) > 0.8
    assert gaps(end, ball.matrix_world.translation[:]) == pytest.approx(0.25, abs=0.04)
