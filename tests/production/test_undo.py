"""Each step is pushed as a window would push it: before the refresh that follows the edit."""

import bpy

from deadweight.addon.built import Role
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
