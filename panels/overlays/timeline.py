"""Pins for events, lines for hits, deaths and respawns, and a graph of the active owner's values."""

import math

from bpy.types import Context, Scene

from ...addon import data
from ...addon.data.events import is_hit, stored_events
from ...addon.playback import session
from ...addon.views import selection, timeline
from ...addon.views.log_text import story
from ...addon.views.readings import reading, readings
from ...core.rules import History
from ..text import text_width, ui_scale
from . import pen

LINES = {
    "damage": (pen.HIT, ""),
    "impact": (pen.HIT, ""),
    "rejected": (pen.GREY, ""),
    "death": (pen.DEATH, ""),
    "respawn": (pen.LIFE, "Respawn"),
    "revive": (pen.LIFE, "Revive"),
}


def draw(context: Context) -> None:
    scene = context.scene
    if scene is None or not timeline.is_shown(context):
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
