"""Plays a dying face's shape keys from an NLA track of their own, which leaves the artist's actions alone."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.digest import digest
from ...core.finishing.face import JAW_VALUE, LID_VALUE, face_shape_keys
from ...core.finishing.wince import wince_shape_keys
from ...core.shot.finishing import DyingFace
from ..animation.keys import Interpolation, write_curve
from ..blender.compat import (
    active_fcurves,
    assign_action,
    assigned_slot,
    drivers_of,
    new_action,
    played_fcurves,
)

TRACK = "Deadweight Face"
KEYED = "deadweight_face"  # on our action: a hash of its curves
BEFORE = "deadweight_face_before"  # on our action: the values of the shape keys that nothing else animates

Targets = dict[str, tuple[float | None, float]]  # by shape key: its value in death, if any, and in a wince


def _shape_keys(scene: Scene) -> Iterator[tuple[Object, Any]]:
    for item in scene.objects:
        if item.type == "MESH" and (keys := item.data.shape_keys) and not keys.library:
            yield item, keys


def _our_track(keys: Any) -> Any:
    tracks = keys.animation_data.nla_tracks if keys.animation_data else ()
    return next((t for t in tracks if t.strips and t.strips[0].action and KEYED in t.strips[0].action), None)


def _wearer(item: Any) -> Object | None:
    armature: Object | None = item.find_armature()
    while armature is None and (item := item.parent):
        armature = item if item.type == "ARMATURE" else None
    return armature


def has_any(scene: Scene) -> bool:
    return any(_our_track(keys) for _, keys in _shape_keys(scene))


def release(scene: Scene) -> None:
    for _, keys in _shape_keys(scene):
        if track := _our_track(keys):
            track.strips[0].action.pop(BEFORE, None)
            del track.strips[0].action[KEYED]


def update(scene: Scene, faces: Mapping[Object, DyingFace], kept: Collection[Object]) -> list[str]:
    """Add, update or remove the tracks, except on the `kept` armatures' meshes. Return any warnings."""
    wearers: dict[Any, set[Object | None]] = {}
    for item, keys in _shape_keys(scene):
        wearers.setdefault(keys, set()).add(_wearer(item))
    warnings = []
    for keys, armatures in wearers.items():
        if not armatures.isdisjoint(kept) or (keys.animation_data and keys.animation_data.use_tweak_mode):
            continue
        face = next((faces[each] for each in armatures if each and each in faces), None)
        targets = _targets(keys, face) if face else {}
        if targets and len(armatures) > 1:
            warnings.append(
                f"Several characters share the mesh {keys.user.name!r}, so its shape keys cannot show one of "
                "them dying. Make the mesh single-user."
            )
            targets = {}
        taken = {curve.data_path for curve in (*active_fcurves(keys), *drivers_of(keys)) if not curve.mute}
        for name in [each for each in targets if _path(keys, each) in taken]:
            if targets.pop(name)[0] is None:  # The rest of the face winces without it.
                continue
            warnings.append(
                f"The shape key {name!r} of {keys.user.name!r} has its own keys or a driver, so it does not "
                "move in death. Push its action down to the NLA, or animate the death on it yourself."
            )
        if face and targets:
            _write(keys, face, targets)
        else:
            _remove(keys)
    return warnings


def _path(keys: Any, name: str) -> str:
    return str(keys.key_blocks[name].path_from_id("value"))


def _targets(keys: Any, face: DyingFace) -> Targets:
    names = keys.key_blocks.keys()[1:] if keys.use_relative else ()
    jaw, lids = face_shape_keys(names if face.slack.any() else ())
    slack = dict.fromkeys(jaw, JAW_VALUE * face.jaw) | dict.fromkeys(lids, LID_VALUE * face.eyelids)
    wince = wince_shape_keys(names if face.pain.any() else ())
    found = {name: (slack.get(name) or None, wince.get(name, 0.0)) for name in slack | wince}
    return {name: values for name, values in found.items() if any(values)}


def _write(keys: Any, face: DyingFace, targets: Targets) -> None:
    # The face changes only near a hit or a revival, so most frames need no key.
    changes = np.diff([face.slack, face.pain], prepend=-1, append=-1).any(0)
    needed = changes[1:] | changes[:-1]
    frames, slack, pain = face.frames[needed].astype(float), face.slack[needed], face.pain[needed]
    fingerprint = digest([frames, slack, pain, repr(targets)])
    track = _our_track(keys)
    if track and track.strips[0].action[KEYED] == fingerprint:
        return
    _remove(keys)
    animated = {curve.data_path for curve in played_fcurves(keys)}
    before = {name: keys.key_blocks[name].value for name in targets if _path(keys, name) not in animated}
    animation = keys.animation_data or keys.animation_data_create()
    active, slot = animation.action, assigned_slot(keys)
    action = new_action(f"{keys.user.name} Dying Face", keys)
    assign_action(keys, active, slot)
    # A respawn opens the eyes at once, with nothing in between for motion blur to show.
    how = np.where(
        np.append(slack[1:] < slack[:-1] - 0.5, False), Interpolation.CONSTANT, Interpolation.LINEAR
    )
    for name, (target, wince) in targets.items():
        # The NLA adds to a shape key's default, so a value that is set but not keyed must be in the curve.
        start = before.get(name, 0.0)
        default = keys.key_blocks[name].bl_rna.properties["value"].default if name in before else 0.0
        values = start + ((target or start) - start) * slack + max(wince - start, 0) * pain - default
        write_curve(action, _path(keys, name), 0, frames, values, interpolation=how)
    action[KEYED], action[BEFORE] = fingerprint, before
    track = animation.nla_tracks.new()
    track.name = TRACK
    track.strips.new(TRACK, int(frames[0]), action).blend_type = "ADD"


def _remove(keys: Any) -> None:
    if not (track := _our_track(keys)):
        return
    animation, action = keys.animation_data, track.strips[0].action
    animation.nla_tracks.remove(track)
    for name, value in action.get(BEFORE, {}).items():
        if name in keys.key_blocks:
            keys.key_blocks[name].value = value
    if not action.users:
        bpy.data.actions.remove(action)
    if not (animation.action or animation.nla_tracks or animation.drivers):
        keys.animation_data_clear()
