"""Records this release for every later one to be held to. Run it with the oldest supported bpy:

    python -m tests.compatibility.record

A release's folder is never written again once that release is out.
"""

import json
import os
import shutil
import tempfile
import tomllib
from pathlib import Path

import bpy

import deadweight
from tests.compatibility.public import listing

HERE = Path(__file__).parent


def record():
    assert bpy.app.version[:2] == (4, 2), "An older Blender cannot be relied on to open a newer one's file."
    version = tomllib.loads((HERE.parents[1] / "blender_manifest.toml").read_text())["version"]
    folder = HERE / "releases" / version
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "public.txt").write_text("\n".join(listing()) + "\n", encoding="utf-8")
    scenario = shutil.copy(HERE / "scenario.toml", folder)
    (folder / "report.json").write_text(json.dumps(deadweight.api.simulate(scenario)) + "\n")
    # A .blend notes the path that it was saved to.
    with tempfile.TemporaryDirectory() as out:
        deadweight.api.run(scenario, out)
        shutil.copy(Path(out, "live.blend"), folder)


if __name__ == "__main__":
    record()
    os._exit(0)  # bpy can hang while the interpreter shuts down.
