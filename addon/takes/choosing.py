"""Stores which take of a fall plays."""

from bpy.types import Object, Scene

from ...core.errors import InputError
from ...core.model.takes import LAST_TAKE, ChooseTake
from ..pipeline.takes import DirectedFall
from ..playback import Plan, refresh
from .finding import find_fall, replace_events


def take_events(plan: Plan, fall: DirectedFall, number: int) -> tuple[list[ChooseTake], list[ChooseTake]]:
    """The events to remove, and those to add, so that this take plays."""
    if fall.is_locked:
        raise InputError(f"The fall of {fall.name} is locked. Unlock it, or keep only its first frames.")
    if not isinstance(number, int) or not 0 <= number <= LAST_TAKE:
        raise InputError(f"number: {number!r} is no take. Give a whole number from 0 to {LAST_TAKE:,}.")
    if fall.start is None:
        raise InputError(f"No event makes {fall.name} fall any more. Put the hit back, or unlock the fall.")
    until, clock = fall.kept_until, plan.history.clock
    old = [
        each
        for each in fall.takes
        if until is None or (each.from_here and clock.frame_at(clock.time_of(each)) >= until)
    ]
    frame = fall.first if until is None else until
    new = ChooseTake(target=fall.name, frame=frame, number=number, from_here=until is not None)
    return old, [new] if number else []


def keep_take(scene: Scene, character: Object, number: int, frame: int | None = None) -> None:
    """Make the fall play this take. Take 0 is the fall without one."""
    replace_events(scene, *take_events(*find_fall(scene, character, frame), number))
    refresh(scene)
