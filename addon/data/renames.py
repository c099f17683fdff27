"""Events name their hitbox in text, which Blender does not rename along with the bone."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..blender import undo
from .groups import hitbox_data, scene_data
from .objects import owners
from .versions import has_data, is_newer


def _hits_on(armature: Object) -> Iterator[Any]:
    for scene in bpy.data.scenes:
        if has_data(scene) and not is_newer(scene) and not scene.library:
            for event in scene_data(scene).events:
                if event.type and event.target == armature and getattr(event.details, "hitbox", ""):
                    yield event.details


def follow_renamed_bones(scene: Scene) -> None:
    """Update the events whose bones were renamed, and record the current names for the next check."""
    for armature in owners(scene).values():
        if armature.type != "ARMATURE" or armature.library:
            continue
        hits = list(_hits_on(armature))
        marked = {bone.name: hitbox_data(bone) for bone in armature.pose.bones if has_data(bone)}
        # A duplicated bone carries its original's note, and a body part keeps its name whatever the bone's.
        taken = {name for name, each in marked.items() if each.known_as == name}
        taken |= {each.part for each in marked.values() if each.enabled}
        renamed = {each.known_as: name for name, each in marked.items() if each.known_as not in taken}
        for hit in hits:
            if renamed.get(hit.hitbox, hit.hitbox) != hit.hitbox:
                undo.assign(hit, "hitbox", renamed[hit.hitbox])
        named = {hit.hitbox for hit in hits}
        for bone in armature.pose.bones:
            if (bone.name in marked or bone.name in named) and hitbox_data(bone).known_as != bone.name:
                hitbox_data(bone).known_as = bone.name
