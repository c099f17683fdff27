"""Finds the meshes that make up each character, and tells when the artist has edited them."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import LayerCollection, Object

from ...core.digest import digest
from ...core.finishing.wince import wince_shape_keys
from ...core.math.vectors import diameter
from ..blender.clock import first_frame
from ..blender.compat import drivers_of, played_fcurves
from ..blender.generated import role
from ..blender.meshes import cages_of, holding_bone, is_skinned, mesh_points
from ..data import is_owner
from ..effects.hiding import is_hidden

# The modifiers that change a mesh's shape at rest, each with the settings that say how much.
RESHAPING_MODIFIERS = {
    "MIRROR": (),
    "ARRAY": ("count",),
    "SOLIDIFY": ("thickness", "offset"),
    "DISPLACE": ("strength", "mid_level"),
    "SUBSURF": (),
    "MULTIRES": (),
    "MASK": ("vertex_group", "invert_vertex_group"),
    "SKIN": (),
    "SCREW": (),
    "NODES": (),
}
WEIGHT_SAMPLES = 400  # vertices of each mesh. Weights have no `foreach_get`, and are read after every edit.
SCRAPS = 0.5  # Visible meshes that span less than this share of the hidden ones are not the body.


def skin_meshes(armatures: Iterable[Object]) -> dict[Object, list[Object]]:
    """Return the meshes that each armature deforms or carries, and that a render shows.

    If those are only scraps, such as the eyes, then the hidden meshes that it deforms are its body.
    """
    found: dict[Object, list[Object]] = {armature: [] for armature in armatures}
    for item in bpy.data.objects:
        if item.type == "MESH" and not role(item):
            for armature in _movers(item) & found.keys():
                is_own = is_deformed(item, armature) or wearing_bone(item, armature)
                if is_own and item.users_scene:
                    found[armature].append(item)
    rendered = {
        each
        for scene in bpy.data.scenes
        for layer in scene.view_layers
        for each in _rendered_collections(layer.layer_collection)
    }
    return {armature: _body_among(armature, meshes, rendered) for armature, meshes in found.items()}


def wearing_bone(item: Object, armature: Object) -> str | None:
    """Like `holding_bone`, but what belongs to a rider is no part of his mount."""
    if (bone := holding_bone(item, armature)) is None:
        return None
    others = (each for each in _movers(item) - {armature} if is_owner(each) and each.pose)
    return None if any(holding_bone(each, armature) is not None for each in others) else bone


def skinned_cage(item: Object, armature: Object) -> Object | None:
    return next((cage for cage in cages_of(item) if is_skinned(cage, armature)), None)


def is_deformed(item: Object, armature: Object) -> bool:
    return is_skinned(item, armature) or skinned_cage(item, armature) is not None


def _lineage(item: Any) -> list[Any]:
    """The object and its parents, as far as the first that is parented to an armature."""
    return [item, *_lineage(item.parent)] if item.parent and item.parent.type != "ARMATURE" else [item]


def _movers(item: Any) -> set[Any]:
    found = {getattr(each, "object", None) for mesh in (item, *cages_of(item)) for each in mesh.modifiers}
    while item:
        found.update([item.parent], (getattr(each, "target", None) for each in item.constraints))
        item = item.parent
    return found


def _rendered_collections(layer: LayerCollection) -> Iterator[Any]:
    if not (layer.exclude or layer.collection.hide_render):
        yield layer.collection
        for child in layer.children:
            yield from _rendered_collections(child)


def _is_shown(item: Any, rendered: set[Any]) -> bool:
    """Keyed visibility counts as it is on the first frame, wherever the playhead is."""
    keys = next((each for each in played_fcurves(item) if each.data_path == "hide_render"), None)
    is_off = keys.evaluate(first_frame(item.users_scene[0])) >= 0.5 if keys else is_hidden(item)
    is_collider = item.rigid_body and item.display_type in ("WIRE", "BOUNDS")
    return bool(item.visible_camera and not (is_off or is_collider) and rendered & {*item.users_collection})


def _body_among(armature: Object, meshes: list[Object], rendered: set[Any]) -> list[Object]:
    widgets = {bone.custom_shape for bone in (armature.pose.bones if armature.pose else ())}
    meshes = [item for item in meshes if item not in widgets]
    shown = [item for item in meshes if _is_shown(item, rendered)]
    hidden = [item for item in meshes if item not in shown and is_deformed(item, armature)]
    if not hidden or _span(armature, shown) >= SCRAPS * _span(armature, hidden):
        return shown
    cages = {cage for item in meshes for cage in cages_of(item)}
    return [item for item in meshes if item in shown or (item in hidden and item not in cages)]


def _span(armature: Any, meshes: list[Object]) -> float:
    """How far apart the bones lie that move these meshes."""
    sources = [each for item in meshes for each in (item, *cages_of(item))]
    names = {name for item in sources for _, name, _ in _sampled_weights(item, armature)}
    names |= {holding_bone(item, armature) or "" for item in meshes}
    bones = armature.data.bones
    heads = [bones[name].head_local for name in sorted(names) if name in bones]
    return diameter(np.array(heads)) if heads else 0.0


def _sampled_weights(item: Any, armature: Any) -> list[tuple[int, str, float]]:
    names = {group.index: group.name for group in item.vertex_groups if group.name in armature.data.bones}
    vertices = item.data.vertices
    return sorted(
        (index, names[each.group], each.weight)
        for index in range(0, len(vertices) if names else 0, len(vertices) // WEIGHT_SAMPLES + 1)
        for each in vertices[index].groups
        if each.weight and each.group in names
    )


def skin_fingerprint(armature: Object, meshes: Iterable[Object], ignore: Collection[str]) -> str:
    """Return a hash of the meshes' shapes, places and weights. Nothing that is animated counts."""
    parts = []
    for item in meshes:
        lineage = _lineage(item)
        is_still = not any(map(_is_animated, lineage))
        if (is_still or is_deformed(item, armature)) and not any(each.name in ignore for each in lineage):
            mesh: Any = item.data
            shape = [mesh_points(mesh), repr(_sampled_weights(item, armature)), _still_shape_keys(mesh)]
            parts.append(digest([*shape, _placement(lineage) if is_still else None]))
    return digest(sorted(parts))


def _is_animated(item: Any) -> bool:
    return any(not each.data_path.startswith("hide_") for each in (*played_fcurves(item), *drivers_of(item)))


def _placement(lineage: list[Any]) -> list[Any]:
    modifiers = [
        [each.type, *(getattr(each, name) for name in RESHAPING_MODIFIERS[each.type])]
        for each in lineage[0].modifiers
        if each.show_viewport and each.type in RESHAPING_MODIFIERS
    ]
    matrices = np.array([each.matrix_parent_inverse @ each.matrix_basis for each in lineage])
    return [matrices.round(4) + 0.0, lineage[-1].parent_bone, repr(modifiers)]


def _still_shape_keys(mesh: Any) -> list[Any]:
    keys = mesh.shape_keys
    if not keys:
        return []
    animated = {each.data_path for each in (*played_fcurves(keys), *drivers_of(keys))}
    facial = wince_shape_keys(keys.key_blocks.keys())  # A death may key these.
    found = []
    for block in keys.key_blocks[1:]:
        if block.value and not (
            block.mute or block.name in facial or block.path_from_id("value") in animated
        ):
            points = np.empty(3 * len(block.data), np.float32)
            block.data.foreach_get("co", points)
            found.append(block.value * points)
    return found
