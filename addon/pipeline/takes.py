"""Acts out takes and locks: which variation each fall plays, and which of its frames are recorded ones.

A recorded fall is an obstacle to everything else. Where only its beginning is kept, physics takes over again
on the last kept frame.
"""

import heapq
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ...core.dynamics.actor import Actor, ActorKind
from ...core.dynamics.articulation import MotionState
from ...core.dynamics.impulse import Push
from ...core.math.transforms import inverted, moved
from ...core.math.vectors import Array, length
from ...core.model import Character, ChooseTake, Event, LockFall
from ...core.posing.marks import FallMark
from ...core.posing.release import with_wound
from ...core.posing.takes import nudges, take_seed
from ...core.posing.timeline import PoseTimeline
from ...core.rules import FallCause, History, RagdollStarted
from ...core.rules.directions import FallDirections
from ...core.rules.history import Status
from ...core.takes.continuing import Progression, progression_of, remaining_behavior, without_second_lean
from ...core.takes.recording import Recording, read_recording
from .collision_layers import bring_in
from .marks import Marks
from .pushes import push_on_body
from .ragdoll_bodies import as_ragdoll
from .scene_context import SceneContext

FITS = 0.005  # m that the animation may differ from the start of a recorded fall
FADE = 0.25  # s in which a fall that is begun again leaves its old course
AFTER_EVENTS = 0.5  # added to a frame, for what is due once that frame's events are over


@dataclass(eq=False)
class DirectedFall:
    """One fall, and the events that direct it. It holds no Blender data."""

    name: str
    first: int
    start: RagdollStarted | None = None  # None for a locked fall that the rules no longer cause
    mark: FallMark | None = None
    takes: list[ChooseTake] = field(default_factory=list)
    locks: list[LockFall] = field(default_factory=list)  # with those that cannot play
    lock: LockFall | None = None  # the one that plays
    kept_until: int | None = None  # set where the lock leaves the rest to physics
    take: int = 0  # the one that it ends with
    misfits: list[str] = field(default_factory=list)  # how its lock no longer fits the shot

    @property
    def is_locked(self) -> bool:
        return self.lock is not None and self.kept_until is None


