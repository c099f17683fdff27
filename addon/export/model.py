"""Exports the character in its rest pose, using Blender's exporter on copies in a private scene."""

import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object, Scene
from mathutils import Matrix

from ...core.clips.fbx import Fbx
from ...core.clips.glb import Glb
from ...core.clips.library import Model
from ...core.clips.motion import RestSkeleton
from ...core.errors import InputError
from ...core.math.transforms import inverted, translation
from ...core.math.vectors import LEVEL, Array
from ...core.model.export import Bones, Engine, Export, Format, Start
from .. import data
from ..animation.channels import parent_indices, rest_matrices, skin_bones
from ..animation.sampling import evaluations, world_bones
from ..blender.clock import first_frame
from ..blender.generated import role
from ..blender.meshes import holding_bone
from ..blender.scratch import Scratch, scratch_scene
from ..io.quiet import quiet

# Unreal turns the armature's node into an extra root bone, unless it has this name.
UNREAL_ARMATURE = "Armature"


@dataclass(frozen=True, eq=False)
class _Part:
    """A mesh of the character. Its matrix is relative to its bone if it has one, or else to the armature."""

    item: Object
    bone: str
    matrix: Array


def read_model(scene: Scene, armature: Object, settings: Export) -> Model:
    """Export the character's model without changing anything in the scene, even the selection or frame."""
    settings = settings.decided()
    placement, parts = _survey(scene, armature, mesh=settings.mesh)
    parents = parent_indices(armature)
    pelvis = _pelvis(armature, parents)
    if settings.start is Start.ORIGIN:
        # Some armatures have their origin at the hips, and the others have it at the feet.
        height = (placement @ rest_matrices(armature))[:, 2, 3] - placement[2, 3]
        grounded = height.min() > -0.1 * np.ptp(height)
        placement = translation(-placement[:3, 3] * (1.0 if grounded else LEVEL)) @ placement
    names = tuple(armature.pose.bones.keys())
    figure = RestSkeleton(names, tuple(parents), placement @ rest_matrices(armature), pelvis)
    unreal = settings.preset is Engine.UNREAL
    with scratch_scene() as scratch, tempfile.TemporaryDirectory() as folder:
        scratch.scene.render.fps, scratch.scene.render.fps_base = scene.render.fps, scene.render.fps_base
        cast = _StandIns(scratch, armature, UNREAL_ARMATURE if unreal else armature.name, placement)
        cast.add_meshes(parts)
        if settings.bones is Bones.DEFORM:
            cast.keep_only(skin_bones(armature) | {names[pelvis]})
        content = _write(scratch.scene, Path(folder, f"model.{settings.format}"), settings)
    if settings.format is Format.FBX:
        return Model(figure, Fbx(content, names, cast.names, centimetres=unreal), settings)
    return Model(figure, Glb(content, names, cast.names), settings)


def _pelvis(armature: Object, parents: Sequence[int]) -> int:
    """Find the pelvis hitbox, or else the topmost one. Without hitboxes, use the skeleton's first fork."""
    bones, hitboxes = armature.pose.bones, data.read_hitboxes(armature)
    if not bones:
        raise InputError(f"{armature.name!r} has no bones. Choose a rigged character.")
    if hitboxes:
        depths = {name: len(bones[name].parent_recursive) for name in hitboxes}
        return bones.find(min(hitboxes, key=lambda name: (hitboxes[name].part != "pelvis", depths[name])))
    forks = [index for index, bone in enumerate(bones) if bone.bone.use_deform and parents.count(index) > 1]
    return forks[0] if forks else 0


def _survey(scene: Scene, armature: Object, *, mesh: bool) -> tuple[Array, list[_Part]]:
    """Read the armature's position and its meshes on the first frame of the shot."""
    shapes = {bone.custom_shape for bone in armature.pose.bones}
    shown = [item for item in scene.objects if mesh and item.type == "MESH" and not item.hide_render]
    held = {
        item: bone
        for item in sorted(shown, key=lambda item: item.name_full)
        if not role(item) and item not in shapes and (bone := holding_bone(item, armature)) is not None
    }
    parts = []
    for depsgraph in evaluations(scene, [armature, *held], [first_frame(scene)]):
        posed = armature.evaluated_get(depsgraph)
        placement, bones = np.array(posed.matrix_world), world_bones(posed)
        for item, bone in held.items():
            holder = bones[posed.pose.bones.find(bone)] if bone in posed.pose.bones else placement
            matrix = inverted(holder) @ np.array(item.evaluated_get(depsgraph).matrix_world)
            parts.append(_Part(item, bone if bone in posed.pose.bones else "", matrix))
    return placement, parts


