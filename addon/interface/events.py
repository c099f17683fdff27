"""Adds and finds the scene's authored events, as the panels need them."""

from collections.abc import Sequence

from bpy.types import Object, Scene
from mathutils import Vector

from ...core.model import EVENT_TYPES, Hit
from .. import data
from ..data.versions import has_data, prepare_write

USUAL_IMPULSE = 80.0  # N·s


def stored_events(scene: Scene) -> Sequence[data.EventData]:
    """Safe while drawing: it adds nothing to a scene that has none."""
    return data.scene_data(scene).events if has_data(scene) else ()


def active_event(scene: Scene) -> data.EventData | None:
    events = stored_events(scene)
    index = data.scene_data(scene).events_index if events else 0
    return events[index] if index < len(events) else None


def new_event(scene: Scene, kind: str, target: Object | None) -> data.EventData:
    """Add an event on the current frame, with values that show something at once."""
    prepare_write(scene)
    stored = data.scene_data(scene)
    event: data.EventData = stored.events.add()
    event.previous_type = event.type = kind
    event.frame = max(
        scene.frame_current, stored.start_frame if stored.use_start_frame else scene.frame_start
    )
    if event.has_target:
        event.target = target
    if issubclass(EVENT_TYPES[kind], Hit) and target is not None:
        event.details.direction = _backwards(target)
        event.details.impulse = USUAL_IMPULSE
    stored.events_index = len(stored.events) - 1
    data.touch()
    return event


def _backwards(item: Object) -> Vector:
    """The way a hit from the front travels, told from where the left and right limbs are."""
    left = Vector()
    for bone in data.hitbox_bones(item):
        side = {".L": 1, ".R": -1}.get(data.hitbox_data(bone).part[-2:], 0)
        left += side * (item.matrix_world.to_3x3() @ bone.head)
    back = Vector((-left.y, left.x, 0))
    return back.normalized() if back.length > 1e-6 else Vector((0, 1, 0))
