"""Follows the tutorial with the mouse, from a folder of clips to a baked death."""

import importlib
import sys
from pathlib import Path

import bpy
import hand
import walkthrough
from hand import part
from shot import DEATH, centre, head_on, is_current, rig, scene


def write_folder():
    """The tests' writer imports the package by its own name, which the installed extension does not have."""
    for name in ("core.body.figure", "core.math.transforms", "core.performance.key_poses"):
        sys.modules[f"deadweight.{name}"] = part(name)
    sys.path.append("source/tests")
    write_bvh, folder = importlib.import_module("written_clips").write_bvh, Path("deaths").absolute()
    folder.mkdir()
    for name, source in {"Falling Back": "topple", "On the Face": "arch", "Waving": "stumble"}.items():
        write_bvh(folder / f"{name}.bvh", source)
    (folder / "Empty.fbx").touch()
    return folder


def open_panel():
    panel = part("panels.own_clips").DEADWEIGHT_PT_own_clips
    bpy.utils.unregister_class(panel)
    panel.bl_options = set()
    bpy.utils.register_class(panel)


def script():
    folder = write_folder()
    open_panel()
    yield from hand.open_sidebar()
    yield from walkthrough.import_character()
    yield from hand.press("set_up")
    yield from hand.click((yield from hand.find_button("add_own_clips")))
    yield from hand.confirm_browser(folder)
    yield from hand.until(lambda: len(rig().deadweight.performance.clips) == 3 and is_current(), "the clips")
    rig().deadweight.performance.clips.remove(0)
    with hand.within(name="UI"):  # Blender calls this when files are dropped.
        bpy.ops.wm.drop_import_file(
            "INVOKE_DEFAULT", directory=str(folder), files=[{"name": "Falling Back.bvh"}]
        )
    yield from hand.until(lambda: len(rig().deadweight.performance.clips) == 3 and is_current(), "the drop")
    rig().deadweight.performance.built_in = False
    yield from hand.click(hand.in_timeline(DEATH, -6))
    yield from hand.press("toggle_shoot_tool")
    yield from hand.click(hand.in_view(centre("chest")))
    yield from hand.until(is_current, "the fall")
    live = head_on(90)
    assert live.z < 0.4
    yield from hand.settle()
    hand.screenshot("own_clips")
    yield from hand.press("bake")
    assert walkthrough.is_baked() and (head_on(90) - live).length < 1e-3
    assert scene().render.fps == 24
