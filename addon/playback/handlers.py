"""Blender handlers that keep the falls up to date. They do not depend on how playback reached a frame."""

import sys
import threading
from typing import Any

import bpy
from bpy.app import handlers, timers
from bpy.types import Depsgraph, Scene

from .. import data
from ..blender import undo
from ..blender.progress import passing_on_interrupts
from ..effects import override_keys
from . import edits, fall_cache, jobs, migration
from .background import background
from .catching_up import catch_up
from .session import (
    all_read,
    forget_all,
    invalidate,
    is_idle,
    is_stale,
    is_working,
    keep_current,
    keep_current_as_opened,
    notice_edits,
    on_invalidate,
    session,
    working,
)

PAUSE = 0.15  # Seconds to wait after an edit, so that a drag is not simulated at every mouse move.
POLL = 0.05  # Seconds between looks at the worker.


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _is_rendering() -> bool:
    """A render from a window reads the file's data on another thread, so none may be changed."""
    app: Any = bpy.app
    return not app.background and app.is_job_running("RENDER")


def _may_write() -> bool:
    return _is_main_thread() and not (is_working() or _is_rendering())


def _is_artist_changing_frame() -> bool:
    """Among the frame changes that no script makes, tell the artist's from an operator's."""
    if bpy.app.background or any(name.startswith("RENDER_") for name in _modal_operators()):
        return False
    screen = bpy.context.screen
    # Blender changes the frame for the artist between operators, when no editor is active.
    return bpy.context.area is None or bool(screen and screen.is_animation_playing)


def _modal_operators() -> list[str]:
    windows = bpy.context.window_manager.windows
    return [each.bl_idname for window in windows for each in window.modal_operators if each]


def before_frame(scene: Scene, *_: Any) -> None:
    """Only the artist is shown an outdated fall. Scripts, exporters and bakes wait for the new one."""
    # Blender tells a handler nothing of who changed the frame. Only a script has Python code calling it.
    _before_frame(scene, sys._getframe().f_back is not None)


@passing_on_interrupts
def _before_frame(scene: Scene, is_from_script: bool) -> None:
    if is_idle(scene) or _is_rendering():
        return
    if not _is_main_thread():
        if is_stale(scene):
            jobs.wait_for_falls(scene)
    elif is_from_script or not _is_artist_changing_frame():
        keep_current(scene)
    else:
        notice_edits(scene)
        if not is_working() and is_stale(scene) and not timers.is_registered(_catch_up):
            _schedule()


def before_render(scene: Scene, *_: Any) -> None:
    if not _is_main_thread():
        if not is_idle(scene):
            jobs.wait_for_falls(scene)
    elif _may_write():
        (keep_current_as_opened if bpy.app.background else keep_current)(scene)


def after_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    if is_working():
        return
    if edits.may_matter(scene, depsgraph, all_read(), session(scene).inventory):
        invalidate()
    elif is_stale(scene):
        _schedule()


def before_save(*_: Any) -> None:
    """Bring the keyframes up to date, because they are what plays and renders without the add-on."""
    # The open scene goes last, so a character that several scenes share keeps that scene's fall.
    for scene in sorted(bpy.data.scenes, key=lambda scene: scene == bpy.context.scene):
        if not scene.library:
            if _may_write() and not is_idle(scene):
                keep_current(scene)
            fall_cache.file_falls.pack(scene)
            data.pack_locks(scene)
    for item in bpy.data.objects:
        if item.override_library and not item.library:
            override_keys.add(item)
            data.keep_on_override(item)


def after_save(*_: Any) -> None:
    for scene in bpy.data.scenes:
        fall_cache.file_falls.after_save(scene)
        data.drop_packed_locks(scene)
    for item in bpy.data.objects:
        if item.override_library and not item.library:
            override_keys.remove(item)


def before_load(*_: Any) -> None:
    forget_all()


def after_load(*_: Any) -> None:
    undo.forget_steps()
    for scene in bpy.data.scenes:
        session(scene).opened_range = scene.frame_start, scene.frame_end
        migration.forget_edited(scene)
        data.drop_packed_locks(scene)
    after_undo()
    _migrate_scenes()


def _migrate_scenes() -> None:
    """Another release's falls are recorded as the file has them, and planned before they can be edited."""
    scenes = sorted(getattr(bpy.data, "scenes", ()), key=lambda scene: scene == bpy.context.scene)
    older = [scene for scene in scenes if not scene.library and migration.is_from_another_release(scene)]
    for scene in older:  # Scenes may share a character, whose proxy each plan changes.
        with working(scene):
            migration.migrate(scene)
    for scene in older:
        keep_current(scene)


def after_undo(*_: Any) -> None:
    invalidate()


def _schedule() -> None:
    if bpy.app.background or not _is_main_thread():
        return
    if timers.is_registered(_catch_up):
        timers.unregister(_catch_up)
    timers.register(_catch_up, first_interval=PAUSE)


def _catch_up() -> float | None:
    windows = bpy.context.window_manager.windows
    dragging = any(name.startswith("TRANSFORM_") for name in _modal_operators())
    if dragging or not _may_write():
        return PAUSE
    _migrate_scenes()  # Blender hides the file's data from an add-on while it is being enabled.
    is_solving = False
    for window in sorted(windows, key=lambda window: window == bpy.context.window):
        is_solving = is_solving or catch_up(window.scene)
        for area in window.screen.areas:
            for region in area.regions:
                # Until the new fall arrives, only the progress bar changes.
                if region.type == "UI" or not is_solving:
                    region.tag_redraw()
    return POLL if is_solving else None


def catch_up_soon(scene: Scene) -> None:
    """Show the result of an edit now if it needs no physics, and otherwise when a worker has solved it."""
    if catch_up(scene):
        _schedule()


_CALLBACKS: tuple[tuple[Any, Any], ...] = (
    (handlers.render_init, before_render),
    (handlers.depsgraph_update_post, after_edit),
    (handlers.save_pre, before_save),
    (handlers.save_post, after_save),
    (handlers.save_post_fail, after_save),
    (handlers.undo_pre, undo.before_step),
    (handlers.redo_pre, undo.before_step),
    (handlers.undo_post, undo.after_step),
    (handlers.redo_post, undo.after_step),
    (handlers.load_pre, before_load),
    (handlers.load_post, after_load),
    (handlers.undo_post, after_undo),
    (handlers.redo_post, after_undo),
)
_HANDLERS = [(callbacks, passing_on_interrupts(callback)) for callbacks, callback in _CALLBACKS]
_HANDLERS.append((handlers.frame_change_pre, before_frame))


def register() -> None:
    for callbacks, callback in _HANDLERS:
        # Ours run first, so that other add-ons' changes on every frame are not mistaken for edits.
        callbacks.insert(0, handlers.persistent(callback))
    on_invalidate.append(_schedule)
    jobs.register()
    _migrate_scenes()
    _schedule()


def unregister() -> None:
    for callbacks, callback in _HANDLERS:
        if callback in callbacks:
            callbacks.remove(callback)
    on_invalidate.remove(_schedule)
    jobs.unregister()
    if timers.is_registered(_catch_up):
        timers.unregister(_catch_up)
    forget_all()
    background.close()
