"""The floor: a passive rigid body that ragdolls treat as having no edges."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.motion.transforms import CORNERS, Array
from .. import data
from ..built import ROLE, Role, role
from ..effects.hiding import is_hidden
from ..meshes import world_points, write_hull
from ..puppet import puppets_off
from ..sampling import evaluations, world_bones
from ..scratch import scratch_world
from .rollback import nothing_new_on_failure

MARGIN = 12.0  # m of floor around the characters' paths
THICKNESS = 0.2
FRICTION = 0.8
ON_THE_GRID = 0.03  # m: feet this close to height 0 were meant to stand on it
SAMPLES = 8


def find_floor(scene: Scene) -> Object | None:
    return next((item for item in scene.objects if role(item) == Role.FLOOR), None)


def _skins(scene: Scene, owners: Sequence[Object]) -> dict[Object, list[Object]]:
    skins: dict[Object, list[Object]] = {owner: [] for owner in owners}
    for item in scene.objects:
        if item.type == "MESH" and not role(item) and not is_hidden(item):
            above: Object | None = item
            while above is not None and above not in skins:
                above = above.parent
            skins.get(above or item.find_armature(), []).append(item)
    return skins


def _extents(scene: Scene) -> Array:
    """Corners around where the owners stand in the first frames, and around where they are at the end."""
    owners = list(data.owners(scene).values())
    owners = [owner for owner in owners if owner.type == "ARMATURE"] or owners
    skins = _skins(scene, owners)
    objects = list(dict.fromkeys([*owners, *(item for skin in skins.values() for item in skin)]))
    frames = [*range(scene.frame_start, min(scene.frame_start + SAMPLES, scene.frame_end)), scene.frame_end]
    corners = []
    with puppets_off(objects):
        for depsgraph in evaluations(scene, objects, frames if objects else ()):
            for owner, skin in skins.items():
                clouds = [world_points(item.evaluated_get(depsgraph)) for item in skin]
                if not any(map(len, clouds)) and owner.type == "ARMATURE":
                    clouds = [world_bones(owner.evaluated_get(depsgraph))[:, :3, 3]]
                corners += [(cloud.min(0), cloud.max(0)) for cloud in clouds if len(cloud)]
    return np.array(corners).reshape(-1, 3) if corners else np.zeros((1, 3))


def add_floor(scene: Scene, height: float | None = None) -> Object:
    """Add the floor, or move the one there is. Without a height it goes under the characters' feet."""
    corners = _extents(scene)
    low, high = corners.min(0), corners.max(0)
    if height is None:
        height = 0.0 if abs(low[2]) < ON_THE_GRID else float(low[2])
    half = np.append((high - low)[:2] / 2 + MARGIN, THICKNESS / 2)
    with nothing_new_on_failure():
        floor = find_floor(scene) or _new_floor(scene)
        mesh: Any = floor.data
        write_hull(mesh, half * CORNERS)
        floor.location = (*((low + high)[:2] / 2), height - THICKNESS / 2)
        _install(scene, floor)
    data.touch()
    return floor


def mend_floors(scene: Scene) -> None:
    """Removing the scene's rigid body world takes the settings of its members with it."""
    for item in scene.objects:
        if role(item) == Role.FLOOR and item.rigid_body is None and not item.library:
            _make_solid(item)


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
    join_world(scene, [floor])


def join_world(scene: Scene, items: Sequence[Object]) -> None:
    """Add rigid bodies to the scene's own world, which is made if there is none."""
    world: Any = scene.rigidbody_world
    if world is None:
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            bpy.ops.rigidbody.world_add()
        world = scene.rigidbody_world
        world.point_cache.frame_end, world.point_cache.frame_start = scene.frame_end, scene.frame_start
    # A baked cache is for a fixed list of bodies. Ragdolls find these without the artist's world.
    if not world.point_cache.is_baked:
        world.collection = world.collection or bpy.data.collections.new("RigidBodyWorld")
        for item in items:
            if item.name not in world.collection.objects:
                world.collection.objects.link(item)
