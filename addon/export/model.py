"""Exports the character in its rest pose, using Blender's exporter on copies in a private scene."""

import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Object, Scene
from mathutils import Matrix

from ...core.clips.fbx import Fbx
from ...core.clips.glb import Glb
from ...core.clips.layout import LayoutBuilder, NodeLayout, PlacedPart
from ...core.clips.library import Model
from ...core.clips.motion import RestSkeleton
from ...core.errors import InputError, first_few
from ...core.math.vectors import Array
from ...core.model.export import Bones, Engine, Export, Format, RootMotion
from .. import data
from ..animation.channels import parent_indices, rest_matrices, skin_bones
from ..blender.clock import set_frame_rate
from ..blender.progress import quiet
from ..blender.scratch import Scratch, scratch_scene
from ..blender.units import unit_length
from ..io.temporary import temporary_folder
from .parts import animated_shapes, carried_meshes, read_parts
from .source import PLAIN_ARMATURE, Source, find_source


def read_model(scene: Scene, armature: Object, settings: Export) -> Model:
    """Export the character's model without changing anything in the scene, even the selection or frame."""
    settings = settings.decided()
    parents, names = parent_indices(armature), tuple(armature.pose.bones.keys())
    pelvis = _pelvis(armature, parents)
    skeleton = RestSkeleton(names, tuple(parents), rest_matrices(armature), pelvis)
    meshes = carried_meshes(scene, armature)
    worlds, pose, parts = read_parts(scene, armature, meshes)
    source = find_source(scene, armature, skeleton, worlds, pose, settings)
    kept = set(names)
    if settings.bones is Bones.DEFORM:
        needed = [armature.pose.bones[name] for name in (names[pelvis], *meshes.values()) if name]
        kept = skin_bones(armature) | {
            each.name for bone in needed for each in (bone, *bone.parent_recursive)
        }
    name = data.name_of(scene, armature) or armature.name
    builder = LayoutBuilder(source.fit, skeleton, kept)
    builder.add_parts(parts, only_known=not settings.mesh)
    warnings = [*source.warnings, *_new_bone_warnings(name, source, kept)]
    warnings += _settle_root(builder, name, source, settings)
    layout = builder.finished(source.placement)
    objects = {item.name_full: item for item in meshes} if settings.mesh else {}
    file = _export(scene, armature, objects, layout, source.fit.home, settings)
    warnings += _lost_shape_warnings(objects, layout, file)
    # A batch's manifest lists the settings, and must not depend on where the files are.
    return Model(
        layout, file, replace(settings, source=None), source.ground, tuple(warnings), unit_length(scene)
    )


def _new_bone_warnings(name: str, source: Source, kept: Collection[str]) -> Iterator[str]:
    if new := sorted(bone for bone in kept if bone not in source.fit.bones):
        listed = first_few(list(map(repr, new)), 3)
        yield (
            f"{name} has bones that its source file lacks: {listed}. They are in the clip, but "
            "will move nothing on the original."
        )


def _settle_root(builder: LayoutBuilder, name: str, source: Source, settings: Export) -> list[str]:
    """Add a root bone where one is asked for or Unreal needs it, and return any warning."""
    fit, has_several = source.fit, len(builder.top_joints()) > 1
    is_bare = fit.holder < 0 or fit.hierarchy.nodes[fit.holder].name.casefold() == PLAIN_ARMATURE.casefold()
    if settings.add_root and (has_several or not builder.has_root):
        builder.add_root()
    elif has_several and settings.preset is Engine.UNREAL and (is_bare or settings.format is Format.GLB):
        return [
            f"{name} has several root bones, and Unreal takes only one, so the bone {builder.add_root()!r} "
            "was added above them. Import the character from the clip too."
        ]
    elif settings.root_motion is RootMotion.ROOT and not builder.has_root:
        return [
            f"{name} has no root bone, so its clips have no root motion: the pelvis moves instead. To add "
            "one, turn on Add Root (--add-root). To keep the skeleton, set Root Motion to baked or in_place."
        ]
    return []


def _lost_shape_warnings(objects: Mapping[str, Object], layout: NodeLayout, file: Glb | Fbx) -> Iterator[str]:
    for placed in layout.parts:
        item = objects.get(placed.part.name)
        if item and animated_shapes(item) and not file.shapes[placed.node]:
            yield (
                f"The shape keys of {item.name!r} are not in the clip, because Blender cannot export them "
                "along with modifiers. Apply or remove all its modifiers but Armature."
            )


