"""Adds the floor and keeps it up to date. It is a passive rigid body that ragdolls treat as endless."""

import json
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.digest import digest
from ...core.math.transforms import CORNERS
from .. import data
from ..blender.generated import ROLE, Role, is_baked, role
from ..blender.meshes import mesh_points, write_hull
from ..blender.scratch import own_world, removing_together, scratch_world
from ..blender.units import unit_length
from .ground import height_for_falls, measure_shot
from .rollback import nothing_new_on_failure

MARGIN = 12.0  # m of floor around the characters' paths
THICKNESS = 0.2
FRICTION = 0.8
AUTOMATIC = "deadweight_automatic"  # a custom property with JSON, on a floor that follows the falls


def find_floor(scene: Scene) -> Object | None:
    return next((item for item in scene.objects if role(item) == Role.FLOOR), None)


def add_floor(scene: Scene, height: float | None = None) -> Object:
    """Add the floor, or move the existing one.

    Without a height, the floor is automatic. It lies under the feet where the characters fall, and follows
    later changes to the falls until the artist moves it.
    """
    (low, high), at_start = measure_shot(scene)
    top, warnings = height_for_falls(scene, at_start) if height is None else (height, [])
    top = at_start if top is None else top
    unit = unit_length(scene)
    half = np.append((high - low)[:2] / 2 + MARGIN / unit, THICKNESS / unit / 2)
    with nothing_new_on_failure():
        floor = find_floor(scene) or _new_floor(scene)
        mesh: Any = floor.data
        write_hull(mesh, half * CORNERS)
        floor.location = (*((low + high)[:2] / 2), top - half[2])
        _install(scene, floor)
    if height is None:
        _mark_automatic(floor, at_start, warnings)
    elif floor.get(AUTOMATIC):
        del floor[AUTOMATIC]
    data.touch()
    return floor


def _placement(floor: Object) -> str:
    mesh: Any = floor.data
    return digest([np.array(floor.matrix_basis), mesh_points(mesh)])


def _mark_automatic(floor: Object, at_start: float, warnings: list[str]) -> None:
    note = json.dumps({"placement": _placement(floor), "at_start": at_start, "warnings": warnings})
    if floor.get(AUTOMATIC) != note:
        floor[AUTOMATIC] = note


def is_automatic(floor: Object) -> bool:
    """Return whether the floor was added without a height, and the artist has left it where it was put."""
    if not floor.get(AUTOMATIC) or floor.parent or floor.constraints or floor.animation_data:
        return False
    return bool(json.loads(floor[AUTOMATIC])["placement"] == _placement(floor))


def floor_warnings(scene: Scene) -> list[str]:
    """Return a warning for each fall that the automatic floor is too low for."""
    floor = find_floor(scene)
    return list(json.loads(floor[AUTOMATIC])["warnings"]) if floor and is_automatic(floor) else []


def repair_floors(scene: Scene) -> None:
    """Bring the floors up to date after an edit."""
    for item in [item for item in scene.objects if role(item) == Role.FLOOR and not item.library]:
        if item.rigid_body is None:  # Removing the scene's rigid body world removes its members' settings.
            _make_solid(item)
        _meet_artists_bodies(scene, item)
        if is_automatic(item) and item.mode != "EDIT":
            _follow_falls(scene, item)


def _follow_falls(scene: Scene, floor: Object) -> None:
    # A baked fall was made for the floor where it is now, and another scene may rely on it too.
    if len(floor.users_scene) > 1 or any(map(is_baked, scene.objects)):
        return
    data.follow_renamed_bones(scene)
    at_start = json.loads(floor[AUTOMATIC])["at_start"]
    with removing_together():
        top, warnings = height_for_falls(scene, at_start)
    mesh: Any = floor.data
    half = round(float(mesh_points(mesh)[:, 2].max()), 6)
    # With no falls left, as in a file whose bakes were stripped of their set-up, the floor stays.
    if top is not None and floor.location.z != (centre := float(np.float32(top - half))):
        floor.location.z = centre
        floor.matrix_world = floor.matrix_basis  # Otherwise it is stale until Blender's next update.
    _mark_automatic(floor, at_start, warnings)


def _make_solid(floor: Object) -> None:
    with scratch_world() as scratch:
        scratch.scene.rigidbody_world.collection.objects.link(floor)
        body: Any = floor.rigid_body
        body.type, body.collision_shape, body.friction = "PASSIVE", "BOX", FRICTION
        body.use_margin, body.collision_margin = True, 0.004
        body.collision_collections = [True] * len(body.collision_collections)


def _new_floor(scene: Scene) -> Object:
    floor = bpy.data.objects.new("Floor", bpy.data.meshes.new("Floor"))
    floor[ROLE] = Role.FLOOR.value
    scene.collection.objects.link(floor)
    return floor


def _install(scene: Scene, floor: Object) -> None:
    if floor.rigid_body is None:
        _make_solid(floor)
    join_world(scene, [])
    _meet_artists_bodies(scene, floor)


def _meet_artists_bodies(scene: Scene, floor: Object) -> None:
    """Keep the floor in the scene's rigid body world only while that has other bodies to land on it.

    Ragdolls meet it anyway. Blender can crash on freeing a world whose bodies are in another scene's too, as
    they are after New Scene > Linked Copy, and the floor alone must not bring that about.
    """
    world: Any = scene.rigidbody_world
    members = world and world.collection
    if not members or members.library or world.point_cache.is_baked:
        return
    if any(item.rigid_body and not role(item) for item in members.all_objects):
        join_world(scene, [floor])
    elif floor.name in members.objects and len(floor.users_collection) > 1:
        members.objects.unlink(floor)


def join_world(scene: Scene, items: Sequence[Object]) -> None:
    """Add rigid bodies to the scene's own world, which is made if there is none."""
    world = own_world(scene)
    # Adding a body would not match a baked cache. Ragdolls collide with these bodies even if they are not in
    # the artist's world.
    if not world.point_cache.is_baked:
        world.collection = world.collection or bpy.data.collections.new("RigidBodyWorld")
        for item in items:
            if item.name not in world.collection.objects:
                world.collection.objects.link(item)
