"""Places the mark on which a character lands, as an event and a figure on the ground."""

import math
from typing import Any

import bpy
from bpy.types import Depsgraph, Object, Scene, ViewLayer
from mathutils import Vector

from ...core.errors import InputError
from .. import data
from ..blender.clock import current_frame
from ..playback import keep_current
from ..views.beats import keyed_beats
from ..views.falls import shown_fall
from ..views.landing_marks import marked_from, shown_mark
from ..views.selection import is_marker, select_alone, subject_of
from .events import event_at, new_event
from .markers import add_marker, removing_markers

# The right half of a lying person, in metres from the pelvis, from the neck round to between the legs.
_HALF_BODY = (
    *((0.05, 0.58), (0.2, 0.53), (0.33, 0.26), (0.43, -0.06), (0.36, -0.09), (0.25, 0.21), (0.17, 0.36)),
    *((0.14, 0.16), (0.18, -0.03), (0.2, -0.46), (0.21, -0.84), (0.29, -0.91), (0.11, -0.93), (0.07, -0.46)),
)
_CROTCH = (0.0, -0.13)
_HEAD_CENTRE, _HEAD_RADIUS = 0.69, 0.11  # m
PELVIS_TO_HEAD = 0.72  # m on that figure, to the middle of the head
NEAR = 0.5  # of the distance from the pelvis to the head
MOST_SURFACES = 64  # that a ray passes through on its way to the ground


def ground_under(scene: Scene, depsgraph: Depsgraph, origin: Vector, direction: Vector) -> Vector:
    """Return where a ray first meets a surface that is no part of a character."""
    for _ in range(MOST_SURFACES):
        touched, position, _, _, surface, _ = scene.ray_cast(depsgraph, origin, direction)
        if not touched:
            break
        owner = subject_of(surface.original)
        if owner is None or not (owner.type == "ARMATURE" and data.is_owner(owner)):
            return position
        origin = position + direction * 1e-3
    raise InputError("There is no ground there. Click the floor or a part of the set.")


def place_mark(scene: Scene, view_layer: ViewLayer, character: Object, location: Vector) -> Object:
    """Put the mark of the shown fall or crawl here, with the head away from its start. Return the marker."""
    keep_current(scene)
    fall, existing = shown_fall(scene, character), shown_mark(scene, character)
    if fall is None:
        raise InputError(f"{character.name} does not fall yet. Shoot it or knock it down first.")
    event = event_at(scene, existing[0]) if existing else new_event(scene, "land", character)
    crawl = marked_from(scene, character, current_frame(scene))
    if not existing:
        event.frame = fall.first if crawl is None else crawl
    trunk = Vector(fall.head[0] - fall.pelvis[0]).length or PELVIS_TO_HEAD
    marker = event.details.marker
    if not is_marker(marker) or marker.library or marker.parent or marker.animation_data:
        marker = event.details.marker = _add_figure(scene, f"{character.name} Mark", trunk / PELVIS_TO_HEAD)
    elif marker.name not in scene.objects:  # The artist deleted it, and only the event has kept it alive.
        scene.collection.objects.link(marker)
    start = 0 if crawl is None else min(crawl - fall.first, len(fall.pelvis) - 1)
    away = (location - Vector(fall.pelvis[start])).xy
    heading = away if away.length > NEAR * trunk else Vector(fall.head[-1] - fall.pelvis[-1]).xy
    marker.location, marker.rotation_euler = location, (0, 0, math.atan2(-heading.x, heading.y))
    event.enabled = True
    select_alone(view_layer, marker)
    return marker


def remove_mark(scene: Scene, character: Object) -> None:
    keep_current(scene)
    existing = shown_mark(scene, character)
    if existing is None:
        raise InputError(f"This fall of {character.name} has no mark.")
    with removing_markers(scene):
        if keyed_beats(existing[1]):
            land = event_at(scene, existing[0]).details
            land.marker, land.use_position, land.use_head_towards, land.face = None, False, False, "any"
        else:
            data.remove_event(scene, existing[0])


def figure_outline() -> list[tuple[float, float]]:
    """Return the closed outline of a lying person, with the pelvis at the origin and the head along +Y."""
    angles = (math.radians(degrees) for degrees in range(240, -61, -25))
    head = [(_HEAD_RADIUS * math.cos(at), _HEAD_CENTRE + _HEAD_RADIUS * math.sin(at)) for at in angles]
    return [*_HALF_BODY, _CROTCH, *((-x, y) for x, y in reversed(_HALF_BODY)), *head]


def _add_figure(scene: Scene, name: str, size: float) -> Object:
    """A curve has no faces, so no shot, floor or export takes it for a part of the set."""
    curve: Any = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    spline, outline = curve.splines.new("POLY"), figure_outline()
    spline.points.add(len(outline) - 1)
    spline.points.foreach_set("co", [number for x, y in outline for number in (x, y, 0, 1)])
    spline.use_cyclic_u = True
    marker = add_marker(scene, name, curve, Vector())
    marker.scale = (size,) * 3
    # With these locks, G and R cannot lift it off the ground or tilt it.
    marker.lock_location, marker.lock_rotation = (False, False, True), (True, True, False)
    return marker
