"""Calls Python listeners as playback passes events going forward."""

import threading
from typing import Any

import bpy
from bpy.app import handlers
from bpy.types import Depsgraph, Scene

from ...core.rules import Listeners
from ...core.rules.listeners import Listener
from ..blender.clock import current_frame, first_frame
from .session import is_working, session

_listeners = Listeners()
_heard: dict[int, int] = {}  # by scene: the last frame whose events have been sent
_failures: dict[int, str] = {}


def add(listener: Listener, *types: str) -> None:
    if not _listeners:
        _start_here()
    _listeners.add(listener, *types)


def remove(listener: Listener) -> None:
    _listeners.remove(listener)
    _failures.clear()


def failure(scene: Scene) -> str:
    """Return the last error that a listener raised, or an empty string."""
    return _failures.get(scene.session_uid, "")


def _rest_on(scene: Scene, frame: int) -> None:
    """Mark the events up to this frame as sent. Those on the first frame are sent when playback starts."""
    _heard[scene.session_uid] = frame - (scene.frame_current == scene.frame_start)


def _start_here(*_: Any) -> None:
    _heard.clear()
    _failures.clear()
    for scene in bpy.data.scenes:
        _rest_on(scene, current_frame(scene))


def _after_frame(scene: Scene, depsgraph: Depsgraph | None = None) -> None:
    # Renders are ignored: they step back and forth for motion blur, and may run on another thread.
    if not _listeners or is_working() or (depsgraph and depsgraph.mode == "RENDER"):
        return
    if threading.current_thread() is not threading.main_thread():
        return
    key, frame, plan = scene.session_uid, current_frame(scene), session(scene).plan
    heard = _heard.get(key, first_frame(scene) - 1)
    if frame < heard:
        _rest_on(scene, frame)
        return
    _heard[key] = frame
    if plan and (failures := _listeners.advance(plan.history, heard, frame)):
        _failures[key] = failures[-1]


_HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.frame_change_post, _after_frame),
    (handlers.load_post, _start_here),
)


def register() -> None:
    for callbacks, callback in _HANDLERS:
        callbacks.append(handlers.persistent(callback))


def unregister() -> None:
    for callbacks, callback in _HANDLERS:
        if callback in callbacks:
            callbacks.remove(callback)
    _listeners.clear()
