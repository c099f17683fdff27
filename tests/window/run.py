"""Builds and installs the zip in a windowed Blender, and works it with a real mouse and keyboard."""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

import commands
from launcher import Launcher

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SCREENS = {
    "walkthrough": (1400, 900),
    "directors_shot": (1400, 900),
    "gallery": (1000, 1700),
    "pictures": (1280, 900),
    "solving": (1000, 700),
    "own_clips": (1000, 1700),
}
FAULT = re.compile(r"Traceback|^Error|^Python|rna_\w+:|\w+Warning:|blender\.crash", re.MULTILINE)
FINISHED = "The script reached its end."


def install(blender):
    left_out = shutil.ignore_patterns(".*", "__pycache__", "build", "out")
    shutil.copytree(ROOT, blender.folder / "source", ignore=left_out)
    for command in (
        "build --source-dir source --output-filepath deadweight.zip",
        "install-file --repo user_default --enable deadweight.zip",
    ):
        status, output = blender.run("--command", "extension", *command.split())
        if status:
            sys.exit(f"{output}\nFailed: blender --command extension {command}")


def play(blender, script, *arguments):
    width, height = SCREENS[script]
    start = "import sys; sys.path.append('source/tests/window'); "
    start += f"import hand, {script}; hand.start({script}.script)"
    status, output = blender.run(
        *("-noaudio", "--window-geometry", "0", "0", str(width), str(height), "--python-expr", start),
        *("--", *arguments),
        screen=(width, height),
    )
    print(output)
    if status or FAULT.search(output) or FINISHED not in output:
        return f"Failed: {script} (exit status {status}). Blender's console is above."
    return None


def production(blender):
    status, output = blender.run(
        "--factory-startup", "-noaudio", "--python", "source/tests/production/window.py"
    )
    print(output)
    return f"Failed: production (exit status {status}). Blender's console is above." if status else None


CHECKS = {"commands": commands.check, "production": production}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", nargs="?", default="walkthrough", choices=[*SCREENS, *CHECKS])
    parser.add_argument("--blender", help="a Blender 4.2 or later; without it, Debian's is put in a chroot")
    parser.add_argument("--character", type=Path, help="a glb or fbx to import, in place of the mannequin")
    parser.add_argument("--out", type=Path, help="a folder in which to keep the screenshots")
    parser.add_argument(
        "--only", nargs="+", default=[], help="the walkthrough's stages to run after the five clicks"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        blender, shots = Launcher(Path(folder), options.blender), Path(folder, "shots")
        shots.mkdir()
        install(blender)
        character = (
            ["--character", Path(shutil.copy(options.character, folder)).name] if options.character else []
        )
        check = CHECKS.get(options.script)
        failure = (
            check(blender) if check else play(blender, options.script, *character, "--only", *options.only)
        )
        if options.out:
            shutil.copytree(shots, options.out, dirs_exist_ok=True)
        if options.script in ("pictures", "directors_shot") and not failure:
            import shrink  # needs Pillow, which the rest does not

            write = shrink.write_pictures if options.script == "pictures" else shrink.write_directed
            write(shots, ROOT / "docs" / "images")
    print(failure or f"Passed: {options.script}.")
    return 1 if failure else 0


if __name__ == "__main__":
    sys.exit(main())
