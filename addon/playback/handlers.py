"""The handlers. They hold nothing that depends on how playback reached a frame."""

import threading
from typing import Any

import bpy
from bpy.app import handlers, timers
from bpy.types import Depsgraph, Scene

from .session import forget_all, invalidate, is_stale, is_working, keep_current

WATCHED: tuple[Any, ...] = ("OBJECT", "ACTION", "MESH", "ARMATURE", "COLLECTION")
PAUSE = 0.15  # s after an edit, so that a drag is not simulated at every step of the way


def _has_edits(depsgraph: Depsgraph | None) -> bool:
    return depsgraph is not None and any(depsgraph.id_type_updated(kind) for kind in WATCHED)


def _may_write() -> bool:
    """A render started from a window calls handlers on its own thread, and reads the data meanwhile."""
    if is_working() or threading.current_thread() is not threading.main_thread():
        return False
    app: Any = bpy.app
    return app.background or not app.is_job_running("RENDER")


def before_frame(scene: Scene, *_: Any) -> None:
    if not _may_write():
        return
    # A script's edit that is followed at once by a frame change never reaches `after_edit`.
    if any(_has_edits(view_layer.depsgraph) for view_layer in scene.view_layers):
        invalidate()
    keep_current(scene)


def after_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    if not _may_write():
        return
    if _has_edits(depsgraph):
        invalidate()
    if is_stale(scene):
        _schedule()


def before_save(*_: Any) -> None:
    """The saved keys are what plays, and renders, without the add-on."""
    if bpy.context.scene:
        before_frame(bpy.context.scene)


def before_load(*_: Any) -> None:
    forget_all()


def after_load_or_undo(*_: Any) -> None:
    invalidate()
    _schedule()


def _schedule() -> None:
    if bpy.app.background:
        return
    if timers.is_registered(_catch_up):
        timers.unregister(_catch_up)
    timers.register(_catch_up, first_interval=PAUSE)


def _catch_up() -> float | None:
    windows = bpy.context.window_manager.windows
    dragging = any(
        each.bl_idname.startswith("TRANSFORM_")
        for window in windows
        for each in window.modal_operators
        if each
    )
    if dragging or not _may_write():
        return PAUSE
    for window in windows:
        keep_current(window.scene)
        for area in window.screen.areas:
            area.tag_redraw()
    return None


_HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.frame_change_pre, before_frame),
    (handlers.render_init, before_frame),
    (handlers.depsgraph_update_post, after_edit),
    (handlers.save_pre, before_save),
    (handlers.load_pre, before_load),
    (handlers.load_post, after_load_or_undo),
    (handlers.undo_post, after_load_or_undo),
    (handlers.redo_post, after_load_or_undo),
)


def register() -> None:
    for callbacks, callback in _HANDLERS:
        callbacks.append(handlers.persistent(callback))
    _schedule()


def unregister() -> None:
    for callbacks, callback in _HANDLERS:
        if callback in callbacks:
            callbacks.remove(callback)
    if timers.is_registered(_catch_up):
        timers.unregister(_catch_up)
    forget_all()
