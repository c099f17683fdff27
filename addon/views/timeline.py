"""Lays out what is drawn in the Timeline and the Dope Sheet. Both drawing and dragging use this layout."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...core.math.vectors import Array
from ...core.rules import History
from .. import data
from ..animation.pose_actions import BONES
from ..animation.proxy import SHOWN
from ..blender.artist_data import EFFECT
from ..blender.compat import fcurves
from ..data.events import active_event, frame_of, is_hit, stored_events
from . import selection
from .beats import HIT, Beat, timed_falls
from .viewport import Context, view_settings

PIN_RADIUS = 6  # This and the following sizes are in pixels at a UI scale of 1.
SCROLL_BAR = 14
MARKER_ROW = 30
RULER = 24
HANDLE = 20  # half the width of the playhead's
LEAST_HEIGHT = 20
BEAT_ROW = 18
GRAPH_HEIGHT = 110
MOST_SAMPLES = 600


@dataclass
class _Click:
    pin: tuple[int, int, int] | None = None  # the scene, the event's index, and how many events there were
    keys: int = 0  # how many stayed selected, in actions that the Timeline did not show
    beats: set[Beat] = field(default_factory=set)
    moved: dict[Beat, int] = field(default_factory=dict)  # where each beat is while some are dragged


clicked = _Click()


@dataclass(frozen=True)
class Pin:
    """An authored event, in the region's pixels."""

    index: int
    x: float
    y: float


@dataclass(frozen=True)
class BeatRow:
    name: str
    y: float
    beats: tuple[Beat, ...]


def is_shown(context: Context) -> bool:
    space: Any = context.space_data
    is_main = context.region is not None and context.region.type == "WINDOW"
    return is_main and getattr(space, "mode", "") == "TIMELINE" and view_settings(context).show_timeline


def x_of(context: Context, frame: float) -> float:
    return float(context.region.view2d.view_to_region(frame, 0, clip=False)[0])


def frame_at(context: Context, x: float) -> float:
    return float(context.region.view2d.region_to_view(x, 0)[0])


def is_cramped(context: Context) -> bool:
    """Return whether the Timeline is so low, as it is by default, that only its ruler has room to draw on."""
    return context.region.height < (RULER + MARKER_ROW + LEAST_HEIGHT) * context.preferences.system.ui_scale


def band(context: Context) -> tuple[float, float]:
    """Return the lowest and highest pixel row to draw on.

    They lie between the markers and the ruler, or on the ruler if there is no room.
    """
    scale, height = context.preferences.system.ui_scale, context.region.height
    if is_cramped(context):
        return SCROLL_BAR * scale, max(height - 2 * scale, SCROLL_BAR * scale)
    low = _above_markers(context) + len(beat_rows(context)) * BEAT_ROW * scale
    return low, min(height - (RULER + 4) * scale, low + GRAPH_HEIGHT * scale)


def _above_markers(context: Context) -> float:
    return (
        MARKER_ROW if context.scene.timeline_markers else SCROLL_BAR
    ) * context.preferences.system.ui_scale


def _under_ruler(context: Context) -> float:
    return context.region.height - RULER * context.preferences.system.ui_scale


def is_on_ruler(context: Context, y: float) -> bool:
    return y >= _under_ruler(context)


def is_on_playhead(context: Context, x: float, y: float) -> bool:
    """Whether this point is on the playhead's handle in the ruler, which may cover the head of a pin."""
    reach = HANDLE * context.preferences.system.ui_scale
    return is_on_ruler(context, y) and abs(x - x_of(context, context.scene.frame_current)) <= reach


def pins(context: Context) -> list[Pin]:
    """Return a pin for each event. Pins on the same frame are stacked as far as there is room.

    Where there is none, a hit's pin comes last, so that it is drawn over the others and dragged first.
    """
    scene, radius = context.scene, PIN_RADIUS * context.preferences.system.ui_scale
    low, high = band(context)
    high -= radius
    if is_cramped(context):
        # In the lowest Timeline, a pin's head shows on the ruler, above the scroll bar.
        high = max(_under_ruler(context) - radius, low - radius / 2)
        low = max(high - radius, low - radius / 2)
    stacked: Counter[int] = Counter()
    found = []
    for index, event in sorted(enumerate(stored_events(scene)), key=lambda each: is_hit(each[1].type)):
        if event.type == "land":  # Its own frame times nothing, and its beats have a row.
            continue
        frame = frame_of(scene, event)
        y = min(low + radius * (1 + 2 * stacked[frame]), max(high, low + radius / 2))
        found.append(Pin(index, x_of(context, frame), y))
        stacked[frame] += 1
    return found


def pin_at(context: Context, x: float, y: float) -> Pin | None:
    reach = (PIN_RADIUS + 2) * context.preferences.system.ui_scale
    near = [pin for pin in reversed(pins(context)) if max(abs(pin.x - x), abs(pin.y - y)) <= reach]
    return min(near, key=lambda pin: abs(pin.x - x) + abs(pin.y - y), default=None)


def select_pin(scene: Scene, index: int | None) -> None:
    clicked.pin = None if index is None else (scene.session_uid, index, len(stored_events(scene)))
    if clicked.pin:
        clicked.keys, clicked.beats = len(selected_keys()), set()


