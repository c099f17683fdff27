"""Adds and finds the events that the artist has placed in the scene."""

from bpy.types import Object, Scene
from mathutils import Vector

from ...core.errors import InputError
from ...core.model import EVENT_TYPES, Explosion, Hit, Shot
from ...core.model.declare import OWNER_TABLES
from .. import data
from ..blender import clock
from ..data.events import first_frame, stored_events
from ..data.versions import prepare_write
from ..views.weapons import DEFAULT_WEAPON, WEAPONS, scaled_for

SHOT_DISTANCE = 2.0  # m


def event_at(scene: Scene, index: int) -> data.EventData:
    """Return the event at this index, ready to be edited. Raises `InputError` if there is none."""
    events = stored_events(scene)
    if not 0 <= index < len(events):
        raise InputError(f"There is no event {index}; the scene has {len(events)}, counted from 0.")
    prepare_write(scene)
    return events[index]


def new_event(scene: Scene, kind: str, target: Object | None) -> data.EventData:
    """Add an event on the current frame, with starting values that have a visible effect on the target."""
    prepare_write(scene)
    stored = data.scene_data(scene)
    event: data.EventData = stored.events.add()
    event.previous_type = event.type = kind
    event.frame = max(clock.current_frame(scene), first_frame(scene))
    if event.has_target:
        event.target = target
    if target is not None:
        _aim(scene, event, target)
    stored.events_index = len(stored.events) - 1
    data.touch()
    return event


def _aim(scene: Scene, event: data.EventData, target: Object) -> None:
    kind, details = EVENT_TYPES[event.type], event.details
    for setting in details.settings:
        if setting.required and setting.refers in OWNER_TABLES:
            names = list(data.owner_data(target).offered_names(details, setting.refers))
            if names and getattr(details, setting.name) not in names:
                setattr(details, setting.name, names[0])
    if not issubclass(kind, Hit | Shot | Explosion):
        return
    weapon = WEAPONS["grenade" if issubclass(kind, Explosion) else DEFAULT_WEAPON]
    weapon = scaled_for(weapon, scene, target, event.frame)
    if issubclass(kind, Hit | Shot):
        details.direction, details.impulse = _backwards(target), weapon.impulse
    if issubclass(kind, Shot | Explosion):
        heads = [target.matrix_world @ bone.head for bone in data.hitbox_bones(target)]
        middle = sum(heads, Vector()) / len(heads) if heads else target.matrix_world.translation
        details.position = middle - _backwards(target) * SHOT_DISTANCE * weapon.size
    if issubclass(kind, Explosion):
        details.amount, details.impulse, details.radius = weapon.amount, weapon.impulse, weapon.radius


def _backwards(item: Object) -> Vector:
    """Return the direction of a hit from the front, judged from the positions of the left and right limbs."""
    left = Vector()
    for bone in data.hitbox_bones(item):
        side = {".L": 1, ".R": -1}.get(data.hitbox_data(bone).part[-2:], 0)
        left += side * (item.matrix_world.to_3x3() @ bone.head)
    back = Vector((-left.y, left.x, 0))
    return back.normalized() if back.length > 1e-6 else Vector((0, 1, 0))
