"""Build the extension's zip with Blender's own tool, or validate, install and try one."""

import argparse
import os
import subprocess
import sys
import tempfile
import traceback
import zipfile
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def extension_tool(*arguments):
    import bpy

    tool = Path(bpy.utils.resource_path("LOCAL"), "scripts/addons_core/bl_pkg/cli/blender_ext.py")
    subprocess.run([sys.executable, tool, *arguments], check=True, timeout=120)


def build(archive):
    archive.parent.mkdir(parents=True, exist_ok=True)
    extension_tool("build", "--source-dir", ROOT, "--output-filepath", archive)


def check(archive):
    import bpy

    extension_tool("validate", archive)
    with zipfile.ZipFile(archive) as content:
        sources = [content.read(name) for name in content.namelist() if name.endswith(".py")]
    assert not any(b'"distributed"' in source for source in sources), "the zip holds code that uses Dask"
    bpy.ops.extensions.package_install_files(
        filepath=str(archive), repo="user_default", enable_on_install=True
    )
    name = "bl_ext.user_default.deadweight"
    assert name in bpy.context.preferences.addons, "the extension was not enabled"
    with tempfile.TemporaryDirectory() as folder:
        report = import_module(name).api.demo(folder).report
    assert report["characters"]["Guard"]["ragdoll"][-1], "the demo's character did not fall"
    assert "deadweight" not in sys.modules, "the extension imported itself by its absolute name"
    bpy.ops.preferences.addon_disable(module=name)
    print(f"The zip installs and runs the demo in Blender {bpy.app.version_string}.")


def main():
    actions = {"build": build, "check": check}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("zip", type=Path)
    options = parser.parse_args()
    # Read when bpy is imported; keeps the real user's settings out of it.
    with tempfile.TemporaryDirectory() as os.environ["BLENDER_USER_RESOURCES"]:
        try:
            actions[options.action](options.zip.absolute())
        except Exception:  # noqa: BLE001 - the exit below must be reached
            traceback.print_exc()
            return 1
    return 0


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # bpy can hang or crash while the interpreter shuts down.
