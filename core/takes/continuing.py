"""What a fall needs in order to go on from one of its frames."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..control.fall_context import FallContext
from ..control.presets import STYLES
from ..control.signals import Observation
from ..control.stack import ControllerStack
from ..dynamics.actor import Actor
from ..dynamics.articulation import MotionState
from ..dynamics.job import on_frame
from ..dynamics.scheduler import Scheduler
from ..math.vectors import Array
from ..model.behavior import Behavior
from ..model.ragdoll import Ragdoll

SAME_FRAME = 0.01


@dataclass(frozen=True, eq=False)
class Progression:
    """How a fall's controllers get on. Its frames are counted from the first of the fall."""

    released: int  # the frame from which they count its age. It is later than 0 after a take in mid-step
    collapse: float  # the frame on which the legs give way
    memories: Array  # their state on each frame from `memories_from` on
    memories_from: int

    def memory(self, frame: int) -> Array:
        return on_frame(self.memories, frame - self.memories_from)

    def standing(self, frame: int) -> float:
        """The share of its time on its feet that is still to come, or 0 once the legs have given way."""
        left = self.collapse - frame
        return float(left / (self.collapse - min(self.released, frame))) if left > SAME_FRAME else 0.0


def progression_of(scheduler: Scheduler, actor: Actor, first: int, frame: int) -> Progression:
    """As it is known on `frame`, for a fall that began on `first`. The track must be settled that far."""
    start = actor.start.frame if actor.start else actor.first
    known = Progression(actor.first - first, 0.0, actor.memory, start - first)
    if actor.release is None or not actor.articulation.joints:
        return known
    stack = ControllerStack(FallContext(actor.articulation, actor.release))
    age = sum(map(scheduler.seconds, range(actor.first, frame)))
    state = MotionState.still(actor.poses(frame))
    seen = Observation(stack.context, age, state, np.zeros(len(state.poses)), scheduler.gravity(frame))
    collapse = stack.update(seen, stack.unpack(known.memory(frame - first)))[0].collapse
    return replace(known, collapse=frame - first + (collapse - age) / scheduler.seconds(frame))


def remaining_behavior(behavior: Behavior, standing: float) -> Behavior:
    """For a character who plans the rest of its steps anew. It has its speed already."""
    stagger = replace(
        behavior.stagger, steps=math.ceil(behavior.stagger.steps * standing), speed_from_feet=False
    )
    dying_time = behavior.dying_time and behavior.dying_time * standing
    return replace(behavior, stagger=stagger, dying_time=dying_time)


def without_second_lean(ragdoll: Ragdoll) -> Ragdoll:
    """Some presets start every fall with a strong lean, which would be a jolt in the middle of one."""
    return replace(ragdoll, tipping=0.0) if STYLES[ragdoll.preset].leans_with_hit else ragdoll
