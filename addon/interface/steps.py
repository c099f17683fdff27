"""Long work in steps, between which Blender can redraw and notice Esc."""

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
"""Yields the share that is done, and returns what to tell the artist. Closing it undoes everything."""

FIRST_SLICE = 1.0  # s; a few characters bake within it
GROWTH = 3.0

Result = TypeVar("Result")


class _OutOfTime(BaseException):
    """No `Exception`, which the work might take for a fault of its own."""


def run_through(steps: Steps) -> str | None:
    """For scripts, which nobody stops."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def sliced(work: Callable[[], Result], checkpoints: int) -> Generator[float, None, Result]:
    """Run work that cannot pause, by unwinding it when its time is up and giving it longer on the next try.

    Blender reads no key while Python runs, and the work holds private scenes that must not outlive a call.
    Falls that were simulated stay remembered between tries. `checkpoints` is about how many it will pass.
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
