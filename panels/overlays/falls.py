"""The path of each selected character's fall, and where its body comes to lie."""

from bpy.types import Context
from mathutils import Vector

from ...addon.blender.clock import current_frame
from ...addon.views import ghosts, selection
from ...addon.views.falls import shown_fall
from ...addon.views.preview import shown_preview
from ...addon.views.viewport import is_playing, view_settings
from ...core.shot.fall_paths import FallPath
from . import pen

RING = 0.12  # of the distance from the pelvis to the head
FIGURE = pen.faded(pen.WHITE, 0.75)


def draw(context: Context) -> None:
    scene = context.scene
    if scene is None or not view_settings(context).show_falls or is_playing(context):
        return
    if ghosts.offered():  # The takes draw paths of their own.
        return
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
