"""Reads the scene's own rigid bodies and constraints as actors, so that ragdolls can meet them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.dynamics.actor import Actor, ActorKind, ActorLink
from ...core.dynamics.articulation import Articulation, Joint, RigidBody, Settings
from ...core.dynamics.job import SUBSTEP_RATE, Change, Link, MovedBy, SceneProp, without_still_end
from ...core.math.transforms import inverted, is_resized, moved, rigid
from ...core.math.vectors import Array
from ...core.shot.units import scaled_world
from .. import data
from ..animation.keyed_physics import (
    as_on_first_frame,
    keyed_values,
    may_deform,
    read_changes,
    read_constraint,
)
from ..animation.proxy_constraints import is_held_by_us
from ..animation.sampling import Reads, may_move, sample_baked_cache, sample_objects
from ..blender import generated
from ..blender.clock import frame_rate
from ..blender.rigid_body_settings import joint_settings, read_limits
from ..blender.units import settings_in_metres, unit_length
from ..rig.scene_bodies import (
    has_driven_switch,
    has_keyed_switch,
    is_dynamic,
    is_part,
    riding_bodies,
    rigid_bodies,
    scene_joints,
)
from .shapes import in_body, largest_row, read_bodies, read_deformations, scaled_track

MOST_PROPS = 500


class Colliders:
    """`pieces` are the rigid bodies that physics may move."""

    def __init__(
        self,
        scene: Scene,
        frames: range,
        characters: Sequence[Object],
        without: Collection[Object],
        reads: Reads,
    ) -> None:
        self.actors: list[Actor] = []
        self.pieces: dict[Object, tuple[Actor, int, Array]] = {}  # as in a `PropBody`
        self.reshaped: dict[Object, tuple[RigidBody, Array]] = {}
        self.obstacles: dict[Object, Actor] = {}
        self.deforming: dict[Actor, list[int]] = {}  # with the frames on which each changes its shape
        self.warnings: list[str] = []
        self._scene, self._frames, self._reads = scene, frames, reads
        self._world: Any = scene.rigidbody_world
        self._unit = unit_length(scene)
        left_out = {*without, *riding_bodies(scene, characters)}
        items = [item for item in rigid_bodies(scene) if item not in left_out and not is_part(item)]
        self.warnings += (
            f"A driver or an NLA strip switches {item.name!r} between animated and dynamic, so ragdolls meet "
            "only its animation. Key Animated in its own action instead."
            for item in items
            if has_driven_switch(item) and not generated.is_baked(item)
        )
        world = self._world
        simulated = set(world.collection.all_objects if world and world.enabled and world.collection else ())
        props = [item for item in items if item in simulated and is_dynamic(item)]
        self._add_obstacles([item for item in items if item not in simulated or not is_dynamic(item)])
        if len(props) > MOST_PROPS and not world.point_cache.is_baked:
            self.warnings.append(
                f"The scene has more than {MOST_PROPS} dynamic rigid bodies, so ragdolls pass through them. "
                "Bake the rigid body world's cache to let them meet."
            )
        elif props:
            self._add_props(props)

    def _matrices(self, items: Sequence[Object], frames: range) -> Array:
        return scaled_world(sample_objects(self._scene, items, frames, self._reads), self._unit)

    def _add_obstacles(self, items: list[Object]) -> None:
        if not items:
            return
        scene, frames, reads = self._scene, self._frames, self._reads
        movers = [item for item in items if may_move(item)]
        sampled = self._matrices(movers, frames).swapaxes(0, 1) if movers else ()
        animated = dict(zip(movers, sampled, strict=True))
        deformations = read_deformations(scene, list(filter(may_deform, items)), frames, reads)
        for item, (body, matrix) in zip(items, read_bodies(scene, items, frames[0], reads), strict=True):
            is_floor = generated.role(item) == generated.Role.FLOOR
            matrices, row = animated.get(item, matrix[None]), 0
            track, vertices = rigid(matrices), None
            if is_resized(matrices) and not is_floor:
                track, row = scaled_track(matrices), largest_row(matrices)
                body = read_bodies(scene, [item], frames[row], reads)[0][0]
            if deformation := deformations.get(item):
                body = replace(body, points=in_body(matrices[row], deformation.bounds), triangles=None)
                self.reshaped[item] = body, matrices[row]
                if deformation.vertices is not None:
                    vertices = moved(inverted(rigid(matrices[row])) @ matrices[row], deformation.vertices)
            actor = self.obstacles[item] = Actor(
                item.name,
                ActorKind.FLOOR if is_floor else ActorKind.OBSTACLE,
                Articulation((body,)),
                frames[0],
                without_still_end(track)[:, None],
                changes=read_changes(scene, [item], [], frames, reads),
                vertices=vertices,
            )
            self.actors.append(actor)
            if deformation and vertices is None:
                self.deforming[actor] = deformation.frames

    def _add_props(self, props: list[Object]) -> None:
        """Props that are joined become one actor, which is linked to the obstacles that it hangs on."""
        scene, reads, cached = self._scene, self._reads, self._world.point_cache
        frames = range(min(max(cached.frame_start, self._frames[0]), self._frames[-1]), self._frames.stop)
        groups = {item: [item] for item in props}
        joints = {
            joint: ends
            for joint, ends in scene_joints(scene).items()
            if any(end in groups for end in ends)
            and all(end in groups or end in self.obstacles for end in ends)
        }
        for one, other in joints.values():
            if one in groups and other in groups:
                joined = list(dict.fromkeys(groups[one] + groups[other]))
                groups.update(dict.fromkeys(joined, joined))
        read = dict(zip(props, read_bodies(scene, props, frames[0], reads), strict=True))
        pivots = rigid(self._matrices(list(joints), frames[:1])[0]) if joints else ()
        pivot_of = dict(zip(joints, pivots, strict=True))
        baked = {}
        if cached.is_baked:
            tracks = rigid(scaled_world(sample_baked_cache(scene, props, frames), self._unit))
            baked = dict(zip(props, tracks.swapaxes(0, 1), strict=True))
        for group in {id(group): group for group in groups.values()}.values():
            placed = np.array([read[item][1] for item in group])
            poses, row_of = rigid(placed), {item: row for row, item in enumerate(group)}
            own = {joint: ends for joint, ends in joints.items() if ends[0] in row_of or ends[1] in row_of}
            inside = [joint for joint, ends in own.items() if all(end in row_of for end in ends)]
            articulation = Articulation(
                tuple(read[item][0] for item in group),
                tuple(
                    self._joint(each, [row_of[end] for end in own[each]], pivot_of[each], poses)
                    for each in inside
                ),
                assembled=poses,
            )
            changes = self._with_thresholds(read_changes(scene, group, inside, self._frames, reads))
            actor = Actor(
                group[0].name,
                ActorKind.PROP,
                as_on_first_frame(articulation, changes),
                frames[0],
                poses[None],
                changes=changes,
                prop=self._scene_prop(group, poses, frames),
            )
            for joint in (each for each in own if each not in inside):
                actor.links += (self._link(joint, own[joint], pivot_of[joint], row_of, actor),)
            # Of a prop that we move, the cache has only an earlier pose track.
            if baked and not any(is_held_by_us(item) or data.is_owner(item) for item in group):
                actor.baked = without_still_end(np.stack([baked[item] for item in group], axis=1))
                if len(props) > MOST_PROPS:
                    actor.kind, actor.track, actor.baked = ActorKind.OBSTACLE, actor.baked, None
            self.actors.append(actor)
            for row, item in enumerate(group):
                self.pieces[item] = actor, row, inverted(poses[row]) @ placed[row]

    @property
    def _substep_rate(self) -> float:
        return float(self._world.substeps_per_frame * frame_rate(self._scene))

    def _scene_prop(self, group: list[Object], poses: Array, frames: range) -> SceneProp:
        movers, animation = np.zeros((len(frames), len(group))), poses[None]
        for row, item in enumerate(group):
            if has_keyed_switch(item):
                is_animated, is_on = (
                    keyed_values(item, f"rigid_body.{name}", frames)[:, 0] >= 0.5
                    for name in ("kinematic", "enabled")
                )
                movers[:, row] = np.select(
                    [is_animated, ~is_on], [MovedBy.ANIMATION, MovedBy.NOTHING], MovedBy.PHYSICS
                )
        if movers.any():
            animation = without_still_end(rigid(self._matrices(group, frames)))
        bodies: list[Any] = [item.rigid_body for item in group]
        is_deactivated = all(each.use_deactivation and each.use_start_deactivated for each in bodies)
        solver = self._substep_rate, self._world.solver_iterations, self._world.use_split_impulse
        return SceneProp(*solver, without_still_end(movers), animation, is_deactivated)

    def _with_threshold(self, settings: Settings) -> Settings:
        """A breaking threshold is an impulse in one substep, and ours may be shorter than the scene's."""
        share = min(self._substep_rate / SUBSTEP_RATE, 1.0)
        values: dict[str, Any] = dict(settings)
        return tuple(
            (name, share * value if name == "breaking_threshold" else value) for name, value in values.items()
        )

    def _with_thresholds(self, changes: Sequence[Change]) -> tuple[Change, ...]:
        return tuple(replace(each, settings=self._with_threshold(each.settings)) for each in changes)

    def _joint(self, item: Object, rows: list[int], pivot: Array, poses: Array) -> Joint:
        constraint: Any = item.rigid_body_constraint
        in_first, in_second = inverted(poses[rows]) @ pivot
        settings = self._with_threshold(settings_in_metres(joint_settings(constraint), self._unit))
        return Joint(rows[0], rows[1], in_first, in_second, *read_limits(constraint), settings)

    def _link(
        self, item: Object, ends: Sequence[Object], pivot: Array, row_of: dict[Object, int], actor: Actor
    ) -> ActorLink:
        is_first = ends[0] in row_of
        row, holder = row_of[ends[not is_first]], self.obstacles[ends[is_first]]
        carried = rigid(holder.onwards(actor.first)[:, 0])
        settings, changes = read_constraint(self._scene, item, self._frames, self._reads)
        link = Link(
            row,
            inverted(actor.track[0, row]) @ pivot,
            self._with_threshold(settings),
            carried @ inverted(carried[0]) @ pivot,
            is_first=is_first,
            changes=self._with_thresholds(changes),
        )
        return ActorLink(actor.first, link, holder)
