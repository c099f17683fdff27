"""Runs long work in steps, so that Blender can redraw and notice Esc between them."""

import time
from collections.abc import Callable, Generator
from functools import partial
from typing import TypeVar

import bpy
from bpy.types import Scene

from ...core.errors import InputError
from ..bake import bake, is_baked, unbake
from ..playback import session
from ..playback.session import invalidate, working
from ..progress import watched

Steps = Generator[float, None, str | None]
"""A generator that yields its progress from 0 to 1, and returns a message for the artist.

Closing it early undoes its work.
"""

FIRST_SLICE = 1.0  # s; a few characters bake within it
GROWTH = 3.0

Result = TypeVar("Result")


class _OutOfTime(BaseException):
    """This is not an `Exception`, so that the work's own error handling does not catch it."""


def run_through(steps: Steps) -> str | None:
    """Run all the steps without pausing, as a script needs."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def sliced(work: Callable[[], Result], checkpoints: int) -> Generator[float, None, Result]:
    """Run work that cannot pause, by aborting it when its time is up and retrying with more time.

    Blender handles no key presses while Python runs, and the work uses private scenes that must be removed
    before it returns. Finished falls stay cached between tries. `checkpoints` is roughly how many progress
    checkpoints the work will pass.
    """
    manager, seconds = bpy.context.window_manager, FIRST_SLICE
    passed = furthest = 0

    def share() -> float:
        return min(furthest / max(checkpoints, 1), 0.99)

    def watch() -> None:
        nonlocal passed, furthest
        passed += 1
        furthest = max(furthest, passed)
        manager.progress_update(share())
        if time.monotonic() > deadline:
            raise _OutOfTime

    while True:
        passed, deadline = 0, time.monotonic() + seconds
        try:
            with watched(watch):
                return work()
        except _OutOfTime:
            seconds *= GROWTH
        yield share()


def bake_in_steps(scene: Scene, *, stoppable: bool, deform_only: bool = False, nla: bool = False) -> Steps:
    work = partial(bake, scene, deform_only=deform_only, nla=nla)
    plan = session(scene).plan
    fallers = {event.target for event in plan.history.events if event.type == "damage"} if plan else ()
    was_live = not any(map(is_baked, scene.objects))
    try:
        with working(scene):
            if stoppable:
                frames = scene.frame_end - scene.frame_start + 1
                actions = yield from sliced(work, frames * len(fallers))
            else:
                actions = work()
    finally:
        invalidate()
    if not actions:
        raise InputError("Nobody falls or flinches in the frame range. Add a hit first.")
    try:
        if was_live:
            yield 1.0  # an Esc that was pressed during the last try arrives only now
    except GeneratorExit:
        unbake(scene)
        bpy.data.batch_remove(list(actions.values()))
        raise
    return f"Baked {', '.join(action.name for action in actions.values())}"
