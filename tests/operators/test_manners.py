import bpy
import pytest

from deadweight.addon import data
from deadweight.addon.bake import is_baked
from deadweight.addon.editing import steps
from deadweight.addon.editing.setup import set_up
from deadweight.addon.playback.session import invalidate
from deadweight.core.model import EVENT_TYPES

ops = bpy.ops.deadweight


def described():
    return [getattr(ops, name) for name in dir(ops)]


def names_in_file():
    return [sorted(each.keys()) for each in (bpy.data.objects, bpy.data.actions, bpy.data.collections)]


def test_every_operator_and_argument_has_a_tooltip(scene):
    for operator in described():
        kind = operator.get_rna_type()
        assert kind.description and "undocumented" not in kind.description, operator
        assert all(each.description for each in kind.properties), operator


def test_every_unavailable_operator_says_why(scene):
    unavailable = [operator for operator in described() if not operator.poll()]
    assert len(unavailable) > 20
    for operator in unavailable:
        with pytest.raises(RuntimeError) as refusal:
            operator()
        assert "context is incorrect" not in str(refusal.value)


def test_setting_up_undoes_in_one_step(mannequin):
    before = names_in_file()
    bpy.ops.ed.undo_push(message="Start")
    ops.set_up("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert names_in_file() == before
    assert not data.is_owner(bpy.data.objects["Mannequin"])


def test_a_set_up_that_is_stopped_leaves_nothing(scene, mannequin):
    twin = mannequin.copy()
    scene.collection.objects.link(twin)
    before = names_in_file()
    work = set_up(scene, bpy.context.view_layer, [mannequin, twin])
    assert (next(work), next(work), data.is_owner(mannequin)) == (0, 0.5, True)
    work.close()
    assert names_in_file() == before
    assert not data.is_owner(mannequin) and not data.hitbox_bones(mannequin)


@pytest.mark.parametrize("stop_at", ["the first pause", "the very end"])
def test_a_bake_that_is_stopped_leaves_nothing(scene, character, stop_at):
    ops.add_event(type="kill")
    scene.frame_set(30)
    before, pose = names_in_file(), character.pose.bones[3].matrix.copy()
    invalidate()
    work = steps.bake_in_steps(scene, stoppable=True)
    assert next(work) < 1
    while stop_at == "the very end" and next(work) < 1:
        pass
    work.close()
    scene.frame_set(30)
    assert not is_baked(character)
    assert (names_in_file(), character.pose.bones[3].matrix) == (before, pose)


def test_every_type_of_event_is_added_ready_to_play(scene, character):
    for table in ("modifiers", "activities", "states"):
        ops.add_item(path=f"deadweight.{table}")
    scene.frame_current = 7
    # These are skipped until they have an object or an action.
    kinds = [kind for kind in EVENT_TYPES if kind not in ("drop", "grab", "pose", "reach")]
    for kind in kinds:
        ops.add_event(type=kind)
    assert [(event.type, event.frame) for event in data.read_scene(scene).events] == [
        (kind, 7) for kind in kinds
    ]


def test_list_items_get_free_names_and_move_and_go(character):
    attributes = data.owner_data(character).attributes
    for _ in range(2):
        ops.add_item(path="deadweight.attributes")
    ops.move_item(path="deadweight.attributes", step=-1)
    assert attributes.keys() == ["Health", "Attribute.001", "Attribute"]
    ops.remove_item(path="deadweight.attributes")
    assert attributes.keys() == ["Health", "Attribute"]
    with pytest.raises(RuntimeError, match="no list"):
        ops.remove_item(path="pose.bones")
