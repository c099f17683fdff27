import bpy
import pytest

from deadweight.addon.editing.bodies import bodies_of
from deadweight.addon.editing.mapping import bones_by_part
from deadweight.addon.mannequin import add_mannequin
from deadweight.addon.playback import refresh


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


@pytest.fixture
def second(scene, character):
    """Another mannequin, to the side and not set up."""
    armature = add_mannequin(scene, "Second")
    armature.location.x = 3
    return armature


@pytest.fixture
def body(character):
    """The character's body for a part."""
    return lambda part: bodies_of(character)[bones_by_part(character)[part]]


@pytest.fixture
def activate(character):
    def make_active(part):
        character.data.bones.active = character.data.bones[bones_by_part(character).get(part, part)]

    return make_active


@pytest.fixture
def happened(scene):
    """The logged events of one type, as the scene now plays."""

    def of_type(kind):
        return [event for event in refresh(scene).history.events if event.type == kind]

    return of_type
