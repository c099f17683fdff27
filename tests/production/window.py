"""What only a window can test: undo around the refresh timer, and renders on their own thread.

    python tests/window/run.py production

It needs xdotool, since only a real Esc key stops a render. It prints a line for each check,
and exits with 1 at the first that fails.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parents[2]
FOLDER = Path(tempfile.mkdtemp())
FRAME = 12

sys.path.insert(0, str(ROOT))
spec = importlib.util.spec_from_file_location("deadweight", ROOT / "__init__.py")
deadweight = sys.modules["deadweight"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(deadweight)
deadweight.register()

from deadweight.addon import data, playback  # noqa: E402
from deadweight.addon.animation.sampling import world_bones  # noqa: E402
from deadweight.addon.blender.generated import Role  # noqa: E402
from deadweight.addon.playback.session import is_stale  # noqa: E402
from deadweight.addon.rig.floor import add_floor  # noqa: E402
from deadweight.addon.rig.mounts import ragdoll_objects  # noqa: E402
from tests import shots  # noqa: E402
from tests.production import pictures, shot  # noqa: E402


def guard():
    return bpy.data.objects["Guard"]


def until(condition):
    deadline = time.monotonic() + 60
    yield
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        yield


def settled():
    """The pose on screen once the timer has caught up, with no frame change to help it."""
    yield
    yield from until(lambda: not is_stale(bpy.context.scene))
    yield
    return world_bones(guard())


def undo_and_redo():
    scene = bpy.context.scene
    bpy.data.batch_remove(list(scene.objects))
    scene.frame_end = shot.END
    scene.frame_set(FRAME)
    deadweight.api.add_mannequin(scene, "Guard")
    add_floor(scene, 0.0)
    steps = [
        lambda: shot.select(guard()),
        bpy.ops.deadweight.set_up,
        shot.select,
        lambda: shots.kill(bpy.context.scene, guard(), shot.DEATH, **shot.HIT),
        lambda: bpy.data.objects.remove(ragdoll_objects(guard(), Role.BODY)[2]),
        lambda: setattr(guard(), "scale", (0.9, 0.9, 0.9)),
        bpy.ops.deadweight.bake,
        bpy.ops.deadweight.unbake,
    ]
    shown = []
    for step in steps:
        step()
        bpy.ops.ed.undo_push()
        shown.append((yield from settled()))
    assert not shot.same(shown[0], shown[3])
    for move, expected in ((bpy.ops.ed.undo, shown[-2::-1]), (bpy.ops.ed.redo, shown[1:])):
        for index, pose in enumerate(expected):
            move()
            assert shot.same(pose, (yield from settled())), (move, index)
    assert bpy.context.preferences.edit.use_global_undo


def rendered(path, **options):
    bpy.context.scene.render.filepath = str(path)
    bpy.ops.render.render("INVOKE_DEFAULT", **options)
    yield from until(lambda: not bpy.app.is_job_running("RENDER"))


def renders():
    pictures.aim_camera(bpy.context.scene)
    bpy.context.preferences.view.render_display_type = "NONE"
    for engine in ("BLENDER_WORKBENCH", "CYCLES"):
        scene = bpy.context.scene
        scene.render.engine, scene.render.use_motion_blur = engine, True
        scene.frame_set(1)
        live = shot.save(FOLDER / "live.blend")
        bpy.ops.deadweight.bake()
        scene.frame_set(FRAME)
        baked = pictures.render(FOLDER / "baked.png")
        shot.reopen(live)
        yield
        yield from rendered(FOLDER / f"{engine}##", animation=True)
        assert not pictures.differ(baked, FOLDER / f"{engine}{FRAME}.png")
        assert pictures.differ(baked, FOLDER / f"{engine}02.png")
        bpy.context.scene.frame_set(FRAME)
        yield from rendered(FOLDER / "still.png", write_still=True)
        assert not pictures.differ(baked, FOLDER / "still.png")


def render_after_an_edit():
    """The render begins while the fall is still being solved, and then after that has been cancelled."""
    scene = bpy.context.scene
    hit = data.scene_data(scene).events[0].details
    for direction, is_cancelled in (((-1, 0, 0), False), ((0, -1, 0), True)):
        before = pictures.render(FOLDER / "before.png")
        hit.direction = direction
        if is_cancelled:
            yield from until(lambda: playback.session(scene).is_outdated)
            bpy.ops.deadweight.cancel_solving()
        yield from rendered(FOLDER / "edited.png", write_still=True)
        assert pictures.differ(before, FOLDER / "edited.png")
        assert not pictures.differ(pictures.render(FOLDER / "after.png"), FOLDER / "edited.png")


def cancelled_render():
    scene = bpy.context.scene
    before = yield from settled()
    scene.frame_end, scene.render.filepath = 2000, str(FOLDER / "cancelled")
    yield from settled()
    bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
    yield from until((FOLDER / "cancelled0002.png").exists)
    data.scene_data(scene).events[0].details.direction = (1, 0, 0)
    subprocess.run(["xdotool", "mousemove", "500", "400", "sleep", "0.3", "key", "Escape"], check=True)
    yield from until(lambda: not bpy.app.is_job_running("RENDER"))
    assert not (FOLDER / "cancelled2000.png").exists()
    assert not shot.same(before, (yield from settled()))
    assert not scene.render.use_lock_interface
    scene.frame_end = shot.END


def two_windows():
    first = bpy.context.scene
    bpy.ops.wm.window_new_main()
    second = bpy.context.window_manager.windows[-1].scene = first.copy()
    data.scene_data(second).events[0].frame = 2
    for _ in range(25):
        yield
    plans = [playback.session(scene).plan for scene in (first, second)]
    for _ in range(10):
        yield
    assert all(playback.session(each).plan is plan for each, plan in zip((first, second), plans, strict=True))


def checks():
    for check in (undo_and_redo, renders, render_after_an_edit, cancelled_render, two_windows):
        yield from check()
        print("passed:", check.__name__, flush=True)


def advance():
    try:
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
            next(running)
    except StopIteration:
        os._exit(0)
    except BaseException:  # noqa: BLE001 - a timer would swallow it and leave the window open
        traceback.print_exc()
        os._exit(1)
    return 0.1


running = checks()
bpy.context.preferences.view.show_splash = False
bpy.app.timers.register(advance, first_interval=1, persistent=True)