class _StandIns:
    """Copies without animation, constraints or helpers. `names` holds the name that each gets in the file."""

    def __init__(self, scratch: Scratch, armature: Object, name: str, placement: Array) -> None:
        self.names: dict[str, str] = {}
        self._scratch, self._source, self._mark = scratch, armature, secrets.token_hex(4)
        self._name(scratch.scene, "Scene")
        self._skeleton: Any = self._name(scratch.own(armature.data.copy()), name)
        self._skeleton.animation_data_clear()
        self._skeleton.pose_position = "POSE"
        self._armature = self._link(bpy.data.objects.new("", self._skeleton), name)
        self._armature.matrix_world = Matrix(placement.tolist())

    def _name(self, block: ID, name: str) -> Any:
        """Record a copy's name for the exported file. In Blender, the original already has that name."""
        block.name = f"{self._mark}-{len(self.names):05}"
        self.names[block.name] = name
        return block

    def _link(self, item: Object, name: str) -> Object:
        self._scratch.scene.collection.objects.link(self._scratch.own(item))
        return self._name(item, name)

    def add_meshes(self, parts: Sequence[_Part]) -> None:
        for part in parts:
            source = part.item
            # A copy of a rigid body would join the artist's world.
            made = bpy.data.objects.new("", source.data) if source.rigid_body else source.copy()
            item = self._link(made, source.name)
            item.animation_data_clear()
            item.constraints.clear()
            item.hide_viewport = False
            modifier: Any
            for modifier in item.modifiers:
                if modifier.type == "ARMATURE" and modifier.object == self._source:
                    modifier.object = self._armature
            deforms = source.parent_type == "ARMATURE"
            item.parent = self._armature
            item.parent_type = "BONE" if part.bone else "ARMATURE" if deforms else "OBJECT"
            item.parent_bone = part.bone
            item.matrix_parent_inverse = Matrix.Identity(4)
            item.delta_location, item.delta_scale = (0, 0, 0), (1, 1, 1)
            item.delta_rotation_euler, item.delta_rotation_quaternion = (0, 0, 0), (1, 0, 0, 0)
            tail = self._skeleton.bones[part.bone].length if part.bone else 0.0
            item.matrix_basis = Matrix((translation(np.array([0, -tail, 0])) @ part.matrix).tolist())

    def keep_only(self, names: set[str]) -> None:
        for bone in self._skeleton.bones:
            bone.use_deform = bone.name in names


@contextmanager
def _windows_kept() -> Iterator[None]:
    """Restore each window's scene afterwards, because the glTF exporter switches to the one it exports."""
    windows: list[Any] = list(bpy.context.window_manager.windows)
    shown = [(window, window.scene, window.view_layer) for window in windows]
    try:
        yield
    finally:
        for window, scene, layer in shown:
            if window.scene != scene:
                window.scene, window.view_layer = scene, layer


def _write(scene: Scene, path: Path, settings: Export) -> bytes:
    operators: Any = bpy.ops.export_scene
    layer, deform = scene.view_layers[0], settings.bones is Bones.DEFORM
    layer.update()
    modified = any(each.type != "ARMATURE" for item in scene.objects for each in item.modifiers)
    override: Any = {"scene": scene, "view_layer": layer, "active_object": None, "object": None}
    try:
        with _windows_kept(), bpy.context.temp_override(**override), quiet():
            if settings.format is Format.FBX:
                operators.fbx(
                    filepath=str(path),
                    apply_scale_options="FBX_SCALE_ALL",
                    add_leaf_bones=False,
                    use_armature_deform_only=deform,
                    mesh_smooth_type="FACE",
                    bake_anim=False,
                    path_mode="COPY",
                    embed_textures=True,
                )
            else:
                operators.gltf(
                    filepath=str(path),
                    export_format="GLB",
                    use_active_scene=True,
                    export_apply=modified,
                    export_def_bones=deform,
                    export_animations=False,
                )
    except AttributeError:
        kind = "FBX" if settings.format is Format.FBX else "glTF 2.0"
        raise InputError(f"Blender's {kind} exporter is off. Turn it on in Preferences > Add-ons.") from None
    return path.read_bytes()
