"""Every attribute as a bar above its character or prop."""

from typing import Any

from bpy.types import Object
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ...addon import data
from ...addon.views import selection
from ...addon.views.readings import Reading, hides_posing, readings
from ...addon.views.viewport import view_settings
from ..text import text_width, ui_scale
from . import pen

WIDTH, HEIGHT, GAP = 110, 14, 2  # px at scale 1
HEADROOM = 0.22  # of the body's size: a head bone's joint is at the neck


def _above(item: Object) -> Vector:
    matrix = item.matrix_world
    if item.type == "ARMATURE":
        points = [matrix @ bone.head for bone in data.hitbox_bones(item) or item.pose.bones]
    else:
        points = [matrix @ Vector(corner) for corner in item.bound_box]
    points = points or [matrix.translation]
    low, high = (Vector([pick(each) for each in zip(*points, strict=True)]) for pick in (min, max))
    middle = (low + high) / 2
    return Vector((middle.x, middle.y, high.z + HEADROOM * (high - low).length))


def draw(context: Any) -> None:
    if not view_settings(context).show_bars:
        return
    for reading in readings(context.scene):
        if reading.state.active and selection.is_visible(reading.item, context.space_data):
            point = location_3d_to_region_2d(context.region, context.region_data, _above(reading.item))
            if point and -WIDTH < point.x < context.region.width + WIDTH:
                _draw_bars(reading, point.x, point.y)


def draw_posing_notice(context: Any) -> None:
    """Gizmos and menus can still set a key that `pose_fall` would have stopped."""
    if context.mode == "POSE" and hides_posing(context.scene, context.pose_object):
        words = f"{context.pose_object.name} is falling. Press R or the Pose button to pose it here."
        pen.text(words, context.region.width / 2, 24 * ui_scale(), pen.HIT, anchor=0.5)


def _draw_bars(reading: Reading, middle: float, y: float) -> None:
    scale, state = ui_scale(), reading.state
    captions = {name: reading.caption(name) for name in state.attributes}
    width = max([WIDTH, *(text_width(each) + 10 for each in captions.values())]) * scale
    height = HEIGHT * scale
    left = middle - width / 2
    for name, caption in reversed(captions.items()):
        pen.rectangle(left, y, width, height, pen.SHADE)
        colour = pen.faded(pen.attribute_colour(state.settings, name), 0.75)
        pen.rectangle(left, y, width * state.fraction(name), height, colour)
        pen.text(caption, middle, y + 3 * scale, anchor=0.5)
        y += height + GAP * scale
    heading = f"{reading.name}: {reading.condition}" if reading.condition else reading.name
    pen.text(heading, middle, y + 3 * scale, anchor=0.5)
