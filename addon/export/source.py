"""Finds the nodes that a character's clips must have: those of its source file, or else a guess at them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.clips.fitting import SourceFit, fit_armature, pair_bones, turn_and_scale
from ...core.clips.hierarchy import Y_UP, Hierarchy, Node, NodeKind, overall_scale, scaling
from ...core.clips.motion import RestSkeleton
from ...core.clips.sources import read_source
from ...core.errors import InputError
from ...core.math.transforms import inverted, moved, translation
from ...core.math.vectors import LEVEL, UP, Array
from ...core.model.export import Engine, Export, Format, Start
from ...core.names import unnumbered
from .. import data
from ..animation.sampling import animated_paths
from ..blender.units import unit_length
from ..io.source_record import recorded_source

# Blender's FBX importer gives this name to an armature that has no node in the file. Unreal makes a root bone
# of the node above the joints, unless it has this name.
PLAIN_ARMATURE = "Armature"
CENTIMETRES = 100.0
LARGEST_MISMATCH = 0.01  # of the skeleton's size
_BIPED_ROOT = re.compile(r"Bip\d+", re.IGNORECASE)
_TRANSFORM_PATHS = ("location", "rotation_", "delta_")

Worlds = Mapping[Object, Array]
"""The world matrices of an armature and its parents on the first frame of the shot."""


@dataclass(frozen=True, eq=False)
class Source:
    fit: SourceFit
    placement: Array  # the turn and scale in the scene that the clips leave out
    ground: float  # how far the character was lifted in the scene
    warnings: tuple[str, ...]


def lineage(item: Object | None) -> list[Object]:
    """Return the object and its parents, nearest first."""
    return [item, *lineage(item.parent)] if item else []


def imported_name(item: Object) -> str:
    """Return the object's name, without the number that it got because another object had the name."""
    plain = unnumbered(item.name)
    return plain if plain in bpy.data.objects else item.name


def find_source(
    scene: Scene, armature: Object, skeleton: RestSkeleton, worlds: Worlds, pose: Array, settings: Export
) -> Source:
    """`skeleton` is in the armature's space, `pose` in the world, and `settings` are decided."""
    assert settings.format
    is_unreal = settings.preset is Engine.UNREAL and settings.format is Format.FBX
    known, warnings = _known_fit(scene, armature, skeleton, settings)
    lift = _lift(skeleton, worlds[armature], pose, known)
    standing = replace(skeleton, rest=lift @ skeleton.rest)
    unit = unit_length(scene)
    in_metres = {item: scaling(unit) @ world for item, world in worlds.items()}
    is_fbx = _is_from_fbx(worlds[armature])
    fit = known or _guessed_fit(armature, standing, in_metres, settings, is_imported=is_fbx)
    if known is None and not warnings and (is_fbx or _is_from_gltf(armature)):
        warnings.append(
            f"{armature.name} seems to be imported, but its file is not known, so the nodes of its clips are "
            "a guess. To be sure that they fit, name that file as Source (--source)."
        )
    placement, ground = np.eye(4), 0.0
    if settings.start is Start.ORIGIN:
        placement, ground = _placement(
            armature, in_metres, fit, is_in_nodes=known is None and fit.holder >= 0
        )
    if is_unreal and fit.hierarchy.format is not Format.FBX:
        # Unreal would make bones of the nodes that glTF has above the joints.
        fit = _made_fit(standing, [(PLAIN_ARMATURE, NodeKind.EMPTY, fit.home)], Format.FBX, 1.0)
    if fit is not known:
        fit = replace(fit, home=fit.home @ lift)
    if is_unreal and fit is not known and fit.hierarchy.metre != CENTIMETRES:
        fit = fit.converted(Format.FBX, CENTIMETRES)
    elif fit.hierarchy.format is not settings.format:
        fit = fit.converted(settings.format, 1.0)
    return Source(fit, scaling(1 / unit) @ placement, ground / unit, tuple(warnings))


def _lift(skeleton: RestSkeleton, world: Array, pose: Array, known: SourceFit | None) -> Array:
    """Return the move, in the armature's space, that takes the rest pose to where the character stands.

    A clip starts with its root bone at rest, but a file may bind its skin far from where its nodes are.
    """
    if not skeleton.roots:
        return np.eye(4)
    root = skeleton.roots[0]
    rest = skeleton.rest[root, :3, 3]
    if known and (node := known.bones.get(skeleton.names[root])) is not None:
        from_file = inverted(known.hierarchy.from_scene @ known.home)
        return translation(moved(from_file, known.hierarchy.world()[node][:3, 3]) - rest)
    # Without a file, the sign of that is a root that rests under the armature's origin, and is posed at it.
    heights = (world @ skeleton.rest)[:, 2, 3] - world[2, 3]
    posed, near = pose[root, 2, 3] - world[2, 3], 0.1 * np.ptp(heights)
    if heights[root] < -near < posed < near:
        return translation(inverted(world)[:3, :3] @ (UP * (posed - heights[root])))
    return np.eye(4)