def shows_beats(context: Context) -> bool:
    is_main = context.region is not None and context.region.type == "WINDOW"
    mode = getattr(context.space_data, "mode", "")
    return is_main and mode in ("TIMELINE", "DOPESHEET", "ACTION") and view_settings(context).show_timeline


def beat_rows(context: Context) -> list[BeatRow]:
    """The rows from the bottom up. Where not all fit, the active character's is among them.

    The lowest Timeline has only that row, among the pins.
    """
    scene, scale = context.scene, context.preferences.system.ui_scale
    if not shows_beats(context):
        return []
    active, objects = selection.character(context), scene.objects
    beats: dict[Any, list[Beat]] = {
        objects[name]: [beat for fall in falls for beat in fall.beats.values()]
        for name, falls in timed_falls(scene).items()
        if data.is_owner(objects.get(name))
    }
    if is_cramped(context):
        y = max(_under_ruler(context) - PIN_RADIUS * scale, (SCROLL_BAR + PIN_RADIUS / 2) * scale)
        return [BeatRow("", y, tuple(beats.get(active, ())))]
    low, height = _above_markers(context), BEAT_ROW * scale
    count = max(int(0.6 * (_under_ruler(context) - low) / height), 1)
    shown = sorted(beats, key=lambda item: item != active)[:count]
    return [
        BeatRow(data.owner_data(item).name, low + (place + 0.5) * height, tuple(beats[item]))
        for place, item in enumerate(sorted(shown, key=lambda item: data.owner_data(item).name, reverse=True))
    ]


def beat_at(context: Context, x: float, y: float) -> Beat | None:
    reach = (PIN_RADIUS + 2) * context.preferences.system.ui_scale
    rows = (row for row in beat_rows(context) if abs(row.y - y) <= reach)
    gaps = {beat: abs(x_of(context, beat.frame) - x) for row in rows for beat in row.beats}
    near = (beat for beat in gaps if gaps[beat] <= reach and not is_left_to_pin(context, beat))
    return min(near, key=gaps.__getitem__, default=None)


def is_left_to_pin(context: Context, beat: Beat) -> bool:
    """In the lowest Timeline a hit's pin stands for it, until it is selected with other beats."""
    return beat.name == HIT and is_cramped(context) and beat not in clicked.beats


def beats_in(context: Context, corner: tuple[float, float], other: tuple[float, float]) -> set[Beat]:
    """Those that a box touches."""
    radius = PIN_RADIUS * context.preferences.system.ui_scale
    (left, right), (low, high) = (sorted(each) for each in zip(corner, other, strict=True))
    rows = (row for row in beat_rows(context) if low - radius <= row.y <= high + radius)
    return {beat for row in rows for beat in row.beats if left <= x_of(context, beat.frame) <= right}


def select_beats(beats: set[Beat]) -> None:
    """Call this before any keys are selected along with them."""
    clicked.beats = beats
    if beats:
        clicked.keys, clicked.pin = len(selected_keys()), None


def selected_beats(context: Context) -> set[Beat]:
    """Those that are in view, as they are now."""
    rows = beat_rows(context) if clicked.beats else []
    return {beat for row in rows for beat in row.beats if beat in clicked.beats}


def has_selected_keys_since() -> bool:
    return len(selected_keys()) > clicked.keys


def selected_keys() -> Array:
    """The frames of all selected keys, also in actions that no editor shows. Each solve writes ours anew."""
    found, ours = [np.zeros(0)], (SHOWN, BONES, EFFECT)
    actions = (each for each in bpy.data.actions if all(each.get(key) is None for key in ours))
    for keys in (curve.keyframe_points for action in actions for curve in fcurves(action)):
        selected, points = np.zeros(len(keys), bool), np.zeros(2 * len(keys), np.float32)
        keys.foreach_get("select_control_point", selected)
        if selected.any():
            keys.foreach_get("co", points)
            found.append(points[::2][selected])
    return np.concatenate(found)


def selected_pin(scene: Scene) -> int | None:
    """The event whose pin was the last thing clicked in the Timeline, while that is the active event."""
    if active_event(scene) is None:
        return None
    index = data.scene_data(scene).events_index
    return index if clicked.pin == (scene.session_uid, index, len(stored_events(scene))) else None


@lru_cache(maxsize=4)
def curves(history: History, name: str, first: int, last: int) -> dict[str, list[tuple[float, float]]]:
    """Return each attribute's graph over these frames, as points of (frame, share of its range).

    A sudden change is drawn as a vertical line.
    """
    clock = history.clock
    first, last = max(first, clock.first_frame), min(last, clock.last_frame)
    if first > last:
        return {}
    frames: set[float] = {last, *range(first, last, (last - first) // MOST_SAMPLES + 1)}
    events = history.between(clock.time_at(first), clock.time_at(last))
    jumps = {event.frame for event in events if event.target == name and event.type == "changed"}
    if len(jumps) <= MOST_SAMPLES:
        frames |= jumps | {frame - 1e-3 for frame in jumps}
    states = [(frame, history.state(name, clock.time_at(frame))) for frame in sorted(frames)]
    return {key: [(frame, state.fraction(key)) for frame, state in states] for key in states[0][1].attributes}
