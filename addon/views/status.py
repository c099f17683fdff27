"""Sums up the shot in one line, with the command that deals with what it says."""

from dataclasses import dataclass

from bpy.types import Object, Scene

from ...core.errors import counted
from ...core.shot.directed_falls import DirectedFall
from .. import data
from ..blender.clock import current_frame
from ..blender.generated import is_baked
from ..data.events import stored_events
from ..playback import session
from ..rig.ragdoll import has_ragdoll
from ..takes.directing import fall_at
from .beats import shown_timed_fall
from .landing_marks import miss_warnings, shown_mark
from .log_text import story
from .selection import stand_in_of


@dataclass(frozen=True)
class StatusLine:
    text: str
    button: str = ""
    operator: str = ""  # With none, the button opens the messages.
    is_trouble: bool = False


def messages(scene: Scene) -> list[str]:
    """The error, or else the warnings, in full."""
    state = session(scene)
    return [state.error] if state.error else list(state.plan.warnings if state.plan else ())


def directed_fall(scene: Scene, item: Object | None) -> DirectedFall | None:
    """The character's fall that is on at the playhead, or else its next, or else its last."""
    plan = session(scene).plan
    if plan is None or item is None:
        return None
    name = next((each.name for each in plan.scenario.owners if each.object == item.name), "")
    return fall_at(plan, name, current_frame(scene))


def playing(scene: Scene, item: Object) -> str:
    """Whether what the character shows is Live, Locked or Baked."""
    fall = directed_fall(scene, item)
    return "Baked" if is_baked(item) else "Locked" if fall and fall.is_locked else "Live"


def status_line(scene: Scene, item: Object | None) -> StatusLine:
    """`item` is the active character or prop."""
    state = session(scene)
    if state.error:
        return StatusLine("Cannot solve", "Why", is_trouble=True)
    if state.is_outdated and state.given_up:
        return StatusLine("Fall is outdated", "Solve", "deadweight.solve", is_trouble=True)
    if state.is_outdated:
        return StatusLine("Solving…", "Cancel", "deadweight.cancel_solving")
    if stand_in_of(scene, item):
        return StatusLine("Rotate the bones", "Key", "deadweight.key_pose")
    return _trouble(scene, item) or _next_step(scene, item)


def _trouble(scene: Scene, item: Object | None) -> StatusLine | None:
    if item and item.type == "ARMATURE" and not has_ragdoll(item):
        return StatusLine("No ragdoll", "Make", "deadweight.generate_ragdoll", is_trouble=True)
    if (fall := directed_fall(scene, item)) and fall.misfits:
        return StatusLine("Lock does not fit", "Unlock", "deadweight.unlock_fall", is_trouble=True)
    if item and miss_warnings(scene, item) and shown_mark(scene, item):
        return StatusLine("Mark is missed", "Move", "deadweight.place_mark", is_trouble=True)
    timed = shown_timed_fall(scene, item) if item else None
    if timed and timed.is_free and any(beat.is_missed for beat in timed.beats.values()):
        return StatusLine("Beat is missed", "Accept", "deadweight.accept_beats", is_trouble=True)
    count = len(messages(scene))
    return StatusLine(counted(count, "warning"), "Read", is_trouble=True) if count else None


def _next_step(scene: Scene, item: Object | None) -> StatusLine:
    plan = session(scene).plan
    if not data.has_owners(scene):
        return StatusLine("No character yet", "Add", "deadweight.add_mannequin")
    if item and is_baked(item):
        return StatusLine("The bake plays")
    if not stored_events(scene):
        return StatusLine("Shoot a body")
    if plan and not any(entry.type in ("death", "knockdown") for entry in story(plan.history)):
        return StatusLine("Nobody dies yet")
    return StatusLine("Up to date", "Play", "screen.animation_play")
