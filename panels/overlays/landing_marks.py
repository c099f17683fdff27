"""Each mark as a lying figure on the ground, with a line from where the body lands if it misses."""

from typing import Any

from bpy.types import Context
from mathutils import Vector

from ...addon import data
from ...addon.editing.landing_marks import figure_outline
from ...addon.views import selection
from ...addon.views.falls import shown_fall
from ...addon.views.landing_marks import miss_warnings, shown_mark
from ...addon.views.markers import is_marker
from ...addon.views.viewport import is_playing, view_settings
from . import pen

RING = 0.25  # m, for a mark that has a position and no marker


def draw(context: Context) -> None:
    scene = context.scene
    if scene is None or not view_settings(context).show_falls or is_playing(context):
        return
    for item in selection.armatures(context):
        fall, found = shown_fall(scene, item), shown_mark(scene, item)
        if fall is None or found is None or not found[1].enabled:
            continue
        is_missed = bool(miss_warnings(scene, item))
        colour = pen.DEATH if is_missed else pen.LIFE
        centre = _draw_mark(found[1].details, Vector(fall.pelvis[-1]), colour)
        if is_missed:
            pen.lines([fall.pelvis[-1].tolist(), centre], colour)


def _draw_mark(mark: data.Group, landing: Vector, colour: pen.Colour) -> Vector:
    """Draw the mark, and return the place of its pelvis."""
    if mark.marker:
        matrix = mark.marker.matrix_world
        if not is_marker(mark.marker):  # The artist's own object may have any scale.
            matrix = matrix.normalized()
        outline = [matrix @ Vector((x, y, 0)) for x, y in figure_outline()]
        pen.path([*outline, outline[0]], pen.faded(colour, 0.8), 2.5)
        return matrix.translation
    centre: Any = Vector(mark.position) if mark.use_position else landing
    pen.path(pen.arc(centre, Vector((RING, 0, 0)), Vector((0, RING, 0))), colour, 2.5)
    if mark.use_head_towards:
        way = (Vector(mark.head_towards) - centre).xy.normalized().to_3d()
        pen.lines([centre, centre + way * 3 * RING], colour, 2.5)
    return centre
