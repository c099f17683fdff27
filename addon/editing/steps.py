"""Runs long work in steps, so that Blender can redraw and notice Esc between them."""

import time
from collections.abc import Callable, Collection, Generator
from functools import partial
from typing import TypeVar

import bpy
from bpy.types import Object, Scene

from ...core.errors import InputError
from ...core.model import Character
from .. import data
from ..bake import bake, is_baked, unbake
from ..blender.clock import first_frame, last_frame
from ..blender.compat import fcurves
from ..blender.progress import watched
from ..playback import session
from ..playback.session import invalidate, working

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


def bake_in_steps(
    scene: Scene,
    chosen: Collection[Object] | None = None,
    *,
    stoppable: bool,
    deform_only: bool = False,
    nla: bool = False,
    replace_edited: bool = False,
) -> Steps:
    """Bake the chosen characters and props with the objects that they hold, or else everything."""
    kept: list[str] = []
    items = None if chosen is None else _with_held_objects(chosen)
    options = {"deform_only": deform_only, "nla": nla, "replace_edited": replace_edited}
    work = partial(bake, scene, items, on_kept=kept.append, **options)
    plan = session(scene).plan
    fallers = {event.target for event in plan.history.events if event.type == "damage"} if plan else ()
    was_live = not any(map(is_baked, scene.objects))
    earlier = {action.session_uid for action in bpy.data.actions}
    try:
        with working(scene):
            # Stopping could not put the artist's NLA layers back exactly as they were.
            if stoppable and not replace_edited:
                frames = last_frame(scene) - first_frame(scene) + 1
                actions = yield from sliced(work, frames * len(fallers))
            else:
                actions = work()
    finally:
        invalidate()
    if not actions:
        who = "Nobody" if chosen is None else "No selected character"
        raise InputError(f"{who} falls or flinches in the frame range. Add a hit first.")
    try:
        if was_live:
            yield 1.0  # An Esc that was pressed during the last try arrives only now.
    except GeneratorExit:
        unbake(scene)
        bpy.data.batch_remove(list(actions.values()))
        raise
    new = [action for action in actions.values() if action.session_uid not in earlier]
    summary = f"Baked {', '.join(action.name for action in new)}"
    if tolerance := data.read_scene(scene).bake.tolerance:
        keys = sum(len(curve.keyframe_points) for action in new for curve in fcurves(action))
        summary += f", with {keys:,} keys that stay within {1000 * tolerance:g} mm"
    return ". ".join([summary, *kept] if new else kept)


def _with_held_objects(owners: Collection[Object]) -> set[Object]:
    found = {each for item in owners for each in (item, *item.children_recursive)}
    for record in map(data.read_owner, owners):
        if isinstance(record, Character):
            found.update(bpy.data.objects[name] for name in record.ragdoll.drop if name)
    return found
