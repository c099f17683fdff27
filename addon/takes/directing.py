"""Finds the fall that a command means, and stores its take and its lock as events."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import InputError
from ...core.model import Event, LockFall
from ...core.model.marks import LAST_TAKE, ChooseTake
from ...core.rules import RagdollStopped, log
from ...core.saved.locked_motion import Recording
from ...core.saved.skeleton import RecordedSkeleton
from ...core.shot.directed_falls import DirectedFall
from ...core.shot.drops import beats_on
from .. import data
from ..blender.clock import current_frame
from ..blender.generated import is_baked
from ..playback import Plan, refresh
from ..playback.plan import dry_run
from ..playback.session import working


def end_of(plan: Plan, fall: DirectedFall) -> int:
    """The first frame on which the fall is no longer on."""
    ends = [
        event.frame
        for event in plan.history.events
        if event.target == fall.name and isinstance(event, RagdollStopped | log.Respawned)
    ]
    ends += [other.first for other in plan.directed if other.name == fall.name]
    return min([frame for frame in ends if frame > fall.first] + [plan.history.clock.last_frame + 1])


def fall_at(plan: Plan, name: str, frame: int) -> DirectedFall | None:
    """The character's fall that is on at this frame, or else its next, or else its last."""
    falls = sorted((each for each in plan.directed if each.name == name), key=lambda each: each.first)
    return next((each for each in falls if frame < end_of(plan, each)), falls[-1] if falls else None)


def find_fall(scene: Scene, character: Object, frame: int | None) -> tuple[Plan, DirectedFall]:
    """Like `fall_at`, in the shot as it is now. The frame defaults to the current. Raises `InputError`."""
    name = data.name_of(scene, character)
    if not name or character.type != "ARMATURE":
        raise InputError(f"{character.name!r} is not a character of this scene. Set it up first.")
    if is_baked(character):
        raise InputError(f"{name} plays a bake. Press Back to Live first.")
    plan = refresh(scene)
    fall = fall_at(plan, name, current_frame(scene) if frame is None else frame)
    if fall is None:
        raise InputError(f"{name} does not fall in the frame range. Add a kill or a knockdown first.")
    return plan, fall


def replace_events(scene: Scene, old: Collection[Event], new: Sequence[Event]) -> None:
    """Remove the stored events that equal the old ones, and add the new. The active event stays active."""
    stored = data.scene_data(scene)
    active, kinds = stored.events_index, {event.type for event in old}
    names = {item: name for name, item in data.owners(scene).items()}
    doomed = [
        index
        for index, each in enumerate(stored.events)
        if each.enabled and each.type in kinds and data.read_event(each, names) in old
    ]
    for event in new:
        data.add_event(scene, event)
    for index in reversed(doomed):
        data.remove_event(scene, index)
    stored.events_index = min(active - sum(index < active for index in doomed), len(stored.events) - 1)


def take_events(plan: Plan, fall: DirectedFall, number: int) -> tuple[list[ChooseTake], list[ChooseTake]]:
    """The events to remove, and those to add, so that this take plays."""
    if fall.is_locked:
        raise InputError(f"The fall of {fall.name} is locked. Unlock it, or keep only its first frames.")
    if not isinstance(number, int) or not 0 <= number <= LAST_TAKE:
        raise InputError(f"number: {number!r} is no take. Give a whole number from 0 to {LAST_TAKE:,}.")
    if fall.start is None:
        raise InputError(f"No event makes {fall.name} fall any more. Put the hit back, or unlock the fall.")
    until, clock = fall.kept_until, plan.history.clock
    old = [each for each in fall.takes if until is None or (each.from_here and clock.frame_of(each) >= until)]
    frame = fall.first if until is None else until
    new = ChooseTake(target=fall.name, frame=frame, number=number, from_here=until is not None)
    return old, [new] if number else []


def keep_take(scene: Scene, character: Object, number: int, frame: int | None = None) -> None:
    """Make the fall play this take. Take 0 is the fall without one."""
    replace_events(scene, *take_events(*find_fall(scene, character, frame), number))
    refresh(scene)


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
        drops = dispatcher.drops.opened.get((fall.name, first), first)
        beats = drops - first, beats_on(timeline, dispatcher.takes.falls, last).expires - first
    recording = Recording.of(RecordedSkeleton.of(timeline.binding), before, np.array(bones))
    return LockFall(
        target=fall.name, frame=first, until=until, motion=replace(recording, beats=beats).as_text()
    )
