"""Runs the tests on this checkout, whatever its folder is called, in the real bpy."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
EXIT_STATUS = pytest.StashKey[int]()
RIGIFY = """
import os, sys, bpy
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
bpy.ops.preferences.addon_enable(module="rigify")
bpy.ops.object.armature_basic_human_metarig_add()
bpy.ops.pose.rigify_generate()
bpy.ops.object.mode_set(mode="OBJECT")
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1])
os._exit(0)
"""

if "PYTEST_XDIST_WORKER" in os.environ:
    # The tests fill the cores already. BLAS threads and solving workers would only slow them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("DEADWEIGHT_CORES", "1")


def import_checkout():
    spec = importlib.util.spec_from_file_location("deadweight", ROOT / "__init__.py")
    module = sys.modules["deadweight"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


deadweight = import_checkout()


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests too")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Marks more tests as slow, and leaves the slow ones out unless any tests were asked for."""
    seen = set()
    for item in items:
        test = item.nodeid.partition("[")[0]
        is_further_case = test in seen and not item.path.is_relative_to(ROOT / "tests" / "core")
        if is_further_case or "godot_program" in item.fixturenames:
            item.add_marker("slow")
        seen.add(test)
    is_asked = config.args_source is config.ArgsSource.ARGS or config.option.keyword or config.option.markexpr
    if not (is_asked or config.option.all):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def pytest_sessionstart():
    if wanted := os.environ.get("DEADWEIGHT_TEST_BPY"):
        import bpy

        if not f"{bpy.app.version_string}.".startswith(f"{wanted}."):
            raise pytest.UsageError(f"DEADWEIGHT_TEST_BPY is {wanted}, but bpy is {bpy.app.version_string}")


def pytest_sessionfinish(session, exitstatus):
    session.config.stash[EXIT_STATUS] = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    # bpy can hang or crash while the interpreter shuts down.
    if "bpy" in sys.modules:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(config.stash.get(EXIT_STATUS, pytest.ExitCode.USAGE_ERROR))


@pytest.fixture
def scene():
    """The scene of an empty file, with the add-on on."""
    import bpy

    deadweight.register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture(scope="session")
def shared():
    """The folder of outside rigs and acceptance cases that may stand beside the checkout."""
    folder = Path(os.environ.get("DEADWEIGHT_TEST_SHARED", ROOT.parent / "shared"))
    if not folder.is_dir():
        pytest.skip("needs the folder ../shared")
    return folder


@pytest.fixture(scope="session")
def child_environment(tmp_path_factory):
    """Environment variables under which another Python process imports this checkout."""
    folder = tmp_path_factory.mktemp("import_path")
    (folder / "deadweight").symlink_to(ROOT, target_is_directory=True)
    return os.environ | {"PYTHONPATH": str(folder)}


@pytest.fixture(scope="session")
def _rigify_file(tmp_path_factory):
    """Made in another process. In 4.2, Rigify leaves `bpy.context` writing to a scene that is later freed."""
    path = tmp_path_factory.mktemp("rigify") / "human.blend"
    subprocess.run([sys.executable, "-c", RIGIFY, path], check=True, capture_output=True, timeout=120)
    return str(path)


@pytest.fixture
def rigify(_rigify_file):
    """A human rig that Blender's own Rigify has generated, in a newly opened file, with the add-on on."""
    import bpy

    deadweight.register()
    bpy.ops.wm.open_mainfile(filepath=_rigify_file, use_scripts=False)
    return bpy.context.object
