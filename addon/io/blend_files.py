"""Opens scene files, and brings the contents of model files into a scene."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, LayerCollection, Object, Scene
from mathutils import Matrix

from ...core.damaged_files import find_damage
from ...core.errors import InputError
from ...core.math.vectors import Array, length
from ..blender.progress import quiet, uninterrupted
from ..blender.scratch import own_world
from .source_record import record_source, recorded_source
from .temporary import temporary_folder

_GLTF_HELPERS = "glTF_not_exported"
SAME_PLACE = 1e-3  # of the error


@dataclass(frozen=True)
class Contents:
    """The objects and actions that importing one file added."""

    objects: list[Object]
    actions: list[Action]
    fps: float | None = None
    """The file's own frame rate, where that differs from the scene's."""


def open_scene(path: Path | None) -> Scene:
    """Replace the open file with this one, or an empty one. The file's scripts do not run."""
    if path is None:
        with uninterrupted(), quiet():  # This runs Blender's start-up scripts again.
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    else:
        _need_file(path)
        if path.suffix.lower() != ".blend":
            raise InputError(f"{path} is not a .blend file. Give other formats as a character's file.")
        with _reading(path):
            bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
        _check_libraries(path)
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
    assert bpy.context.scene is not None
    return bpy.context.scene


def open_distrustful_scene() -> Scene:
    """Open an empty file in which appended drivers cannot run Python, whatever the preferences say."""
    # Only opening a file can withdraw that permission without a change to the preferences.
    with temporary_folder() as folder:
        path = folder / "untitled.blend"
        open_scene(None)
        save_copy(path)
        return open_scene(path)


def save_copy(path: Path) -> None:
    try:
        with quiet():
            bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)
    except RuntimeError as error:
        raise OSError(_cause(error)) from None


def import_file(scene: Scene, path: Path) -> Contents:
    """Add a model file's contents to the open scene, whose frame rate and range stay as they are."""
    _need_file(path)
    importer = _IMPORTERS.get(path.suffix.lower())
    if importer is None:
        raise InputError(f"{path} is of an unknown kind. Use one of {', '.join(_IMPORTERS)}.")
    objects, actions = set(scene.objects), set(bpy.data.actions)
    render = scene.render
    rate = render.fps, render.fps_base
    with _reading(path):
        importer(scene, path)
    own_fps = render.fps / render.fps_base if (render.fps, render.fps_base) != rate else None
    render.fps, render.fps_base = rate  # The FBX importer sets the file's.
    added = [item for item in scene.objects if item not in objects]
    record_source(added, path)
    if importer is _import_gltf:
        fix_bone_children(added)
    return Contents(added, [action for action in bpy.data.actions if action not in actions], own_fps)


def _need_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"there is no file {path}. Paths are relative to the scenario file.")
    if damage := find_damage(path):
        raise InputError(f"{path} cannot be read: it {damage}")


def _check_libraries(path: Path) -> None:
    """Blender opens a file whose libraries are damaged, and silently leaves their contents out."""
    for library in bpy.data.libraries:
        linked = Path(bpy.path.abspath(library.filepath))
        if any(block.is_missing for block in library.users_id) and (damage := find_damage(linked)):
            raise InputError(f"{path} links to {linked}, which {damage}")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with quiet():
            yield
    except (RuntimeError, OSError) as error:
        if _cause(error) == "KeyboardInterrupt":  # An operator reports even Ctrl+C as its own failure.
            raise KeyboardInterrupt from None
        if packer := re.search(
            r"(meshopt|draco)[_ ](mesh_)?(compression|decoder)", str(error), re.IGNORECASE
        ):
            raise InputError(
                f"{path} has {packer[1].title()} compression, which this Blender cannot read. Export it "
                "without, or decompress it with: npx @gltf-transform/cli copy IN.glb OUT.glb"
            ) from None
        raise InputError(
            f"{path} cannot be read by Blender {bpy.app.version_string} ({_cause(error)}). "
            "If it is damaged, or from a newer Blender, export it again."
        ) from None


