"""The manual's scenarios do what their comments say, in the file that plays without the add-on."""

import re
import tomllib
from pathlib import Path

import bpy
import numpy as np
import pytest

import deadweight
from deadweight import api
from deadweight.addon import data
from tests.staging import logged, position, rendered

EXAMPLES = Path(deadweight.__file__).parent / "docs" / "examples"


@pytest.fixture
def run(tmp_path):
    def run_and_open(name):
        report = api.run(EXAMPLES / f"{name}.toml", tmp_path).report
        assert report["warnings"] == []
        deadweight.unregister()
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"), use_scripts=False)
        return lambda *types: [each for each in report["events"] if each["type"] in types]

    yield run_and_open
    deadweight.register()


@pytest.mark.slow
def test_the_firefight(run):
    events = run("firefight")
    assert [each["target"] for each in events("shot")] == ["", "Raider", "Raider", "Backup", "Raider"]
    assert [each["absorbed"] for each in events("damage")] == [50, 0, 0]
    assert [each["reason"] for each in events("rejected")] == ["spawn_grace"]
    assert [(each["target"], each["amount"]) for each in events("heal")] == [("Backup", 15)]
    assert position("Raider", 110, "pelvis")[:2] == pytest.approx((-1, -2), abs=0.1)
    assert "Raider Skin" not in rendered(95)
    assert {"Raider Skin", "Popup 60", "Spark Copy"} <= rendered(20)
    assert bpy.data.objects["Raider Values"]["fraction:Health"] == pytest.approx(0.9)
    deadweight.register()
    assert "Raider Skin" not in rendered(96)
    assert "Popup 60" in rendered(21)


def test_the_explosion(run):
    events = run("explosion")
    assert {each["target"] for each in events("death")} == {"Near", "Crate"}
    assert {each["target"] for each in events("damage")} == {"Near", "Crate", "Far", "Strongbox"}
    assert [each["target"] for each in events("push")] == ["Near"]
    assert position("Near", 132, "pelvis")[0] > position("Near", 73, "pelvis")[0] + 0.2
    assert np.linalg.norm(position("Strongbox", 60) - position("Strongbox", 12)) > 0.2
    pieces = [name for name in rendered(132) if name.startswith("Splinters")]
    assert len(pieces) == 8
    assert "Crate" not in rendered(13)
    assert np.ptp([position(name, 132) for name in pieces], axis=0).max() > 1


@pytest.mark.slow
def test_the_stamina_duel(run):
    events = run("stamina_duel")
    (broken,) = (each for each in events("damage") if each["results"] == ["stance_broken"])
    (risen,) = events("ragdoll_stop")
    heights = [position("Knight", frame, "head")[2] for frame in (broken["frame"], risen["frame"], 216)]
    assert heights[1] < 0.8 < 1.3 < min(heights[0], heights[2])


@pytest.mark.slow
def test_down_the_stairs(run):
    run("stairs")
    assert position("Guard", 26, "pelvis")[2] > 0.3
    assert position("Guard", 120, "head")[2] < -0.9


def test_over_a_railing(run):
    run("railing")
    assert max(position("Guard", frame, "pelvis")[2] for frame in range(14, 24)) > 0.95
    assert position("Guard", 110, "chest")[2] < -2.1


def test_over_a_railing_with_a_performance_too():
    shot = tomllib.loads((EXAMPLES / "railing.toml").read_text(encoding="utf-8"))
    shot["character"][0]["performance"] = "auto"
    api.build(shot)
    assert position("Guard", 110, "chest")[2] < -2.1


def test_slumped_at_a_desk(run):
    run("desk")
    assert 0.78 < position("Guard", 130, "head")[2] < 1.05
    assert position("Guard", 130, "foot.L")[2] < 0.25


@pytest.mark.slow
def test_dragged_away(run):
    run("drag")
    assert position("Guard", 130, "pelvis")[1] < -3
    assert np.linalg.norm(position("Guard", 130, "hand.L") - position("Porter", 130, "hand.R")) < 0.2


def test_carried_off(run):
    run("carry")
    assert position("Guard", 72, "pelvis")[2] > 1.4
    assert np.linalg.norm(position("Guard", 72, "pelvis") - position("Porter", 72, "chest")) < 0.5


def test_on_to_a_mark(run):
    run("mark")
    assert position("Guard", 110, "pelvis")[:2] == pytest.approx((0.4, 1.8), abs=0.2)
    assert position("Guard", 110, "head")[1] > 2.1


def test_hit_by_a_car(run):
    events = run("car")
    assert events("knockdown")[0]["attacker"] == "Car"
    assert position("Guard", 40, "pelvis")[0] > 4


def test_a_tackle(run):
    events = run("tackle")
    assert [each["attacker"] for each in events("knockdown")] == ["Runner"]
    assert position("Guard", 60, "chest")[2] < 0.4


def test_a_row_of_five(run):
    events = run("row")
    fallen = list(dict.fromkeys(each["target"] for each in events("knockdown")))
    assert fallen == ["First", "Second", "Third", "Fourth", "Fifth"]
    assert max(position(name, 60, "pelvis")[2] for name in fallen) < 0.6


def test_sliding_down_another_man(run):
    run("slide")
    heights = [position("Guard", frame, "hand.L")[2] for frame in (25, 37, 49)]
    assert np.diff(heights) == pytest.approx([-0.25, -0.25], abs=0.08)
    assert position("Guard", 90, "pelvis")[2] < 0.4


def recipe(title, **names):
    """The scenario that is printed under a heading, with real files and actions for those that it names."""
    text = (EXAMPLES.parent / "recipes.md").read_text(encoding="utf-8").split(f"## {title}\n")[1]
    text = text.split("```")[1].removeprefix("toml")
    for name, real in names.items():
        text = re.sub(rf'"{name}(\.glb)?"', f'"{Path(real).as_posix()}"', text)
    api.build(tomllib.loads(text))


@pytest.mark.slow
def test_a_punch(shared):
    recipe("A punch", boxer=shared / "rigs" / "ual_rigify_def.gltf", Cross="Punch_Cross")
    assert {(each.target, each.attacker) for each in logged("impact")} == {("Guard", "Boxer")}
    assert [each.type for each in logged("stagger", "knockdown")] == ["stagger"]


@pytest.mark.slow
def test_a_horse_shot_under_its_rider(shared):
    rigs = shared / "rigs"
    files = {"horse": rigs / "m2m_horse.glb", "rider": rigs / "ual_rigify_def.gltf"}
    recipe("A horse shot under its rider", Ride="Driving_Loop", **files)
    assert [each.target for each in logged("knockdown")] == ["Rider"]
    rider = data.owners(bpy.context.scene)["Rider"]
    track = np.array([position(rider, frame, "DEF-hips") for frame in range(1, 61)])
    assert 24 * np.linalg.norm(np.diff(track, axis=0), axis=1).max() < 6
    assert track[0, 2] > 1.4
    assert 0 < track[-1, 2] < 0.7
