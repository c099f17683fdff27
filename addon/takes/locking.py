"""Records a fall in an event, so that no edit changes it."""

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import InputError
from ...core.model import LockFall
from ...core.saved.skeleton import RecordedSkeleton
from ...core.takes.recording import Recording
from .. import data
from ..pipeline.takes import DirectedFall
from ..playback import Plan, refresh
from ..playback.plan import dry_run
from ..playback.session import working
from .finding import end_of, find_fall, replace_events


def lock_fall(scene: Scene, character: Object, frame: int | None = None, until: int | None = None) -> None:
    """Lock the fall as it plays now: all of it, or only up to and including the frame `until`."""
    plan, fall = find_fall(scene, character, until if frame is None else frame)
    lock = _lock_of(scene, plan, fall, until)
    replace_events(scene, fall.locks, [lock])
    refresh(scene)


def unlock_fall(scene: Scene, character: Object, frame: int | None = None) -> None:
    """Let the fall follow edits again."""
    fall = find_fall(scene, character, frame)[1]
    replace_events(scene, fall.locks, [])
    refresh(scene)


def fill_empty_locks(scene: Scene) -> None:
    """Record the fall for each lock that a scenario gave without its motion."""
    events = data.read_scene(scene).events
    for lock in [each for each in events if isinstance(each, LockFall) and not each.motion]:
        plan = refresh(scene)
        if fall := next((each for each in plan.directed if lock in each.locks), None):
            replace_events(scene, fall.locks, [_lock_of(scene, plan, fall, lock.until)])


def _lock_of(scene: Scene, plan: Plan, fall: DirectedFall, until: int | None) -> LockFall:
    first, last = fall.first, end_of(plan, fall) - 1
    if until is not None and not (isinstance(until, int) and first < until <= last):
        raise InputError(
            f"Frame {until} is not within the fall of {fall.name}. Choose one from {first + 1} to {last}."
        )
    with working(scene), dry_run(scene, plan.scenario) as dispatcher:
        timeline = dispatcher.timeline(fall.name)
        assert timeline is not None
        if (actor := timeline.fallen(last)) is None:
            raise InputError(f"A clip interrupts the fall of {fall.name}, so it cannot be locked. Bake it.")
        # What follows a get-up is recorded too, in case the character is later left down for longer.
        bones = [timeline.bones(frame) for frame in range(first, max(min(last, actor.last), first) + 1)]
        later = [actor.poses(frame) for frame in range(first + len(bones), actor.last + 1)]
        bones += [timeline.binding.carried(bones[-1], poses) for poses in later]
        # A body that is still moving as the shot ends goes on if the shot is made longer.
        if until is None and actor.last > plan.history.clock.last_frame > first:
            until = plan.history.clock.last_frame
        before = timeline.bones(first - 1)
    recording = Recording.of(RecordedSkeleton.of(timeline.binding), before, np.array(bones))
    return LockFall(target=fall.name, frame=first, until=until, motion=recording.as_text())
