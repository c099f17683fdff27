"""Hides objects on some frames, without adding keys to the artist's actions.

Each visibility switch gets a driver with the expression `frame`, and keys on the driver's curve turn it on
and off. Blender evaluates such a simple expression without Python.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bpy.types import Object, Scene

from ..blender.compat import active_fcurves
from ..blender.generated import built, has_built

NOTE = "deadweight_hidden"  # JSON: what each driven switch was before, and the keys that it has
SWITCHES = ("hide_render", "hide_viewport")
FOR_EVER = 2**21

Spans = Sequence[tuple[int, int]]
"""Frame ranges, each as its first frame and the frame after its last."""


def note_of(item: Object) -> dict[str, Any]:
    """Return what was recorded when Deadweight hid the object, or nothing if it has not."""
    if item.get(NOTE):
        return dict(json.loads(item[NOTE]))
    # A library override may keep our drivers through a save, but never the note.
    override = item.override_library
    if override and any((curve := _driver(item, name)) and _is_ours(curve) for name in SWITCHES):
        return {
            "before": {name: getattr(override.reference, name) for name in SWITCHES},
            "made_animation": False,
        }
    return {}


def reset_driven_values(item: Object) -> None:
    """Reset the visibility to the artist's values, until the drivers are next evaluated."""
    for switch, before in note_of(item).get("before", {}).items():
        setattr(item, switch, before)


def is_hidden(item: Object, switch: str = "hide_render") -> bool:
    """Return whether the artist has hidden the object, ignoring any hiding by Deadweight."""
    return bool(note_of(item).get("before", {}).get(switch, getattr(item, switch)))


def update(scene: Scene, wanted: Mapping[Object, Spans], frames: range) -> list[str]:
    """Hide these objects on the given frames, stop hiding all others, and return any warnings."""
    for item in scene.objects:
        if note_of(item) and not wanted.get(item) and not item.library:
            undo(item)
    warnings = []
    for item, spans in wanted.items():
        if spans and (item.library or not _hide(item, spans, frames)):
            warnings.append(
                f"{item.name!r} cannot be hidden, as it is linked or has a driver on its visibility. "
                "Make a library override of it, or remove that driver."
            )
    return warnings


def undo(item: Object) -> None:
    note = note_of(item)
    item.pop(NOTE, None)
    animation = item.animation_data
    for switch, before in note["before"].items():
        if (curve := _driver(item, switch)) and _is_ours(curve):
            animation.drivers.remove(curve)
        setattr(item, switch, before)
    if note["made_animation"] and animation:
        if not (animation.action or animation.drivers or animation.nla_tracks):
            item.animation_data_clear()
        elif has_built(item):
            built(item).made_animation = True


def _driver(item: Object, switch: str) -> Any:
    return item.animation_data.drivers.find(switch) if item.animation_data else None


def _is_ours(curve: Any) -> bool:
    return curve.driver.expression == "frame" and not curve.driver.variables


def _hide(item: Object, spans: Spans, frames: range) -> bool:
    drivers = [_driver(item, switch) for switch in SWITCHES]
    if any(curve and not (note_of(item) and _is_ours(curve)) for curve in drivers):
        return False
    made_animation = item.animation_data is None or (has_built(item) and built(item).made_animation)
    fresh = {"before": {name: getattr(item, name) for name in SWITCHES}, "made_animation": made_animation}
    note: Any = note_of(item) or fresh
    keys = {name: _keys([*spans, *_own_spans(item, name, note["before"][name], frames)]) for name in SWITCHES}
    if all(drivers) and note.get("keys") == keys:
        return True
    for switch, (when, values) in keys.items():
        curve: Any = _driver(item, switch) or item.driver_add(switch)
        for modifier in list(curve.modifiers):
            curve.modifiers.remove(modifier)
        curve.keyframe_points.clear()
        # Keys are inserted one by one, because `foreach_set` writes nothing on a library override.
        for frame, value in zip(when, values, strict=True):
            curve.keyframe_points.insert(frame, value).interpolation = "CONSTANT"
        curve.extrapolation = "CONSTANT"
        curve.driver.type, curve.driver.expression = "SCRIPTED", "frame"
    item[NOTE] = json.dumps(note | {"keys": keys})
    return True


def _own_spans(item: Object, switch: str, before: bool, frames: range) -> Spans:
    """Return the frames on which the artist hides the object. Our driver must hide it on those too."""
    for curve in active_fcurves(item):
        if curve.data_path == switch and not curve.mute:
            return [(frame, frame + 1) for frame in frames if curve.evaluate(frame) >= 0.5]
    return [(-FOR_EVER, FOR_EVER)] if before else []


def _keys(spans: Iterable[tuple[int, int]]) -> list[list[int]]:
    edges: list[int] = []
    for first, end in sorted(span for span in spans if span[0] < span[1]):
        if edges and first <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += [first, end]
    edges = [edges[0] - 1, *edges] if edges else [0]
    return [edges, [index % 2 for index in range(len(edges))]]
