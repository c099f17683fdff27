"""What is drawn over the 3D Viewport and the Timeline. Blender calls none of it for a render."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy
from bpy.types import SpaceDopeSheetEditor, SpaceView3D

from . import bars, events, falls, ghosts, hitboxes, timeline
from .pen import blended

_handles: list[tuple[Any, Any]] = []


def _draw(layers: Sequence[Callable[[Any], None]], is_overlay: bool) -> None:
    context: Any = bpy.context
    if not is_overlay or context.space_data.overlay.show_overlays:
        with blended():
            for layer in layers:
                layer(context)


def register() -> None:
    in_space = hitboxes.draw, hitboxes.draw_limits, falls.draw, events.draw, ghosts.draw_preview
    labels = bars.draw, bars.draw_posing_notice, events.draw_labels, ghosts.draw_preview_labels
    stages: tuple[tuple[Any, ...], ...] = (
        (SpaceView3D, "POST_VIEW", in_space, True),
        (SpaceView3D, "POST_PIXEL", labels, True),
        # Takes are drawn even with Show Overlays off, because Blender is waiting for a click on one.
        (SpaceView3D, "POST_VIEW", [ghosts.draw], False),
        (SpaceView3D, "POST_PIXEL", [ghosts.draw_labels], False),
        (SpaceDopeSheetEditor, "POST_PIXEL", [timeline.draw, timeline.draw_beats], False),
    )
    for space, stage, *arguments in stages:
        _handles.append((space, space.draw_handler_add(_draw, tuple(arguments), "WINDOW", stage)))


def unregister() -> None:
    while _handles:
        space, handle = _handles.pop()
        space.draw_handler_remove(handle, "WINDOW")
    hitboxes.forget()
