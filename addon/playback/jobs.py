"""Makes a window's render, Alembic or USD export, or cache bake wait for the new falls.

Blender runs these as jobs on a thread of their own, and calls no handler before that thread has started. Data
may be changed only on the main thread. So the job's handler waits, while a timer brings the scene up to date.
"""

from queue import SimpleQueue
from threading import Event, Lock

import bpy
from bpy.app import timers
from bpy.types import Scene

from .session import keep_current

POLL = 0.05  # s
PATIENCE = 30  # s. No timer runs while Blender waits for a job to end, as it does on quitting.

_waiting: SimpleQueue[tuple[int, Event]] = SimpleQueue()  # each with its scene's `session_uid`
_updating = Lock()


def wait_for_falls(scene: Scene) -> None:
    """Call this on a job's thread."""
    done = Event()
    _waiting.put((scene.session_uid, done))
    while not done.wait(PATIENCE) and _updating.locked():
        pass
    done.set()


def _update_waiting() -> float:
    while not _waiting.empty():
        uid, done = _waiting.get()
        with _updating:
            try:
                for scene in list(bpy.data.scenes):
                    if scene.session_uid == uid and not done.is_set():
                        keep_current(scene)
            finally:
                done.set()
    return POLL


def register() -> None:
    if not bpy.app.background:
        timers.register(_update_waiting, persistent=True)


def unregister() -> None:
    if timers.is_registered(_update_waiting):
        timers.unregister(_update_waiting)
