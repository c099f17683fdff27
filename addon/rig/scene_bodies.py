"""Finds the rigid bodies of the artist's own that ragdolls can meet."""

from typing import Any

from bpy.types import Object, Scene

from ..animation.proxy_constraints import is_held_by_us
from ..blender import generated


def rigid_bodies(scene: Scene) -> list[Object]:
    """The artist's rigid bodies and our floor, by name."""
    world = scene.rigidbody_world
    members = world.collection.all_objects if world and world.collection else ()
    found = {item for item in (*scene.objects, *members) if item.rigid_body and item.type == "MESH"}
    return sorted(
        (item for item in found if generated.role(item) != generated.Role.BODY),
        key=lambda item: item.name_full,
    )


def is_dynamic(item: Object) -> bool:
    """False for what is baked, whose keys switch `kinematic` from frame to frame."""
    body: Any = None if generated.is_baked(item) else item.rigid_body
    return bool(
        body and body.type == "ACTIVE" and body.enabled and (not body.kinematic or is_held_by_us(item))
    )
