"""Brings a window's scene up to date a step at a time, while the old falls stay on screen."""

import time
from collections.abc import Iterator
from contextlib import suppress

from bpy.types import Scene

from .. import data
from ..blender import undo
from ..workers.pool import POLL_SECONDS, workers
from .background import background
from .edits import take_inventory
from .plan import read_shot, repair
from .session import edit_mark, is_stale, is_working, keep_current, needs_refresh, session, working

QUICK = 0.15  # s. An edit that needs no physics is solved this soon, and is not worth showing as outdated.
MANY = 4  # From so many owners on, the window gets a turn between repairing the shot and reading it.


def catch_up(scene: Scene) -> bool:
    """Do what can be done now. Return True while there is more to do, and call this again then."""
    if is_working():
        return False
    state, began = session(scene), time.monotonic()
    background.cancel_unless(scene, edit_mark(scene))
    _tend(scene, 0.0)
    if state.plan:
        workers.start()
    if (
        state.given_up == edit_mark(scene)
        or (background.is_busy and state.is_outdated)
        or not needs_refresh(scene)
    ):
        return background.is_busy
    if not (background.is_busy or _is_finished(scene)) and _may_take_long(scene):
        is_large = len(data.owners(scene)) >= MANY
        if is_large and state.repaired != edit_mark(scene) and _repair(scene):
            return True
        if _start(scene) and not is_large:
            _tend(scene, began + QUICK - time.monotonic())
    if background.is_busy:
        state.is_outdated = True
        return True
    keep_current(scene)
    return False


def _is_finished(scene: Scene) -> bool:
    return background.finished is not None and background.finished.is_for(scene, edit_mark(scene))


def _may_take_long(scene: Scene) -> bool:
    plan = session(scene).plan
    return bool((plan and plan.falls) or (data.has_data(scene) and data.scene_data(scene).events))


def _repair(scene: Scene) -> bool:
    with suppress(Exception):  # as in `_start`
        with working(scene), undo.guarded():
            repair(scene)
        session(scene).repaired = edit_mark(scene)
        return True
    return False


def _start(scene: Scene) -> bool:
    """Read the scene and hand it to a worker. Return False if that cannot be done."""
    state = session(scene)
    is_repaired, state.repaired = state.repaired == edit_mark(scene), None
    # Solving in place raises any fault again, and reports it.
    with suppress(Exception):
        if workers.start():
            with working(scene), undo.guarded():
                records, reads = read_shot(scene, is_repaired=is_repaired)
            background.start(scene, edit_mark(scene), records, reads)
            _watch(scene, reads)
    return background.is_busy


def _tend(scene: Scene, seconds: float) -> None:
    background.poll(seconds)
    if (running := background.running) and background.has_question:
        with working(scene), undo.guarded():
            background.answer()
        if running.scene == scene.session_uid:
            _watch(scene, running.reads)


def _watch(scene: Scene, reads: set[int]) -> None:
    """From now on, an edit of what has been read cancels the solve."""
    state = session(scene)
    state.read |= reads
    state.inventory = take_inventory(scene, state.read)


def solved_meanwhile(scene: Scene) -> Iterator[float]:
    """Yield the progress until a worker has solved the scene's falls. Closing it early stops the worker."""
    if not is_stale(scene):
        return
    try:
        background.cancel_unless(scene, edit_mark(scene))
        yield from _progress(scene)  # what it has begun is not lost
        if not _is_finished(scene) and _start(scene):
            yield from _progress(scene)
    finally:
        background.cancel()


def _progress(scene: Scene) -> Iterator[float]:
    while background.is_busy:
        yield 0.9 * background.share()
        _tend(scene, POLL_SECONDS)


def give_up(scene: Scene) -> None:
    """Leave the outdated falls on show until the next edit, or until something needs the new ones."""
    background.cancel()
    session(scene).given_up = edit_mark(scene)
