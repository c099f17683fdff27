import bpy
import pytest

from deadweight.addon.mannequin import add_mannequin


@pytest.fixture
def select():
    def select_only(*objects):
        bpy.context.view_layer.update()
        for item in bpy.context.view_layer.objects:
            item.select_set(item in objects)
        bpy.context.view_layer.objects.active = objects[0] if objects else None

    return select_only


@pytest.fixture
def mannequin(scene, select):
    """Selected by its mesh, as after a click on it."""
    scene.frame_end = 40
    armature = add_mannequin(scene)
    select(armature.children[0])
    return armature


@pytest.fixture
def character(mannequin):
    bpy.ops.deadweight.set_up()
    return mannequin
