"""Everything that can be hit or can give cover, as it is posed on a frame that has been simulated."""

from collections.abc import Collection, Iterable

import numpy as np

from ..math.transforms import moved, rigid
from ..math.vectors import Array, length
from . import stances
from .object_motion import ObjectMotion
from .records import PropBody, SceneReader, ShotObject
from .scene_context import SceneContext
from .surfaces import PlacedSurface, Region, Surface

GRAZE = 0.01  # m at either end of a line of sight in which nothing blocks it, such as the ground


class HitGeometry:
    def __init__(self, context: SceneContext, object_motion: ObjectMotion) -> None:
        self._context, self._object_motion = context, object_motion
        self._surfaces: dict[tuple[ShotObject, int], Surface | None] = {}  # by frame
        self._hitboxes: dict[str, list[Surface]] = {}

    def simulate(self, frame: int, owners: Iterable[str], *, cover: bool = False) -> None:
        """Run the physics that these owners' shapes need on this frame, and with `cover` the colliders'."""
        context = self._context
        items = [*context.read(SceneReader.cover)] if cover else []
        for name in owners:
            item = context.objects[name]
            items += [item] if name in context.characters else context.family(item)
        self._object_motion.simulate(frame, *items)

    def hitboxes(self, name: str, frame: int, region: Region | None = None) -> list[PlacedSurface]:
        """A character's hitboxes, or a prop's meshes. Those far from `region` may be left out."""
        context = self._context
        item = context.objects[name]
        if name not in context.characters:
            return self._objects(context.family(item), frame, name)
        timeline = context.timeline(name)
        if timeline is None:
            context.warn(
                f"{name} has no ragdoll, so it has no shapes to hit. Tag its hitboxes and generate one."
            )
            return []
        binding = timeline.binding
        if name not in self._hitboxes:
            self._hitboxes[name] = [context.surfaces.of(body) for body in binding.bodies]
        matrices = context.bones(timeline, frame)[list(binding.body_bones)] @ binding.in_bones
        surfaces = self._hitboxes[name]
        near = np.flatnonzero(region.may_touch(surfaces, matrices)) if region else range(len(surfaces))
        return [
            PlacedSurface(surfaces[i], matrices[i], item, name, binding.bone_names[binding.body_bones[i]])
            for i in near
        ]

    def riders(self, name: str, frame: int) -> list[PlacedSurface]:
        """Return the colliders that a character carries, such as a capsule. These are not hitboxes."""
        if name not in self._context.characters:
            return []
        family = self._context.family(self._context.objects[name])
        return self._objects(
            [i for i in family if i.has_body and i not in self._object_motion.dropped], frame, name
        )

    def colliders(self, frame: int) -> list[PlacedSurface]:
        """Return the scene's rigid bodies that are not part of a character or prop."""
        return self._objects(self._context.read(SceneReader.cover), frame, None)

    def cover(self, owners: Iterable[str], frame: int) -> list[PlacedSurface]:
        """The colliders, and those of these owners that are props."""
        props = (name for name in owners if name not in self._context.characters)
        return [*self.colliders(frame), *(shape for name in props for shape in self.hitboxes(name, frame))]

    def loose_body(self, piece: PropBody, frame: int) -> PlacedSurface:
        surface = self._context.surfaces.of(piece.actor.articulation.bodies[piece.body])
        return PlacedSurface(surface, self._object_motion.pose(piece, frame), piece.item)

    def centre(self, name: str, frame: int) -> Array:
        """An owner's centre of mass."""
        if timeline := self._context.timeline(name):
            masses = np.array([body.mass for body in timeline.binding.bodies])
            poses = timeline.binding.poses(self._context.bones(timeline, frame))
            return (poses[:, :3, 3] * masses[:, None]).sum(0) / masses.sum()
        return self.bounds(name, frame).mean(0)

    def bounds(self, name: str, frame: int) -> Array:
        """The low and high corner of a box around an owner."""
        has_shapes = name not in self._context.characters or self._context.timeline(name)
        clouds = (
            [moved(each.matrix, each.surface.points) for each in self.hitboxes(name, frame)]
            if has_shapes
            else []
        )
        points = np.concatenate(
            clouds or [self._object_motion.matrix(self._context.objects[name], frame)[None, :3, 3]]
        )
        return np.array([points.min(0), points.max(0)])

    def stance(self, name: str, frame: int) -> Array:
        """The ground under a character, facing its way, or a prop's own pose."""
        if timeline := self._context.timeline(name):
            return stances.stance(timeline.binding, self._context.bones(timeline, frame)[None])
        return rigid(self._object_motion.matrix(self._context.objects[name], frame))

    def _objects(self, items: Iterable[ShotObject], frame: int, owner: str | None) -> list[PlacedSurface]:
        first = self._context.frames[0]
        meshes = [item for item in items if item.is_mesh and item not in self._object_motion.removed]
        # A rigid body's sphere or capsule also depends on its scale, which may start at zero.
        keys = [(item, frame if item.may_deform or item.has_keyed_scale else first) for item in meshes]
        missing = [key for key in keys if key not in self._surfaces]
        for on_frame in {key[1] for key in missing}:
            wanted = tuple(item for item, each in missing if each == on_frame)
            read = self._context.read(SceneReader.surfaces, wanted, on_frame)
            for item, mesh in zip(wanted, read, strict=True):
                self._surfaces[item, on_frame] = self._context.surfaces(*mesh) if mesh else None
        return [
            PlacedSurface(surface, self._object_motion.matrix(key[0], frame), key[0], owner)
            for key in keys
            if (surface := self._surfaces[key])
        ]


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
