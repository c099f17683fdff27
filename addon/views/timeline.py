"""Lays out what is drawn in the Timeline. Both drawing and dragging use this layout."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from bpy.types import Context

from ...core.rules import History
from .event_groups import is_hit
from .events import frame_of, stored_events
from .viewport import view_settings

PIN_RADIUS = 6  # This and the following sizes are in pixels at a UI scale of 1.
SCROLL_BAR = 14
MARKER_ROW = 30
RULER = 24
LEAST_HEIGHT = 20
GRAPH_HEIGHT = 110
MOST_SAMPLES = 600


@dataclass(frozen=True)
class Pin:
    """An authored event, in the region's pixels."""

    index: int
    x: float
    y: float


def is_shown(context: Context) -> bool:
    space: Any = context.space_data
    return getattr(space, "mode", "") == "TIMELINE" and view_settings(context).show_timeline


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
    low = (MARKER_ROW if context.scene.timeline_markers else SCROLL_BAR) * scale
    return low, min(height - (RULER + 4) * scale, low + GRAPH_HEIGHT * scale)


def pins(context: Context) -> list[Pin]:
    """Return a pin for each event. Pins on the same frame are stacked as far as there is room.

    Where there is none, a hit's pin comes last, so that it is drawn over the others and dragged first.
    """
    scene, radius = context.scene, PIN_RADIUS * context.preferences.system.ui_scale
    assert scene is not None
    low, high = band(context)
    high = low if is_cramped(context) else high - radius
    stacked: Counter[int] = Counter()
    found = []
    for index, event in sorted(enumerate(stored_events(scene)), key=lambda each: is_hit(each[1].type)):
        frame = frame_of(scene, event)
        y = min(low + radius * (1 + 2 * stacked[frame]), max(high, low + radius / 2))
        found.append(Pin(index, x_of(context, frame), y))
        stacked[frame] += 1
    return found


def pin_at(context: Context, x: float, y: float) -> Pin | None:
    reach = (PIN_RADIUS + 2) * context.preferences.system.ui_scale
    near = [pin for pin in reversed(pins(context)) if max(abs(pin.x - x), abs(pin.y - y)) <= reach]
    return min(near, key=lambda pin: abs(pin.x - x) + abs(pin.y - y), default=None)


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
