import subprocess
import sys
import tomllib
from pathlib import Path

import deadweight

ROOT = Path(deadweight.__file__).parent


def test_importing_the_package_does_not_load_blender(child_environment):
    code = "import sys, deadweight; sys.exit('bpy' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-P", "-c", code], env=child_environment, timeout=60).returncode == 0
    )


def test_the_extension_and_the_wheel_have_one_version():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert manifest["version"] == project["version"] == deadweight.__version__


def test_turning_it_on_or_off_twice_is_harmless(scene):
    deadweight.unregister()
    deadweight.unregister()
    assert not hasattr(scene, "deadweight")
    deadweight.register()
    deadweight.register()
    assert hasattr(scene, "deadweight")
