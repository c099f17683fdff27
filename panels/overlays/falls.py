"""The path of each selected character's fall, where its body comes to lie, and its mark."""

from typing import Any

from mathutils import Vector

from ...addon import data
from ...addon.blender.clock import current_frame
from ...addon.editing.landing_marks import figure_outline
from ...addon.views import ghosts, selection
from ...addon.views.falls import shown_fall
from ...addon.views.landing_marks import miss_warnings, shown_mark
from ...addon.views.preview import shown_preview
from ...addon.views.viewport import Context, is_playing, view_settings
from ...core.shot.fall_paths import FallPath
from . import pen

RING = 0.12  # of the distance from the pelvis to the head
FIGURE = pen.faded(pen.WHITE, 0.75)
MARK_RING = 0.25  # m, for a mark that has a position and no marker


def draw(context: Context) -> None:
    if not view_settings(context).show_falls or is_playing(context):
        return
    if not ghosts.offered():  # The takes draw paths of their own.
        _draw_paths(context)
    _draw_marks(context)


def _draw_paths(context: Context) -> None:
    scene = context.scene
    for item in selection.armatures(context):
        is_previewed = item == selection.character(context) and shown_preview(scene, item)
        fall = None if is_previewed else shown_fall(scene, item)
        if fall and selection.is_visible(item, context.space_data):
            _draw_fall(context, fall, current_frame(scene))


def _draw_fall(context: Context, fall: FallPath, frame: int) -> None:
    landing, head = Vector(fall.pelvis[-1]), Vector(fall.head[-1])
    radius = RING * (head - landing).length
    pen.path(fall.head.tolist(), pen.faded(pen.PATH, 0.5), 1.5)
    pen.path(fall.pelvis.tolist(), pen.PATH, 2.5)
    pen.fan([landing, *pen.arc(landing, Vector((radius, 0, 0)), Vector((0, radius, 0)))], pen.PATH)
    # Once the body lies there itself, the figure would only cover it.
    if not fall.first + len(fall.pelvis) - 1 <= frame <= fall.last:
        right, up = (context.region_data.view_matrix[row].xyz.normalized() * radius for row in (0, 1))
        pen.lines(fall.figure.reshape(-1, 3).tolist(), FIGURE, 2)
        pen.fan([head, *pen.arc(head, right, up)], FIGURE)


def _draw_marks(context: Context) -> None:
    """Each is a lying figure on the ground, with a line from where the body lands if it misses."""
    scene = context.scene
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
        if not selection.is_marker(mark.marker):  # The artist's own object may have any scale.
            matrix = matrix.normalized()
        outline = [matrix @ Vector((x, y, 0)) for x, y in figure_outline()]
        pen.path([*outline, outline[0]], pen.faded(colour, 0.8), 2.5)
        return matrix.translation
    centre: Any = Vector(mark.position) if mark.use_position else landing
    pen.path(pen.arc(centre, Vector((MARK_RING, 0, 0)), Vector((0, MARK_RING, 0))), colour, 2.5)
    if mark.use_head_towards:
        way = (Vector(mark.head_towards) - centre).xy.normalized().to_3d()
        pen.lines([centre, centre + way * 3 * MARK_RING], colour, 2.5)
    return centre
