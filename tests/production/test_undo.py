"""Each step is pushed as a window would push it: before the refresh that follows the edit."""

import bpy

from deadweight.addon.blender.generated import Role
from deadweight.addon.rig.mounts import ragdoll_objects
from tests import shots
from tests.production import shot
from tests.production.shot import ops


def guard():
    return bpy.data.objects["Guard"]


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
    assert bpy.context.preferences.edit.use_global_undo


def reloads_whole(move):
    """A quick undo keeps the memory of what it does not change."""
    before = bpy.data.objects["Floor"].as_pointer()
    move()
    return bpy.data.objects["Floor"].as_pointer() != before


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


def test_every_step_after_a_removal_is_loaded_whole(saved):
    shot.reopen(saved.path)
    for step in (lambda: shot.select(guard()), shot.messages, ops.remove_ragdoll, shot.select):
        step()
        bpy.ops.ed.undo_push()
    assert [reloads_whole(bpy.ops.ed.undo) for _ in range(3)] == [True] * 3
    assert shot.same(saved.poses, shot.poses())
