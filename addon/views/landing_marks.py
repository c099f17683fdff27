"""Finds the mark of a character's fall, and what the plan says about it."""

from bpy.types import Object, Scene

from .. import data
from ..data.events import frame_of
from ..playback import session
from .beats import keyed_beats
from .falls import events_on, fall_on, shown_fall


def is_mark(event: data.EventData) -> bool:
    """Whether a `land` event says where or how the body lies, and not only when."""
    land = event.details
    return bool(land.marker or land.use_position or land.use_head_towards or land.face != "any")


def shown_mark(scene: Scene, item: Object) -> tuple[int, data.EventData] | None:
    """Return the `land` event of the shown fall, with its index. With no fall, return any such event."""
    fall = shown_fall(scene, item)
    marks = sorted(events_on(scene, item, "land").items(), key=lambda each: frame_of(scene, each[1]))
    own = [each for each in marks if fall_on(scene, item, frame_of(scene, each[1])) is fall]
    return next((each for each in reversed(own) if is_mark(each[1]) or not keyed_beats(each[1])), None)


def miss_warnings(scene: Scene, item: Object) -> list[str]:
    """Return the warnings that say how the shown fall misses its mark."""
    fall, plan = shown_fall(scene, item), session(scene).plan
    if fall is None or plan is None:
        return []
    names = (owner.name for owner in plan.scenario.owners if owner.object == item.name)
    openings = tuple(f"In the fall from frame {fall.first}, {name} ends " for name in names)
    return [warning for warning in plan.warnings if warning.startswith(openings)]
