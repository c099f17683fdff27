"""Each step is pushed as a window would push it: before the refresh that follows the edit."""

import subprocess
import sys
from pathlib import Path

import bpy
import pytest

from deadweight.addon import data
from deadweight.addon.blender.generated import Role
from deadweight.addon.rig.mounts import ragdoll_objects
from deadweight.core.model import Damage
from tests import shots
from tests.production import shot
from tests.production.shot import ops


def guard():
    return bpy.data.objects["Guard"]


@pytest.mark.slow
def test_every_step_undoes_and_redoes(scene):
    steps = [
        lambda: shot.select(guard()),
        ops.set_up,
        lambda: shot.select(),
        lambda: shots.kill(bpy.context.scene, guard(), shot.DEATH, **shot.HIT),
        lambda: setattr(guard(), "location", (1, 0, 0)),
        lambda: bpy.data.objects.remove(ragdoll_objects(guard(), Role.BODY)[2]),
        ops.bake,
        ops.unbake,
        lambda: shot.select(guard()),
        ops.remove_set_up,
    ]
    shot.bare()
    shown = []
    for step in steps:
        step()
        bpy.ops.ed.undo_push()
        shown.append(shot.poses())
    for expected in reversed(shown[:-1]):
        bpy.ops.ed.undo()
        assert shot.same(expected, shot.poses())
    assert not any(bone.constraints for bone in guard().pose.bones)
    for expected in shown[1:]:
        bpy.ops.ed.redo()
        assert shot.same(expected, shot.poses())


def reloads_whole(move):
    """A quick undo keeps the memory of what it does not change."""
    before = bpy.data.objects["Floor"].as_pointer()
    move()
    return bpy.data.objects["Floor"].as_pointer() != before


@pytest.mark.slow
def test_edits_of_a_fall_keep_undo_quick_and_right(saved):
    shot.reopen(saved.path)
    shown = []
    for x in (0, 1, 2):
        guard().location.x = x
        bpy.ops.ed.undo_push()
        shown.append(shot.poses())
    assert not shot.same(shown[0], shown[1])
    for move, expected in ((bpy.ops.ed.undo, shown[1::-1]), (bpy.ops.ed.redo, shown[1:])):
        for poses in expected:
            assert not reloads_whole(move)
            assert shot.same(poses, shot.poses())


def test_undo_stays_quick_after_a_removal(saved):
    shot.reopen(saved.path)
    for step in (lambda: shot.select(guard()), shot.messages, ops.remove_ragdoll, shot.select):
        step()
        bpy.ops.ed.undo_push()
    assert not any(reloads_whole(bpy.ops.ed.undo) for _ in range(3))
    assert shot.same(saved.poses, shot.poses())


@pytest.mark.parametrize(
    "edits", ["random_edits 1", "random_edits 2", "each_edit", "removed_world", "linked_scene"]
)
def test_undo_and_redo_bring_back_each_step(saved, child_environment, edits):
    done = subprocess.run(
        [sys.executable, "-m", "tests.production.undoing", saved.path, *edits.split()],
        cwd=Path(__file__).parents[2],
        env=child_environment | {"MALLOC_PERTURB_": "165"},  # so that any use of freed memory is noticed
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_undo_keeps_what_follows_an_effect_that_was_made_again(saved):
    scene = shot.reopen(saved.path)
    data.owner_data(guard()).feedback.popups = True
    data.add_event(scene, Damage(target="Guard", frame=2, amount=5))
    shot.messages()
    number = next(item for item in scene.objects if item.type == "FONT")
    name, text = number.name, number.data.body
    follower = bpy.data.objects.new("Follower", None)
    scene.collection.objects.link(follower)
    follower.constraints.new("COPY_LOCATION").target = number
    for amount in (5, 7):
        data.scene_data(scene).events[1].damage.amount = amount
        bpy.ops.ed.undo_push()
        shot.messages()
    assert follower.constraints[0].target.data.body != text
    bpy.ops.ed.undo()
    shot.messages()
    number = bpy.data.objects["Follower"].constraints[0].target
    assert (number.name, number.data.body) == (name, text)
    assert number.name in bpy.context.scene.objects


def test_the_floor_is_in_the_artists_world_only_while_that_has_bodies(saved):
    scene = shot.reopen(saved.path)
    members = scene.rigidbody_world.collection.objects
    assert not members
    crate = shots.box(scene, "Crate", (5, 0, 0.6), (0.4,) * 3, mass=1)
    for frame in range(1, shot.END + 1):
        scene.frame_set(frame)
    assert crate.matrix_world.translation.z == pytest.approx(0.2, abs=0.05)
    bpy.data.objects.remove(crate)
    assert shot.has_fallen()
    assert not members
