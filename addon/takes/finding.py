"""Finds the fall that a command means, and replaces the events that direct it."""

from collections.abc import Collection, Sequence

from bpy.types import Object, Scene

from ...core.errors import InputError
from ...core.model import Event
from ...core.rules import RagdollStopped, log
from .. import data
from ..blender.clock import current_frame
from ..blender.generated import is_baked
from ..pipeline.takes import DirectedFall
from ..playback import Plan, refresh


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


def name_of(scene: Scene, character: Object) -> str:
    """The name that events call it by, or an empty string if it is not set up in this scene."""
    return next((name for name, item in data.owners(scene).items() if item == character), "")


def find_fall(scene: Scene, character: Object, frame: int | None) -> tuple[Plan, DirectedFall]:
    """Like `fall_at`, in the shot as it is now. The frame defaults to the current. Raises `InputError`."""
    name = name_of(scene, character)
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
