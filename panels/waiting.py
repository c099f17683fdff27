"""The wait cursor, for the pause in which a fall is simulated again after an edit."""

import threading
import time
from contextlib import ExitStack

import bpy

from ..addon.blender.progress import watched

PATIENCE = 0.2  # s

_watching = ExitStack()
_began: list[float] = []
_waiting: list[int] = []  # the windows' places in their list


def _at_checkpoint() -> None:
    if threading.current_thread() is not threading.main_thread():
        return
    if not _began:
        _began.append(time.monotonic())
        bpy.app.timers.register(_after_work, persistent=True)  # runs once Blender has control again
    elif not _waiting and time.monotonic() - _began[0] > PATIENCE:
        for index, window in enumerate(bpy.context.window_manager.windows):
            # A running operator shows its own progress.
            if not any(window.modal_operators):
                window.cursor_modal_set("WAIT")
                _waiting.append(index)


def _after_work() -> None:
    for index, window in enumerate(bpy.context.window_manager.windows):
        if index in _waiting:
            window.cursor_modal_restore()
    _began.clear()
    _waiting.clear()


def register() -> None:
    if not bpy.app.background:
        _watching.enter_context(watched(_at_checkpoint))


def unregister() -> None:
    _watching.close()
    if bpy.app.timers.is_registered(_after_work):
        bpy.app.timers.unregister(_after_work)
        _after_work()
