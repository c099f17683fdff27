"""Reads the scene's own rigid bodies, so that ragdolls can meet them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.dynamics.actor import Actor, ActorKind
from ...core.dynamics.articulation import Articulation, Joint, MotionState, RigidBody
from ...core.dynamics.scheduler import Scheduler
from ...core.math.transforms import inverted, rigid
from ...core.math.vectors import Array
from ...core.posing.pose_track import PoseTrack
from ..animation.keyed_physics import as_on_first_frame, may_deform, read_changes
from ..animation.sampling import Reads, evaluations, may_move, sample_objects
from ..blender import generated
from ..blender.compat import active_fcurves
from ..blender.meshes import mesh_points, mesh_triangles
from ..blender.rigid_body_settings import body_settings, joint_settings, read_limits
from ..rig.scene_bodies import is_dynamic, rigid_bodies
from .deforming import in_body, is_resized, largest_row, read_deformations, scaled_track

MOST_PROPS = 500


@dataclass(frozen=True, eq=False)
class PropBody:
    """An object, and the rigid body that represents it in physics."""

    item: Object
    actor: Actor
    body: int
    offset: Array  # the object in the body, with its scale

    def pose_track(self, last_frame: int) -> PoseTrack:
        gone = self.actor.gone
        last = max(min(self.actor.last, last_frame) if gone is None else gone - 1, self.actor.first)
        frames = np.arange(self.actor.first, last + 1)
        poses = np.array([self.actor.poses(frame)[self.body] for frame in frames])
        return PoseTrack(frames, (poses @ self.offset)[:, None], open_ended=gone is None)


def _switches_on_keys(item: Object) -> bool:
    return any(
        curve.data_path in ("rigid_body.kinematic", "rigid_body.enabled") for curve in active_fcurves(item)
    )


def _is_whole_body_collider(item: Object, characters: Sequence[Object]) -> bool:
    """Return whether it is parented to a character, as a capsule is. Falls ignore such colliders."""
    while item.parent is not None:
        item = item.parent
        if item in characters:
            return True
    return False


def read_bodies(
    scene: Scene, items: Sequence[Object], frame: int, reads: Reads
) -> list[tuple[RigidBody, Array]]:
    """Return each object's rigid body and world matrix, as they are on that frame."""
    found = []
    placed = sample_objects(scene, items, [frame], reads)[0]
    for depsgraph in evaluations(scene, items, [frame], reads):
        for item, matrix in zip(items, placed, strict=True):
            evaluated = item.evaluated_get(depsgraph)
            body = evaluated.rigid_body
            mesh: Any = item.data if body and body.mesh_source == "BASE" else evaluated.data
            points = in_body(matrix, mesh_points(mesh))
            shape = (
                "CONVEX_HULL" if body is None or body.collision_shape == "COMPOUND" else body.collision_shape
            )
            triangles = mesh_triangles(mesh) if shape == "MESH" else None
            mass, settings = (body.mass, body_settings(body)) if body else (1.0, ())
            found.append(
                (
                    RigidBody(shape, points if len(points) else np.zeros((1, 3)), mass, settings, triangles),
                    matrix,
                )
            )
    return found


