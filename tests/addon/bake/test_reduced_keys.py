"""A bake with few Bezier keys."""

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon import data
from deadweight.addon.animation.bake_edits import is_edited
from deadweight.addon.blender.compat import fcurves
from deadweight.addon.editing.setup import set_up
from tests.shots import MM, apart, bones, box, character, kill
from tests.staging import build, event

FRAMES = range(1, 73)
HIT = {"hitbox": "chest", "direction": (0, 1, 0), "impulse": 70}


def keys_of(action):
    return [key for curve in fcurves(action) for key in curve.keyframe_points]


@pytest.mark.parametrize(("mode", "scale"), [("QUATERNION", 1), ("ZXY", 2)])
def test_reduced_keys_stay_within_the_tolerance_and_a_resting_body_stays_still(scene, mode, scale):
    scene.frame_end = 100
    armature = character(scene, walking=mode == "QUATERNION")
    armature.scale = [scale] * 3
    for bone in armature.pose.bones:
        bone.rotation_mode = mode
    kill(scene, armature, 10, **HIT)
    frames = range(1, 101)
    live = bones(scene, armature, frames)
    counts = [len(keys_of(api.bake(scene)["Guard"]))]
    for tolerance in (2 * MM, 20 * MM):
        keys = keys_of(api.bake(scene, tolerance=tolerance)["Guard"])
        counts.append(len(keys))
        baked = bones(scene, armature, frames)
        assert apart(baked, live) < tolerance
        assert np.array_equal(baked[-1], baked[-2]) == np.array_equal(live[-1], live[-2])
        assert {key.interpolation for key in keys} == {"BEZIER"}
    assert counts[2] < counts[1] < counts[0] and counts[2] < 0.35 * counts[0]


@pytest.mark.slow
def test_the_scenario_sets_the_tolerance_of_strips_cuts_and_props(scene, tmp_path):
    events = event("kill", 5, "C", **HIT), event("respawn", 50, "C")
    armature = build(*events, last=FRAMES[-1], bake={"tolerance": 0.01})["C"]
    scene = bpy.context.scene
    crate = box(scene, "Crate", (0, 1, 0.2), (0.4, 0.4, 0.4), mass=2)

    def crate_track():
        return np.array([(scene.frame_set(frame), np.array(crate.matrix_world))[1] for frame in FRAMES])

    live, pushed = bones(scene, armature, FRAMES), crate_track()
    actions = api.bake(scene, nla=True)
    assert apart(bones(scene, armature, FRAMES), live) < 10 * MM
    assert apart(crate_track(), pushed) < 10 * MM
    assert all("BEZIER" in {key.interpolation for key in keys_of(actions[name])} for name in ("C", "Crate"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    scene = bpy.context.scene
    assert not is_edited(data.owners(scene)["C"])
    assert "BEZIER" not in {key.interpolation for key in keys_of(api.bake(scene, tolerance=0)["C"])}
    with pytest.raises(api.InputError, match="tolerance"):
        api.bake(scene, tolerance=5)


@pytest.mark.slow
def test_a_control_rig_stays_within_the_tolerance(rigify):
    scene = bpy.context.scene
    scene.frame_end = 30
    list(set_up(scene, bpy.context.view_layer, [rigify]))
    kill(scene, rigify, 4, **HIT)
    skin = [index for index, bone in enumerate(rigify.pose.bones) if bone.bone.use_deform]
    live = bones(scene, rigify, range(1, 31))[:, skin]
    for deform_only in (False, True):
        api.bake(scene, tolerance=10 * MM, deform_only=deform_only)
        assert apart(bones(scene, rigify, range(1, 31))[:, skin], live) < 10 * MM
