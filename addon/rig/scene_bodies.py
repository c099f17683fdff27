"""Finds the rigid bodies and constraints of the artist's own that ragdolls can meet."""

from collections.abc import Collection
from typing import Any

from bpy.types import Object, Scene

from ..animation.proxy_constraints import is_held_by_us
from ..animation.sampling import animated_paths
from ..blender import generated
from ..blender.compat import active_fcurves
from ..blender.meshes import holding_bone


def rigid_bodies(scene: Scene) -> list[Object]:
    """The artist's rigid bodies and our floor, by name."""
    world = scene.rigidbody_world
    members = world.collection.all_objects if world and world.collection else ()
    found = {item for item in (*scene.objects, *members) if item.rigid_body and item.type == "MESH"}
    return sorted(
        (item for item in found if generated.role(item) != generated.Role.BODY),
        key=lambda item: item.name_full,
    )


def scene_joints(scene: Scene) -> dict[Object, tuple[Object, Object]]:
    """The constraints that join two of the artist's rigid bodies, by name, each with its ends.

    One on a ragdoll's body is not among them, and takes hold when that character falls.
    """
    world = scene.rigidbody_world
    members: Any = world.constraints.all_objects if world and world.constraints else ()
    return {
        item: ends
        for item in sorted(members, key=lambda item: item.name_full)
        if (joint := item.rigid_body_constraint) and not generated.role(item)
        if all(map(_can_be_joined, ends := (joint.object1, joint.object2))) and ends[0] != ends[1]
    }


def _can_be_joined(item: Object | None) -> bool:
    return bool(
        item and item.rigid_body and generated.role(item) != generated.Role.BODY and not is_part(item)
    )


def is_part(item: Object) -> bool:
    """Return whether it is only a piece of its parent's compound shape."""
    whole = item.parent and item.parent.rigid_body
    return bool(item.rigid_body and whole and whole.collision_shape == "COMPOUND")


def has_keyed_switch(item: Object) -> bool:
    paths = ("rigid_body.kinematic", "rigid_body.enabled")
    return any(curve.data_path in paths and not curve.mute for curve in active_fcurves(item))


def has_driven_switch(item: Object) -> bool:
    """Return whether a driver or an NLA strip of the artist's sets Animated."""
    is_animated = "rigid_body.kinematic" in animated_paths(item) and not is_held_by_us(item)
    return is_animated and not has_keyed_switch(item)


def is_dynamic(item: Object) -> bool:
    """Whether physics ever moves it. False for what is baked, whose keys also switch `kinematic`."""
    body: Any = None if generated.is_baked(item) or is_part(item) else item.rigid_body
    if not body or body.type != "ACTIVE" or has_driven_switch(item):
        return False
    return has_keyed_switch(item) or bool(body.enabled and (not body.kinematic or is_held_by_us(item)))


def riding_bodies(scene: Scene, characters: Collection[Object]) -> set[Object]:
    """The rigid bodies that go along with a character, such as a capsule, and those that hang from them."""
    riders = {item for item in rigid_bodies(scene) if _is_carried(item, characters)}
    pairs = [pair for ends in scene_joints(scene).values() for pair in (ends, ends[::-1])]
    while more := {other for one, other in pairs if one in riders and is_dynamic(other)} - riders:
        riders |= more
    return riders


def _is_carried(item: Object, characters: Collection[Object]) -> bool:
    if item.constraints and any(holding_bone(item, each) is not None for each in characters):
        return True
    return item.parent is not None and (item.parent in characters or _is_carried(item.parent, characters))