def _known_fit(
    scene: Scene, armature: Object, skeleton: RestSkeleton, settings: Export
) -> tuple[SourceFit | None, list[str]]:
    fit, name = None, armature.name
    if settings.source:
        try:
            named = read_source(settings.source)
        except InputError as error:
            raise InputError(f"export.source: {error}") from None
        fit = fit_armature(skeleton, named)
        others = (
            item for item in data.owners(scene).values() if item.type == "ARMATURE" and item != armature
        )
        if fit is None and not any(pair_bones(item.pose.bones.keys(), named) for item in others):
            raise InputError(
                f"export.source: {settings.source} does not have the bones of {name}. Name the file that the "
                "character was imported from."
            )
    if fit is None and (recorded := recorded_source(armature)):
        fit = fit_armature(skeleton, recorded)
        if fit is None:
            return None, [
                f"The bones of {name} are no longer those of its source file, so its clips will not fit it."
            ]
    warnings = []
    if fit and fit.mismatch > LARGEST_MISMATCH:
        warnings.append(
            f"The rest pose of {name} differs from that of its source file, so its clips may bend the "
            "original wrongly. Import the file again, or use the model in the clip."
        )
    return fit, warnings


def _is_from_fbx(world: Array) -> bool:
    """Blender's FBX importer leaves a file in centimetres as it is, and scales the top object."""
    return abs(overall_scale(world) * CENTIMETRES - 1) < 1e-3


def _is_from_gltf(item: Object) -> bool:
    """Blender's glTF importer gives objects quaternions, which few artists do."""
    return item.rotation_mode == "QUATERNION"


def _guessed_fit(
    armature: Object, skeleton: RestSkeleton, worlds: Worlds, settings: Export, *, is_imported: bool
) -> SourceFit:
    """Undo what Blender's importers do. An armature that was made in Blender gets a node in its own place."""
    assert settings.format
    world = worlds[armature]
    is_fbx, is_gltf = _is_from_fbx(world), _is_from_gltf(armature)
    is_fbx &= not is_gltf
    chain = [armature]
    while (parent := chain[0].parent) and parent.type == "EMPTY":
        if not ((is_fbx and _is_from_fbx(worlds[parent])) or (is_gltf and _is_from_gltf(parent))):
            break
        chain.insert(0, parent)
    name = imported_name(armature)
    is_y_up = world[2, 1] * CENTIMETRES > 0.999
    if is_fbx and is_y_up and unnumbered(name) == PLAIN_ARMATURE and len(chain) == 1:
        return _made_fit(skeleton, [], Format.FBX, CENTIMETRES)
    kind = Format.FBX if is_fbx else Format.GLB if is_gltf else settings.format
    is_biped = kind is Format.FBX and bool(_BIPED_ROOT.fullmatch(unnumbered(name)))
    if settings.preset is Engine.UNREAL and not ((is_fbx and is_imported) or is_biped):
        name = PLAIN_ARMATURE
    move = np.eye(4)
    if settings.start is Start.ORIGIN:
        # Some armatures have their origin at the hips, and the others have it at the feet.
        origin = worlds[chain[0]][:3, 3]
        height = (world @ skeleton.rest)[:, 2, 3] - origin[2]
        move = translation(-origin * (1.0 if height.min() > -0.1 * np.ptp(height) else LEVEL))
    above = [(imported_name(item), NodeKind.EMPTY, move @ worlds[item]) for item in chain[:-1]]
    above.append((name, NodeKind.ROOT_JOINT if is_biped else NodeKind.EMPTY, move @ world))
    return _made_fit(skeleton, above, kind, CENTIMETRES if is_fbx else 1.0)


def _made_fit(
    skeleton: RestSkeleton, above: list[tuple[str, NodeKind, Array]], to: Format, metre: float
) -> SourceFit:
    """Make the nodes that Blender's exporter would. `above` lists those over the bones, from the top."""
    from_scene = scaling(metre) @ Y_UP
    axes = Y_UP if to is Format.GLB else np.eye(4)
    nodes, last = [], np.eye(4)
    for row, (name, kind, world) in enumerate(above):
        placed = from_scene @ world @ axes.T
        nodes.append(Node(name, row - 1, inverted(last) @ placed, kind))
        last = placed
    holder = len(above) - 1
    for name, parent, rest in zip(skeleton.names, skeleton.parents, skeleton.rest, strict=True):
        local = (inverted(skeleton.rest[parent]) if parent >= 0 else axes) @ rest
        nodes.append(Node(name, holder + 1 + parent, local, NodeKind.JOINT))
    bones = {name: holder + 1 + row for row, name in enumerate(skeleton.names)}
    home, offsets = inverted(from_scene) @ last @ axes, np.tile(np.eye(4), (len(bones), 1, 1))
    return SourceFit(Hierarchy(tuple(nodes), to, from_scene), bones, holder, home, offsets, 1.0, 0.0)


def _placement(armature: Object, worlds: Worlds, fit: SourceFit, *, is_in_nodes: bool) -> tuple[Array, float]:
    """Return the turn and scale that the artist gave the character, and how far it was lifted."""
    placement = worlds[armature] @ inverted(fit.home)
    scale = overall_scale(placement)
    if any(path.startswith(_TRANSFORM_PATHS) for path in animated_paths(armature)):
        # The armature's own keys are part of its animation, as a Biped's are. Only a parent can place it.
        own = {unnumbered(node.name) for node in fit.hierarchy.nodes}
        holders = [item for item in lineage(armature.parent) if unnumbered(item.name) not in own]
        placement = worlds[holders[0]] if holders else np.eye(4)
    return np.eye(4) if is_in_nodes else turn_and_scale(placement, scale), float(placement[2, 3])
