import json
from pathlib import Path

import bpy
import pytest

import deadweight
from deadweight.addon import data
from deadweight.addon.rig.ragdoll import has_ragdoll

ops = bpy.ops.deadweight


@pytest.fixture
def exported(scene, character, tmp_path):
    data.owner_data(character).health.spawn_grace = 0.25
    scene.frame_set(12)
    ops.add_event(type="damage")
    ops.export_scenario(filepath=str(tmp_path / "shot.json"))
    return tmp_path / "shot.json"


def test_importing_an_export_brings_settings_and_events_back(scene, character, exported):
    before, objects = data.read_scene(scene), set(scene.objects)
    data.owner_data(character).health.spawn_grace = 9
    ops.remove_item(path="deadweight.events", in_scene=True)
    ops.import_scenario(filepath=str(exported))
    assert data.read_scene(scene) == before
    assert set(scene.objects) == objects


def test_an_export_imports_into_an_empty_file(scene, exported):
    before = data.read_scene(scene)
    bpy.ops.wm.read_homefile(use_empty=True)
    ops.import_scenario(filepath=str(exported))
    assert data.read_scene(bpy.context.scene) == before
    assert has_ragdoll(bpy.data.objects["Mannequin"])


def test_an_export_runs_headless(exported, tmp_path):
    report = deadweight.api.run(exported, tmp_path / "out").report
    assert report["characters"]["Mannequin"]["ragdoll"].index(True) + 1 == 12


def test_an_export_never_replaces_a_copy_that_was_changed(exported):
    copy = exported.with_name("shot.scene.blend")
    ops.export_scenario(filepath=str(exported))
    copy.write_bytes(b"mine")
    with pytest.raises(RuntimeError, match="another name"):
        ops.export_scenario(filepath=str(exported))
    assert copy.read_bytes() == b"mine"


def test_an_import_that_fails_late_leaves_the_scene_as_it_was(scene, character, tmp_path):
    ops.add_event(type="heal")
    before, blocks = data.read_scene(scene), {block.name for block in bpy.data.user_map()}
    scenario = {
        "fps": 60,
        "character": [{"name": "Mannequin", "health": {"invincible": True}}, {"name": "New"}],
        "event": [{"type": "kill", "frame": 3, "target": "New", "hitbox": "hed"}],
    }
    (tmp_path / "bad.json").write_text(json.dumps(scenario))
    with pytest.raises(RuntimeError, match="hed"):
        ops.import_scenario(filepath=str(tmp_path / "bad.json"))
    assert data.read_scene(scene) == before
    assert {block.name for block in bpy.data.user_map()} == blocks


@pytest.mark.parametrize("example", ["firefight", "explosion"])
def test_an_example_imports_once_however_often_and_plays(scene, happened, example):
    file = str(Path(deadweight.__file__).parent / "docs" / "examples" / f"{example}.toml")
    scene.frame_current = 9
    ops.import_scenario(filepath=file)
    first, objects = data.read_scene(scene), set(scene.objects)
    ops.import_scenario(filepath=file)
    assert (data.read_scene(scene), set(scene.objects), scene.frame_current) == (first, objects, 9)
    scene.frame_end = 60
    assert happened("damage")


def test_the_demo_gets_a_scene_of_its_own(scene):
    ops.add_demo()
    demo = bpy.data.scenes["Deadweight Demo"]
    assert not scene.objects
    assert (list(data.owners(demo)), len(data.read_scene(demo).events)) == (["Guard"], 2)


def test_the_mannequin_is_added_at_the_cursor_and_ready_to_set_up(scene):
    scene.cursor.location = (2, 3, 0)
    ops.add_mannequin()
    ops.set_up()
    assert has_ragdoll(bpy.context.object)
    assert bpy.context.object.matrix_world.translation[:] == (2, 3, 0)


def test_a_character_is_found_again_whichever_way_its_accent_is_encoded(scene, character, tmp_path):
    character.name = data.owner_data(character).name = "Zo\u00eb"
    file, objects = tmp_path / "shot.json", set(scene.objects)
    file.write_text(json.dumps({"character": [{"name": "Zoe\u0308", "ragdoll": {"mass": 50}}]}))
    ops.import_scenario(filepath=str(file))
    assert set(scene.objects) == objects
    assert data.read_owner(character).ragdoll.mass == 50
