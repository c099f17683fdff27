import json
import re
from pathlib import Path

import bpy
import numpy as np
import pytest

import deadweight
from deadweight import api
from deadweight.addon import data

SHOT = {
    "frames": [1, 40],
    "character": [{"name": "C"}],
    "event": [{"frame": 5, "type": "kill", "target": "C"}],
}


def heads(path, name, frames):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    armature = bpy.data.objects[name]
    rows = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        rows.append([armature.matrix_world @ bone.head for bone in armature.pose.bones if bone.parent])
    return np.array(rows)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return api.demo(tmp_path_factory.mktemp("demo"))


def test_the_demo_writes_its_files_and_no_others(demo):
    folder = demo.files[0].parent
    names = {"live.blend", "baked.blend", "report.json", "fall.png", "scenario.toml"}
    assert {path.name for path in demo.files} == names
    assert {path.name for path in folder.iterdir()} == {*names, ".deadweight.json"}
    assert json.loads((folder / "report.json").read_text()) == demo.report
    assert demo.report["warnings"] == []


def test_the_rules_alone_agree_with_the_run(demo):
    alone = api.simulate(demo.files[0].with_name("scenario.toml"))["characters"]["Guard"]
    assert alone | {"object": "Guard"} == demo.report["characters"]["Guard"]
    assert alone["alive"].index(False) == 30


def test_the_baked_file_plays_the_live_fall_without_the_add_on(demo):
    folder, frames = demo.files[0].parent, [120, 20, 45]
    deadweight.register()
    live = heads(folder / "live.blend", "Guard", frames)
    deadweight.unregister()
    try:
        baked = heads(folder / "baked.blend", "Guard", frames)
    finally:
        deadweight.register()
    assert np.abs(live - baked).max() < 0.001
    assert baked[0, :, 2].max() < 0.5 < 1.5 < baked[1, :, 2].max()


def test_a_scenario_of_only_a_scene_file_plays_what_is_set_up_there(tmp_path):
    first = api.run(SHOT, tmp_path / "first")
    second = api.run({"scene": {"file": str(tmp_path / "first" / "live.blend")}}, tmp_path / "second")
    assert second.report == first.report
    one, other = (heads(tmp_path / name / "baked.blend", "C", [40]) for name in ("first", "second"))
    assert np.abs(one - other).max() < 0.001


def test_build_stores_the_settings_and_puts_the_floor_at_the_ground(tmp_path):
    character = {"name": "C", "location": [0, 0, 3], "hitboxes": {"head": 2.5}}
    built = api.build(SHOT | {"scene": {"ground": 3}, "character": [character], "prop": [{"name": "Box"}]})
    assert set(built) == {"Box", "C"}
    assert data.read_hitboxes(built["C"])["head"].multiplier == 2.5
    bpy.context.scene.frame_set(40)
    assert 3 < (built["C"].matrix_world @ built["C"].pose.bones["pelvis"].head).z < 3.6


def test_a_shot_with_nobody_in_it_is_refused():
    with pytest.raises(api.InputError, match="nobody"):
        api.build({"seed": 1})


@pytest.mark.slow
def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = (Path(deadweight.__file__).parent / "docs" / "scripting.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert (tmp_path / "out" / "baked.blend").exists()
    assert (tmp_path / "moon.png").exists()
