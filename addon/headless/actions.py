"""Finds the action that a scenario names, and plays it at the time and speed that it asks for."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from bpy.types import Action, FCurve, NlaStrip, Object

from ...core.errors import InputError, suggest
from ...core.model import Character
from ...core.names import matching_name, normalized, unnumbered
from ..animation.keys import repeat_curve
from ..blender import compat


def play_action(armature: Object, name: str, actions: Sequence[Action], companions: Sequence[Object]) -> None:
    """Assign the named action to the armature, and the same clip's other actions to `companions`.

    If several `actions` match the name, the first that moves the armature's bones is used.
    """
    stashed = _stashed(armature)
    action = _find(armature, name, actions, stashed)
    clip = next((track for track, strip in stashed.items() if strip.action == action), None)
    if armature.animation_data:
        armature.animation_data.use_tweak_mode = False
    compat.assign_action(armature, action, _slot(stashed.get(clip or "")))
    for owner in _animated(companions):
        if owner != armature and (strip := _stashed(owner).get(clip or "")):
            compat.assign_action(owner, strip.action, _slot(strip))


def find_action(item: Object, name: str, actions: Sequence[Action]) -> Action:
    """Find an action by the name that a setting of this character or prop gives."""
    return _find(item, name, actions, _stashed(item))


def retime(character: Character, armature: Object, companions: Sequence[Object]) -> None:
    """Apply `loop`, `action_start` and `action_speed` to copies of the active actions."""
    if not character.loop and character.action_start is None and character.action_speed == 1:
        return
    lead = armature.animation_data.action if armature.animation_data else None
    if lead is None:
        raise InputError("is needed for loop, action_start and action_speed. Name the action to play.")
    first, last = lead.curve_frame_range[:]
    start = first if character.action_start is None else character.action_start
    copies: dict[Action, Action] = {}
    for owner in _animated(list(dict.fromkeys([armature, *companions]))):
        source = owner.animation_data.action
        if source is None:
            continue
        if source not in copies:
            copy = copies[source] = source.copy()
            copy.name, copy.use_frame_range = f"{source.name} ({character.name})", False
            for curve in compat.fcurves(copy):
                if character.loop:
                    _loop(curve, first, last, source.name)
                _shift(curve, first, start, character.action_speed)
        compat.assign_action(owner, copies[source], compat.assigned_slot(owner))


def _animated(objects: Sequence[Object]) -> Iterator[Any]:
    for item in objects:
        for owner in (item, getattr(item.data, "shape_keys", None)):
            if owner and owner.animation_data:
                yield owner


def _stashed(owner: Any) -> dict[str, NlaStrip]:
    """The glTF importer keeps each clip in a muted track, under the name that it has in the file."""
    tracks = owner.animation_data.nla_tracks if owner.animation_data else ()
    return {track.name: track.strips[0] for track in tracks if track.mute and len(track.strips) == 1}


def take_names(item: Object) -> dict[Action, str]:
    """What an imported file calls the object's actions, where that is known."""
    strips = _stashed(item).items()
    return {strip.action: track for track, strip in strips if strip.action and not track.startswith("[")}


def _slot(strip: NlaStrip | None) -> str:
    slot = getattr(strip, "action_slot", None)
    return slot.identifier if slot else ""


def _named(name: str, actions: Sequence[Action], stashed: dict[str, NlaStrip]) -> list[Action]:
    """List matches, best first. Importers add numbers to names, and FBX names a take Object|Take|Layer."""
    track, wanted = matching_name(name, stashed), normalized(name)
    names = {action: normalized(action.name) for action in actions}
    return [
        *(action for action in actions if track in stashed and stashed[track].action == action),
        *(action for action in actions if wanted in (names[action], unnumbered(names[action]))),
        *(action for action in actions if f"|{wanted}|" in f"|{unnumbered(names[action])}|"),
    ]


def _find(armature: Object, name: str, actions: Sequence[Action], stashed: dict[str, NlaStrip]) -> Action:
    named = _named(name, actions, stashed)
    if not named:
        known = [take_names(armature).get(action, action.name) for action in actions]
        fix = suggest(name, known) if known else "It has no actions; leave the key out."
        raise InputError(f"there is no action {name!r}. {fix}")
    for action in named:
        if moves_bones(action, armature):
            return action
    if any(curve.data_path.startswith("pose.bones") for curve in compat.fcurves(named[0])):
        raise InputError(f"{name!r} moves no bone of {armature.name!r}. Name an action made for this rig.")
    return named[0]


def moves_bones(action: Action, armature: Object) -> int:
    """How many of its curves do."""
    paths = {bone.path_from_id() for bone in (armature.pose.bones if armature.pose else ())}
    return sum(curve.data_path.rpartition(".")[0] in paths for curve in compat.fcurves(action))


def _loop(curve: FCurve, first: float, last: float, action: str) -> None:
    keys = curve.keyframe_points
    if len(keys) < 2 or any(modifier.type == "CYCLES" for modifier in curve.modifiers):
        return
    if len(curve.modifiers):
        raise InputError(
            f"{action!r} cannot loop, since {curve.data_path} has an F-curve modifier. Bake it to keys first."
        )
    # Each curve repeats between its own end keys, so all need the same ends to stay in step.
    ends = {frame: curve.evaluate(frame) for frame in (first, last)}
    for frame, value in ends.items():
        if not keys[0].co.x <= frame <= keys[-1].co.x:
            keys.insert(frame, value).interpolation = "LINEAR"
    # A location that ends far from where it began is root motion, so it must add up over cycles.
    values = [key.co.y for key in keys]
    travels = abs(values[-1] - values[0]) > 0.5 * (max(values) - min(values)) + 1e-4
    repeat_curve(curve, accumulate=travels and curve.data_path.endswith("location"))


def _shift(curve: FCurve, first: float, start: float, speed: float) -> None:
    points = np.empty(2 * len(curve.keyframe_points), np.float32)
    for field in ("co", "handle_left", "handle_right"):
        curve.keyframe_points.foreach_get(field, points)
        points[::2] = start + (points[::2] - first) / speed
        curve.keyframe_points.foreach_set(field, points)
    curve.update()
