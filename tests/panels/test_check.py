import bpy

from deadweight.addon.rig.floor import find_floor

ops = bpy.ops.deadweight


def test_a_missing_floor_is_named_and_mended_and_an_edit_drops_the_result(scene, character, draw):
    bpy.data.objects.remove(find_floor(scene))
    assert "mend_ragdoll" not in draw("check").buttons
    ops.check_ragdoll()
    assert "to land on" in draw("check").text
    assert "mend_ragdoll" in draw("check").buttons
    ops.mend_ragdoll(kind="no_floor")
    assert find_floor(scene)
    assert "Nothing is wrong" in draw("check").text
    character.deadweight.ragdoll.mass = 90
    scene.frame_set(2)
    assert "check here" in draw("check").text
