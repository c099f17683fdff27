"""Lays a bake in the NLA above an object's own animation, and takes it out again."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import bpy
from bpy.types import Action, Object

from ...core.errors import InputError
from ..compat import HAS_SLOTS, assign_action, fcurves, new_action, played_fcurves
from ..keys import write_curve
from ..strings import resolved

SOURCE, POSE, BAKE = "Deadweight Source", "Deadweight Pose", "Deadweight Bake"
UNKEYED = "deadweight_unkeyed"  # marks the action on the pose track


def check(item: Object) -> None:
    animation = item.animation_data
    if (
        animation
        and animation.nla_tracks
        and (not animation.use_nla or any(t.is_solo for t in animation.nla_tracks))
    ):
        raise InputError(
            f"{item.name!r} has its NLA turned off, or a solo track, so a strip would not play. "
            "Turn all of its NLA on, or bake to an action."
        )


def stack(
    item: Object,
    bake: Action,
    spans: Sequence[Sequence[int]],
    source: Action | None,
    slot: str,
    blending: Mapping[str, Any],
) -> None:
    """Leaves no active action, so that the next keys start a layer that combines with the bake."""
    animation: Any = item.animation_data
    assign_action(item, source, slot)
    pose = _unkeyed_pose(item, bake)
    animation.action, animation.use_nla, animation.action_blend_type = None, True, "COMBINE"
    first, last = bake.frame_range[:]
    if source:
        # An active action goes on beyond its keys, as a looped one does. A strip would stop there.
        scenes, own = item.users_scene, source.frame_range
        start = min(own[0], first, *(each.frame_start for each in scenes))
        end = max(own[1], last, *(each.frame_end + 1 for each in scenes))
        strip = _add_strip(_add_track(item, SOURCE), source, math.floor(start), math.ceil(end), slot)
        strip.blend_type, strip.extrapolation = blending["action_blend_type"], "HOLD"
        if blending["action_influence"] != 1:
            strip.influence = blending["action_influence"]
            strip.use_animated_influence = True
    if pose:
        _add_strip(_add_track(item, POSE), pose, round(first), round(first) + 1).extrapolation = "HOLD"
    track = _add_track(item, BAKE)
    for start, end in spans:
        strip = _add_strip(track, bake, start, end)
        lasts = any(end > each.frame_end for each in item.users_scene)
        strip.extrapolation = "HOLD_FORWARD" if lasts else "NOTHING"


def _unkeyed_pose(item: Object, bake: Action) -> Action | None:
    """Outside its strips, the NLA resets what only the bake keys. This action holds the artist's values."""
    animated = {(curve.data_path, curve.array_index) for curve in played_fcurves(item) if not curve.mute}
    held = []
    for curve in fcurves(bake):
        path, index = curve.data_path, curve.array_index
        if (path, index) not in animated and (value := resolved(item, path)) is not None:
            value = value[index] if hasattr(value, "__len__") else value
            is_one = path.endswith("scale") or (path.endswith("quaternion") and index == 0)
            if value != is_one:
                held.append((path, index, float(value)))
    if not held:
        return None
    action = new_action(f"{item.name} Unkeyed Pose", item)
    action[UNKEYED] = True
    for path, index, value in held:
        write_curve(action, path, index, [bake.frame_range[0]], [value])
    return action


def _add_track(item: Object, name: str) -> Any:
    tracks = item.animation_data.nla_tracks
    track = tracks.new(prev=tracks[-1] if tracks else None)
    track.name = name
    return track


def _add_strip(track: Any, action: Action, first: int, last: int, slot: str = "") -> Any:
    """Plays those frames of the action on the same frames of the scene."""
    strip = track.strips.new(action.name, first, action)
    strip.use_sync_length = False
    if HAS_SLOTS and (slots := list(strip.action_suitable_slots)):
        strip.action_slot = next((each for each in slots if each.identifier == slot), slots[0])
    strip.action_frame_end = max(last, strip.action_frame_end)
    strip.action_frame_start, strip.action_frame_end = first, last
    return strip


def unstack(item: Object, bake: Action | None) -> None:
    """What the artist has layered on the bake stays in the file, but no longer plays."""
    animation: Any = item.animation_data
    if animation.action and animation.action != bake:
        animation.action.use_fake_user = True
    animation.action = None
    above = False
    for track in list(animation.nla_tracks):
        actions = [strip.action for strip in track.strips]
        poses = [action for action in actions if action and action.get(UNKEYED)]
        ours = [strip for strip in track.strips if strip.action in (bake, *poses) and strip.action]
        if track.name.startswith(SOURCE):
            ours = list(track.strips)[:1]
        elif above and not ours:
            track.mute = True
        above |= bake is not None and bake in actions
        for strip in ours:
            track.strips.remove(strip)
        if not track.strips and (ours or track.name.startswith((POSE, BAKE))):
            animation.nla_tracks.remove(track)
        bpy.data.batch_remove([action for action in poses if not action.users])
