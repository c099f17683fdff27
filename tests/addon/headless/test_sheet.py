import subprocess
import sys

import bpy
import numpy as np
import pytest

from deadweight.addon.headless.sheet import opengl, pictures, write_contact_sheet
from deadweight.addon.headless.sheet.compose import choose_frames
from deadweight.addon.headless.sheet.pictures import GAP
from deadweight.addon.headless.sheet.studio import TILE_HEIGHT, TILE_WIDTH, photograph
from deadweight.addon.mannequin import add_mannequin


def toppling(scene, start, end):
    armature = add_mannequin(scene)
    armature.animation_data.action = None
    for frame, angle in ((start, 0), (end, -1.45)):
        armature.rotation_euler.x = angle
        armature.keyframe_insert("rotation_euler", frame=frame)
    return armature


def wooden_pixels(path):
    """One mask for each tile of the first row."""
    image = bpy.data.images.load(str(path))
    pixels = np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)[::-1]
    wood = pixels[GAP : GAP + TILE_HEIGHT, GAP:, 0] > 1.25 * pixels[GAP : GAP + TILE_HEIGHT, GAP:, 2]
    return [wood[:, left : left + TILE_WIDTH] for left in range(0, wood.shape[1], TILE_WIDTH + GAP)]


def test_the_frames_run_from_the_first_until_the_body_rests(scene):
    frames = choose_frames(scene, [toppling(scene, 20, 50)], 18)
    assert frames == sorted(set(frames))
    assert (len(frames), frames[0]) == (12, 18)
    assert 48 <= frames[-1] <= 51


@pytest.mark.parametrize("skinned", [True, False])
def test_the_sheet_holds_the_whole_fall_and_leaves_the_file_as_it_was(scene, tmp_path, skinned):
    scene.frame_end = 2
    armature = toppling(scene, 1, 2)
    armature.location = (300, -200, 40)
    if not skinned:
        bpy.data.objects.remove(armature.children[0])
    scene.frame_set(7)
    before = set(bpy.data.user_map())
    write_contact_sheet(scene, [armature], tmp_path / "sheet.png")
    assert {block.name for block in before ^ set(bpy.data.user_map())} <= {"Render Result"}
    assert scene.frame_current == 7

    standing, lying = (np.argwhere(mask) for mask in wooden_pixels(tmp_path / "sheet.png"))
    assert np.ptp(standing[:, 0]) > TILE_HEIGHT / 2
    assert np.ptp(lying[:, 1]) > 2 * np.ptp(lying[:, 0])
    both = np.concatenate([standing, lying])
    assert both.min() > 0
    assert (both.max(axis=0) < (TILE_HEIGHT - 1, TILE_WIDTH - 1)).all()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack OpenGL")
def test_the_sheet_is_drawn_where_there_is_no_opengl_driver(scene, tmp_path, child_environment):
    code = """if True:
        import os, pathlib, bpy
        from deadweight.addon.headless.sheet import opengl, pictures, write_contact_sheet
        from deadweight.addon.mannequin import add_mannequin
        bpy.ops.wm.read_homefile(use_empty=True)
        scene = bpy.context.scene
        scene.frame_end = 1
        write_contact_sheet(scene, [add_mannequin(scene)], pathlib.Path("sheet.png"))
        os._exit(opengl.has_opengl())
    """
    environment = child_environment | {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json")}
    subprocess.run([sys.executable, "-c", code], env=environment, cwd=tmp_path, timeout=120, check=True)
    assert wooden_pixels(tmp_path / "sheet.png")[0].sum() > 2000


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="takes the driver away as Linux does")
def test_the_trial_render_for_windows_and_macos_tells_whether_there_is_a_driver(monkeypatch):
    assert opengl.workbench_renders() == opengl.has_opengl()
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "absent.json")
    assert not opengl.workbench_renders()


def test_a_label_is_written_in_the_corner_and_is_red_on_a_flagged_clip(scene):
    armature = add_mannequin(scene)
    labelled, plain = photograph(
        scene, [armature], [1, 1], small=True, labels=["Death Left"], is_flagged=True
    )
    changed = (labelled != plain).any(axis=-1)
    assert not changed[:-30].any() and not changed[:, 120:].any()
    red, green, _ = labelled[changed].T
    assert ((red > 150) & (green < 60)).sum() > 300 and (green > 200).sum() > 30


def test_a_picture_is_saved_exactly(tmp_path):
    picture = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    (tmp_path / "picture.png").write_bytes(pictures.png(picture))
    assert np.array_equal(pictures.load(tmp_path / "picture.png"), picture)
