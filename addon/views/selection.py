"""Finds the character or prop that the artist's selection refers to."""

from collections.abc import Iterator
from typing import Any, cast

from bpy.types import Context, Object, PoseBone, Scene, ViewLayer

from ...core.model.declare import Form, Refers
from .. import data
from ..blender.compat import is_bone_selected
from ..blender.generated import Role, role
from ..blender.meshes import deforming_armature
from ..data.events import stored_events

STANDS_FOR = "deadweight_stands_for"  # on the copies of a character and its skins that are posed in its place
MARKER = "deadweight_marker"  # the custom property of each such object


def subject_of(item: Object | None) -> Object | None:
    """Return the character, prop or armature that an object belongs to, or else the object itself.

    The marker of a mark or a grab belongs to the character that it directs.
    """
    if item is not None and item.get(STANDS_FOR):
        return cast(Object, item[STANDS_FOR])
    if item is None or data.is_owner(item) or item.type == "ARMATURE":
        return item
    if is_marker(item):
        users = (directed_by(scene, item) for scene in item.users_scene)
        return next(filter(None, users), item)
    if armature := deforming_armature(item):
        return armature
    above = item.parent
    while above is not None:
        if data.is_owner(above) or above.type == "ARMATURE":
            return above
        above = above.parent
    # Importers often put a character under an empty, and select that.
    below = [each for each in item.children_recursive if each.type == "ARMATURE"] if not item.data else []
    return below[0] if len(below) == 1 else item


def stand_in_of(scene: Scene, character: Object | None) -> Object | None:
    found = (item for item in scene.objects if item.type == "ARMATURE" and item.get(STANDS_FOR) == character)
    return next(found, None) if character else None


def subject(context: Context) -> Object | None:
    """Return the object that the panels should show.

    This is usually the active one. But an importer may select a character and leave another object, or none,
    active.
    """
    active = context.view_layer.objects.active
    found = subject_of(active)
    if found is not None and (_matters(found) or active.select_get()):
        return found
    return next(filter(_matters, selected_subjects(context)), found)


def _matters(item: Object) -> bool:
    return item.type == "ARMATURE" or data.is_owner(item)


def selected_subjects(context: Context) -> list[Object]:
    found = (subject_of(item) for item in context.view_layer.objects.selected)
    return list(dict.fromkeys(item for item in found if item is not None))


def owner(context: Context) -> Object | None:
    """The active character or prop."""
    found = subject(context)
    return found if data.is_owner(found) else None


def armature(context: Context) -> Object | None:
    """The active armature, whether or not it is a character yet."""
    found = subject(context)
    return found if found is not None and found.type == "ARMATURE" else None


def armatures(context: Context) -> list[Object]:
    """The active armature, then the other selected ones."""
    found = [armature(context), *selected_subjects(context)]
    return list(dict.fromkeys(item for item in found if item is not None and item.type == "ARMATURE"))


def character(context: Context) -> Object | None:
    found = armature(context)
    return found if data.is_owner(found) else None


def is_visible(item: Object, viewport: Any = None) -> bool:
    """Return whether the object or any of its children is visible.

    Artists often hide an armature and show only its skin.
    """
    return item.visible_get(viewport=viewport) or any(
        child.visible_get(viewport=viewport) for child in item.children if not role(child)
    )


def select_alone(view_layer: ViewLayer, item: Object) -> None:
    """Select only this object. In Pose Mode the selection stays, so that the mode does."""
    active = view_layer.objects.active
    view_layer.update()
    if (active and active.mode != "OBJECT") or item.name not in view_layer.objects:
        return
    for other in list(view_layer.objects.selected):
        other.select_set(False, view_layer=view_layer)
    item.select_set(True, view_layer=view_layer)
    view_layer.objects.active = item


def selected_bones(item: Object) -> list[str]:
    if item.mode == "EDIT":
        return [bone.name for bone in item.data.edit_bones if bone.select]
    return [bone.name for bone in item.pose.bones if is_bone_selected(item, bone.name)]


def active_bone(context: Context, item: Object) -> PoseBone | None:
    """The armature's active bone, or the bone of the ragdoll body that is the active object."""
    active = context.view_layer.objects.active
    if role(active) == Role.BODY and active.parent == item:
        return item.pose.bones.get(active.parent_bone)
    bone = item.data.edit_bones.active if item.mode == "EDIT" else item.data.bones.active
    return item.pose.bones.get(bone.name) if bone else None


def is_marker(item: Object | None) -> bool:
    return item is not None and bool(item.get(MARKER))


def objects_of(event: data.EventData) -> Iterator[Object]:
    """Yield the objects that the event names, apart from its target."""
    for setting in event.details.settings if event.type else ():
        is_pointer = setting.refers is Refers.OBJECT and setting.form is Form.SINGLE
        if is_pointer and (item := getattr(event.details, setting.name)):
            yield item


def directed_by(scene: Scene, marker: Object) -> Object | None:
    """Return the character whose event uses this marker."""
    users = (event for event in stored_events(scene) if marker in objects_of(event))
    return next((event.target for event in users if event.has_target and event.target), None)