def _cause(error: Exception) -> str:
    """An operator that fails in Python reports a whole traceback, whose last line is the cause."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
    return re.sub(r"^\w*Error: ", "", lines[-1]).rstrip(". ")[:200] if lines else "no reason given"


def _call_importer(operator: Any, path: Path) -> None:
    if "FINISHED" not in operator(filepath=str(path)):
        raise RuntimeError("the importer gave up")


def _import_gltf(scene: Scene, path: Path) -> None:
    """This also reads VRM files, which are glb files with extensions that a fall does not need."""
    before = set(scene.objects)
    _call_importer(bpy.ops.import_scene.gltf, path)
    # The importer draws bones as an Icosphere, which it leaves in the scene.
    added = [item for item in scene.objects if item not in before]
    shapes = {bone.custom_shape for item in added if item.pose for bone in item.pose.bones}
    bpy.data.batch_remove([item for item in added if item in shapes])
    helpers = bpy.data.collections.get(_GLTF_HELPERS)
    if helpers and not helpers.all_objects:
        bpy.data.collections.remove(helpers)


def _append_blend(scene: Scene, path: Path) -> None:
    """Append the file's actions and the contents of one scene, preferring the first with an armature."""
    if Path(bpy.data.filepath).is_file() and path.samefile(bpy.data.filepath):
        raise InputError(f"{path} is the scene file. Name what is in it with object instead of file.")
    libraries: Any = bpy.data.libraries
    with libraries.load(str(path)) as (source, wanted):
        wanted.scenes, wanted.actions = list(source.scenes), list(source.actions)
        if not source.scenes:
            wanted.objects = list(source.objects)
    scenes: list[Scene] = [loaded for loaded in wanted.scenes if loaded]
    objects: list[Object] = list(wanted.objects)
    if scenes:
        rigged = (one for one in scenes if any(item.type == "ARMATURE" for item in one.objects))
        chosen = next(rigged, scenes[0])
        objects = list(chosen.collection.objects)
        for collection in chosen.collection.children:
            scene.collection.children.link(collection)
        _copy_visibility(chosen.view_layers[0].layer_collection, bpy.context.view_layer.layer_collection)
    for item in objects:
        scene.collection.objects.link(item)
    if scenes and chosen.rigidbody_world:
        _join_worlds(chosen, scene)
    bpy.data.batch_remove(scenes)


def _join_worlds(source: Scene, scene: Scene) -> None:
    """Rigid bodies and constraints act only while they are in the collections of the scene's world."""
    world = own_world(scene)
    for name, title in (("collection", "RigidBodyWorld"), ("constraints", "RigidBodyConstraints")):
        if members := getattr(source.rigidbody_world, name):
            own = getattr(world, name) or bpy.data.collections.new(title)
            setattr(world, name, own)
            for item in [item for item in members.all_objects if item.name not in own.all_objects]:
                own.objects.link(item)


def _copy_visibility(source: LayerCollection, target: LayerCollection) -> None:
    """Control rigs keep their widgets out of sight by excluding a collection from the view layer."""
    for child in source.children:
        twin = target.children[child.name]
        twin.exclude, twin.hide_viewport = child.exclude, child.hide_viewport
        _copy_visibility(child, twin)


_IMPORTERS: dict[str, Callable[[Scene, Path], None]] = {
    ".glb": _import_gltf,
    ".gltf": _import_gltf,
    ".vrm": _import_gltf,
    ".fbx": lambda _, path: _call_importer(bpy.ops.import_scene.fbx, path),
    ".bvh": lambda _, path: _call_importer(bpy.ops.import_anim.bvh, path),
    ".blend": _append_blend,
}


def fix_bone_children(objects: Iterable[Object]) -> None:
    """Blender's glTF importer misplaces objects on the bones of a scaled armature.

    It moves such an object from its bone's tail back to the head by the bone's length. It then divides that
    length by the armature's scale, so the object is off by the difference.
    """
    children: dict[Object, list[Object]] = {}
    for item in objects:
        if item.parent and item.parent_type == "BONE" and abs(max(item.parent.scale[:]) - 1) > SAME_PLACE:
            children.setdefault(item.parent, []).append(item)
    for armature, items in children.items():
        if source := recorded_source(armature):
            _fix(armature, items, np.array([np.zeros(3), *(node.local[:3, 3] for node in source.nodes)]))


def _fix(armature: Object, items: list[Object], places: Array) -> None:
    """`places` are where the file has its nodes, relative to their parents."""
    tails = np.array([(0, armature.data.bones[item.parent_bone].length, 0) for item in items])
    errors = tails * (max(armature.scale[:]) - 1)
    imported = tails + [item.location[:] for item in items]

    def count_in_place(points: Array) -> int:
        return int((length(points[:, None] - places).min(axis=1) < SAME_PLACE * length(errors)).sum())

    # A version of Blender without the fault has put them right already.
    if count_in_place(imported + errors) > count_in_place(imported):
        for item, error in zip(items, errors, strict=True):
            item.matrix_parent_inverse = Matrix.Translation(error.tolist())
