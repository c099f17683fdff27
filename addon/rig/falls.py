"""Predicts the frames on which characters fall, without running any physics.

The automatic floor has to be in place before the falls are simulated, so it cannot ask the plan.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core import rules
from ...core.errors import InputError
from ...core.math.transforms import inverted, moved, turned
from ...core.math.vectors import Array, as_tuple, length, unit
from ...core.model import MuscleGroup, Scenario, Vector
from ...core.rules.landings import find_landings
from ...core.rules.log import Respawned
from ...core.rules.scene_queries import Contact, Impact, Landing, Moment, Placement, Ray
from ...core.shot.records import frames_of
from ...core.shot.units import in_metres, scaled_world
from .. import data
from ..animation.channels import rest_matrices
from ..animation.keyed_physics import read_keyed_strengths
from ..animation.sampling import BoneSamples, sample_objects
from ..blender.generated import Role
from ..blender.meshes import mesh_points
from ..blender.units import unit_length
from .mounts import ragdoll_objects, rest_matrix
from .reading import read_binding


def fall_frames(scene: Scene) -> dict[Object, list[int]]:
    """Return the frames on which each character becomes a ragdoll, until a respawn moves it elsewhere.

    The result is empty if the scene's settings have an error, which the plan reports.
    """
    owners = data.owners(scene)
    try:
        scenario = in_metres(data.read_scene(scene), unit_length(scene))
        history = rules.simulate(scenario, _AnimatedStage(scene, scenario, owners))
    except InputError:
        return {}
    falls: dict[Object, list[int]] = {}
    respawned = set()
    for event in history.events:
        if isinstance(event, Respawned):
            respawned.add(event.target)
        elif isinstance(event, rules.RagdollStarted) and event.target not in respawned:
            falls.setdefault(owners[event.target], []).append(event.frame)
    return {item: frames for item, frames in falls.items() if item.pose and data.hitbox_bones(item)}


class _Boxes:
    """The bounding boxes of a character's bodies, as its animation moves them."""

    def __init__(self, scene: Scene, armature: Object, bodies: list[Object]) -> None:
        self.names = [body.parent_bone for body in bodies]
        self._samples, self._unit = BoneSamples(scene, armature), unit_length(scene)
        self._bones = [armature.pose.bones.find(name) for name in self.names]
        self._in_bones = inverted(rest_matrices(armature)[self._bones]) @ np.array(
            [*map(rest_matrix, bodies)]
        )
        clouds = [mesh_points(body.data) for body in bodies]  # type: ignore[arg-type]
        self._bounds = np.array([[each.min(0) for each in clouds], [each.max(0) for each in clouds]])

    def animation(self, frames: Sequence[int]) -> Array:
        return scaled_world(self._samples(frames), self._unit)

    def poses(self, frame: int) -> Array:
        return self.animation([frame])[0, self._bones] @ self._in_bones

    def distances_along(self, ray: Ray, frame: int) -> Array:
        """Return how far along the ray each box begins, or infinity if the ray misses it."""
        inward = inverted(self.poses(frame))
        origin = moved(inward, np.array(ray.origin))
        direction = turned(inward[:, :3, :3], np.array(ray.direction))
        crossings = (self._bounds - origin) / np.where(direction == 0, 1e-30, direction)
        enters, leaves = np.maximum(crossings.min(0).max(1), 0), crossings.max(0).min(1)
        return np.where(enters <= np.minimum(leaves, ray.length), enters, np.inf)

    def nearest_points(self, point: Array, frame: int) -> Array:
        poses = self.poses(frame)
        return moved(poses, np.clip(moved(inverted(poses), point), *self._bounds))


