"""Reads a scene into the plain records from which its shot is solved."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.anatomy import plan_ragdoll
from ...core.dynamics.articulation import RigidBody
from ...core.dynamics.binding import RagdollBinding
from ...core.dynamics.job import Change
from ...core.errors import InputError, suggest
from ...core.finishing.figure import FinishingFigure
from ...core.math.transforms import inverted, moved, rigid
from ...core.math.vectors import Array
from ...core.model import Character, Scenario
from ...core.rules import Clock
from ...core.saved.recorded import read_motion
from ...core.shot.records import (
    ActionSamples,
    BodyConstraint,
    ConstraintEnd,
    FinishingFacts,
    Need,
    PropBody,
    SceneBodies,
    SceneReader,
    SceneRecords,
    SetPiece,
    ShotObject,
    StoredRecording,
    foreseen_needs,
    frames_of,
)
from ...core.shot.units import scaled_world
from .. import data
from ..animation.bake_edits import bake_record
from ..animation.keyed_physics import (
    has_keyed_scale,
    may_deform,
    read_changes,
    read_constraint,
    read_keyed_strengths,
)
from ..animation.keys import fingerprint
from ..animation.proxy import proxies_off
from ..animation.sampling import evaluations, may_move, remembered_bones, sample_clip, sample_objects
from ..blender.collision_shapes import source_mesh
from ..blender.generated import Role, built, is_baked, role
from ..blender.meshes import mesh_points, mesh_triangles
from ..blender.scratch import removing_together
from ..blender.surfaces import BlenderSurface
from ..blender.units import unit_length
from ..rig.figure import store_figure, stored_figure
from ..rig.ragdoll import has_ragdoll
from ..rig.reading import read_binding, read_ragdoll_changes
from ..rig.scene_bodies import is_dynamic, rigid_bodies
from ..rig.size import may_sever
from ..rig.skins import wearing_bone
from ..rig.survey import survey
from .colliders import Colliders
from .environment import read_environment
from .recordings import entries, joined, read_ragdoll_edits, read_set
from .shapes import read_bodies

FLOOR_REACH = 1000.0  # m: the floor has no edges


class BlenderReader(SceneReader):
    """It holds Blender data, so it must not be kept across an undo or a load.

    It adds to `reads` the `session_uid` of every data-block that it has sampled.
    """

    def __init__(self, scene: Scene, scenario: Scenario, reads: set[int]) -> None:
        self._scene, self._scenario, self.reads = scene, scenario, reads
        self._frames, self._unit = frames_of(scenario), unit_length(scene)
        self._characters = {character.name: character for character in scenario.characters}
        self.owners = data.owners(scene)
        self._owned = set(self.owners.values())
        self._described: dict[Object, ShotObject | None] = {}

    def records(self) -> SceneRecords:
        """Read what every shot needs, and what the events of this one call for."""
        scene, frames = self._scene, self._frames
        records = SceneRecords(
            self._scenario,
            {name: self.describe(item) for name, item in self.owners.items()},
            read_environment(scene, frames, Clock.of(self._scenario).fps),
            {
                name: read_keyed_strengths(scene, self.owners[name], frames, self.reads)
                for name in self._characters
            },
            tuple(
                StoredRecording(
                    each.object and self.describe(each.object), each.debris, read_motion(each.motion)
                )
                for each in entries(scene)
            ),
            unit=self._unit,
        )
        records.answers.update((need, self.read(need)) for need in dict.fromkeys(foreseen_needs(records)))
        return records

    def read(self, need: Need) -> Any:
        return getattr(self, need.method)(*need.arguments)

    def describe(self, item: Object) -> ShotObject:
        if found := self._described.get(item):
            return found
        self._described[item] = None  # Constraints may lead in a circle.
        carrier, bone = _carrier_of(item)
        is_mesh = item.type == "MESH"
        found = self._described[item] = ShotObject(
            uid=item.session_uid,
            name=item.name,
            full_name=item.name_full,
            is_mesh=is_mesh,
            parent=self._relative(item.parent),
            parent_bone=item.parent_bone,
            carrier=self._relative(carrier),
            carrier_bone=bone,
            mass=item.rigid_body.mass if item.rigid_body else None,
            is_dynamic=is_mesh and is_dynamic(item),
            is_baked=is_baked(item),
            baked_impacts=bake_record(item).get("impacts") if is_baked(item) else None,
            has_ragdoll=item in self._owned and has_ragdoll(item),
            may_move=item.type == "ARMATURE" or may_move(item),
            may_deform=is_mesh and may_deform(item),
            has_keyed_scale=bool(item.rigid_body) and has_keyed_scale(item),
        )
        return found

    def _relative(self, item: Object | None) -> ShotObject | None:
        if item is None:
            return None
        return self._described[item] if item in self._described else self.describe(item)

    @cached_property
    def _by_uid(self) -> dict[int, Object]:
        return {item.session_uid: item for item in bpy.data.objects}

    def find(self, item: ShotObject) -> Object:
        return self._by_uid[item.uid]

    def named(self, name: str) -> ShotObject:
        if name not in bpy.data.objects:
            raise InputError(f"there is no object {name!r}. {suggest(name, bpy.data.objects.keys())}")
        return self.describe(bpy.data.objects[name])

    @cached_property
    def _children(self) -> dict[Object, list[Object]]:
        """Blender's own `children` looks through every object of the file each time."""
        found: dict[Object, list[Object]] = {}
        for item in bpy.data.objects:
            if item.parent and item not in self._owned and role(item) not in (Role.BODY, Role.JOINT):
                found.setdefault(item.parent, []).append(item)
        return found

    def members(self, item: Object) -> list[Object]:
        """Like `family`, for Blender's own objects."""
        members = [item]
        for member in members:
            members += self._children.get(member, ())
        return members

    def family(self, item: ShotObject) -> list[ShotObject]:
        return list(map(self.describe, self.members(self.find(item))))

    @cached_property
    def _templates(self) -> set[Object]:
        """The originals of debris and hit effects, which take no part themselves."""
        roots = (bpy.data.objects[name] for name in self._scenario.templates)
        return {member for root in roots if root not in self._owned for member in self.members(root)}

    def ragdoll(self, name: str) -> tuple[RagdollBinding, tuple[Change, ...]]:
        changes = read_ragdoll_changes(self._scene, self.owners[name], self._frames, self.reads)
        return read_binding(self.owners[name], self._characters[name], changes), changes

    def bones(self, armature: ShotObject, frames: tuple[int, ...]) -> Array:
        return scaled_world(
            remembered_bones(self._scene, self.find(armature), frames, self.reads), self._unit
        )

    def bone_track(self, armature: ShotObject, bone: str) -> Array:
        return np.take(
            self.bones(armature, tuple(self._frames)), self.find(armature).pose.bones.find(bone), 1
        )

    def action(self, armature: ShotObject, action: str) -> ActionSamples:
        found = bpy.data.actions[action]
        return ActionSamples(
            scaled_world(sample_clip(self._scene, self.find(armature), found, self.reads), self._unit),
            found.use_cyclic,
            found.frame_range[0],
        )

    def matrices(self, item: ShotObject, frames: tuple[int, ...]) -> Array:
        return scaled_world(
            sample_objects(self._scene, [self.find(item)], frames, self.reads)[:, 0], self._unit
        )

    def heights(self, item: ShotObject) -> list[float]:
        found = self.find(item)
        # All that such a bake holds is physics.
        if not may_move(found) or (item.is_baked and not built(found).source and not item.parent):
            return []
        corners = np.array([corner[:] for corner in found.bound_box] if item.is_mesh else [(0, 0, 0)])
        return moved(self.matrices(item, tuple(self._frames))[:, None], corners)[..., 2].min(1).tolist()

    def scene_bodies(self) -> SceneBodies:
        characters = [self.owners[name] for name in self._characters]
        found = Colliders(self._scene, self._frames, characters, self._templates, self.reads)
        pieces = (PropBody(self.describe(item), *piece) for item, piece in found.pieces.items())
        return SceneBodies(
            found.actors,
            {self.describe(item): actor for item, actor in found.obstacles.items()},
            {piece.item: piece for piece in pieces},
            {self.describe(item): each for item, each in found.reshaped.items()},
            found.deforming,
            found.warnings,
        )

    def shape_on(self, obstacle: ShotObject, frame: int) -> tuple[Array, Any]:
        (mesh,) = (
            source_mesh(self.find(obstacle), each)
            for each in evaluations(self._scene, [self.find(obstacle)], [frame], self.reads)
        )
        return mesh

    def bodies(self, items: tuple[ShotObject, ...], frame: int) -> list[tuple[RigidBody, Array]]:
        return read_bodies(self._scene, list(map(self.find, items)), frame, self.reads)

    def hulls(self, items: tuple[ShotObject, ...], frame: int) -> list[tuple[RigidBody, Array]]:
        return read_bodies(self._scene, list(map(self.find, items)), frame, self.reads, as_hulls=True)

    def keyed_settings(self, items: tuple[ShotObject, ...]) -> tuple[Change, ...]:
        return read_changes(self._scene, list(map(self.find, items)), [], self._frames, self.reads)

    def cover(self) -> list[ShotObject]:
        left_out = {member for item in self._owned for member in self.members(item)} | self._templates
        return [self.describe(item) for item in rigid_bodies(self._scene) if item not in left_out]

    def surfaces(self, items: tuple[ShotObject, ...], frame: int) -> list[tuple[Array, Any] | None]:
        found: dict[ShotObject, tuple[Array, Any]] = {}
        solid = tuple(item for item in items if item.has_body)
        for item, (body, matrix) in zip(solid, self.bodies(solid, frame) if solid else (), strict=True):
            points = BlenderSurface.of(body).points
            if role(self.find(item)) == Role.FLOOR:
                points = points * np.append(FLOOR_REACH / body.half_size[:2], 1)
            found[item] = moved(inverted(matrix) @ rigid(matrix), points), body.triangles
        plain = {self.find(item): item for item in items if not item.has_body}
        for depsgraph in evaluations(self._scene, plain, [frame], self.reads) if plain else ():
            for original, item in plain.items():
                mesh: Any = original.evaluated_get(depsgraph).data
                if mesh.polygons:
                    found[item] = mesh_points(mesh), mesh_triangles(mesh)
        return list(map(found.get, items))

    def body_constraints(self) -> list[BodyConstraint]:
        found, world = [], self._scene.rigidbody_world
        members = world.constraints.all_objects if world and world.constraints else ()
        for item in sorted(
            filter(_holds_a_body, {*self._scene.objects, *members}), key=lambda each: each.name_full
        ):
            ends = item.rigid_body_constraint.object1, item.rigid_body_constraint.object2
            described = tuple(ConstraintEnd(self.describe(end), role(end) == Role.BODY) for end in ends)
            settings, changes = read_constraint(self._scene, item, self._frames, self.reads)
            found.append(BodyConstraint(self.describe(item), described, settings, changes))
        return found

    @cached_property
    def _attached(self) -> list[Object]:
        return [each for each in self._scene.objects if (each.parent or each.constraints) and not role(each)]

    def finishing(self, name: str) -> FinishingFacts:
        armature, character = self.owners[name], self._characters[name]
        figure = stored_figure(armature) or _describe_now(armature, character)
        worn = FinishingFigure.from_text(figure).worn
        held = (
            each
            for each in self._attached
            if each.type == "MESH" and not (each.hide_render or each.name in worn)
        )
        holding = frozenset(bone for each in held if (bone := wearing_bone(each, armature)))
        connected = tuple(bone.bone.use_connect for bone in armature.pose.bones)
        return FinishingFacts(figure, connected, holding, may_sever(armature))

    def set_pieces(self, frames: range) -> list[SetPiece]:
        found = read_set(self._scene, frames, self.reads).items()
        return [
            SetPiece(self.describe(item), *read, tuple(map(self.describe, joined(item))))
            for item, read in found
        ]

    def ragdoll_edits(self, name: str, frames: range) -> dict[str, Array]:
        return read_ragdoll_edits(self.owners[name], frames)

    def action_keys(self, action: str) -> str:
        return fingerprint(bpy.data.actions[action])


