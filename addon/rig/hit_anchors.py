"""Carries each hit's position along when its character or prop is moved.

A position is stored in world space, as a scenario gives it. Beside it, the event notes where its target was
when the position was set.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import InputError
from ...core.math.transforms import decompose, moved
from ...core.math.vectors import Array
from ...core.model import EVENT_TYPES, Explosion, Hit, Shot
from .. import data
from ..animation.proxy import proxies_off
from ..animation.sampling import sample_bones, sample_objects
from ..blender.generated import is_baked
from ..data.events import frame_of

ANCHOR = "anchor"  # a custom property of the event, with JSON
UNMOVED = 1e-5  # Blender's versions differ in the last digits of a pose, which must not change a fall.


def struck_bone(item: Object, hitbox: str) -> str:
    try:
        return data.hitbox_bone(item, hitbox or "chest", data.read_hitboxes(item)) if item.pose else ""
    except InputError:
        return ""


def follow_targets(scene: Scene) -> None:
    """Move the hits whose targets have moved, and anchor those that are new or were placed again."""
    if not data.has_data(scene) or data.is_newer(scene) or scene.library:
        return
    events = [event for event in data.scene_data(scene).events if event.type in EVENT_TYPES]
    placed = [each for each in events if _is(each, Hit) and each.target and each.details.use_position]
    with proxies_off(scene.objects if placed else ()):
        for item in dict.fromkeys(event.target for event in placed):
            # A bake plays in place of the animation. The hits catch up when it is taken off.
            if not is_baked(item) and item.mode != "EDIT":
                felling = [each for each in events if each.enabled and _may_fell(each, item)]
                for event, place in _places(scene, item, [e for e in placed if e.target == item], felling):
                    _follow(event, *place)


def _is(event: data.EventData, *kinds: type) -> bool:
    return issubclass(EVENT_TYPES[event.type], kinds)


def _may_fell(event: data.EventData, item: Object) -> bool:
    return _is(event, Shot, Explosion) or (_is(event, Hit) and event.target == item)


def _places(
    scene: Scene, item: Object, hits: list[data.EventData], felling: list[data.EventData]
) -> Iterator[tuple[data.EventData, tuple[str, Array, Array]]]:
    """Yield each hit with what it is anchored to, that anchor's matrix, and the object's rotation.

    A first hit rides on its bone. A later one may strike a fallen body, which its animation no longer moves.
    So it rides on the whole character, as that stood at the first hit.
    """
    first = min(frame_of(scene, each) for each in (*hits, *felling))
    whole = sample_objects(scene, [item], [first])[0, 0]
    bones = sample_bones(scene, item, [first])[0] if item.pose else None
    for hit in hits:
        bone = struck_bone(item, hit.details.hitbox)
        what, matrix = f"frame {first}", whole.copy()
        if frame_of(scene, hit) == first:
            what = f"bone {bone}"
            matrix = bones[item.pose.bones.find(bone)] if bone and bones is not None else whole
        elif bone and bones is not None:
            posed = item.pose.bones[bone]
            matrix[:3, 3] = bones[item.pose.bones.find([posed, *posed.parent_recursive][-1].name), :3, 3]
        yield hit, (what, matrix, decompose(whole)[1])


def _follow(event: data.EventData, what: str, matrix: Array, rotation: Array) -> None:
    hit = event.details
    note: Any = json.loads(event.get(ANCHOR, "{}"))
    if note.get("to") != what or note["last"] != _aim(hit):
        note = {"to": what, "matrix": matrix.tolist(), "rotation": rotation.tolist(), "first": _aim(hit)}
    else:
        # It is always carried from where it was first put, so that moving the target back changes nothing.
        position, direction = np.array(note["first"])
        if np.abs(matrix - note["matrix"]).max() > UNMOVED:
            position = moved(matrix @ np.linalg.pinv(note["matrix"]), position)
        if np.abs(rotation - note["rotation"]).max() > UNMOVED:
            direction = rotation @ np.transpose(note["rotation"]) @ direction
        for name, value in (("position", position), ("direction", direction)):
            is_used = getattr(hit, f"use_{name}")
            if is_used and value.astype(np.float32).tolist() != list(getattr(hit, name)):
                setattr(hit, name, value)
    if (text := json.dumps(note | {"last": _aim(hit)})) != event.get(ANCHOR):
        event[ANCHOR] = text


def _aim(hit: Any) -> list[list[float]]:
    return [list(hit.position), list(hit.direction)]
