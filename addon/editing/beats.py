"""Keys, moves and deletes the beats of falls."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from bpy.types import Object, Scene

from ...core.errors import InputError
from .. import data
from ..blender.clock import last_frame
from ..blender.generated import is_baked
from ..data.events import first_frame
from ..playback.travelling import FIELDS
from ..views.beats import BEATS, HIT, Beat, TimedFall, keyed_beats, shown_timed_fall, timed_falls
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
        move_beats(scene, {fall.beats[HIT]: frame})
        return
    if not fall.is_free:
        fix = "Press Back to Live" if is_baked(character) else "Unlock the fall"
        raise InputError(f"The fall of {character.name} follows no beats. {fix} first.")
    low, high = _room_for(scene, fall, name)
    if not low <= frame <= high:
        raise InputError(f"The {name} beat cannot be on frame {frame}. Choose a frame from {low} to {high}.")
    _write(scene, fall, name, frame)


def _room_for(scene: Scene, fall: TimedFall, name: str) -> tuple[int, int]:
    """The first and last frame that keep a beat in its fall, and in order among those that are keyed."""
    place = BEATS.index(name)
    fixed = {
        BEATS.index(b.name): b.frame for b in fall.beats.values() if b.event is not None or b.name == HIT
    }
    low = max(frame + place - other for other, frame in fixed.items() if other < place)
    later = (frame + place - other for other, frame in fixed.items() if other > place)
    return low, max(low, int(min([fall.end - 1, last_frame(scene), *later])))


def with_room(scene: Scene, wanted: Mapping[Beat, int]) -> dict[Beat, int]:
    """Where every beat would be if these were moved to their frames, or as far as they have room."""
    found: dict[Beat, int] = {}
    steps = {
        beat.event: max(min(frame, max(last_frame(scene), beat.frame)), first_frame(scene)) - beat.frame
        for beat, frame in wanted.items()
        if beat.name == HIT and beat.event is not None
    }
    for fall in (each for falls in timed_falls(scene).values() for each in falls):
        hit, *others = fall.beats.values()
        step = steps.get(hit.event, 0) if hit.event is not None else 0
        found |= {beat: beat.frame + step for beat in (hit, *others)}
        moving = [each for each in others if fall.is_free and wanted.get(each, found[each]) != found[each]]
        beats = {b.name: replace(b, frame=found[b]) for b in fall.beats.values() if b not in moving}
        for later, beat in zip(reversed(range(len(moving))), moving, strict=True):
            low, high = _room_for(scene, replace(fall, end=fall.end + step, beats=beats), beat.name)
            found[beat] = max(min(wanted[beat], high, last_frame(scene) - later), low)
            beats[beat.name] = replace(beat, frame=found[beat], event=-1)  # It will be keyed.
    return found


def move_beats(scene: Scene, wanted: Mapping[Beat, int], *, with_keys: bool = False) -> None:
    """Move these to their frames, or as far as they have room. A hit takes its whole fall along."""
    frames = with_room(scene, wanted)
    hits = {b.event: b for b, frame in frames.items() if b.name == HIT and frame != b.frame}
    # The leading hits go first, so that no fall runs into the next on the way.
    for index, hit in sorted(
        hits.items(), key=lambda e: e[1].frame * (-1 if frames[e[1]] > e[1].frame else 1)
    ):
        assert index is not None
        retime(scene, index, frames[hit], with_keys=with_keys)
    for beat in (each for each in frames if each in wanted):
        fall = timed_falls(scene)[beat.object][beat.fall]
        if fall.beats[beat.name].frame != frames[beat]:
            _write(scene, fall, beat.name, frames[beat])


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
