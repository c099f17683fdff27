"""Everything that can be hit or can give cover, as it is posed on a frame."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.math.transforms import inverted, moved, rigid
from ...core.math.vectors import Array, length
from ..animation.keyed_physics import has_keyed_scale, may_deform
from ..animation.sampling import evaluations
from ..blender import generated
from ..blender.meshes import mesh_points, mesh_triangles
from ..blender.surfaces import PlacedSurface, Region, Surface
from ..rig.scene_bodies import rigid_bodies
from . import stances
from .colliders import read_bodies
from .object_motion import ObjectMotion
from .scene_context import SceneContext

GRAZE = 0.01  # m at either end of a line of sight in which nothing blocks it, such as the ground
FLOOR_REACH = 1000.0  # m: the floor has no edges


class HitGeometry:
    def __init__(self, scene_context: SceneContext, object_motion: ObjectMotion) -> None:
        self._scene_context, self._object_motion = scene_context, object_motion
        self._surfaces: dict[tuple[Object, int | None], Surface | None] = {}  # by frame, if it changes
        self._changing: dict[Object, bool] = {}
        self._hitboxes: dict[str, list[Surface]] = {}

    def hitboxes(self, name: str, frame: int, region: Region | None = None) -> list[PlacedSurface]:
        """A character's hitboxes, or a prop's meshes. Those far from `region` may be left out."""
        scene_context = self._scene_context
        item = scene_context.objects[name]
        if name not in scene_context.characters:
            return self._objects(scene_context.family(item), frame, name)
        timeline = scene_context.timeline(name)
        if timeline is None:
            scene_context.warn(
                f"{name} has no ragdoll, so it has no shapes to hit. Tag its hitboxes and generate one."
            )
            return []
        binding = timeline.binding
        if name not in self._hitboxes:
            self._hitboxes[name] = [Surface.of(body) for body in binding.bodies]
        matrices = scene_context.bones(timeline, frame)[list(binding.body_bones)] @ binding.in_bones
        surfaces = self._hitboxes[name]
        near = np.flatnonzero(region.may_touch(surfaces, matrices)) if region else range(len(surfaces))
        return [
            PlacedSurface(surfaces[i], matrices[i], item, name, binding.bone_names[binding.body_bones[i]])
            for i in near
        ]

    def riders(self, name: str, frame: int) -> list[PlacedSurface]:
        """Return the colliders that a character carries, such as a capsule. These are not hitboxes."""
        if name not in self._scene_context.characters:
            return []
        family = self._scene_context.family(self._scene_context.objects[name])
        return self._objects(
            [i for i in family if i.rigid_body and i not in self._object_motion.dropped], frame, name
        )

    def colliders(self, frame: int) -> list[PlacedSurface]:
        """Return the scene's rigid bodies that are not part of a character or prop."""
        return self._objects(self._colliders, frame, None)

    def cover(self, owners: Iterable[str], frame: int) -> list[PlacedSurface]:
        """The colliders, and those of these owners that are props."""
        props = (name for name in owners if name not in self._scene_context.characters)
        return [*self.colliders(frame), *(shape for name in props for shape in self.hitboxes(name, frame))]

    @cached_property
    def _colliders(self) -> list[Object]:
        scene_context = self._scene_context
        owned = {
            member for item in scene_context.names for member in scene_context.family(item)
        } | scene_context.templates
        return [item for item in rigid_bodies(scene_context.scene) if item not in owned]

    def centre(self, name: str, frame: int) -> Array:
        """An owner's centre of mass."""
        if timeline := self._scene_context.timeline(name):
            masses = np.array([body.mass for body in timeline.binding.bodies])
            poses = timeline.binding.poses(self._scene_context.bones(timeline, frame))
            return (poses[:, :3, 3] * masses[:, None]).sum(0) / masses.sum()
        return self.bounds(name, frame).mean(0)

    def bounds(self, name: str, frame: int) -> Array:
        """The low and high corner of a box around an owner."""
        has_shapes = name not in self._scene_context.characters or self._scene_context.timeline(name)
        clouds = (
            [moved(each.matrix, each.surface.points) for each in self.hitboxes(name, frame)]
            if has_shapes
            else []
        )
        points = np.concatenate(
            clouds or [self._object_motion.matrix(self._scene_context.objects[name], frame)[None, :3, 3]]
        )
        return np.array([points.min(0), points.max(0)])

    def stance(self, name: str, frame: int) -> Array:
        """The ground under a character, facing its way, or a prop's own pose."""
        if timeline := self._scene_context.timeline(name):
            return stances.stance(timeline.binding, self._scene_context.bones(timeline, frame)[None])
        return rigid(self._object_motion.matrix(self._scene_context.objects[name], frame))

    def _objects(self, items: Iterable[Object], frame: int, owner: str | None) -> list[PlacedSurface]:
        meshes = [item for item in items if item.type == "MESH" and item not in self._object_motion.removed]
        keys = [(item, frame if self._changes_shape(item) else None) for item in meshes]
        if missing := {key[0]: key for key in keys if key not in self._surfaces}:
            for on_frame in {key[1] for key in missing.values()}:
                read = self._read([item for item, key in missing.items() if key[1] == on_frame], on_frame)
                self._surfaces.update((missing[item], surface) for item, surface in read)
        return [
            PlacedSurface(surface, self._object_motion.matrix(key[0], frame), key[0], owner)
            for key in keys
            if (surface := self._surfaces[key])
        ]

    def _changes_shape(self, item: Object) -> bool:
        """A rigid body's sphere or capsule also depends on its scale, which may start at zero."""
        if item not in self._changing:
            self._changing[item] = may_deform(item) or bool(item.rigid_body and has_keyed_scale(item))
        return self._changing[item]

    def _read(self, items: list[Object], frame: int | None) -> Iterator[tuple[Object, Surface | None]]:
        """Yield each rigid body's collision shape, or else the mesh itself, in the object's own space."""
        scene, first = self._scene_context.scene, self._scene_context.frames[0] if frame is None else frame
        bodies, plain = [i for i in items if i.rigid_body], [i for i in items if not i.rigid_body]
        for item, (body, matrix) in zip(
            bodies,
            read_bodies(scene, bodies, first, self._scene_context.reads) if bodies else (),
            strict=True,
        ):
            points = Surface.of(body).points
            if generated.role(item) == generated.Role.FLOOR:
                points = points * np.append(FLOOR_REACH / body.half_size[:2], 1)
            yield item, Surface(moved(inverted(matrix) @ rigid(matrix), points), body.triangles)
        for depsgraph in evaluations(scene, plain, [first] if plain else (), self._scene_context.reads):
            for item in plain:
                mesh: Any = item.evaluated_get(depsgraph).data
                yield item, Surface(mesh_points(mesh), mesh_triangles(mesh)) if mesh.polygons else None


def is_in_view(origin: Array, shape: PlacedSurface, point: Array, cover: Collection[PlacedSurface]) -> bool:
    """Return whether the point or the shape's middle is visible. Cover around the origin is ignored."""
    others = [
        each
        for each in cover
        if each.item != shape.item and (each.owner is None or each.owner != shape.owner)
    ]
    return any(_is_clear(origin, end, others) for end in (point, shape.middle))


def _is_clear(origin: Array, end: Array, cover: Iterable[PlacedSurface]) -> bool:
    distance = float(length(end - origin))
    if distance <= 2 * GRAZE:
        return True
    direction = (end - origin) / distance
    start = origin + direction * GRAZE
    return not any(
        each.distance_along(start, direction, distance - 2 * GRAZE) is not None and not each.holds(origin)
        for each in cover
    )
