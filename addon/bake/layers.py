"""Lays a bake in the NLA above an object's own animation, and takes it out again."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import bpy
from bpy.types import Action, Object

from ...core.errors import InputError
from ..animation.bake_edits import UNKEYED, bake_record, is_bake_of, is_edited_pose
from ..animation.keys import Interpolation, fingerprint, write_curve
from ..animation.proxy_constraints import resolved
from ..animation.stash import add_strip, add_track, stashes
from ..blender.clock import first_frame, last_frame
from ..blender.compat import assign_action, fcurves, new_action, played_fcurves

SOURCE, POSE, BAKE = "Deadweight Source", "Deadweight Pose", "Deadweight Bake"


def check(item: Object) -> None:
    animation = item.animation_data
    if (
        animation
        and len(animation.nla_tracks) > len(stashes(item))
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
    driven: Collection[tuple[str, int]],
) -> None:
    """Put the source action and the bake on NLA tracks.

    No action is left active, so the artist's next keys start a layer that combines with the bake.
    """
    animation: Any = item.animation_data
    assign_action(item, source, slot)
    pose = _unkeyed_pose(item, bake, driven)
    animation.action, animation.use_nla, animation.action_blend_type = None, True, "COMBINE"
    first, last = bake.frame_range[:]
    if source:
        # An active action continues past its last key, for example when it loops. A strip would stop there.
        scenes, own = item.users_scene, source.frame_range
        start = min(own[0], first, *(first_frame(each) for each in scenes))
        end = max(own[1], last, *(last_frame(each) + 1 for each in scenes))
        strip = add_strip(add_track(item, SOURCE), source, math.floor(start), math.ceil(end), slot)
        strip.blend_type, strip.extrapolation = blending["action_blend_type"], "HOLD"
        if blending["action_influence"] != 1:
            strip.influence = blending["action_influence"]
            strip.use_animated_influence = True
    if pose:
        end = math.ceil(last) if driven else round(first) + 1
        add_strip(add_track(item, POSE), pose, round(first), end).extrapolation = "HOLD"
    track = add_track(item, BAKE)
    for start, end in spans:
        strip = add_strip(track, bake, start, end)
        lasts = any(end > last_frame(each) for each in item.users_scene)
        strip.extrapolation = "HOLD_FORWARD" if lasts else "NOTHING"


def _unkeyed_pose(item: Object, bake: Action, driven: Collection[tuple[str, int]]) -> Action | None:
    """An action with the artist's unkeyed values, and with the values of the drivers that the bake mutes.

    Outside the bake's strips, the NLA would reset those channels to their defaults.
    """
    animated = {(curve.data_path, curve.array_index) for curve in played_fcurves(item) if not curve.mute}
    held: list[tuple[str, int, list[float], list[float], list[int]]] = []
    for curve in fcurves(bake):
        path, index = curve.data_path, curve.array_index
        if (path, index) in driven:
            keys = list(curve.keyframe_points)
            how = [int(Interpolation[key.interpolation]) for key in keys]
            held.append((path, index, [key.co.x for key in keys], [key.co.y for key in keys], how))
        elif (path, index) not in animated and (value := resolved(item, path)) is not None:
            value = value[index] if hasattr(value, "__len__") else value
            is_one = path.endswith("scale") or (path.endswith("quaternion") and index == 0)
            if value != is_one:
                held.append((path, index, [bake.frame_range[0]], [float(value)], [Interpolation.LINEAR]))
    if not held:
        return None
    action = new_action(f"{item.name} Unkeyed Pose", item)
    for path, index, frames, values, how in held:
        write_curve(action, path, index, frames, values, interpolation=how)
    action[UNKEYED] = fingerprint(action)
    return action


def unstack(item: Object) -> None:
    """Take the bake out of the NLA. The layers that the artist added above it are kept, but muted."""
    animation: Any = item.animation_data
    if animation.action:
        animation.action.use_fake_user = True
    animation.action = None
    is_stacked, above = "strips" in bake_record(item), False
    for track in list(animation.nla_tracks):
        bakes = [strip for strip in track.strips if is_bake_of(item, strip.action)]
        above |= bool(bakes)
        if not (is_stacked and track.name.startswith((SOURCE, POSE, BAKE))):
            track.mute |= above
            continue
        poses = [strip for strip in track.strips if strip.action and strip.action.get(UNKEYED)]
        unedited = {strip.action for strip in poses if not is_edited_pose(strip.action)}
        for strip in list(track.strips)[:1] if track.name.startswith(SOURCE) else [*bakes, *poses]:
            track.strips.remove(strip)
        if track.strips:
            track.mute |= above
        else:
            animation.nla_tracks.remove(track)
        bpy.data.batch_remove([action for action in unedited if not action.users])
