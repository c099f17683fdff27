"""The moments of an acted fall that props and finishing keep time with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..posing.timeline import PoseTimeline
from ..saved.locked_motion import read_recording
from .directed_falls import DirectedFall

EARLIEST_DROP = 0.12  # s. Sooner than this the hit has not yet moved the hand.
LIFELESS = 0.5  # of a firm muscle's strength


class Beats(NamedTuple):
    """These are frames of the scene. In a passive fall both are its first."""

    drops: int  # what the hands hold leaves them
    expires: int  # the acting is over


def beats_on(timeline: PoseTimeline, falls: Sequence[DirectedFall], frame: int) -> Beats:
    """For what the character is performing on this frame, or for the lock that it plays."""
    actor = timeline.fallen(frame)
    if actor is None:
        return Beats(frame, frame)
    if actor.release and (acting := actor.release.acting):
        expires = acting.ages[acting.strengths.max(1) > LIFELESS].max(initial=0)
        ages = timeline.scheduler.environment(actor.first).times(
            frame - actor.first + int(60 * timeline.scheduler.fps)
        )
        return Beats(
            *(
                actor.first + np.searchsorted(ages, [max(acting.drops, EARLIEST_DROP) - 1e-6, expires - 1e-6])
            ).tolist()
        )
    locks = (each.lock for each in falls if (each.name, each.first) == (timeline.name, actor.first))
    recording = next((read_recording(each.motion) for each in locks if each), None)
    return Beats(*(actor.first + each for each in (recording.beats if recording else (0, 0))))
