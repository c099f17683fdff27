"""Hits and shots as arrows, and explosions as spheres. Those of other frames are faint."""

from typing import Any

from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ...addon import data
from ...addon.blender.clock import current_frame
from ...addon.editing.event_handles import Mark, marks
from ...addon.views.viewport import Context, view_settings
from ..text import ui_scale
from . import pen

HEAD_LENGTH, HEAD_RADIUS = 0.13, 0.04  # m
NEAREST = 40  # a long firefight would bury the view in arrows


def shown_marks(context: Context) -> list[tuple[Mark, bool]]:
    """Return the marks to draw, and whether each is highlighted for being selected or on this frame."""
    scene = context.scene
    found = marks(scene) if view_settings(context).show_events else []
    if not found:
        return []
    now, active = current_frame(scene), data.scene_data(scene).events_index
    found.sort(key=lambda mark: (mark.index != active, abs(mark.frame - now)))
    return [(mark, mark.frame == now or mark.index == active) for mark in found[:NEAREST]]


def draw(context: Context) -> None:
    for mark, prominent in shown_marks(context):
        colour = pen.faded(pen.HIT, 1 if prominent else 0.4)
        if mark.radius:
            _sphere(context, mark, colour)
        elif mark.direction:
            tail, tip = (mark.position, mark.far_end) if mark.leaves else (mark.far_end, mark.position)
            _arrow(tail, tip, colour)


def _arrow(tail: Vector, tip: Vector, colour: pen.Colour) -> None:
    along = (tip - tail).normalized()
    side = along.orthogonal().normalized() * HEAD_RADIUS
    neck = tip - along * HEAD_LENGTH
    across: Any = along.cross(side)
    pen.lines([tail, neck], colour, 3)
    pen.fan([tip, *pen.arc(neck, side, across)], colour)


def _sphere(context: Context, mark: Mark, colour: pen.Colour) -> None:
    axes = [Vector(each) * mark.radius for each in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]
    for index in range(3):
        pen.path(pen.arc(mark.position, axes[index - 1], axes[index]), pen.faded(colour, 0.5), 1)
    turn = context.region_data.view_rotation
    outline = pen.arc(mark.position, turn @ axes[0], turn @ axes[1])
    pen.fan([mark.position, *outline], pen.faded(colour, 0.06))
    pen.path(outline, colour)


def draw_labels(context: Any) -> None:
    gap = 14 * ui_scale()
    for mark, prominent in shown_marks(context):
        if point := location_3d_to_region_2d(context.region, context.region_data, mark.far_end):
            pen.text(
                str(mark.frame), point.x + gap, point.y + gap / 2, pen.faded(pen.HIT, 1 if prominent else 0.6)
            )
