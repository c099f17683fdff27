import bpy
import pytest


@pytest.fixture
def rig(scene):
    """An armature called Rig, with the chain Hips, Arm, Finger."""
    obj = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    scene.collection.objects.link(obj)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.object.mode_set(mode="EDIT")
    parent = None
    for height, name in enumerate(["Hips", "Arm", "Finger"]):
        bone = obj.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = (0, 0, height), (0, 0, height + 1), parent
        parent = bone
    bpy.ops.object.mode_set(mode="OBJECT")
    return obj
