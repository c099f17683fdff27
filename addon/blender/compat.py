"""Hides the differences between Blender versions."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

import bpy
from bpy.types import Action, FCurve, Material, Object

HAS_SLOTS = bpy.app.version >= (4, 4, 0)  # in actions, which from 5.0 have no `fcurves` of their own
OVERRIDES_WHOLE_GROUPS = bpy.app.version >= (5, 0, 0)  # see `data.overrides`
RELATIVE_PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()


def assign_action(owner: Any, action: Action | None, slot: str = "") -> None:
    """Make `action` the owner's active action, using the given slot or else the first suitable one."""
    animation = owner.animation_data or owner.animation_data_create()
    animation.action = action
    if HAS_SLOTS and action is not None:
        suitable = list(animation.action_suitable_slots)
        named = [candidate for candidate in suitable if candidate.identifier == slot]
        if named or (suitable and animation.action_slot is None):
            animation.action_slot = (named or suitable)[0]


def assigned_slot(owner: Any) -> str:
    """The identifier of the owner's action slot, to give back to `assign_action`."""
    slot = getattr(owner.animation_data, "action_slot", None)
    return str(slot.identifier) if slot else ""


def new_action(name: str, owner: Any) -> Action:
    """Create an empty action that is ready for F-curves, and assign it to `owner`."""
    action = bpy.data.actions.new(name)
    if HAS_SLOTS:
        slot = action.slots.new(owner.id_type, owner.name)
        strip: Any = action.layers.new("Layer").strips.new(type="KEYFRAME")
        strip.channelbags.new(slot)
    assign_action(owner, action)
    return action


def copy_action(action: Action, owner: Any) -> Action:
    """Copy an action made by `new_action`, and assign the copy to `owner`."""
    copy: Any = action.copy()
    if HAS_SLOTS:
        copy.slots[0].name_display = owner.name
    assign_action(owner, copy, copy.slots[0].identifier if HAS_SLOTS else "")
    return copy


def drivers_of(owner: Any) -> list[FCurve]:
    return list(owner.animation_data.drivers) if owner.animation_data else []


def _channelbags(action: Action) -> Iterator[Any]:
    for layer in action.layers:
        strip: Any
        for strip in layer.strips:
            yield from strip.channelbags


def fcurves(action: Action) -> list[FCurve]:
    """Every F-curve of the action, in all of its slots."""
    if HAS_SLOTS:
        return [curve for bag in _channelbags(action) for curve in bag.fcurves]
    return list(action.fcurves)


def _slot_fcurves(player: Any) -> list[FCurve]:
    """The F-curves that an NLA strip, or an owner's animation data, plays from its action."""
    if not HAS_SLOTS:
        return list(player.action.fcurves)
    bags = (bag for bag in _channelbags(player.action) if bag.slot == player.action_slot)
    return [curve for bag in bags for curve in bag.fcurves]


def active_fcurves(owner: Any) -> list[FCurve]:
    """The F-curves of the owner's active action that animate this owner."""
    animation = owner.animation_data
    return _slot_fcurves(animation) if animation and animation.action else []


def played_fcurves(owner: Any) -> list[FCurve]:
    """The F-curves that the owner's NLA strips play, and then those of its active action."""
    animation = owner.animation_data
    tracks = list(animation.nla_tracks) if animation and animation.use_nla else []
    tracks = [track for track in tracks if track.is_solo] or [track for track in tracks if not track.mute]
    played = _action_strips(strip for track in tracks for strip in track.strips if not strip.mute)
    return [*(curve for strip in played for curve in _slot_fcurves(strip)), *active_fcurves(owner)]


def _action_strips(nla_strips: Iterable[Any]) -> Iterator[Any]:
    for strip in nla_strips:
        yield from [strip] if strip.action else _action_strips(strip.strips)


def slot_for(owner: Any, action: Action) -> str:
    """The identifier of the action's slot that the owner already uses, or else of the one named after it."""
    animation = owner.animation_data
    tracks = animation.nla_tracks if animation else ()
    for player in (animation, *_action_strips(strip for track in tracks for strip in track.strips)):
        if player and player.action == action and (slot := getattr(player, "action_slot", None)):
            return str(slot.identifier)
    return f"OB{owner.name}"


def remove_fcurves(action: Action, paths: Container[str]) -> None:
    for holder in _channelbags(action) if HAS_SLOTS else [action]:
        for curve in [each for each in holder.fcurves if each.data_path in paths]:
            holder.fcurves.remove(curve)


def clear_fcurves(action: Action) -> None:
    for holder in _channelbags(action) if HAS_SLOTS else [action]:
        holder.fcurves.clear()


def new_fcurve(action: Action, path: str, index: int = 0, group: str = "") -> FCurve:
    """Add an F-curve to an action made by `new_action`."""
    if not HAS_SLOTS:
        return action.fcurves.new(path, index=index, action_group=group)
    bag = next(_channelbags(action))
    curve: FCurve = bag.fcurves.new(path, index=index)
    if group:
        curve.group = bag.groups.get(group) or bag.groups.new(group)
    return curve


def strips(editor: Any) -> Any:
    """A sequence editor's strips, which were its `sequences` until 4.4."""
    return editor.strips if hasattr(editor, "strips") else editor.sequences


def strip_span(strip: Any) -> tuple[int, int]:
    if hasattr(strip, "left_handle"):
        return strip.left_handle, strip.right_handle
    return strip.frame_final_start, strip.frame_final_end


def output_video(image_settings: Any) -> None:
    if hasattr(image_settings, "media_type"):
        image_settings.media_type = "VIDEO"
    image_settings.file_format = "FFMPEG"


def new_material(name: str, colour: Sequence[float], *, roughness: float = 0.4) -> Material:
    """Create a material. Its node colour is set too, because from 5.0 new materials render with nodes."""
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = colour, roughness
    for node in material.node_tree.nodes if material.node_tree else ():
        if node.type == "BSDF_PRINCIPLED":
            node.inputs["Base Color"].default_value = colour
    return material


def is_bone_selected(armature: Object, name: str) -> bool:
    """Return whether the bone is selected. Selection moved from bones to pose bones in 5.0."""
    posed: Any = armature.pose.bones[name]
    return bool(posed.select if hasattr(posed, "select") else posed.bone.select)


def select_bone(armature: Object, name: str, *, selected: bool) -> None:
    posed: Any = armature.pose.bones[name]
    (posed if hasattr(posed, "select") else posed.bone).select = selected