class _AnimatedStage:
    """Answers the rules' questions from the characters' animation alone. It ignores all other objects."""

    def __init__(self, scene: Scene, scenario: Scenario, owners: dict[str, Object]) -> None:
        self._scene, self._scenario, self._owners = scene, scenario, owners
        self._clock, self._frames = rules.Clock.of(scenario), frames_of(scenario)
        self._unit = unit_length(scene)
        self._places: dict[str, Array] = {}

    @cached_property
    def _boxes(self) -> dict[str, _Boxes]:
        found = {}
        for name, item in self._owners.items():
            bodies = ragdoll_objects(item, Role.BODY) if item.pose else []
            if bodies := [
                each for each in bodies if each.parent_bone in item.pose.bones and each.data.vertices
            ]:
                found[name] = _Boxes(self._scene, item, bodies)
                if self._scenario.pickups:  # A pickup asks on every frame, and one sampling is far quicker.
                    found[name].animation(self._frames)
        return found

    def _standing(self, moment: Moment) -> Iterator[tuple[str, _Boxes]]:
        for name, boxes in self._boxes.items():
            status = moment.history.tracks[name].status.last
            if status.active and not status.ragdoll:
                yield name, boxes

    def locate(self, object_name: str, moment: Moment) -> Placement:
        item, frame = bpy.data.objects.get(object_name), self._clock.frame_at(moment.time)
        if item is None:
            raise InputError(f"There is no object {object_name!r}.")
        if not self._scenario.pickups:
            matrix = sample_objects(self._scene, [item], [frame])[0, 0]
        else:
            if object_name not in self._places:
                self._places[object_name] = sample_objects(self._scene, [item], self._frames)[:, 0]
            matrix = self._places[object_name][frame - self._frames.start]
        return Placement(as_tuple(matrix[:3, 3] * self._unit), *map(as_tuple, unit(matrix[:3, :3].T)))

    def locate_owner(self, name: str, moment: Moment) -> Placement:
        return self.locate(self._owners[name].name, moment)

    def trace(self, ray: Ray, moment: Moment) -> Contact | None:
        frame = self._clock.frame_at(moment.time)
        hits = [
            (float(distance), name, bone)
            for name, boxes in self._standing(moment)
            if name != ray.ignore and ray.only in (None, name) and not self._holds(name, ray.source)
            for bone, distance in zip(boxes.names, boxes.distances_along(ray, frame), strict=True)
            if distance < np.inf
        ]
        if not hits:
            return None
        distance, name, bone = min(hits)
        position = np.array(ray.origin) + np.array(ray.direction) * distance
        return Contact(position=as_tuple(position), target=name, body=bone)

    def _holds(self, name: str, object_name: str | None) -> bool:
        item = bpy.data.objects.get(object_name or "")
        while item is not None and item != self._owners[name]:
            item = item.parent
        return item is not None

    def reach(
        self,
        centre: Vector,
        radius: float,
        line_of_sight: bool,
        moment: Moment,
        among: Collection[str] | None = None,
    ) -> Iterator[Contact]:
        frame, origin = self._clock.frame_at(moment.time), np.array(centre)
        for name, boxes in self._standing(moment):
            points = boxes.nearest_points(origin, frame)
            for index in np.flatnonzero(length(points - origin) <= radius):
                yield Contact(position=as_tuple(points[index]), target=name, body=boxes.names[index])

    def ground(self, point: Vector, moment: Moment) -> Vector | None:
        return None

    def mass(self, name: str, moment: Moment) -> float | None:
        if name not in self._boxes:
            return None
        character = next(each for each in self._scenario.characters if each.name == name)
        bones = self._boxes[name].animation([self._clock.frame_at(moment.time)])[0]
        return float(read_binding(self._owners[name], character).articulation(bones).masses.sum())

    def keyed_strengths(self, name: str, frames: range) -> dict[MuscleGroup, list[float]]:
        return read_keyed_strengths(self._scene, self._owners[name], frames, None)

    def impacts(self, moment: Moment) -> list[Impact]:
        return []

    def is_unseated(self, name: str, moment: Moment) -> bool:
        return False

    def is_tumbling(self, name: str, moment: Moment) -> bool:
        return False

    def lies_under(self, name: str, others: Collection[str], moment: Moment) -> bool:
        return False

    def landings(self, name: str) -> list[Landing]:
        if name not in self._boxes:
            return []
        boxes, frames, clock = self._boxes[name], self._frames, self._clock
        boxes.animation(frames)
        heights = [float(boxes.poses(frame)[:, 2, 3].min()) for frame in frames]
        return [Landing(clock.time_at(frames[at]), drop) for at, drop in find_landings(heights, clock.fps)]
