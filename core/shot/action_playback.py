"""Plays other actions on a character: death clips, and those of activities."""

import numpy as np

from ..math.transforms import translation
from ..math.vectors import UP, Array
from ..posing.keyed import alignment
from ..posing.timeline import PoseTimeline
from ..rules.cues import DeathClipStarted
from ..rules.history import Status
from ..rules.log import ActivityStarted, ActivityStopped, Outcome
from .scene_context import SceneContext


class ActionPlayback:
    def __init__(self, context: SceneContext) -> None:
        self._context = context
        self._activities: dict[str, tuple[str, int | None]] = {}  # and the clip's end, unless it is held
        self._lying: set[str] = set()

    def _clip(self, name: str, action: str) -> Array:
        return self._context.action(name, action).bones

    def die(self, timeline: PoseTimeline, event: DeathClipStarted) -> None:
        timeline.play(event.frame, self._clip(event.target, event.action), hold=True)
        self._lying.add(event.target)

    def forget(self, name: str) -> bool:
        """Stop tracking the character's clip. Return whether a death clip had left it lying down."""
        self._activities.pop(name, None)
        was_lying = name in self._lying
        self._lying.discard(name)
        return was_lying

    def start(self, timeline: PoseTimeline, event: ActivityStarted, status: Status) -> None:
        """An activity that outlasts its action holds the last pose, or repeats a cyclic action."""
        if not event.action:
            return
        activity, clip = status.settings.activities[event.activity], self._clip(event.target, event.action)
        left = self._context.frames.stop - event.frame
        frames = left if activity.hold else min(round(activity.duration * self._context.clock.fps), left)
        held = activity.hold or frames >= len(clip)
        end = None if held else event.frame + len(clip) - 1
        if held and self._context.action(event.target, event.action).is_cyclic:
            clip = _repeated(timeline, clip, frames + 1)
        timeline.play(event.frame, clip, hold=held)
        self._activities[event.target] = event.activity, end

    def stop(self, timeline: PoseTimeline, event: ActivityStopped, status: Status) -> None:
        """An action that is cut short fades into the animation. One that completes plays to its end."""
        activity, end = self._activities.get(event.target, ("", None))
        # A fall takes its momentum from the action, so the action is not stopped.
        if activity != event.activity or status.ragdoll:
            return
        del self._activities[event.target]
        if end is None or (event.outcome is not Outcome.COMPLETED and event.frame < end):
            placement = timeline.placement(event.frame)
            level = translation(-UP * (0.0 if placement is None else placement[2, 3]))
            timeline.play(event.frame, level @ timeline.bones(event.frame)[None], hold=False)


def _repeated(timeline: PoseTimeline, clip: Array, frames: int) -> Array:
    """Repeat the clip, starting each cycle where the last one ended."""
    if len(clip) < 2:
        return clip
    first, last = timeline.binding.poses(clip[[0, -1]])[:, 0]
    onward, cycles = alignment(first, last), [clip[:-1]]
    while len(cycles) * len(cycles[0]) < frames:
        cycles.append(onward @ cycles[-1])
    return np.concatenate(cycles)
