"""What is drawn over the 3D Viewport and the Timeline. Blender calls none of it for a render."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.types import SpaceDopeSheetEditor, SpaceView3D

from . import bars, beats, events, falls, ghosts, hitboxes, landing_marks, limits, timeline
from .pen import blended

_handles: list[tuple[Any, Any]] = []


def _draw(*layers: Callable[[Any], None]) -> None:
    context: Any = bpy.context
    if not isinstance(context.space_data, SpaceView3D) or context.space_data.overlay.show_overlays:
        with blended():
            for layer in layers:
                layer(context)


def register() -> None:
    stages: tuple[tuple[Any, str, tuple[Any, ...]], ...] = (
        (SpaceView3D, "POST_VIEW", (hitboxes.draw, limits.draw, falls.draw, landing_marks.draw, events.draw)),
        (SpaceView3D, "POST_PIXEL", (bars.draw, bars.draw_posing_notice, events.draw_labels)),
        (SpaceView3D, "POST_VIEW", (ghosts.draw_preview,)),
        (SpaceView3D, "POST_PIXEL", (ghosts.draw_preview_labels,)),
        (SpaceDopeSheetEditor, "POST_PIXEL", (timeline.draw, beats.draw)),
    )
    for space, stage, layers in stages:
        _handles.append((space, space.draw_handler_add(_draw, layers, "WINDOW", stage)))


def unregister() -> None:
    while _handles:
        space, handle = _handles.pop()
        space.draw_handler_remove(handle, "WINDOW")
    hitboxes.forget()
