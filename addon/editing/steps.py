"""Runs long work in steps, so that Blender can redraw and notice Esc between them."""

from collections.abc import Collection, Generator

import bpy
from bpy.types import Object, Scene

from ...core.errors import InputError
from ...core.model import Character
from .. import data
from ..bake import bake, is_baked, unbake
from ..blender.compat import fcurves
from ..playback.catching_up import solved_meanwhile
from ..playback.session import invalidate, working

Steps = Generator[float, None, str | None]
"""A generator that yields its progress from 0 to 1, and returns a message for the artist.

Closing it early undoes its work.
"""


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
    was_live = not any(map(is_baked, scene.objects))
    earlier = {action.session_uid for action in bpy.data.actions}
    try:
        with working(scene):
            if stoppable:
                yield from solved_meanwhile(scene)
            actions = bake(scene, items, on_kept=kept.append, **options)
    finally:
        invalidate()
    if not actions:
        who = "Nobody" if chosen is None else "No selected character"
        raise InputError(f"{who} falls or flinches in the frame range. Add a hit first.")
    try:
        if was_live:
            yield 1.0  # An Esc that was pressed while the keys were written arrives only now.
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
    for item in owners:
        if isinstance(record := data.read_owner(item), Character):
            found.update(bpy.data.objects[name] for name in data.droppable(item, record) if name)
    return found
