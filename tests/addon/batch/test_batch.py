import json
import os
import signal
import sys

import bpy
import pytest

from deadweight import api
from deadweight.addon.cli import main
from deadweight.addon.workers import process
from tests.production import shot

SHOT = {
    "frames": [1, 30],
    "character": [{"name": "A/B", "ragdoll": {"quality": "fast"}}],
    "event": [{"frame": 5, "type": "damage", "target": "A/B", "amount": 200}],
    "vary": {"impulse": [60, 140], "heading": [0, 360], "frame": [3, 9], "preset": ["limp", "natural"]},
}
SHOT["vary"] |= {"behavior": ["stagger", "brace"], "steps": [1, 2]}
FBX = {"count": 3, "sheet": False, "settings": {"format": "fbx"}}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    api.batch(SHOT, folder, jobs=1, **FBX)
    return folder


@pytest.fixture(scope="module")
def alone(finished):
    return contents(finished)


def test_the_manifest_describes_clips_that_differ(alone):
    clips = json.loads(alone["manifest.json"])["clips"]
    assert [clip["file"] for clip in clips] == [f"A_B_000{number}.fbx" for number in (1, 2, 3)]
    assert len({tuple(clip["end_position"]) for clip in clips}) == 3
    assert len({tuple(clip["parameters"]["behavior"]) for clip in clips}) > 1
    for clip in clips:
        drawn = clip["parameters"]
        assert drawn["steps"] in ((1, 2) if "stagger" in drawn["behavior"] else (None,))
        assert clip["frames"][0] == clip["parameters"]["frame"]
        assert clip["face"] in ("up", "down") and clip["end_position"][2] < 0.6 < clip["length"]


@pytest.mark.slow
def test_killed_workers_and_an_interruption_change_no_byte(alone, tmp_path, monkeypatch, request):
    start, asked = process.Worker.send, []

    def dying_at_first(worker, *request):
        asked.append(request)
        if len(asked) == 1:
            os.kill(worker.process.pid, signal.SIGTERM)
        return start(worker, *request)

    def interrupt(progress):
        if progress.done:
            raise KeyboardInterrupt

    monkeypatch.setattr(process.Worker, "send", dying_at_first)
    with pytest.raises(KeyboardInterrupt):
        api.batch(SHOT, tmp_path, jobs=2, progress=interrupt, **FBX)
    assert len(contents(tmp_path)) == 1
    pool = request.getfixturevalue("own_process")
    api.batch(SHOT, tmp_path, **FBX)
    assert len(pool.tasks) == 2
    assert contents(tmp_path) == alone


@pytest.mark.slow
def test_falls_that_are_exported_again_in_another_way_give_the_bytes_of_a_fresh_batch(
    finished, copy_of, own_process, tmp_path
):
    godot = {"count": 2, "sheet": False, "settings": {"preset": "godot", "single_file": True}}
    again = copy_of(finished)
    api.batch(SHOT, again, **godot)
    assert own_process.tasks == []
    api.batch(SHOT, tmp_path / "fresh", **godot)
    fresh = contents(tmp_path / "fresh")
    assert sorted(fresh) == ["A_B.glb", "manifest.json"]
    assert fresh.items() <= contents(again).items()


@pytest.mark.slow
def test_workers_need_none_of_the_shots_libraries(scene, tmp_path, monkeypatch, own_process):
    library, cast = tmp_path / "cast.blend", bpy.data.collections.new("Cast")
    guard = api.add_mannequin(scene, "Guard")
    for item in (guard, *guard.children):
        cast.objects.link(item)
    bpy.data.libraries.write(str(library), {cast})
    scene = shot.new_file()
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.collections = ["Cast"]
    wanted.collections[0].override_hierarchy_create(scene, scene.view_layers[0], do_fully_editable=True)
    shot.set_up(scene.objects["Guard"])
    path, start = shot.save(tmp_path / "shot.blend"), own_process.submit

    def elsewhere(*arguments):
        library.unlink(missing_ok=True)
        return start(*arguments)

    monkeypatch.setattr(own_process, "submit", elsewhere)
    (clip,) = api.batch(path, tmp_path / "out", count=1, sheet=False).report["clips"]
    assert not library.exists()
    assert clip["flags"] == [] and clip["end_position"][2] < 0.4 < clip["start_position"][2]


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(alone, tmp_path, child_environment, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setenv("PYTHONPATH", child_environment["PYTHONPATH"])
    monkeypatch.syspath_prepend(child_environment["PYTHONPATH"])
    quiet = {
        "dashboard_address": None,
        "worker_dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster:
        victims = [cluster.workers[0].process.process]

        def kill_one(progress):
            if progress.done and victims:
                victims.pop().kill()

        api.batch(SHOT, tmp_path, scheduler=cluster.scheduler_address, progress=kill_one, **FBX)
    assert contents(tmp_path) == alone


def test_an_unknown_part_is_bad_input_and_leaves_nothing(tmp_path, capsys, own_process):
    (tmp_path / "shot.json").write_text(json.dumps(SHOT | {"vary": {"hitbox": ["haed"]}}))
    assert main(["batch", str(tmp_path / "shot.json"), "--jobs", "1", "--out", str(tmp_path / "out")]) == 2
    assert "'head'" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_batch_locks_its_folder_and_names_the_clips_left_from_an_earlier_one(
    finished, copy_of, own_process
):
    folder = copy_of(finished)

    def intrude(_progress):
        with pytest.raises(api.InputError, match="another run is writing"):
            api.run(SHOT, folder)

    def stop(progress):
        if progress.done:
            raise KeyboardInterrupt

    (warning,) = api.batch(SHOT, folder, progress=intrude, **FBX | {"count": 1}).report["warnings"]
    assert "earlier run" in warning and "A_B_0002.fbx" in warning and "A_B_0001" not in warning
    assert json.loads((folder / "manifest.json").read_text())["warnings"] == []
    with pytest.raises(KeyboardInterrupt):
        api.batch(SHOT | {"seed": 7}, folder, progress=stop, **FBX)
    assert not (folder / "manifest.json").exists()


def test_directions_follow_the_characters_facing_and_a_knockdown_is_no_death(own_process, tmp_path):
    turned = {
        "character": [{"name": "C", "action": "Idle", "rotation": [0, 0, 90]}],
        "event": [{"frame": 2, "type": "knockdown", "target": "C", "direction": [0, 0, 1], "impulse": 90}],
    }
    (clip,) = api.batch(turned, tmp_path, count=1, vary={"direction": ["left"]}, sheet=False).report["clips"]
    assert (clip["kind"], clip["parameters"]["direction"]) == ("knockdown", [0, -1, 0])
    assert clip["end_position"][1] < -0.2


def test_a_worker_on_another_system_is_refused(own_process, tmp_path, monkeypatch):
    submit = own_process.submit

    def to_another_system(*arguments):
        monkeypatch.setattr("platform.system", lambda: "Plan 9")
        return submit(*arguments)

    monkeypatch.setattr(own_process, "submit", to_another_system)
    with pytest.raises(api.InputError, match=r"a worker has .* on Plan 9.*same system"):
        api.batch(SHOT, tmp_path / "out", **FBX)
    assert not (tmp_path / "out").exists()


def test_the_extension_says_that_a_cluster_needs_the_pip_package(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "deadweight.addon.batch.cluster", None)
    with pytest.raises(api.InputError, match="with pip"):
        api.batch(SHOT, tmp_path, scheduler="unused")
