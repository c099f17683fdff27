"""Finds the mark of a character's fall, and what the plan says about it."""

from bpy.types import Object, Scene

from ...core.performance.crawling import is_crawl
from ...core.performance.direction import Direction, find
from ...core.performance.record import Posture
from .. import data
from ..blender.clock import current_frame
from ..data.events import frame_of
from ..playback import session
from .beats import keyed_beats
from .falls import events_on, fall_on, shown_fall
from .own_clips import understood


def is_mark(event: data.EventData) -> bool:
    """Whether a `land` event says where or how the body lies, and not only when."""
    land = event.details
    return bool(land.marker or land.use_position or land.use_head_towards or land.face != "any")


def marked_from(scene: Scene, item: Object, frame: int) -> int | None:
    """The frame of the shown fall's crawl that has begun by this one. Each crawl has a mark of its own."""
    fall = shown_fall(scene, item)
    clips = data.owner_data(item).performance.clips if fall else ()
    begun = (
        start
        for event in events_on(scene, item, "perform").values()
        if fall and event.enabled and fall.first < (start := frame_of(scene, event)) <= min(frame, fall.last)
        if (named := find(event.details.name, Direction(library=tuple(filter(None, map(understood, clips))))))
        if named.traits.stance is Posture.LYING and is_crawl(named)
    )
    return max(begun, default=None)


def shown_mark(scene: Scene, item: Object) -> tuple[int, data.EventData] | None:
    """The `land` event of the shown fall or of the crawl at the playhead, with its index.

    With no fall, it is any such event.
    """
    fall, crawl = shown_fall(scene, item), marked_from(scene, item, current_frame(scene))
    marks = sorted((frame_of(scene, e), index, e) for index, e in events_on(scene, item, "land").items())
    own = [
        (index, event)
        for frame, index, event in marks
        if fall_on(scene, item, frame) is fall and marked_from(scene, item, frame) == crawl
    ]
    return next((each for each in reversed(own) if is_mark(each[1]) or not keyed_beats(each[1])), None)


def miss_warnings(scene: Scene, item: Object) -> list[str]:
    """Return the warnings that say how the shown fall misses its mark."""
    fall, plan = shown_fall(scene, item), session(scene).plan
    if fall is None or plan is None:
        return []
    names = (owner.name for owner in plan.scenario.owners if owner.object == item.name)
    openings = tuple(f"In the fall from frame {fall.first}, {name} ends " for name in names)
    return [warning for warning in plan.warnings if warning.startswith(openings)]
