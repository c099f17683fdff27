"""The takes and the lock of one character's fall."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.types import Context, Object, SpaceView3D, UILayout

from ..addon.blender.clock import current_frame
from ..addon.playback import session
from ..addon.takes.directing import end_of
from ..addon.views.status import directed_fall
from .overlays import ghosts
from .overlays.pen import blended

_handles: list[Any] = []


def draw_takes(layout: UILayout, context: Context, character_object: Object) -> None:
    """Draw the buttons for the fall that is on at the current frame, or else for the next."""
    scene = context.scene
    assert scene is not None
    plan, frame = session(scene).plan, current_frame(scene)
    fall = directed_fall(scene, character_object)
    is_locked = fall is not None and fall.is_locked
    column = layout.column(align=True)
    column.enabled = fall is not None
    row = column.row(align=True)
    choosing = row.row(align=True)
    choosing.enabled = not is_locked
    text = f"Make Takes (Now {fall.take})" if fall and fall.take else "Make Takes"
    choosing.operator("deadweight.make_takes", text=text, icon="GHOST_ENABLED")
    if fall and fall.take:
        clear: Any = choosing.operator("deadweight.keep_take", text="", icon="X")
        clear.number = 0
    if is_locked:
        row.operator("deadweight.unlock_fall", text="", icon="LOCKED", depress=True)
    else:
        row.operator("deadweight.lock_fall", text="", icon="UNLOCKED")
    row = column.row(align=True)
    keeping = row.row(align=True)
    keeping.enabled = bool(plan and fall and fall.first < frame < end_of(plan, fall))
    until = fall.kept_until if fall else None
    text = "Keep Up to This Frame" if until is None else f"Kept Up to Frame {until}"
    keeping.operator("deadweight.keep_up_to_frame", text=text, icon="PINNED", depress=until is not None)
    if until is not None:
        row.operator("deadweight.unlock_fall", text="", icon="X")


def _draw_over_viewport(layer: Callable[[Context], None]) -> None:
    """Ghosts are drawn even with Show Overlays off, because Blender is waiting for a click on one."""
    with blended():
        layer(bpy.context)


def register() -> None:
    for stage, layer in (("POST_VIEW", ghosts.draw), ("POST_PIXEL", ghosts.draw_labels)):
        _handles.append(SpaceView3D.draw_handler_add(_draw_over_viewport, (layer,), "WINDOW", stage))


def unregister() -> None:
    while _handles:
        SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