class Colliders:
    """Puts the scene's rigid bodies into a scheduler. `pieces` are those that physics may move."""

    def __init__(
        self,
        scene: Scene,
        scheduler: Scheduler,
        frames: range,
        characters: Sequence[Object],
        without: Collection[Object],
        reads: Reads,
    ) -> None:
        self.pieces: dict[Object, PropBody] = {}
        self.obstacles: dict[Object, Actor] = {}
        self.deforming: dict[Actor, list[int]] = {}  # with the frames on which each changes its shape
        self.warnings: list[str] = []
        self._reads = reads
        self._scene, self._scheduler, self._frames = scene, scheduler, frames
        items = [
            item
            for item in rigid_bodies(scene)
            if item not in without and not _is_whole_body_collider(item, characters)
        ]
        switching = [item for item in items if _switches_on_keys(item) and not generated.is_baked(item)]
        if switching:
            self.warnings.append(
                f"{switching[0].name!r} switches between animated and dynamic, and ragdolls meet only its "
                "animation. Bake its physics to keyframes."
            )
        props = [item for item in items if is_dynamic(item) and item not in switching]
        fixed = [item for item in items if item not in props]
        self._add_obstacles(fixed)
        if props and self._may_move(props):
            self._add_props(props)

    def _may_move(self, props: list[Object]) -> bool:
        world = self._scene.rigidbody_world
        if world is None or not world.enabled:
            self._add_obstacles(props)
        elif world.point_cache.is_baked:
            self.warnings.append(
                "The scene's rigid body cache is baked, so ragdolls pass through its dynamic bodies. "
                "Delete that bake to let them meet, or bake those bodies to keyframes."
            )
        elif len(props) > MOST_PROPS:
            self.warnings.append(
                f"The scene has more than {MOST_PROPS} dynamic rigid bodies, so ragdolls pass through them. "
                "Bake the distant ones to keyframes."
            )
        else:
            return True
        return False

    def _add_obstacles(self, items: list[Object]) -> None:
        if not items:
            return
        scene, frames, reads = self._scene, self._frames, self._reads
        movers = [item for item in items if may_move(item) and not is_dynamic(item)]
        sampled = sample_objects(scene, movers, frames, reads).swapaxes(0, 1) if movers else ()
        animated = dict(zip(movers, sampled, strict=True))
        deformations = read_deformations(scene, list(filter(may_deform, items)), frames, reads)
        for item, (body, matrix) in zip(items, read_bodies(scene, items, frames[0], reads), strict=True):
            is_floor = generated.role(item) == generated.Role.FLOOR
            matrices, row = animated.get(item, matrix[None]), 0
            track, shape_on = rigid(matrices), None
            if is_resized(matrices) and not is_floor:
                track, row = scaled_track(matrices), largest_row(matrices)
                body = read_bodies(scene, [item], frames[row], reads)[0][0]
            if deformation := deformations.get(item):
                body = replace(body, points=in_body(matrices[row], deformation.bounds), triangles=None)
                shape_on = cache(partial(self._shape_on, item, body, matrices[row]))
            last_move = np.flatnonzero((track != track[-1]).any((1, 2))).max(initial=-1) + 1
            actor = self.obstacles[item] = Actor(
                item.name,
                ActorKind.FLOOR if is_floor else ActorKind.OBSTACLE,
                Articulation((body,)),
                frames[0],
                track[: last_move + 1, None],
                changes=read_changes(scene, [item], [], frames, reads),
                shape_on=shape_on,
            )
            self._scheduler.add(actor)
            if deformation:
                self.deforming[actor] = deformation.frames

    def _shape_on(self, item: Object, body: RigidBody, matrix: Array, frame: int) -> Articulation:
        """Return the mesh of that frame, at the scale of the matrix."""
        for depsgraph in evaluations(self._scene, [item], [frame], self._reads):
            mesh: Any = item.evaluated_get(depsgraph).data
            points = in_body(matrix, mesh_points(mesh))
            triangles = mesh_triangles(mesh) if body.shape == "MESH" else None
        points = points if len(points) else np.zeros((1, 3))
        return Articulation((replace(body, points=points, triangles=triangles),))

    def _add_props(self, props: list[Object]) -> None:
        world: Any = self._scene.rigidbody_world
        first = max(world.point_cache.frame_start, self._frames[0])
        holders = (
            sorted(world.constraints.all_objects, key=lambda item: item.name_full)
            if world.constraints
            else []
        )
        links = [
            item
            for item in holders
            if _ends(item) and not generated.role(item) and set(_ends(item)) & set(props)
        ]
        groups = {item: [item] for item in props}
        for link in links:
            joined = list(dict.fromkeys(member for end in _ends(link) for member in groups.get(end, [end])))
            groups.update({member: joined for member in joined if member in groups})
        members = list(dict.fromkeys(member for group in groups.values() for member in group))
        read = dict(zip(members, read_bodies(self._scene, members, first, self._reads), strict=True))
        frames = dict(
            zip(
                links,
                rigid(sample_objects(self._scene, links, [first], self._reads)[0]) if links else (),
                strict=True,
            )
        )
        for group in {id(group): group for group in groups.values()}.values():
            placed = np.array([read[item][1] for item in group])
            poses = rigid(placed)
            inside = [link for link in links if set(_ends(link)) <= set(group)]
            joints = tuple(_joint(link, frames[link], group, poses) for link in inside)
            anchors = tuple(index for index, item in enumerate(group) if item not in groups)
            articulation = Articulation(
                tuple(read[item][0] for item in group), joints, anchors, assembled=poses
            )
            changes = read_changes(self._scene, group, inside, self._frames, self._reads)
            articulation = as_on_first_frame(articulation, changes)
            actor = Actor(group[0].name, ActorKind.PROP, articulation, first, poses[None], changes=changes)
            self._scheduler.add(actor, MotionState.still(poses), disturbing=False)
            for index, item in enumerate(group):
                if item in groups:
                    self.pieces[item] = PropBody(item, actor, index, inverted(poses[index]) @ placed[index])
        self._scheduler.settle()


def _ends(link: Object) -> list[Object]:
    constraint = link.rigid_body_constraint
    ends = [constraint.object1, constraint.object2] if constraint else []
    # A constraint on a ragdoll's body takes hold when that character falls.
    are_props = all(end and end.rigid_body and generated.role(end) != generated.Role.BODY for end in ends)
    return [end for end in ends if end] if are_props else []


def _joint(link: Object, frame: Array, group: list[Object], poses: Array) -> Joint:
    constraint: Any = link.rigid_body_constraint
    first, second = (group.index(end) for end in _ends(link))
    in_first, in_second = inverted(poses[[first, second]]) @ frame
    return Joint(first, second, in_first, in_second, *read_limits(constraint), joint_settings(constraint))