class Takes:
    """Call `advance` before each logged event, and `finish` after the last."""

    def __init__(self, scene_context: SceneContext, marks: Marks, on_lock: Callable[[str, int], None]):
        """`on_lock` is called with the character and the frame as a recorded fall begins."""
        self.falls: list[DirectedFall] = []
        self._scene_context, self._scheduler = scene_context, scene_context.scheduler
        self._fade_frames = max(round(FADE * self._scheduler.fps), 2)
        self._marks, self._on_lock = marks, on_lock
        self._directions = FallDirections(scene_context.scenario)
        self._due: list[tuple[float, int, Callable[[History], None]]] = []
        # Called with the old actor, the new one and the frame, where a fall goes on as another actor.
        self.on_hand_over: list[Callable[[Actor, Actor, int], None]] = []
        self.on_backdate: list[Callable[[Actor], None]] = []  # once such an actor has been made older
        self._order = itertools.count()
        self._locked: dict[LockFall, DirectedFall] = {}
        self._begun: set[DirectedFall] = set()
        for lock in self._directions.unclaimed(LockFall):
            self._expect(lock)

    def _frame(self, event: Event) -> int:
        clock = self._scene_context.clock
        return clock.frame_at(clock.time_of(event))

    def _at(self, frame: float, action: Callable[[History], None]) -> None:
        if frame < self._scene_context.frames[-1]:
            heapq.heappush(self._due, (frame, next(self._order), action))

    def advance(self, history: History, frame: float) -> None:
        """Do all that is due before the events of this frame."""
        while self._due and self._due[0][0] <= frame:
            heapq.heappop(self._due)[2](history)

    def _expect(self, lock: LockFall) -> None:
        name, frame = lock.target, self._frame(lock)
        timeline = self._scene_context.live(name)
        if timeline is None or lock in self._locked or frame > self._scene_context.clock.last_frame:
            return
        recording = read_recording(lock.motion)
        if recording is None or not recording.fits(timeline.binding):
            self._scene_context.warn(
                f"The lock on frame {frame} holds no recording of {name}'s skeleton, so the fall is not "
                "locked. Press Lock Fall, or remove the event."
            )
            return
        fall = self._locked[lock] = DirectedFall(name, frame, locks=[lock], lock=lock)
        self.falls.append(fall)
        self._at(frame + AFTER_EVENTS, lambda history: self.replay(fall, self._status(history, name, frame)))

    def claim(self, start: RagdollStarted, character: Character, mark: FallMark | None) -> DirectedFall:
        """Find what directs a fall that the rules begin. If it has a `lock`, it must not be simulated."""
        locks = self._directions.claim(LockFall, start, character)
        timeline = self._timeline(start.target)
        recorded = (self._locked[each] for each in reversed(locks) if each in self._locked)
        fall = next((f for f in recorded if f not in self._begun or timeline.fallen(start.frame)), None)
        if fall is None:
            fall = DirectedFall(start.target, start.frame)
            self.falls.append(fall)
        fall.start, fall.mark, fall.locks = start, mark, locks
        fall.takes = self._directions.claim(ChooseTake, start, character)
        for event in fall.takes:
            frame = self._frame(event)
            if event.from_here and frame > max(start.frame, fall.first):
                self._at(frame, partial(self._branch, fall, event.number, frame))
            else:
                fall.take = event.number
        return fall

    def _timeline(self, name: str) -> PoseTimeline:
        timeline = self._scene_context.timeline(name)
        assert timeline is not None
        return timeline

    def _status(self, history: History, name: str, frame: int) -> Status:
        return history.tracks[name].status.at(history.clock.time_at(frame))

    def replay(self, fall: DirectedFall, status: Status) -> None:
        """Begin a locked fall, unless it has begun."""
        if fall.lock is None or fall in self._begun:
            return
        timeline, first, until = self._timeline(fall.name), fall.first, fall.lock.until
        recording = read_recording(fall.lock.motion)
        assert recording is not None
        self._begun.add(fall)
        before, *poses = recording.bones(timeline.binding)
        bones = np.array(poses)
        track = timeline.binding.poses(bones)
        fall.misfits += _misfit(timeline, first, np.array([before, bones[0]]))
        if until is not None and until < self._scene_context.clock.last_frame:
            fall.kept_until = until = max(until, first + 1)
            track = track[: until - first + 2]  # One frame more gives the velocities on the last.
            self._at(until, partial(self._take_over, fall, recording))
        self._on_lock(fall.name, first)
        with as_ragdoll(self._scene_context, timeline, status):
            articulation = timeline.binding.articulation(bones[0], skinned=True)
        actor = Actor(fall.name, ActorKind.OBSTACLE, articulation, first, track)
        _ = self._scene_context.colliders
        timeline.replay(actor, bones)
        bring_in(self._scheduler, actor, first)

    def _take_over(self, fall: DirectedFall, recording: Recording, history: History) -> None:
        """Hand a fall back to physics on the last frame that is kept."""
        timeline, frame = self._timeline(fall.name), fall.kept_until
        assert frame is not None
        recorded = timeline.fallen(frame)
        if recorded is None or recorded.moves or recorded.gone is not None:
            return
        branches = [each.number for each in fall.takes if each.from_here and self._frame(each) == frame]
        fall.take = take = branches[-1] if branches else 0
        bones, start = timeline.bones(fall.first), fall.start
        hit = push_on_body(timeline.binding, bones, start, even_without_impulse=True) if start else None
        wound = hit and with_wound(recorded.articulation, recorded.track[0], hit)
        progression, now = recording.progression, _moved(wound, recorded.track[0], recorded.poses(frame))
        standing = progression.standing(frame - fall.first)
        actor = self._release_again(fall, frame, now, standing, history)
        if standing:
            return
        self._backdate(actor, recorded, progression, hit, wound)
        self._nudge(actor, frame, self._scheduler.state(recorded, frame), take)

    def _backdate(
        self, actor: Actor, recorded: Actor, progression: Progression, hit: Push | None, wound: Push | None
    ) -> None:
        """Make a new ragdoll as old as the recorded one, so that its muscles go on where those were."""
        assert actor.release is not None
        frame = actor.first
        actor.first = min(recorded.first + int(progression.released), frame - 1)
        actor.track = np.array([recorded.poses(each) for each in range(actor.first, frame + 1)])
        actor.memory = progression.memory(frame - recorded.first)[None]
        actor.release = replace(
            actor.release,
            state=MotionState.still(actor.track[0]),
            push=hit if hit and hit.impulse.any() and actor.first == recorded.first else None,
            wound=actor.release.wound and _moved(wound, recorded.track[0], actor.track[0]),
        )
        for callback in self.on_backdate:
            callback(actor)
        # With edited settings it might still be on its feet by now, and would jump there.
        if self._standing(actor, frame):
            actor.release = replace(actor.release, terrain=None)

    def _standing(self, actor: Actor, frame: int) -> float:
        return progression_of(self._scheduler, actor, actor.first, frame).standing(frame - actor.first)

    def _branch(self, fall: DirectedFall, take: int, frame: int, history: History) -> None:
        """Begin a take in the middle of a fall that is being simulated."""
        actor = self._timeline(fall.name).fallen(frame)
        is_kept = fall.kept_until is not None and frame <= fall.kept_until
        if is_kept or not take or actor is None or actor.release is None or actor.gone is not None:
            return
        fall.take, release = take, actor.release
        self._scheduler.settle(frame + 1)
        if standing := self._standing(actor, frame):
            wound = _moved(release.wound, release.state.poses, actor.poses(frame))
            self._release_again(fall, frame, wound, standing, history)
        else:
            self._nudge(actor, frame, self._scheduler.state(actor, frame), take)

    def _nudge(self, actor: Actor, frame: int, state: MotionState, take: int) -> None:
        if take and actor.release:
            seed = take_seed(actor.release.seed, take)
            for push in nudges(actor.articulation, state, seed):
                self._scheduler.push(actor, frame, push)
            actor.release = replace(actor.release, seed=seed)

    def _release_again(
        self, fall: DirectedFall, frame: int, wound: Push | None, standing: float, history: History
    ) -> Actor:
        """Begin a new fall as the body is now. One that is on its feet plans the rest of its steps."""
        timeline, status = self._timeline(fall.name), self._status(history, fall.name, frame)
        assert isinstance(status.settings, Character)
        ragdoll, behavior = status.settings.ragdoll, status.settings.behavior
        behavior = remaining_behavior(behavior, standing if standing and not fall.mark else 1.0)
        before = timeline.fallen(frame)
        assert before is not None
        old_course = np.array([timeline.bones(frame + step) for step in range(self._fade_frames)])
        with as_ragdoll(self._scene_context, timeline, status):
            actor = timeline.fall(
                frame,
                wound and replace(wound, impulse=np.zeros(3)),
                without_second_lean(ragdoll) if standing else ragdoll,
                behavior,
                f"{self._scene_context.scenario.seed}/{fall.name}",
                survives=fall.start is not None and fall.start.cause is FallCause.KNOCKDOWN,
                mark=fall.mark if standing else None,
                take=fall.take if standing else 0,
            )
        timeline.fade_fall_from(old_course)
        for callback in self.on_hand_over:
            callback(before, actor, frame)
        if fall.mark:
            self._marks.watch(actor, fall.mark)
        return actor

    def finish(self, history: History) -> None:
        """Do all that is still due, and warn of what does not fit."""
        self.advance(history, math.inf)
        warn = self._scene_context.warn
        for fall in self._locked.values():
            if fall.start is None or fall.start.frame != fall.first:
                now = "no event makes it fall"
                now = f"the events now make it fall on frame {fall.start.frame}" if fall.start else now
                fall.misfits.append(
                    f"The locked fall of {fall.name} begins on frame {fall.first}, but {now}. "
                    "Unlock the fall, or put the hit back."
                )
            for misfit in fall.misfits:
                warn(misfit)
        for event in self._directions.unclaimed(ChooseTake):
            if self._scene_context.live(event.target):
                warn(
                    f"{event.target} has a take on frame {self._frame(event)} but does not fall then or "
                    "later. Add a kill or a knockdown, or remove the event."
                )


def _moved(wound: Push | None, then: Array, now: Array) -> Push | None:
    """The wound, after its body has moved from one pose to another."""
    if wound is None or wound.position is None:
        return wound
    return replace(wound, position=moved(now[wound.body] @ inverted(then[wound.body]), wound.position))


def _misfit(timeline: PoseTimeline, first: int, lead_in: Array) -> list[str]:
    """A warning if the animation no longer leads to the recorded fall."""
    animated = np.array([timeline.bones(first - 1), timeline.bones(first)])
    radii = timeline.binding.articulation(lead_in[1]).radii[:, None]
    change = timeline.binding.poses(animated) - timeline.binding.poses(lead_in)
    gap = float(length(change[..., :3, 3]).max())
    gap = max(gap, float((length(change[..., :3, :3]) * radii).max()))
    if gap <= FITS:
        return []
    return [
        f"The locked fall of {timeline.name} no longer fits the animation before it: the body jumps by "
        f"{100 * gap:.1f} cm on frame {first}. Unlock the fall, or undo the edit."
    ]
