"""Reads from a history which clips a character's shot holds: the kind of each, and its frames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..model import Character
from ..model.clip_set import ClipKind
from ..model.ragdoll import Facing, Recovery
from ..performance import flinch
from ..performance.get_up import HALF_TURN_TIME, SETTLING_TIME
from ..performance.reactions import longest_stumble
from ..rules import FallCause, History, Logged, StopCause, cues, log
from ..saved.own_clips import longest_clip

ActionLength = Callable[[str], float]
"""Gives the length in seconds of the action with this name."""


@dataclass(frozen=True)
class ClipSpan:
    kind: ClipKind
    frames: range
    """From the hit to the last frame that can belong to the clip.

    A fall lasts until the next clip or the end of the shot, so cut it where the body rests. A stagger has
    the longest time that a person's steps take. Where one clip leads into the next, they share a frame.
    """
    is_cut_short: bool = False
    """The shot ends first. A fall may still be moving then, and the other kinds are unfinished."""


def clip_spans(history: History, name: str, action_length: ActionLength | None = None) -> list[ClipSpan]:
    """List the character's clips in time order.

    Without `action_length`, a get-up that plays one of the artist's actions is taken to last `get_up_time`.
    """
    clock = history.clock
    spans: list[ClipSpan] = []
    endless = clock.last_frame + 2

    def end_before(stop: int) -> None:
        if spans and spans[-1].frames.stop > stop:
            spans[-1] = replace(spans[-1], frames=range(spans[-1].frames.start, stop))

    for event in history.events:
        settings = history.tracks[name].status.at(event.time).settings
        if event.target != name or not isinstance(settings, Character):
            continue
        playing = spans[-1].kind if spans and event.frame < spans[-1].frames.stop - 1 else None
        kind = _kind_begun(event, settings, playing)
        if kind is None:
            if isinstance(event, log.Respawned | log.RagdollStopped | log.Revived) and _is_down(playing):
                end_before(event.frame)  # The character jumps to another pose on this frame.
            continue
        frames = round(_seconds(kind, settings, action_length) * clock.fps)
        stop = endless if kind.is_fall else event.frame + max(frames, 1) + 1
        if playing and kind in (playing, ClipKind.HIT_REACTION):
            earlier = spans[-1].frames
            spans[-1] = ClipSpan(playing, range(earlier.start, max(earlier.stop, stop)))
        else:
            end_before(event.frame + 1)
            if spans and spans[-1].frames.start == event.frame:
                spans.pop()  # A hit that kills or staggers is logged as damage first.
            spans.append(ClipSpan(kind, range(event.frame, stop)))
    within = (_within(span, clock.frames) for span in spans)
    return [span for span in within if span.frames]


def clip_names(stem: str, spans: Sequence[ClipSpan]) -> list[str]:
    """Name the clips of a shot, as in `Guard_Knockdown`, `Guard_GetUp` and `Guard_Knockdown_2`."""
    names = []
    for index, span in enumerate(spans):
        earlier = sum(each.kind is span.kind for each in spans[:index])
        names.append(f"{stem}_{span.kind.label}{f'_{earlier + 1}' if earlier else ''}")
    return names


def _within(span: ClipSpan, shot: range) -> ClipSpan:
    frames = range(max(span.frames.start, shot.start), min(span.frames.stop, shot.stop))
    return ClipSpan(span.kind, frames, is_cut_short=span.frames.stop > shot.stop)


def _is_down(playing: ClipKind | None) -> bool:
    return playing is not None and playing.is_fall


def _kind_begun(event: Logged, settings: Character, playing: ClipKind | None) -> ClipKind | None:
    match event:
        case log.Died():
            return ClipKind.DEATH
        case log.RagdollStarted(cause=FallCause.KNOCKDOWN):
            return ClipKind.KNOCKDOWN
        case log.RagdollStopped(cause=StopCause.GET_UP | StopCause.REVIVE):
            return None if settings.ragdoll.recovery is Recovery.SNAP_BACK else ClipKind.GET_UP
        case log.Revived() if _is_down(playing):
            return None if settings.ragdoll.recovery is Recovery.SNAP_BACK else ClipKind.GET_UP
        case cues.Staggered() if playing is not ClipKind.GET_UP:
            return None if _is_down(playing) else ClipKind.STAGGER
        case log.Damaged() if any(event.impulse) and settings.ragdoll.flinch and not _is_down(playing):
            return ClipKind.HIT_REACTION
    return None


def _seconds(kind: ClipKind, settings: Character, action_length: ActionLength | None) -> float:
    if kind is ClipKind.STAGGER:
        return max(longest_stumble(1.0), longest_clip(settings.performance, "reaction"))
    if kind is not ClipKind.GET_UP:
        return max(flinch.DURATION, longest_clip(settings.performance, "reaction"))
    ragdoll = settings.ragdoll
    turn = (SETTLING_TIME + HALF_TURN_TIME) * (ragdoll.get_up_facing is Facing.AS_BEFORE)
    own = longest_clip(settings.performance, "get up")
    rising = max(ragdoll.get_up_time, own + turn * bool(own))
    return max(
        action_length(action) + turn if action and action_length else rising
        for action in (ragdoll.get_up_face_up, ragdoll.get_up_face_down)
    )
