"""Describes events as arrows and spheres in the viewport, and applies drags of their handles."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from bpy.types import Object, Scene
from mathutils import Matrix, Vector

from ...core.errors import InputError
from ...core.model import EVENT_TYPES, Explosion, Hit, Shot
from .. import data
from ..animation.proxy import proxies_off
from ..animation.sampling import sample_bones, sample_objects
from ..data.events import first_frame, frame_of, stored_events
from ..playback import session
from ..playback.travelling import follow_hits, note_directions
from ..rig.hit_anchors import struck_bone
from .bodies import PosedHitboxes, bodies_of, posed_matrix
from .events import event_at
from .shooting import hitbox_name

ARROW = 0.7  # m


class Handle(StrEnum):
    PLACE = "PLACE"
    AIM = "AIM"
    RADIUS = "RADIUS"


@dataclass(frozen=True)
class Mark:
    """A hit's arrow ends at `position`, a shot's begins there, and an explosion is around it."""

    index: int
    frame: int
    position: Vector
    direction: Vector | None = None
    radius: float = 0.0
    leaves: bool = False
    follows_object: bool = False

    @property
    def far_end(self) -> Vector:
        return self.position + (self.direction or Vector()) * (ARROW if self.leaves else -ARROW)

    def handles(self, right: Vector) -> dict[Handle, Vector]:
        """Return each handle's position.

        `right` is the view's right, which puts a sphere's handle on its outline.
        """
        found = {} if self.follows_object else {Handle.PLACE: self.position}
        if self.direction and not self.follows_object:
            found[Handle.AIM] = self.far_end
        if self.radius:
            found[Handle.RADIUS] = self.position + right * self.radius
        return found


def marks(scene: Scene) -> list[Mark]:
    found = (
        mark_of(scene, index, event) for index, event in enumerate(stored_events(scene)) if event.enabled
    )
    return [mark for mark in found if mark]


def _is(event: data.EventData, kind: type) -> bool:
    return issubclass(EVENT_TYPES.get(event.type, object), kind)


def _unit(vector: Any) -> Vector | None:
    return Vector(vector).normalized() if any(vector) else None


def mark_of(scene: Scene, index: int, event: data.EventData) -> Mark | None:
    if _is(event, Hit) and event.target:
        hit = event.details
        position = Vector(hit.position) if hit.use_position else _centre(event.target, hit.hitbox)
        return Mark(
            index, frame_of(scene, event), position, _unit(hit.direction) if hit.use_direction else None
        )
    if not (_is(event, Shot) or _is(event, Explosion)):
        return None
    details, frame = event.details, frame_of(scene, event)
    holder = details.object
    position = holder.matrix_world.translation.copy() if holder else Vector(details.position)
    if _is(event, Explosion):
        return Mark(index, frame, position, radius=details.radius, follows_object=bool(holder))
    aim = Vector(details.direction)
    if holder:
        aim = holder.matrix_world.col["xyz".index(details.axis[-1])].xyz * (-1 if "-" in details.axis else 1)
    return Mark(index, frame, position, _unit(aim), leaves=True, follows_object=bool(holder))


def _centre(item: Object, hitbox: str) -> Vector:
    body = bodies_of(item).get(struck_bone(item, hitbox))
    return (posed_matrix(body) if body else item.matrix_world).translation.copy()


class Mover:
    """Moves and aims one event.

    Create it once per drag, because it has to pose the target on the event's frame.
    """

    def __init__(self, scene: Scene, index: int) -> None:
        self._event = event = event_at(scene, index)
        mark = mark_of(scene, index, event)
        if mark is None:
            raise InputError("This event has no place in the scene. Choose a hit, a shot or an explosion.")
        self.mark = mark
        on_body = _is(event, Hit) and event.target.type == "ARMATURE"
        self._figure = PosedHitboxes(scene, event.target, mark.frame) if on_body else None

    def on_body(self, origin: Vector, direction: Vector) -> Vector | None:
        spot = self._figure.cast(origin, direction) if self._figure else None
        return spot.position if spot else None

    def move(self, handle: Handle, point: Vector) -> None:
        details, offset = self._event.details, point - self.mark.position
        if handle is Handle.PLACE:
            spot = self._figure.nearest(point) if self._figure else None
            details.position = spot.position if spot else point
            if spot:
                details.hitbox = hitbox_name(self._event.target, spot.bone)
        elif (handle is Handle.RADIUS) != bool(self.mark.radius):
            raise InputError("Only an explosion has a radius, and it cannot be aimed.")
        elif handle is Handle.RADIUS:
            details.radius = offset.length
        elif offset.length:
            details.direction = offset.normalized() * (1 if self.mark.leaves else -1)


def retime(scene: Scene, index: int, frame: int, *, with_keys: bool = False) -> None:
    """Move an event to another frame. A hit stays on its spot of the body, and takes its falls along.

    Where it moves `with_keys`, the animation on its old frame is gone, and its anchor keeps it on the body.
    """
    event = event_at(scene, index)
    frames = [frame_of(scene, event), max(frame, first_frame(scene))]
    is_placed = _is(event, Hit) and event.target and event.details.use_position
    if is_placed and frames[0] != frames[1] and not with_keys:
        item, bone = event.target, struck_bone(event.target, event.details.hitbox)
        with proxies_off(scene.objects):
            if bone:
                poses = sample_bones(scene, item, frames)[:, item.pose.bones.find(bone)]
            else:
                poses = sample_objects(scene, [item], frames)[:, 0]
        before, after = (Matrix(pose.tolist()) for pose in poses)
        event.details.position = after @ before.inverted_safe() @ Vector(event.details.position)
    follow_hits(scene)
    if plan := session(scene).plan:  # It may be older than the last edits.
        note_directions(scene, plan.history)
    event.frame = frames[1]
    follow_hits(scene)
