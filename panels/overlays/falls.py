"""The path of each selected character's fall, and where its body comes to lie."""

from typing import Any

from bpy.types import Context
from mathutils import Vector

from ...addon.pipeline.fall_paths import FallPath
from ...addon.views import selection
from ...addon.views.falls import shown_fall
from ...addon.views.viewport import is_playing, view_settings
from . import pen

RING = 0.12  # of the distance from the pelvis to the head


def draw(context: Context) -> None:
    scene = context.scene
    if scene is None or not view_settings(context).show_falls or is_playing(context):
        return
    for item in selection.armatures(context):
        if (fall := shown_fall(scene, item)) and selection.is_visible(item, context.space_data):
            _draw_fall(fall)


def _draw_fall(fall: FallPath) -> None:
    pen.path(fall.head.tolist(), pen.faded(pen.PATH, 0.45), 1.5)
    pen.path(fall.pelvis.tolist(), pen.PATH, 2.5)
    pen.lines(fall.figure.reshape(-1, 3).tolist(), pen.faded(pen.WHITE, 0.75), 2)
    landing: Any = Vector(fall.pelvis[-1])
    radius = RING * (Vector(fall.head[-1]) - landing).length
    rim = pen.arc(landing, Vector((radius, 0, 0)), Vector((0, radius, 0)))
    pen.fan([landing, *rim], pen.PATH)
