"""A live file renders what its bake does. `window.py` tries renders that are started from a window."""

import subprocess
import sys

import bpy
import numpy as np
import pytest

from deadweight.addon import data
from tests.production import shot
from tests.production.pictures import aim_camera, differ, pixels, render
from tests.production.shot import ops

FRAME = 12
FARM = """
import os, sys, bpy
if sys.argv[3] == "on":
    import deadweight
    deadweight.register()
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
scene = bpy.context.scene
scene.frame_start = scene.frame_end = 12
scene.render.filepath = sys.argv[2]
bpy.ops.render.render(animation=True)
os._exit(0)
"""


@pytest.fixture(scope="module")
def farm(saved, tmp_path_factory):
    """A folder with the live file, saved on frame 1, and the bake's picture of a frame in mid-fall."""
    folder = tmp_path_factory.mktemp("farm")
    scene = shot.reopen(saved.path)
    aim_camera(scene)
    # Timed from the first frame, which the farm's script moves.
    data.scene_data(scene).events[0].time = (shot.DEATH - 1) / scene.render.fps
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1.0
    scene.frame_set(1)
    shot.save(folder / "live.blend")
    ops.bake()
    scene.frame_set(FRAME)
    render(folder / "baked.png")
    return folder


@pytest.mark.parametrize("add_on", ["on", "off"])
def test_a_farm_gets_one_frame_from_a_cold_start(farm, child_environment, add_on):
    arguments = [farm / "live.blend", farm / f"{add_on}##", add_on]
    subprocess.run([sys.executable, "-c", FARM, *arguments], env=child_environment, timeout=120, check=True)
    assert not differ(farm / "baked.png", farm / f"{add_on}{FRAME}.png")


def test_motion_blur_smears_the_falling_body(farm):
    scene = shot.reopen(farm / "live.blend")
    scene.frame_set(FRAME)
    assert not differ(farm / "baked.png", render(farm / "blurred.png"))
    scene.render.use_motion_blur = False
    assert differ(farm / "baked.png", render(farm / "sharp.png"))


def test_a_render_shows_an_edit_that_no_frame_change_has_followed(farm):
    scene = shot.reopen(farm / "live.blend")
    scene.frame_set(FRAME)
    data.scene_data(scene).events[0].frame = 1
    edited = render(farm / "edited.png")
    assert differ(farm / "baked.png", edited)
    scene.frame_set(FRAME)
    assert not differ(edited, render(farm / "again.png"))


def test_a_render_that_is_given_up_leaves_playback_working(farm):
    scene = shot.reopen(farm / "live.blend")
    scene.render.filepath = str(farm / "live.blend" / "not a folder")
    with pytest.raises(RuntimeError):
        bpy.ops.render.render(animation=True)
    data.scene_data(scene).events[0].enabled = False
    assert not shot.has_fallen()


def test_the_picture_holds_a_body(farm):
    assert 0.03 < np.mean(pixels(farm / "baked.png") > 0.5) < 0.5
