"""Sums up each fall as a path and a landing place, for the viewport to draw."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..dynamics.actor import Actor
from ..dynamics.layout import read_layout
from ..math.vectors import Array, length
from ..performance.performer import Performer
from ..performance.preview import Rehearsal
from ..posing.pose_track import PoseTrack
from ..posing.timeline import PoseTimeline
from ..rules import History, log
from .records import ShotObject
from .scene_context import SceneContext

STILL = 0.002  # m: the path ends once the body stays this close to where it lies
LONGEST = 60  # s of a fall that a preview covers


@dataclass(frozen=True, eq=False)
class FallPath:
    """One fall of one character. All points are in world space."""

    object: str  # the armature's name
    first: int  # the frame on which physics takes over
    last: int  # the last frame before the character gets up or respawns, or the shot ends
    mass: float  # kg
    pelvis: Array  # (frames, 3), from `first` until the body lies still
    head: Array  # likewise
    figure: Array  # (lines, 2, 3): the lying body as a stick figure
    rehearsal: Rehearsal | None = None  # for a humanoid that is not locked


def fall_paths(
    context: SceneContext, history: History, pose_tracks: Mapping[ShotObject, PoseTrack]
) -> Iterator[FallPath]:
    """Yield every fall that plays live. Those of one character are in the order of time."""
    for name, first, last in sorted(_spans(history)):
        item, timeline = context.objects[name], context.timelines.get(name)
        if timeline and (actor := timeline.fallen(first)) and (track := pose_tracks.get(item)):
            start, stop = np.searchsorted(track.frames, [first, last + 1])
            if stop > start:
                path = _path(item.name, timeline, actor, first, last, track.matrices[start:stop])
                yield replace(path, rehearsal=_rehearsal(context, timeline, path))


def _rehearsal(context: SceneContext, timeline: PoseTimeline, path: FallPath) -> Rehearsal | None:
    """Of a fall whose first frames are kept, it has the rest."""
    first = max((each for each in timeline.directions if path.first <= each <= path.last), default=None)
    actor = None if first is None else timeline.fallen(first)
    if first is None or not (actor and actor.release and actor.first == first and actor.articulation.joints):
        return None
    layout, state = read_layout(actor.articulation, actor.release.rest_angles), actor.release.state
    if not (layout.is_humanoid and actor.release.ragdoll.tone):
        return None
    performer = Performer(actor.articulation, layout, state, timeline.terrain(first, state.poses[0, :3, 3]))
    ages = context.scheduler.ages(range(first, first + round(LONGEST * context.clock.fps)))
    return Rehearsal(performer, timeline.directions[first], first, ages, context.records.unit)


def _spans(history: History) -> Iterator[tuple[str, int, int]]:
    begun: dict[str, int] = {}
    for event in history.events:
        if isinstance(event, log.RagdollStarted):
            begun.setdefault(event.target, event.frame)
        elif isinstance(event, log.RagdollStopped) and event.target in begun:
            yield event.target, begun.pop(event.target), event.frame - 1
    for name, first in begun.items():
        yield name, first, history.clock.last_frame


def _path(name: str, timeline: PoseTimeline, actor: Actor, first: int, last: int, bones: Array) -> FallPath:
    binding, mass, release = timeline.binding, float(actor.articulation.masses.sum()), actor.release
    layout = read_layout(actor.articulation, release.rest_angles) if release else timeline.layout(bones[0])
    pelvis, head = (
        (bones[:, binding.body_bones[body]] @ binding.in_bones[body])[:, :3, 3] for body in (0, layout.head)
    )
    moving = np.flatnonzero(np.maximum(length(pelvis - pelvis[-1]), length(head - head[-1])) > STILL)
    count = moving[-1] + 2 if len(moving) else 1
    # A line runs from each body's joint to the joints of its children, or through its middle if it has none.
    joints, middles = bones[-1, binding.body_bones, :3, 3], binding.poses(bones[-1])[:, :3, 3]
    parents = binding.body_parents
    lines = [(joints[parent], joints[body]) for body, parent in enumerate(parents) if parent >= 0]
    lines += [(at, 2 * middles[body] - at) for body, at in enumerate(joints) if body not in parents]
    return FallPath(name, first, last, mass, pelvis[:count], head[:count], np.array(lines))
