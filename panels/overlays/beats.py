"""A named row of beats for each character, in the Timeline and the Dope Sheet."""

from bpy.types import Context

from ...addon.playback import session
from ...addon.views import timeline
from ...addon.views.beats import HIT, Beat
from ..text import text_width, ui_scale
from . import pen

STRIPES: tuple[pen.Colour, ...] = ((0.13, 0.16, 0.2, 0.92), (0.16, 0.19, 0.24, 0.92))
SELECTED: pen.Colour = (1.0, 0.75, 0.2, 1.0)  # as Blender's keys are


def draw(context: Context) -> None:
    scale, chosen = ui_scale(), timeline.selected_beats(context)
    is_named = not timeline.is_cramped(context)
    is_solved = context.scene is not None and not session(context.scene).is_outdated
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
