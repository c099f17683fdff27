"""Lets a baked armature's own action and unkeyed pose follow its bones when they are renamed.

Blender renames a bone only in the actions that its armature holds. So the action waits on a muted NLA track.
"""

import math
from typing import Any

from bpy.types import Action, Object

from ..blender.compat import HAS_SLOTS
from ..blender.generated import BAKED_AS, built
from .bake_edits import bake_record

STASH = "Deadweight Stash"


def stashes(item: Object) -> list[Any]:
    tracks = item.animation_data.nla_tracks if item.animation_data else ()
    return [track for track in tracks if track.name.startswith(STASH)]


def hold_source(item: Object) -> None:
    """Stash the action that the bake stands in for, and note the bones' names, unless that is done."""
    if (
        item.type != "ARMATURE" or item.library or item.override_library
    ):  # Their bones cannot be renamed here.
        return
    before, source, animation = bake_record(item), built(item).source, item.animation_data
    if source and animation and not ("strips" in before or stashes(item) or animation.use_tweak_mode):
        first, last = math.floor(source.frame_range[0]), math.ceil(source.frame_range[1])
        track = add_track(item, STASH)
        add_strip(track, source, first, max(last, first + 1), before["slot"])
        track.mute = track.lock = True
    if not any(getattr(bone, BAKED_AS) for bone in item.pose.bones):
        for bone in item.pose.bones:
            setattr(bone, BAKED_AS, bone.name)


def unstash(item: Object) -> Action | None:
    """Return the stashed action. In a duplicate of the object it may be a copy of the original's."""
    found = None
    for track in stashes(item):
        if len(track.strips) <= 1:
            found = track.strips[0].action if track.strips else None
            item.animation_data.nla_tracks.remove(track)
    return found


def let_go_of_source(item: Object) -> None:
    built(item).source = unstash(item) or built(item).source
    for bone in item.pose.bones if item.pose else ():
        bone.property_unset(BAKED_AS)


def add_track(item: Object, name: str) -> Any:
    tracks = item.animation_data.nla_tracks
    track = tracks.new(prev=tracks[-1] if tracks else None)
    track.name = name
    return track


def add_strip(track: Any, action: Action, first: int, last: int, slot: str = "") -> Any:
    """Add a strip that plays these frames of the action on the same frames of the scene."""
    strip = track.strips.new(action.name, first, action)
    strip.use_sync_length = False
    if HAS_SLOTS and (slots := list(strip.action_suitable_slots)):
        strip.action_slot = next((each for each in slots if each.identifier == slot), slots[0])
    strip.action_frame_end = max(last, strip.action_frame_end)
    strip.action_frame_start, strip.action_frame_end = first, last
    return strip
