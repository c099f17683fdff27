"""Turns clicks in the viewport into a grab or a reach: a part of the body, and what it is to be on."""

from dataclasses import dataclass

from bpy.types import Depsgraph, Object, Scene, ViewLayer
from mathutils import Vector

from ...core.errors import InputError
from .. import data
from ..blender.generated import role
from ..data.scenes import holding_bone
from ..views.selection import is_marker, select_alone, subject_of
from .bodies import bodies_of, posed_matrix
from .events import new_event
from .markers import add_marker
from .shooting import along_ray, hitbox_name

EMPTY_SIZE = 0.1  # m
EMPTY_REACH = 0.15  # m: a ray that passes this near an empty picks it
REACHES_WITH = {
    **dict.fromkeys(("upper_arm", "forearm", "hand"), "hand"),
    **dict.fromkeys(("thigh", "shin", "foot"), "foot"),
    "head": "head",
}


@dataclass(frozen=True)
class Picked:
    """What is under the mouse. With no object, it is a point in empty space."""

    position: Vector
    object: str = ""
    part: str = ""


def part_under(scene: Scene, depsgraph: Depsgraph, origin: Vector, direction: Vector) -> Picked:
    for struck in along_ray(scene, depsgraph, origin, direction):
        if struck.owner and struck.bone:
            return Picked(struck.position, struck.owner.name, hitbox_name(struck.owner, struck.bone))
    raise InputError("Missed. Click a part of a character that is set up.")


def space_under(origin: Vector, direction: Vector, held: Picked) -> Picked:
    """Return the point of the ray that is nearest to the held part."""
    return Picked(origin + direction * (held.position - origin).dot(direction))


def holder_under(
    scene: Scene, depsgraph: Depsgraph, origin: Vector, direction: Vector, held: Picked
) -> Picked:
    """Return the empty, the other character's part or the object on the ray.

    The automatic floor and the held character itself count as empty space.
    """
    if empty := _empty_on_ray(scene, origin, direction):
        return Picked(empty.matrix_world.translation.copy(), empty.name)
    space = space_under(origin, direction, held)
    for struck in along_ray(scene, depsgraph, origin, direction):
        item = struck.owner or struck.surface
        if item is None or item.name == held.object:
            continue
        if not role(item):
            return Picked(struck.position, item.name, hitbox_name(item, struck.bone) if struck.bone else "")
        if (struck.position - space.position).dot(direction) < 0:  # The point would be under the floor.
            return Picked(struck.position)
    return space


def _empty_on_ray(scene: Scene, origin: Vector, direction: Vector) -> Object | None:
    """Empties have no surface for a ray to hit. One that only groups a character's objects is left out."""
    distances = {
        item: offset.cross(direction).length
        for item in scene.objects
        if item.type == "EMPTY" and item.visible_get() and not role(item)
        if is_marker(item) or subject_of(item) not in item.children_recursive
        if (offset := item.matrix_world.translation - origin).dot(direction) > 0
    }
    nearest = min(distances, key=distances.__getitem__, default=None)
    return nearest if nearest and distances[nearest] < EMPTY_REACH else None


def add_reach(
    scene: Scene,
    view_layer: ViewLayer,
    character: Object,
    part: str,
    item: Object | None,
    point: Vector | None,
) -> Object:
    """Add a reach on the current frame. For a point, it goes to a new empty there, which follows `item`."""
    bone = data.hitbox_bone(character, part, data.read_hitboxes(character))
    name, dot, side = data.hitbox_data(character.pose.bones[bone]).part.partition(".")
    if name not in REACHES_WITH:
        raise InputError(f"The {part} cannot reach. Choose an arm, a leg or the head.")
    if point is not None:
        surface, item = item, add_marker(scene, f"{character.name} Reach", None, point)
        item.empty_display_type, item.empty_display_size = "SPHERE", EMPTY_SIZE / 2
        if surface and surface.type != "ARMATURE":
            item.parent, item.matrix_parent_inverse = surface, surface.matrix_world.inverted_safe()
        select_alone(view_layer, item)
    if item is None or item == character:
        raise InputError("Say what it reaches for: another object, or a location.")
    reach = new_event(scene, "reach", character).details
    reach.hitbox, reach.object = REACHES_WITH[name] + dot + side, item
    return item


def add_grab(
    scene: Scene,
    view_layer: ViewLayer,
    character: Object,
    part: str,
    holder: Object | Vector | None,
    bone: str,
) -> Object:
    """Add a grab on the current frame, and return its holder.

    For a point, add an empty there to hold the part. With no holder at all, add it at the part.
    """
    held = data.hitbox_bone(character, part, data.read_hitboxes(character))
    if holder == character:
        raise InputError(f"{character.name} cannot hold itself. Choose another object or character.")
    if isinstance(holder, Object):
        holding_bone(holder, bone)
    else:
        body = bodies_of(character).get(held)
        place = holder or (posed_matrix(body) if body else character.matrix_world).translation
        holder, bone = add_marker(scene, f"{character.name} Grab", None, place), ""
        holder.empty_display_type, holder.empty_display_size = "SPHERE", EMPTY_SIZE
        select_alone(view_layer, holder)
    grab = new_event(scene, "grab", character).details
    grab.hitbox, grab.object, grab.bone = part, holder, bone
    return holder
