import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon.blender.compat import fcurves
from deadweight.addon.editing.setup import set_up
from tests.shots import MM, bones, character, kill, rig_state

FRAMES = range(1, 25)


@pytest.fixture(params=["mannequin", "rigify", "m2m_control_rig.blend"])
def armature(request, scene):
    if request.param == "mannequin":
        return character(scene)
    if request.param == "rigify":
        rig = request.getfixturevalue("rigify")
        rig.pose.bones["torso"].location.z = -0.1
        list(set_up(bpy.context.scene, bpy.context.view_layer, [rig]))
        return rig
    if bpy.app.version < (4, 5):
        pytest.skip("the file is too new for this Blender")
    file = request.getfixturevalue("shared") / "rigs" / request.param
    return api.build({"character": [{"name": "Armature", "file": str(file)}]})["Armature"]


def test_deform_and_nla_bakes_play_the_fall_and_unbake_restores_all(armature):
    scene = bpy.context.scene
    scene.frame_end = FRAMES[-1]
    kill(scene, armature, 6)
    skin = [bone.bone.use_deform for bone in armature.pose.bones]
    live, before = bones(scene, armature, FRAMES)[:, skin, :3, 3], rig_state(armature)
    for how in ({"deform_only": True}, {"nla": True}):
        (action,) = api.bake(scene, **how).values()
        assert np.abs(bones(scene, armature, FRAMES)[:, skin, :3, 3] - live).max() < MM, how
        if "nla" in how:
            assert armature.animation_data.nla_tracks[-1].strips[0].action == action
        else:
            assert not [c for c in fcurves(action) if '"hand_ik' in c.data_path or '"CTRL_Arm' in c.data_path]
        api.unbake(scene)
        assert np.abs(bones(scene, armature, FRAMES)[:, skin, :3, 3] - live).max() < MM
        assert rig_state(armature) == before
        assert not armature.animation_data.nla_tracks