@contextmanager
def reading(scene: Scene, scenario: Scenario, reads: set[int]) -> Iterator[BlenderReader]:
    """Inside the block, sampling gives the artist's own animation."""
    with proxies_off(scene.objects), removing_together():
        yield BlenderReader(scene, scenario, reads)


def _holds_a_body(item: Object) -> bool:
    constraint = item.rigid_body_constraint
    if constraint is None or role(item):
        return False
    ends = {constraint.object1, constraint.object2} - {None}
    return len(ends) == 2 and any(role(end) == Role.BODY for end in ends)


def _carrier_of(item: Object) -> tuple[Object | None, str]:
    for constraint in item.constraints:
        target = getattr(constraint, "target", None)
        follows = constraint.type in ("CHILD_OF", "COPY_TRANSFORMS") and constraint.influence
        if follows and not constraint.mute and target and target.type == "ARMATURE":
            return target, getattr(constraint, "subtarget", "")
    return item.parent, item.parent_bone if item.parent_type == "BONE" else ""


def _describe_now(armature: Object, character: Character) -> str:
    """Describe a ragdoll that has no stored figure. Generating it again could change its falls."""
    skeleton = survey(armature, ignore=character.ragdoll.drop)
    parts = {name: hitbox.part for name, hitbox in character.hitboxes.items()}
    store_figure(armature, skeleton, plan_ragdoll(skeleton, parts))
    return stored_figure(armature)
