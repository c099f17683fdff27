"""Pins for events, rows of beats, lines for hits and deaths, and a graph of the active owner's values."""

import math

from bpy.types import Scene

from ...addon import data
from ...addon.data.events import is_hit, stored_events
from ...addon.playback import session
from ...addon.views import selection, timeline
from ...addon.views.beats import HIT, Beat
from ...addon.views.log_text import story
from ...addon.views.readings import reading, readings
from ...addon.views.viewport import Context
from ...core.rules import History
from ..text import text_width, ui_scale
from . import pen

LINES = {
    "damage": (pen.HIT, ""),
    "impact": (pen.HIT, "Impact"),
    "rejected": (pen.GREY, ""),
    "death": (pen.DEATH, ""),
    "respawn": (pen.LIFE, "Respawn"),
    "revive": (pen.LIFE, "Revive"),
}
STRIPES: tuple[pen.Colour, ...] = ((0.13, 0.16, 0.2, 0.92), (0.16, 0.19, 0.24, 0.92))
SELECTED: pen.Colour = (1.0, 0.75, 0.2, 1.0)  # as Blender's keys are


def draw(context: Context) -> None:
    scene = context.scene
    if not timeline.is_shown(context):
        return
    if plan := session(scene).plan:
        first, last = (timeline.frame_at(context, x) for x in (0, context.region.width))
        frames = range(math.floor(first), math.ceil(last) + 1)
        _draw_graph(context, scene, plan.history, frames)
        _draw_outcomes(context, plan.history, frames)
    _draw_pins(context, scene)


def _draw_graph(context: Context, scene: Scene, history: History, frames: range) -> None:
    shown = reading(scene, selection.owner(context)) or next(iter(readings(scene)), None)
    if shown is None:
        return
    low, high = timeline.band(context)
    left, right = timeline.x_of(context, frames[0]), timeline.x_of(context, frames[-1])
    per_frame, scale = (right - left) / max(len(frames) - 1, 1), ui_scale()
    curves = timeline.curves(history, shown.name, frames[0], frames[-1])
    colours = {name: pen.attribute_colour(shown.state.settings, name) for name in curves}
    cramped = timeline.is_cramped(context)
    # Each graph is drawn a little lower than the last, so that full values do not hide each other.
    for row, (name, curve) in enumerate(curves.items()):
        height = high - low - 2 * row * scale
        points = [(left + (frame - frames[0]) * per_frame, low + share * height) for frame, share in curve]
        pen.path(points, pen.faded(colours[name], 0.6 if cramped else 1))
    x = context.region.width - 24 * scale
    for name, colour in () if cramped else [*reversed(colours.items()), (f"{shown.name}:", pen.GREY)]:
        pen.text(name, x, low + 6 * scale, colour, anchor=1)
        x -= (text_width(name) + 8) * scale


def _draw_outcomes(context: Context, history: History, frames: range) -> None:
    low, high = timeline.band(context)
    scale, free = ui_scale(), math.inf if timeline.is_cramped(context) else -math.inf
    marks = {
        (each.frame, each.type) for each in story(history) if each.type in LINES and each.frame in frames
    }
    for frame, kind in sorted(marks):
        colour, label = LINES[kind]
        x = timeline.x_of(context, frame)
        pen.lines([(x, low), (x, high)], colour if label else pen.faded(colour, 0.6), 2 if label else 1)
        if label and x > free:
            pen.text(label, x + 9 * scale, low + 6 * scale, colour)
            free = x + (text_width(label) + 9) * scale


def _draw_pins(context: Context, scene: Scene) -> None:
    events, radius = stored_events(scene), timeline.PIN_RADIUS * ui_scale()
    for pin in timeline.pins(context):
        if -radius < pin.x < context.region.width + radius:
            event, x, y = events[pin.index], pin.x, pin.y
            hurts = is_hit(event.type)
            # Pins are triangles, so that they are not mistaken for keyframes.
            corners = [(x - radius, y + radius * 0.8), (x + radius, y + radius * 0.8), (x, y - radius)]
            colour = (
                pen.WHITE if pin.index == timeline.selected_pin(scene) else pen.HIT if hurts else pen.SHIELD
            )
            pen.fan(corners, pen.faded(colour, 1 if event.enabled else 0.3))
            active = pin.index == data.scene_data(scene).events_index
            pen.path([*corners, corners[0]], pen.WHITE if active else pen.SHADE, 1.2)


def draw_beats(context: Context) -> None:
    """A named row for each character. The Dope Sheet has them too."""
    scale, chosen = ui_scale(), timeline.selected_beats(context)
    is_named = not timeline.is_cramped(context)
    is_solved = not session(context.scene).is_outdated
    for number, row in enumerate(timeline.beat_rows(context)):
        height, base = timeline.BEAT_ROW * scale, row.y - 4 * scale
        if is_named:
            pen.rectangle(0, row.y - height / 2, context.region.width, height, STRIPES[number % 2])
        places = [timeline.x_of(context, timeline.clicked.moved.get(b, b.frame)) for b in row.beats]
        for beat, x, following in zip(row.beats, places, [*places[1:], context.region.width], strict=False):
            if timeline.is_left_to_pin(context, beat):
                continue
            colour = SELECTED if beat in chosen else pen.DEATH if is_solved and beat.is_missed else pen.WHITE
            _draw_beat(beat, x, row.y, colour)
            if is_named and following - x > (text_width(beat.name) + 16) * scale:
                pen.text(beat.name.title(), x + 9 * scale, base, pen.GREY)
        if is_named:
            # The name is at whichever end the beats leave free.
            is_free = all(not 0 < x < (text_width(row.name) + 20) * scale for x in places)
            x = 8 * scale if is_free else context.region.width - 24 * scale
            pen.text(row.name, x, base, anchor=0 if is_free else 1)


def _draw_beat(beat: Beat, x: float, y: float, colour: pen.Colour) -> None:
    """A keyed beat is solid, and one that the performance times is hollow."""
    radius = timeline.PIN_RADIUS * ui_scale()
    corners = [(x - radius, y), (x, y + radius), (x + radius, y), (x, y - radius)]
    is_solid = beat.event is not None or beat.name == HIT
    pen.fan(corners, colour if is_solid else pen.SHADE)
    pen.path([*corners, corners[0]], pen.SHADE if is_solid else colour, 1.4)
