"""A clip set, checked on the files that it writes."""

import json
from itertools import pairwise

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon.cli import main
from deadweight.core.batch import quality
from deadweight.core.performance.key_poses import built_in
from tests import shots

SHOT = {
    "character": [
        {
            "name": "C",
            "location": [3, 2, 0],
            "health": {"invincible": True, "death": "none"},
            "ragdoll": {"start_delay": 1, "get_up_time": 1.5, "quality": "fast"},
        }
    ],
    "event": [{"frame": 1, "type": "kill", "target": "C"}],
    "clip_set": {"direction": ["front"], "hitbox": ["chest"]},
    "export": {"preset": "godot", "mesh": False},
}
KINDS = ["Death", "HitReaction", "Stagger", "Knockdown", "GetUp"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    (folder / "shot.json").write_text(json.dumps(SHOT))
    assert (
        main(["set", str(folder / "shot.json"), "--out", str(folder / "out"), "--jobs=1", "--no-sheet"]) == 0
    )
    return folder / "out"


@pytest.fixture(scope="module")
def clips(finished):
    return dict(zip(KINDS, json.loads((finished / "manifest.json").read_text())["clips"], strict=True))


@pytest.fixture(scope="module")
def played(finished, clips):
    """Each clip's joints by name, as (frames, 3) in glTF's axes."""
    found = {}
    for kind, clip in clips.items():
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.ops.import_scene.gltf(filepath=str(finished / clip["file"]))
        scene = bpy.context.scene
        (armature,) = (item for item in scene.objects if item.type == "ARMATURE")
        heads = shots.bones(scene, armature, range(round(clip["length"] * 24) + 1))[..., :3, 3]
        joints = (heads[..., [0, 2, 1]] * (1, 1, -1)).swapaxes(0, 1)
        found[kind] = dict(zip(armature.pose.bones.keys(), joints, strict=True))
    return found


def pose(joints, step):
    return np.array([track[step] for track in joints.values()])


def test_every_kind_is_made_and_named_whatever_the_characters_rules(clips):
    assert [clip["file"] for clip in clips.values()] == [f"C_{kind}_Front_Chest.glb" for kind in KINDS]
    assert [(clip["flags"], clip["draws"]) for clip in clips.values()] == [([], 1)] * 5
    assert clips["GetUp"]["follows"] == clips["Knockdown"]["name"]


def test_the_clips_join_up(played):
    start = pose(played["Death"], 0)
    for kind in KINDS[:-1]:
        assert pose(played[kind], 0) == pytest.approx(start, abs=1e-3)
    assert pose(played["HitReaction"], -1) == pytest.approx(start, abs=1e-3)
    stepped = pose(played["Stagger"], -1) - start
    assert np.ptp(stepped, axis=0).max() < 2e-3 and stepped[0, 2] < -0.3
    assert pose(played["GetUp"], 0) == pytest.approx(pose(played["Knockdown"], -1), abs=1e-3)
    assert pose(played["GetUp"], -1)[:, 1] == pytest.approx(start[:, 1], abs=0.01)


def test_the_manifest_tells_when_and_where_things_happen_in_the_clip(clips, played):
    for kind, clip in clips.items():
        joints, events = played[kind], clip["events"]
        ends = [clip["in_clip"][f"{end}_position"] for end in ("start", "end")]
        assert joints["pelvis"][[0, -1]] == pytest.approx(np.array(ends), abs=2e-3)
        assert clip["in_clip"]["hit_direction"] == [0, 0, -1]
        assert all(0 <= a["time"] <= b["time"] <= clip["length"] for a, b in pairwise(events))
        types = [event["type"] for event in events if event["type"] != "footfall"]
        assert types == ["hit"] * (kind != "GetUp") + ["ground_contact"] * (kind in KINDS[::3]) + ["rest"]
        for event in events:
            step, track = round(event["time"] * 24), joints[event["part"]]
            assert np.linalg.norm(track[step] - event["position"]) < 0.3
            if event["type"] in ("footfall", "ground_contact"):
                assert abs(event["position"][1]) < 0.03
                assert track[:step, 1].max() > track[step, 1] + 0.01
    feet = [event["part"] for event in clips["Stagger"]["events"] if event["type"] == "footfall"]
    assert len(feet) >= 2 and all(a != b for a, b in pairwise(feet))


def test_a_clip_does_not_depend_on_the_others_or_on_its_worker(finished, own_process, tmp_path):
    api.clip_set(SHOT, tmp_path, grid={"kind": ["stagger"]}, sheet=False)
    name = "C_Stagger_Front_Chest.glb"
    assert (tmp_path / name).read_bytes() == (finished / name).read_bytes()


def test_a_flagged_clip_is_drawn_again_until_it_passes_or_the_limit_is_reached(
    clips, own_process, tmp_path, monkeypatch
):
    def clip(draws):
        grid = {"kind": ["hit_reaction"], "draws": draws}
        return api.clip_set(SHOT, tmp_path, grid=grid, sheet=False).report["clips"][0]

    first = clips["HitReaction"]
    monkeypatch.setattr(quality, "LEAST_REACTION", first["measures"]["reach"] + 0.001)
    passed = clip(20)
    assert passed["flags"] == [] and passed["draws"] == len(own_process.tasks) > 1
    stopped = clip(passed["draws"] - 1)
    assert (stopped["flags"], stopped["draws"]) == (["no_reaction"], passed["draws"] - 1)
    assert stopped["parameters"] == first["parameters"] != passed["parameters"]
    assert len(own_process.tasks) == passed["draws"]


def test_the_deaths_of_a_set_differ_and_some_begin_at_a_run(own_process, tmp_path):
    shot = {"character": [{"name": "C", "performance": {}}], "export": SHOT["export"]}
    grid = {"kind": ["death"], "direction": ["front"], "draws": 1}
    head, chest, thigh, _, running = api.clip_set(shot, tmp_path, grid=grid, sheet=False).report["clips"]
    assert len({clip["performance"] for clip in (head, chest, thigh, running)} - {None}) == 4
    assert running["name"] == "C_DeathRunning_Front_Chest"
    assert built_in(running["performance"]).traits.stance == "running"
    assert running["parameters"]["speed"] > 3 and chest["parameters"]["speed"] == 0
    assert running["start_position"] == pytest.approx(chest["start_position"], abs=1e-3)
    assert running["in_clip"]["end_position"][2] > 1.5
    for clip in (head, chest, thigh, running):
        times = {event["type"]: event["time"] for event in clip["events"]}
        assert (
            clip["flags"] == [] and times.get("footfall", 0) < times["ground_contact"] < times["rest"] - 0.5
        )


@pytest.mark.slow
def test_a_creatures_file_is_enough(shared, own_process, tmp_path):
    grid = {"kind": ["hit_reaction", "stagger"], "direction": ["left"], "hitbox": ["chest"]}
    manifest = api.clip_set(shared / "rigs" / "m2m_horse.glb", tmp_path, grid=grid).report
    (clip,) = manifest["clips"]
    assert (clip["name"], clip["flags"]) == ("m2m_horse_HitReaction_Left_Chest", [])
    assert any("no staggers" in warning for warning in manifest["warnings"])
    assert (tmp_path / "sheet.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("flags", "named"),
    [(["--kind", "dath"], "'death'"), (["--action", "Idel"], "'Idle'"), (["--draws", "0"], "clip_set.draws")],
)
def test_bad_input_is_named_and_leaves_nothing(own_process, tmp_path, capsys, flags, named):
    (tmp_path / "shot.json").write_text(json.dumps(SHOT))
    assert main(["set", str(tmp_path / "shot.json"), "--out", str(tmp_path / "out"), *flags]) == 2
    assert named in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
