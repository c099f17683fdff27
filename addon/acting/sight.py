"""Everything that can be hit or can give cover, as it is posed on a frame."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.motion.transforms import Array, inverted, length, moved, rigid
from .. import built
from ..meshes import mesh_points, mesh_triangles
from ..sampling import evaluations
from . import standing
from .scenery import read_solids, rigid_bodies
from .shapes import Placed, Region, Surface
from .things import Things
from .troupe import Troupe

GRAZE = 0.01  # m at either end of a line of sight in which nothing blocks it, such as the ground
FLOOR_REACH = 1000.0  # m: the floor has no edges


class Sight:
    def __init__(self, troupe: Troupe, things: Things) -> None:
        self._troupe, self._things = troupe, things
        self._surfaces: dict[Object, Surface | None] = {}
        self._hitboxes: dict[str, list[Surface]] = {}

    def hitboxes(self, name: str, frame: int, region: Region | None = None) -> list[Placed]:
        """A character's hitboxes, or a prop's meshes. Those far from `region` may be left out."""
        troupe = self._troupe
        item = troupe.objects[name]
        if name not in troupe.characters:
            return self._objects(troupe.family(item), frame, name)
        performer = troupe.performer(name)
        if performer is None:
            troupe.warn(
                f"{name} has no ragdoll, so it has no shapes to hit. Tag its hitboxes and generate one."
            )
            return []
        rigging = performer.rigging
        if name not in self._hitboxes:
            self._hitboxes[name] = [Surface.of(solid) for solid in rigging.solids]
        matrices = troupe.bones(performer, frame)[list(rigging.solid_bones)] @ rigging.in_bones
        surfaces = self._hitboxes[name]
        near = np.flatnonzero(region.may_touch(surfaces, matrices)) if region else range(len(surfaces))
        return [
            Placed(surfaces[i], matrices[i], item, name, rigging.bone_names[rigging.solid_bones[i]])
            for i in near
        ]

    def riders(self, name: str, frame: int) -> list[Placed]:
        """The colliders that a character carries, such as a capsule around it. They are no hitboxes."""
        if name not in self._troupe.characters:
            return []
        family = self._troupe.family(self._troupe.objects[name])
        return self._objects(
            [i for i in family if i.rigid_body and i not in self._things.dropped], frame, name
        )

    def colliders(self, frame: int) -> list[Placed]:
        """The scene's rigid bodies that belong to nobody."""
        return self._objects(self._colliders, frame, None)

    def cover(self, owners: Iterable[str], frame: int) -> list[Placed]:
        """The colliders, and those of these owners that are props."""
        props = (name for name in owners if name not in self._troupe.characters)
        return [*self.colliders(frame), *(shape for name in props for shape in self.hitboxes(name, frame))]

    @cached_property
    def _colliders(self) -> list[Object]:
        troupe = self._troupe
        owned = {member for item in troupe.names for member in troupe.family(item)} | troupe.templates
        return [item for item in rigid_bodies(troupe.scene) if item not in owned]

    def centre(self, name: str, frame: int) -> Array:
        """An owner's centre of mass."""
        if performer := self._troupe.performer(name):
            masses = np.array([solid.mass for solid in performer.rigging.solids])
            poses = performer.rigging.poses(self._troupe.bones(performer, frame))
            return (poses[:, :3, 3] * masses[:, None]).sum(0) / masses.sum()
        return self.bounds(name, frame).mean(0)

    def bounds(self, name: str, frame: int) -> Array:
        """The low and high corner of a box around an owner."""
        has_shapes = name not in self._troupe.characters or self._troupe.performer(name)
        clouds = (
            [moved(each.matrix, each.surface.points) for each in self.hitboxes(name, frame)]
            if has_shapes
            else []
        )
        points = np.concatenate(
            clouds or [self._things.matrix(self._troupe.objects[name], frame)[None, :3, 3]]
        )
        return np.array([points.min(0), points.max(0)])

    def stance(self, name: str, frame: int) -> Array:
        """The ground under a character, facing its way, or a prop's own pose."""
        if performer := self._troupe.performer(name):
            return standing.stance(performer.rigging, self._troupe.bones(performer, frame)[None])
        return rigid(self._things.matrix(self._troupe.objects[name], frame))

    def _objects(self, items: Iterable[Object], frame: int, owner: str | None) -> list[Placed]:
        meshes = [item for item in items if item.type == "MESH" and item not in self._things.removed]
        if missing := [item for item in meshes if item not in self._surfaces]:
            self._surfaces.update(self._read(missing))
        return [
            Placed(surface, self._things.matrix(item, frame), item, owner)
            for item in meshes
            if (surface := self._surfaces[item])
        ]

    def _read(self, items: list[Object]) -> Iterator[tuple[Object, Surface | None]]:
        """In each object's own space: a rigid body's collision shape, or else the mesh itself."""
        scene, first = self._troupe.scene, self._troupe.frames[0]
        bodies, plain = [i for i in items if i.rigid_body], [i for i in items if not i.rigid_body]
        for item, (solid, matrix) in zip(
            bodies, read_solids(scene, bodies, first) if bodies else (), strict=True
        ):
            points = Surface.of(solid).points
            if built.role(item) == built.Role.FLOOR:
                points = points * np.append(FLOOR_REACH / solid.half_size[:2], 1)
            yield item, Surface(moved(inverted(matrix) @ rigid(matrix), points), solid.triangles)
        for depsgraph in evaluations(scene, plain, [first] if plain else ()):
            for item in plain:
                mesh: Any = item.evaluated_get(depsgraph).data
                yield item, Surface(mesh_points(mesh), mesh_triangles(mesh)) if mesh.polygons else None


def is_in_view(origin: Array, shape: Placed, point: Array, cover: Collection[Placed]) -> bool:
    """Whether the point or the middle of a shape is seen. What the origin is inside of hides nothing."""
    others = [
        each
        for each in cover
        if each.item != shape.item and (each.owner is None or each.owner != shape.owner)
    ]
    return any(_is_clear(origin, end, others) for end in (point, shape.middle))


def _is_clear(origin: Array, end: Array, cover: Iterable[Placed]) -> bool:
    distance = float(length(end - origin))
    if distance <= 2 * GRAZE:
        return True
    direction = (end - origin) / distance
    start = origin + direction * GRAZE
    return not any(
        each.distance_along(start, direction, distance - 2 * GRAZE) is not None and not each.holds(origin)
        for each in cover
    )
