"""The add-on keeps the rules of Blender's extension platform."""

import ast
import socket
import subprocess
import sys
import tomllib

import bpy
import pytest

import deadweight
from tests.test_imports import ROOT, SOURCES, nodes

NETWORK = {"socket", "ssl", "http", "requests", "ftplib", "smtplib", "webbrowser", "asyncio", "distributed"}
UNWANTED = NETWORK | {"pip", "ensurepip", "site", "addon_utils", "multiprocessing", "deadweight"}
# In another process, because the path that makes `bpy` pass for the Blender program cannot be cleared again.
AS_A_PROGRAM = """
import os, sys, bpy
from deadweight.addon.cli.main import main
from deadweight.addon.workers.process import script_command
bpy.app.binary_path = sys.executable
print(*script_command("boot.py"), flush=True)
os._exit(main(sys.argv[1:]))
"""


def test_the_manifest_asks_for_files_only():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    assert set(manifest["permissions"]) == {"files"}


def test_an_offline_blender_connects_to_no_cluster_and_starts_offline_workers(child_environment, tmp_path):
    (tmp_path / "shot.toml").write_text('[[character]]\nname = "Guard"')
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        arguments = ["batch", "shot.toml", "--out", "out", "--scheduler", address]
        command = [sys.executable, "-P", "-c", AS_A_PROGRAM, *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=child_environment, capture_output=True, text=True, timeout=120
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert done.returncode == 2 and "Allow Online Access" in done.stderr
    assert "--offline-mode" in done.stdout


@pytest.mark.slow
def test_no_source_installs_connects_runs_text_or_changes_how_modules_load():
    def is_forbidden(node):
        if isinstance(node, ast.Import):
            return any(alias.name.partition(".")[0] in UNWANTED for alias in node.names)
        if isinstance(node, ast.ImportFrom):
            return not node.level and node.module.partition(".")[0] in UNWANTED
        if isinstance(node, ast.Name):
            return node.id in ("exec", "eval", "__import__")
        if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            return ast.unparse(node.value) == "sys.modules"
        is_of_sys = isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "sys"
        return is_of_sys and node.attr in ("path", "meta_path")

    assert [(path.name, node.lineno) for path in SOURCES for node in nodes(path) if is_forbidden(node)] == []


def test_turning_it_off_leaves_nothing_behind(scene):
    def is_ours(item):
        return getattr(item, "__module__", "").startswith("deadweight")

    def traces():
        handlers = [each for group in bpy.app.handlers if isinstance(group, list) for each in group]
        types = [getattr(bpy.types, name) for name in dir(bpy.types)]
        entries = [each for kind in types for each in getattr(getattr(kind, "draw", 0), "_draw_funcs", ())]
        holders = (bpy.types.Scene, bpy.types.Object, bpy.types.PoseBone, bpy.types.WindowManager)
        properties = [name for kind in holders for name in dir(kind) if "deadweight" in name]
        return [*filter(is_ours, [*handlers, *types, *entries]), *properties]

    assert traces()
    deadweight.unregister()
    try:
        assert traces() == []
    finally:
        deadweight.register()
