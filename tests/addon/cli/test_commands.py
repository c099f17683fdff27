import json
import subprocess
import sys

import pytest

from deadweight.addon.cli import main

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
