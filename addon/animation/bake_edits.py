"""Detects whether the artist has edited a bake, by changing its keys or by layering animation on it."""

import json
from typing import Any

from bpy.types import Action, Object

from ..blender.compat import active_fcurves
from ..blender.generated import built, is_baked
from .keys import fingerprint

MARK = "deadweight_bake"  # on a bake: its first name, which a duplicate of the action inherits
UNKEYED = "deadweight_unkeyed"  # on the action of an NLA bake's pose track: its fingerprint

_PLAIN_STRIP = {
    "scale": 1,
    "repeat": 1,
    "blend_type": "REPLACE",
    "blend_in": 0,
    "blend_out": 0,
    "mute": False,
    "use_reverse": False,
    "use_animated_influence": False,
    "use_animated_time": False,
}


def bake_record(item: Object) -> dict[str, Any]:
    """What was stored on a baked object when it was baked."""
    return dict(json.loads(built(item).before_bake))


def is_bake_of(item: Object, action: Action | None) -> bool:
    """Whether the action is the object's bake or a duplicate of it."""
    record = built(item)
    if action is None or action == record.source:
        return False
    if action == record.baked:
        return True
    return bool((mark := bake_record(item).get("mark")) and action.get(MARK) == mark)


def _strips(item: Object) -> list[Any]:
    tracks = item.animation_data.nla_tracks if item.animation_data else ()
    return [strip for track in tracks if not track.mute for strip in track.strips]


def bake_strips(item: Object) -> list[Any]:
    """The NLA strips that play the object's bake."""
    return [strip for strip in _strips(item) if is_bake_of(item, strip.action)]


def played_bakes(item: Object) -> list[Action]:
    """The bake, or duplicates of it, that the object plays. Empty if it plays some other action."""
    if not is_baked(item) or item.animation_data is None:
        return []
    actions = [item.animation_data.action, *(strip.action for strip in _strips(item))]
    return [action for action in dict.fromkeys(actions) if action and is_bake_of(item, action)]


def is_edited(item: Object) -> bool:
    """Whether the object plays a bake that is known to be edited."""
    actions = played_bakes(item)
    if not actions:
        return False
    written = bake_record(item).get("fingerprint")
    return _is_layered(item) or bool(written and any(fingerprint(each) != written for each in actions))


def _is_layered(item: Object) -> bool:
    """Whether the bake is in the NLA, and its strips have been changed or have animation above them."""
    ours, strips = bake_strips(item), _strips(item)
    if not ours:
        return False
    if active_fcurves(item) or any(strip not in ours for strip in strips[strips.index(ours[0]) :]):
        return True
    spans = [[round(strip.frame_start), round(strip.frame_end)] for strip in ours]
    return (
        spans != bake_record(item).get("strips", spans)
        or not all(map(_is_plain, ours))
        or any(is_edited_pose(strip.action) for strip in strips if strip.action)
    )


def _is_plain(strip: Any) -> bool:
    return (
        abs(strip.frame_start - strip.action_frame_start) < 1e-3
        and not strip.modifiers
        and all(getattr(strip, name) == value for name, value in _PLAIN_STRIP.items())
    )


def is_edited_pose(action: Action) -> bool:
    written = action.get(UNKEYED)
    return isinstance(written, str) and written != fingerprint(action)