def _export(
    scene: Scene,
    armature: Object,
    objects: Mapping[str, Object],
    layout: NodeLayout,
    home: Array,
    settings: Export,
) -> Glb | Fbx:
    nodes, is_fbx = layout.hierarchy.nodes, settings.format is Format.FBX
    with scratch_scene() as scratch, temporary_folder() as folder:
        scratch.scene.render.fps, scratch.scene.render.fps_base = scene.render.fps, scene.render.fps_base
        if settings.fps:  # An FBX file states its rate.
            set_frame_rate(scratch.scene, settings.fps)
        copies = _StandIns(scratch, armature, home)
        copies.keep_only({name for name, node in layout.bones.items() if nodes[node].kind.is_joint})
        exported = dict(layout.bones)
        for placed in layout.parts:
            if item := objects.get(placed.part.name):
                exported[copies.add_mesh(item, placed)] = placed.node
        content = _write(scratch.scene, folder / f"model.{settings.format}", is_fbx=is_fbx)
    return (Fbx if is_fbx else Glb)(content, layout, exported, copies.names)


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


class _StandIns:
    """Copies without animation, constraints or helpers. `names` holds the name that each gets in the file.

    The exporter gives them their meshes, skins and materials. Their nodes are replaced afterwards.
    """

    def __init__(self, scratch: Scratch, armature: Object, home: Array) -> None:
        self.names: dict[str, str] = {}
        self._scratch, self._source, self._mark = scratch, armature, secrets.token_hex(4)
        self._name(scratch.scene, "Scene")
        self._skeleton: Any = self._name(scratch.own(armature.data.copy()), armature.name)
        self._skeleton.animation_data_clear()
        self._skeleton.pose_position = "POSE"
        self._armature = self._link(bpy.data.objects.new("", self._skeleton), armature.name)
        self._armature.matrix_world = Matrix(home.tolist())

    def _name(self, block: ID, name: str) -> Any:
        """Record a copy's name for the exported file. In Blender, the original already has that name."""
        block.name = f"{self._mark}-{len(self.names):05}"
        self.names[block.name] = name
        return block

    def _link(self, item: Object, name: str) -> Object:
        self._scratch.scene.collection.objects.link(self._scratch.own(item))
        return self._name(item, name)

    def add_mesh(self, source: Object, placed: PlacedPart) -> str:
        """Add a copy of the mesh object, and return its name."""
        # A copy of a rigid body would join the artist's world.
        made = bpy.data.objects.new("", source.data) if source.rigid_body else source.copy()
        item = self._link(made, source.name)
        item.animation_data_clear()
        item.constraints.clear()
        item.hide_viewport = item.hide_render = False
        if placed.reshape is not None:
            mesh: Any = self._name(self._scratch.own(source.data.copy()), source.data.name)
            mesh.transform(Matrix(placed.reshape.tolist()), shape_keys=True)
            item.data = mesh
        modifier: Any
        for modifier in [each for each in item.modifiers if each.type == "ARMATURE"]:
            if not placed.part.is_skinned:
                item.modifiers.remove(modifier)
            elif modifier.object == self._source:
                modifier.object = self._armature
        deforms = source.parent_type == "ARMATURE" and placed.part.is_skinned
        item.parent, item.parent_type = self._armature, "ARMATURE" if deforms else "OBJECT"
        item.matrix_parent_inverse = Matrix.Identity(4)
        item.delta_location, item.delta_scale = (0, 0, 0), (1, 1, 1)
        item.delta_rotation_euler, item.delta_rotation_quaternion = (0, 0, 0), (1, 0, 0, 0)
        item.matrix_basis = Matrix(placed.part.matrix.tolist())
        return item.name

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


def _write(scene: Scene, path: Path, *, is_fbx: bool) -> bytes:
    operators: Any = bpy.ops.export_scene
    layer = scene.view_layers[0]
    layer.update()
    modified = any(each.type != "ARMATURE" for item in scene.objects for each in item.modifiers)
    override: Any = {"scene": scene, "view_layer": layer, "active_object": None, "object": None}
    try:
        with _windows_kept(), bpy.context.temp_override(**override), quiet():
            if is_fbx:
                operators.fbx(
                    filepath=str(path),
                    apply_scale_options="FBX_SCALE_ALL",
                    add_leaf_bones=False,
                    use_armature_deform_only=True,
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
                    export_def_bones=True,
                    export_animations=False,
                )
    except AttributeError:
        kind = "FBX" if is_fbx else "glTF 2.0"
        raise InputError(f"Blender's {kind} exporter is off. Turn it on in Preferences > Add-ons.") from None
    return path.read_bytes()
