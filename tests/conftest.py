"""Runs the tests on this checkout, whatever its folder is called, in the real bpy."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
EXIT_STATUS = pytest.StashKey[int]()


def import_checkout():
    spec = importlib.util.spec_from_file_location("deadweight", ROOT / "__init__.py")
    module = sys.modules["deadweight"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


deadweight = import_checkout()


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


@pytest.fixture(autouse=True)
def _without_rigify_leftovers():
    """Turned off, Rigify 5 leaves a handler behind that prints an error at every file load."""
    if bpy := sys.modules.get("bpy"):
        handlers = bpy.app.handlers.load_post
        handlers[:] = [each for each in handlers if not each.__module__.startswith("rigify")]
