import json
import subprocess
import sys

import bpy
import pytest

from deadweight import api
from deadweight.addon.blender.compat import fcurves
from deadweight.addon.cli import main
from deadweight.addon.io.blend_files import save_copy

SCENARIO = {
    "frames": [1, 12],
    "character": [{"name": "C"}],
    "event": [{"frame": 3, "type": "kill", "target": "C"}],
}
CONSOLE = "from deadweight.addon.cli import console; console()"


def saved(folder, character=None, event=None):
    scenario = SCENARIO | {
        "character": [SCENARIO["character"][0] | (character or {})],
        "event": [SCENARIO["event"][0] | (event or {})],
    }
    path = folder / "shot.json"
    path.write_text(json.dumps(scenario))
    return str(path)


def program(environment, *arguments, before=""):
    command = [sys.executable, "-P", "-c", before + CONSOLE, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


WITHOUT_BLENDER = "import sys; sys.modules['bpy'] = sys.modules['mathutils'] = None; "


def test_simulate_prints_the_report_without_blender(tmp_path, child_environment):
    done = program(child_environment, "simulate", saved(tmp_path), before=WITHOUT_BLENDER)
    assert (done.returncode, done.stderr) == (0, "")
    character = json.loads(done.stdout)["characters"]["C"]
    assert character["alive"] == [True] * 2 + [False] * 10
    assert "object" not in character


def test_a_missing_scenario_is_bad_input(tmp_path, capsys):
    assert main(["simulate", str(tmp_path / "absent.toml")]) == 2
    assert "absent.toml" in capsys.readouterr().err


@pytest.mark.parametrize(("arguments", "status"), [([], 2), (["dance"], 2), (["simulate"], 2), (["-h"], 0)])
def test_arguments_that_are_no_command_get_the_usage(capsys, arguments, status):
    assert main(arguments) == status
    assert "usage: deadweight" in "".join(capsys.readouterr())


def test_run_without_blender_says_what_to_install(tmp_path, child_environment):
    out = tmp_path / "out"
    done = program(child_environment, "run", saved(tmp_path), "--out", str(out), before=WITHOUT_BLENDER)
    assert done.returncode == 1
    assert "pip install bpy" in done.stderr
    assert "Traceback" not in done.stderr
    assert not out.exists()


@pytest.mark.slow
def test_run_replaces_an_edited_output_only_by_force(tmp_path, child_environment, capsys):
    out = tmp_path / "out"
    arguments = ["run", saved(tmp_path), "--out", str(out)]
    done = program(child_environment, *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        f"Wrote {out / name}" for name in ("live.blend", "baked.blend", "report.json")
    ]
    (out / "live.blend").write_text("mine")
    assert main(arguments) == 2
    assert "live.blend" in capsys.readouterr().err
    assert (out / "live.blend").read_text() == "mine"
    assert main([*arguments, "--force"]) == 0
    assert (out / "live.blend").stat().st_size > 10_000


def test_run_keeps_an_edited_bake_unless_told_to_replace_it(tmp_path, capsys):
    api.build(SCENARIO | {"frames": [1, 5]})
    fcurves(api.bake(bpy.context.scene)["C"])[0].keyframe_points[-1].co.y += 1
    save_copy(tmp_path / "shot.blend")
    arguments = ["run", str(tmp_path / "shot.blend"), "--out", str(tmp_path / "out")]
    assert main(arguments) == 0
    assert "edited by hand. To bake it again, add --replace-edited" in capsys.readouterr().err
    assert main([*arguments, "--replace-edited"]) == 0
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("character", "event", "named"),
    [
        ({"file": "absent.glb"}, {}, "absent.glb"),
        ({"file": "broken.fbx"}, {}, "broken.fbx"),
        ({"file": "empty.gltf"}, {}, "empty.gltf has no armature"),
        ({"colour": "red"}, {}, "colour"),
        ({"action": "Moonwalk"}, {}, "Moonwalk"),
        ({"hitboxes": {"antenna": 2}}, {}, "antenna"),
        ({}, {"hitbox": "antenna"}, "antenna"),
    ],
)
def test_bad_input_exits_2_by_name_and_writes_nothing(tmp_path, capfd, character, event, named):
    (tmp_path / "broken.fbx").write_bytes(b"Kaydara FBX Binary  \0")
    empty = {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"name": "Nothing"}]}
    (tmp_path / "empty.gltf").write_text(json.dumps(empty))
    assert main(["run", saved(tmp_path, character, event), "--out", str(tmp_path / "out")]) == 2
    message = capfd.readouterr().err
    assert named in message
    assert "shot.json" in message
    assert "Traceback" not in message
    assert not (tmp_path / "out").exists()
