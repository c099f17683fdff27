"""Finds the meshes that belong in a character's file, and samples how they and its bones move."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.clips.layout import MeshPart
from ...core.clips.motion import AT_REST, Motion, frames_until_rest
from ...core.math.transforms import inverted
from ...core.math.vectors import Array
from ...core.model import Character
from .. import data
from ..animation.sampling import animated_paths, evaluations, world_bones
from ..blender.clock import first_frame, frame_rate
from ..blender.compat import played_fcurves
from ..blender.generated import role
from ..blender.meshes import is_skinned
from ..rig.skins import wearing_bone
from .source import Worlds, imported_name, lineage


def carried_meshes(scene: Scene, armature: Object) -> dict[Object, str]:
    """Return the character's visible meshes, each with the bone that carries it, if one does."""
    widgets = {bone.custom_shape for bone in armature.pose.bones}
    found = {}
    for item in sorted(scene.objects, key=lambda item: item.name_full):
        if item.type != "MESH" or role(item) or item in widgets or _is_hidden(item):
            continue
        bone = wearing_bone(item, armature)
        bone = _holds_at_times(item, armature) if bone is None else bone
        if bone is not None:
            found[item] = bone if bone in armature.pose.bones else ""
    return found


def _holds_at_times(item: Any, armature: Object) -> str | None:
    """Return the bone of a Child Of constraint that is keyed on and off, wherever the playhead is."""
    keyed = animated_paths(item)
    holds = (each for each in item.constraints if each.type == "CHILD_OF" and each.target == armature)
    return next((each.subtarget for each in holds if each.path_from_id("influence") in keyed), None)


def _is_hidden(item: Object) -> bool:
    """A mesh that is hidden for part of the shot counts as visible, wherever the playhead is."""
    return item.hide_render and "hide_render" not in animated_paths(item)


def _dropped(armature: Object, meshes: Iterable[Object]) -> list[Object]:
    owner = data.read_owner(armature) if data.is_owner(armature) else None
    names = data.droppable(armature, owner) if isinstance(owner, Character) else ()
    return [item for item in meshes if item.name in names]


def _shape_values(item: Any, depsgraph: Any) -> dict[str, float]:
    keys = item.data.shape_keys
    blocks = keys.evaluated_get(depsgraph).key_blocks[1:] if keys else ()
    return {block.name: 0.0 if block.mute else block.value for block in blocks}


def animated_shapes(item: Any) -> list[str]:
    keys = item.data.shape_keys
    if not (keys and keys.animation_data):
        return []
    paths = {curve.data_path for curve in (*played_fcurves(keys), *keys.animation_data.drivers)}
    return [block.name for block in keys.key_blocks[1:] if block.path_from_id("value") in paths]


def read_parts(
    scene: Scene, armature: Object, meshes: dict[Object, str]
) -> tuple[Worlds, Array, list[MeshPart]]:
    """Read where the armature, its bones and these meshes are on the first frame of the shot."""
    dropped, parts = _dropped(armature, meshes), []
    for depsgraph in evaluations(scene, [armature, *meshes], [first_frame(scene)]):
        worlds = {
            item: np.array(item.evaluated_get(depsgraph).matrix_world)
            for item in (*lineage(armature), *meshes)
        }
        bones = world_bones(armature.evaluated_get(depsgraph))
        for item, bone in meshes.items():
            holder = bones[armature.pose.bones.find(bone)] if bone else worlds[armature]
            carriers = [each.name_full for each in lineage(item.parent) if each in dropped]
            part = MeshPart(
                name=item.name_full,
                title=imported_name(item),
                bone=bone,
                matrix=inverted(holder) @ worlds[item],
                is_skinned=not bone and is_skinned(item, armature),
                is_plain=all(each.type == "ARMATURE" for each in item.modifiers),
                rides_on=carriers[-1] if carriers else "",
                shapes=_shape_values(item, depsgraph),
            )
            parts.append(part)
    return worlds, bones, parts


def _may_come_loose(item: Object, armature: Object) -> bool:
    chain = lineage(item)
    chain = chain[: chain.index(armature)] if armature in chain else chain
    return not is_skinned(item, armature) and any(each.constraints or each.animation_data for each in chain)


def has_attachments(scene: Scene, armature: Object) -> bool:
    """Tell whether anything but the bones may move: a prop or a shape key."""
    meshes = carried_meshes(scene, armature)
    moving = (_may_come_loose(item, armature) or animated_shapes(item) for item in meshes)
    return bool(_dropped(armature, meshes)) or any(moving)


def sample_motion(scene: Scene, armature: Object, name: str, frames: range, *, trim: bool) -> Motion:
    """Sample what the scene plays: the bones, the props that come loose, and the animated shape keys."""
    meshes = carried_meshes(scene, armature)
    dropped = _dropped(armature, meshes)
    loose = [item for item in meshes if item in dropped or _may_come_loose(item, armature)]
    shaped = {item: keys for item in meshes if (keys := animated_shapes(item))}
    bones, holders = [], []
    matrices: dict[Object, list[Any]] = {item: [] for item in loose}
    values: dict[Object, list[dict[str, float]]] = {item: [] for item in shaped}
    # A prop's place in its hand is read on the shot's first frame, so that frame is sampled to compare with.
    for depsgraph in evaluations(
        scene, dict.fromkeys([armature, *loose, *shaped]), [first_frame(scene), *frames]
    ):
        posed = armature.evaluated_get(depsgraph)
        bones.append(world_bones(posed))
        holders.append(np.array(posed.matrix_world))
        for item in loose:
            matrices[item].append(np.array(item.evaluated_get(depsgraph).matrix_world))
        for item in shaped:
            values[item].append(_shape_values(item, depsgraph))
    poses: Array = np.array(bones)
    props = {}
    for item in loose:
        bone: int = armature.pose.bones.find(meshes[item])
        holder = poses[:, bone] if meshes[item] else np.array(holders)
        # A prop that can be dropped is keyed in every clip, or else it would stay where the last one left it.
        if item in dropped or _slips(np.array(matrices[item]), holder):
            props[item.name_full] = np.array(matrices[item][1:])
    shapes = {
        item.name_full: {key: np.array([row[key] for row in values[item][1:]]) for key in keys}
        for item, keys in shaped.items()
    }
    motion = Motion(name, frame_rate(scene), poses[1:], props, shapes)
    return motion.until_rest() if trim else motion


def with_attachments_sampled(scene: Scene, armature: Object, motion: Motion, frames: range) -> Motion:
    """Add the scene's props and shape keys to a motion that begins on the first of these frames.

    If a prop comes to rest later than the bones, they hold their last pose until then.
    """
    sampled = sample_motion(scene, armature, motion.name, frames, trim=False)
    count = max([len(motion.bones), *(frames_until_rest(each[:, None]) for each in sampled.props.values())])
    bones = motion.bones[np.minimum(np.arange(count), len(motion.bones) - 1)]
    return replace(sampled.take(range(count)), bones=bones)


def _slips(prop: Array, holder: Array) -> bool:
    return bool(np.abs(holder @ inverted(holder[0]) @ prop[0] - prop).max() > AT_REST)
