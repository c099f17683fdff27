"""Brings a scene up to date without waiting for physics, a step at a time."""

import time
from collections.abc import Iterator

from bpy.types import Scene

from ...core.saved.cache import SavedResult, Unsolved
from ..blender.progress import watched
from ..workers.pool import POLL_SECONDS, workers
from ..workers.serve import Stopped, report
from .background import background
from .copies import ShotCopy
from .fall_cache import file_falls
from .plan import planned
from .session import edit_mark, is_stale, is_working, keep_current, session, working


def catch_up(scene: Scene) -> bool:
    """Do what can be done now. Return True while a worker is solving, and call this again then."""
    if is_working():
        return False
    state, edit = session(scene), edit_mark(scene)
    background.cancel_unless(scene, edit)
    is_solved = background.collect() == (scene.session_uid, edit)
    if state.plan:
        workers.start()
    if not is_stale(scene) or state.given_up == edit:
        return background.is_busy
    if background.is_busy:
        return True
    if not is_solved:
        try:
            with file_falls.only_saved():
                keep_current(scene)
        except Unsolved:
            state.is_outdated = True
            if background.start(scene, edit_mark(scene), solve_copy):
                return True
        else:
            return False
    keep_current(scene)
    return False


def solved_meanwhile(scene: Scene) -> Iterator[float]:
    """Yield the progress until a worker has solved the scene's falls. Closing it early stops the worker."""
    if not is_stale(scene):
        return
    try:
        yield from _progress()  # what it has begun is not lost
        if background.start(scene, None, solve_copy):
            yield from _progress()
    finally:
        background.cancel()


def _progress() -> Iterator[float]:
    while background.is_busy:
        yield 0.9 * background.share()
        time.sleep(POLL_SECONDS)
        background.collect()


def give_up(scene: Scene) -> None:
    """Leave the outdated falls on show until the next edit, or until something needs the new ones."""
    background.cancel()
    session(scene).given_up = edit_mark(scene)


def solve_copy(copy: ShotCopy) -> list[SavedResult]:
    """What the worker runs. After a cancel it returns the falls that it had finished."""
    scene = copy.open()
    reported = -1.0

    def report_changes() -> None:
        nonlocal reported
        if (share := file_falls.share_solved(len(copy.known))) != reported:
            report(reported := share)

    try:
        with watched(report_changes), working(scene), planned(scene):
            pass
    except Stopped:
        pass
    return copy.new_falls()
