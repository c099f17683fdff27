"""Keys, moves and deletes the beats of falls."""

from collections.abc import Collection

from bpy.types import Object, Scene

from ...core.errors import InputError
from .. import data
from ..blender.clock import last_frame
from ..blender.generated import is_baked
from ..views.beats import BEATS, FIELDS, HIT, Beat, TimedFall, keyed_beats, shown_timed_fall, timed_falls
from ..views.events import stored_events
from ..views.landing_marks import is_mark
from .event_handles import retime
from .events import event_at, new_event
from .markers import removing_markers


def key_beat(scene: Scene, character: Object, name: str, frame: int) -> None:
    """Ask for a beat of the shown fall on this frame."""
    fall = shown_timed_fall(scene, character)
    if fall is None:
        raise InputError(f"{character.name} does not fall yet. Shoot it or knock it down first.")
    if name == HIT:
        move_beats(scene, [fall.beats[HIT]], frame - fall.beats[HIT].frame)
        return
    if not fall.is_free:
        fix = "Press Back to Live" if is_baked(character) else "Unlock the fall"
        raise InputError(f"The fall of {character.name} follows no beats. {fix} first.")
    low, high = room_for(scene, fall, name)
    if not low <= frame <= high:
        raise InputError(f"The {name} beat cannot be on frame {frame}. Choose a frame from {low} to {high}.")
    _write(scene, fall, name, frame)


def room_for(scene: Scene, fall: TimedFall, name: str) -> tuple[int, int]:
    """The first and last frame that keep a beat in its fall, and in order among those that are keyed."""
    place = BEATS.index(name)
    fixed = {
        BEATS.index(b.name): b.frame for b in fall.beats.values() if b.event is not None or b.name == HIT
    }
    low = max(frame + place - other for other, frame in fixed.items() if other < place)
    later = (frame + place - other for other, frame in fixed.items() if other > place)
    return low, max(low, int(min([fall.end - 1, last_frame(scene), *later])))


def move_beats(scene: Scene, beats: Collection[Beat], step: int) -> None:
    """Move these by a number of frames, or as far as they have room. A hit takes its whole fall along."""
    hits = {each.event: each for each in beats if each.name == HIT and each.event is not None}
    # The leading beats go first, and make room for the others.
    for beat in sorted(beats, key=lambda each: -step * each.frame):
        fall = timed_falls(scene)[beat.object][beat.fall]
        if beat.name != HIT and fall.is_free and fall.beats[HIT].event not in hits:
            low, high = room_for(scene, fall, beat.name)
            _write(scene, fall, beat.name, min(max(beat.frame + step, low), high))
    for index, hit in sorted(hits.items(), key=lambda each: -step * each[1].frame):
        retime(scene, index, min(hit.frame + step, last_frame(scene)))


def _write(scene: Scene, fall: TimedFall, name: str, frame: int) -> None:
    """A fall's beats share one `land` event."""
    keys = (fall.beats[each].event for each in (name, *FIELDS) if each in fall.beats)
    if (index := next((each for each in keys if each is not None), None)) is None:
        active = data.scene_data(scene).events_index
        event = new_event(scene, "land", scene.objects[fall.beats[HIT].object])
        event.frame, data.scene_data(scene).events_index = fall.beats[HIT].frame, active
    else:
        event = event_at(scene, index)
    setattr(event.details, FIELDS[name], frame)


def delete_beats(scene: Scene, beats: Collection[Beat]) -> None:
    """Leave the timing of these to the performance again. Deleting a hit removes its event."""
    doomed = set()
    for beat in beats:
        if beat.event is not None:
            event = event_at(scene, beat.event)
            if beat.name != HIT:
                setattr(event.details, f"use_{FIELDS[beat.name]}", False)
            if beat.name == HIT or not (keyed_beats(event) or is_mark(event)):
                doomed.add(beat.event)
    with removing_markers(scene):
        for index in sorted(doomed, reverse=True):
            data.remove_event(scene, index)
    stored = data.scene_data(scene)
    stored.events_index = min(stored.events_index, len(stored_events(scene)) - 1)


def accept_beats(scene: Scene, character: Object) -> None:
    """Move each keyed beat to the frame on which it happens, or clear it if it never does."""
    fall = shown_timed_fall(scene, character)
    earliest, unmet = fall.beats[HIT].frame if fall else 0, []
    # Beats that are met move too, by a frame or two, so that all stay in order.
    for beat in fall.beats.values() if fall else ():
        if fall and beat.event is not None and beat.reached is not None:
            earliest = max(beat.reached, earliest + 1)
            _write(scene, fall, beat.name, earliest)
        elif beat.name != HIT and beat.event is not None:
            unmet.append(beat)
    delete_beats(scene, unmet)
