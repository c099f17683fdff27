"""Finds Godot 4, and runs scripts in a project of its own without a window.

`python -m tests.godot.project` prints the program that the tests would use, after installing it if need be.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

VARIABLE = "DEADWEIGHT_TEST_GODOT"
SHARED = Path(os.environ.get("DEADWEIGHT_TEST_SHARED", Path(__file__).resolve().parents[3] / "shared"))
INSTALL_SECONDS = 400
RUN_SECONDS = 300
RESULT = "RESULT "


class NoGodot(Exception):
    """Says why the tests in Godot cannot run here."""


def find_godot():
    """The program that the variable names, or else one on PATH, or else the script that installs one."""
    if named := os.environ.get(VARIABLE):
        if named == "none":
            raise NoGodot(f"needs Godot 4, which could not be installed or is turned off ({VARIABLE}=none)")
        candidates = [named]
    else:
        installer = SHARED / "tools" / "godot.sh"
        candidates = [found for name in ("godot4", "godot", installer) if (found := shutil.which(name))]
    reasons = []
    for program in candidates:
        try:
            command = [program, "--headless", "--version"]
            done = subprocess.run(command, capture_output=True, text=True, timeout=INSTALL_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            reasons.append(str(error))
            continue
        if done.returncode == 0 and done.stdout.strip().rpartition("\n")[2].startswith("4."):
            return program
        reasons.append(f"{program} said: {(done.stdout + done.stderr).strip()[-200:]}")
    raise NoGodot("; ".join([f"needs Godot 4 on PATH, or its path in {VARIABLE}", *reasons]))


class Project:
    """A Godot project in `folder`. Add all files before the first `run`: each import takes seconds."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._imported = {}
        self.configure("")

    def configure(self, settings):
        """Replace the project's settings with this text, in the format of `project.godot`."""
        (self.folder / "project.godot").write_text(f"config_version=5\n{settings}\n")

    def add(self, file, name=None):
        """Copy a file into the project, and return its `res://` path."""
        name = name or Path(file).name
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, self.folder / name)
        return f"res://{name}"

    def run(self, script, given=None, flags=()):
        """Run a GDScript file that extends SceneTree, and return its results in a list.

        The script finds `given` in `res://given.json`. It reports each result with
        `print("RESULT ", JSON.stringify(value))`. Models that are new or changed are imported first.
        """
        self._import_models()
        (self.folder / "given.json").write_text(json.dumps(given))
        output = self._call(*flags, "--script", self.add(script))
        assert "SCRIPT ERROR" not in output, output[-4000:]
        lines = [line.removeprefix(RESULT) for line in output.splitlines() if line.startswith(RESULT)]
        assert lines, f"The script reported nothing:\n{output[-4000:]}"
        return [json.loads(line) for line in lines]

    def _import_models(self):
        models = (file for file in self.folder.rglob("*") if file.suffix in (".glb", ".gltf", ".fbx"))
        stamps = {file: file.stat().st_mtime_ns for file in models}
        if stamps != self._imported:
            self._call("--import")
            self._imported = stamps

    def _call(self, *arguments):
        command = [self.program, "--headless", "--path", self.folder, *arguments]
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=RUN_SECONDS
        )
        assert done.returncode == 0, f"Godot ended with status {done.returncode}:\n{done.stdout[-4000:]}"
        return done.stdout


if __name__ == "__main__":
    try:
        print(find_godot())
    except NoGodot as reason:
        sys.exit(f"The tests in Godot will be skipped: {reason}")
