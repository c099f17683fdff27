import bpy

from deadweight.addon import data
from deadweight.addon.editing.sharing import load_preset, save_preset
from deadweight.addon.headless.demo import demo_scenario
from deadweight.core.model.behavior import USUAL_BEHAVIOR

ops = bpy.ops.deadweight


def behavior(armature):
    return data.read_owner(armature).behavior


def edited(armature):
    stored = data.owner_data(armature).behavior
    stored.clutch.enabled, stored.writhe.enabled, stored.stagger.steps = False, True, 5
    return behavior(armature)


def test_a_new_character_and_the_demo_stagger_clutch_and_brace(character):
    assert behavior(character) == demo_scenario().characters[0].behavior == USUAL_BEHAVIOR


def test_setting_up_again_keeps_the_behavior(character):
    own = edited(character)
    ops.remove_ragdoll()
    ops.set_up()
    assert behavior(character) == own


def test_copy_to_selected_carries_the_behavior(character, second, select):
    own = edited(character)
    select(character, second)
    ops.copy_to_selected()
    assert behavior(second) == own


def test_a_preset_carries_the_behavior(scene, character, second, tmp_path):
    own = edited(character)
    save_preset(character, tmp_path / "guard.json")
    load_preset(scene, bpy.context.view_layer, second, tmp_path / "guard.json")
    assert behavior(second) == own


def test_a_scenario_carries_the_behavior(character, tmp_path):
    own = edited(character)
    ops.export_scenario(filepath=str(tmp_path / "shot.json"))
    bpy.ops.wm.read_homefile(use_empty=True)
    ops.import_scenario(filepath=str(tmp_path / "shot.json"))
    assert behavior(bpy.data.objects["Mannequin"]) == own
