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

from ..dynamics.actor import Actor, ActorKind
from ..dynamics.articulation import MotionState
from ..dynamics.impulse import Push
from ..dynamics.job import on_frame
from ..math.transforms import inverted, moved
from ..math.vectors import Array, length
from ..model import Character, ChooseTake, LockFall
from ..performance.deaths import take_seed
from ..performance.direction import Direction
from ..performance.marks import FallMark, MarkGauge
from ..posing.falling import is_carried, nudges, with_wound
from ..posing.timeline import PoseTimeline
from ..rules import FallCause, History, RagdollStarted
from ..rules.directions import FallDirections
from ..rules.history import Status
from ..saved.locked_motion import read_recording
from .collision_layers import as_ragdoll, bring_in
from .directing import Brief, Directing
from .pushes import push_on_body
from .scene_context import SceneContext

FITS = 0.005  # m that the animation may differ from the start of a recorded fall
AFTER_EVENTS = 0.5  # added to a frame, for what is due once that frame's events are over


@dataclass(eq=False)
class DirectedFall:
    """One fall, and the events that direct it. It holds no Blender data."""

    name: str
    first: int
    start: RagdollStarted | None = None  # None for a locked fall that the rules no longer cause
    takes: list[ChooseTake] = field(default_factory=list)
    locks: list[LockFall] = field(default_factory=list)  # with those that cannot play
    lock: LockFall | None = None  # the one that plays
    kept_until: int | None = None  # set where the lock leaves the rest to physics
    take: int = 0  # the one that it ends with
    misfits: list[str] = field(default_factory=list)  # how its lock no longer fits the shot
    beats: dict[str, int] = field(default_factory=dict)  # the frames of its hit, knees, ground and still

    @property
    def is_locked(self) -> bool:
        return self.lock is not None and self.kept_until is None


class Takes:
    """Call `advance` before each logged event, and `finish` after the last."""

    def __init__(self, context: SceneContext, directing: Directing, on_lock: Callable[[str, int], None]):
        """`on_lock` is called with the character and the frame as a recorded fall begins."""
        self.falls: list[DirectedFall] = []
        self._context, self._scheduler = context, context.scheduler
        self._clock, self._directing, self._on_lock = context.clock, directing, on_lock
        self._directions = FallDirections(context.scenario)
        self._due: list[tuple[float, int, Callable[[History], None]]] = []
        # Called with the old actor, the new one and the frame, where a fall goes on as another actor.
        self.on_hand_over: list[Callable[[Actor, Actor, int], None]] = []
        self.on_backdate: list[Callable[[Actor], None]] = []
        self._order = itertools.count()
        self._locked: dict[LockFall, DirectedFall] = {}
        self._briefs: dict[DirectedFall, Brief] = {}
        self._begun: set[DirectedFall] = set()
        for lock in self._directions.unclaimed(LockFall):
            self._expect(lock)

    def _at(self, frame: float, action: Callable[[History], None]) -> None:
        if frame < self._context.frames[-1]:
            heapq.heappush(self._due, (frame, next(self._order), action))

    def advance(self, history: History, frame: float) -> None:
        """Do all that is due before the events of this frame."""
        while self._due and self._due[0][0] <= frame:
            heapq.heappop(self._due)[2](history)

    def _expect(self, lock: LockFall) -> None:
        name, frame = lock.target, self._clock.frame_of(lock)
        timeline = self._context.live(name)
        if timeline is None or lock in self._locked or frame > self._context.clock.last_frame:
            return
        recording = read_recording(lock.motion)
        if recording is None or not recording.fits(timeline.binding):
            self._context.warn(
                f"The lock on frame {frame} holds no recording of {name}'s skeleton, so the fall is not "
                "locked. Press Lock Fall, or remove the event."
            )
            return
        fall = self._locked[lock] = DirectedFall(name, frame, locks=[lock], lock=lock)
        self.falls.append(fall)
        self._at(frame + AFTER_EVENTS, lambda history: self.replay(fall, history.status_on(name, frame)))

    def claim(self, start: RagdollStarted, character: Character, brief: Brief) -> DirectedFall:
        """Find what directs a fall that the rules begin. If it has a `lock`, it must not be simulated."""
        locks = self._directions.claim(LockFall, start, character)
        timeline = self._timeline(start.target)
        recorded = (self._locked[each] for each in reversed(locks) if each in self._locked)
        fall = next((f for f in recorded if f not in self._begun or timeline.fallen(start.frame)), None)
        if fall is None:
            fall = DirectedFall(start.target, start.frame)
            self.falls.append(fall)
        fall.start, fall.locks, self._briefs[fall] = start, locks, brief
        for frame, name in brief.sequels:
            self._at(frame + AFTER_EVENTS, partial(self._go_on, fall, name, frame))
        fall.takes = self._directions.claim(ChooseTake, start, character)
        for event in fall.takes:
            frame = self._clock.frame_of(event)
            if event.from_here and frame > max(start.frame, fall.first):
                self._at(frame, partial(self._branch, fall, event.number, frame))
            else:
                fall.take = event.number
        return fall

    def _timeline(self, name: str) -> PoseTimeline:
        timeline = self._context.timeline(name)
        assert timeline is not None
        return timeline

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
        timeline.simulate(first)
        fall.misfits += _misfit(timeline, first, np.array([before, bones[0]]))
        if until is not None and until < self._context.clock.last_frame:
            fall.kept_until = until = max(until, first + 1)
            track = track[: until - first + 2]  # One frame more gives the velocities on the last.
            self._at(until, partial(self._take_over, fall, until))
        self._on_lock(fall.name, first)
        with as_ragdoll(self._context, timeline, status):
            articulation = timeline.binding.articulation(bones[0], skinned=True)
        actor = Actor(fall.name, ActorKind.OBSTACLE, articulation, first, track)
        self._context.add_set()
        timeline.replay(actor, bones)
        bring_in(self._scheduler, actor, first)

    def _take_over(self, fall: DirectedFall, frame: int, history: History) -> None:
        """Hand a recorded fall back to physics. One that is still held up goes on with a performance."""
        timeline, status = self._timeline(fall.name), history.status_on(fall.name, frame)
        recorded = timeline.fallen(frame)
        if recorded is None or recorded.moves or recorded.gone is not None:
            return
        character, start, is_still = status.character, fall.start, frame >= recorded.last
        brief = self._briefs.setdefault(fall, Brief(first=fall.first))
        branches = [
            each.number for each in fall.takes if each.from_here and self._clock.frame_of(each) == frame
        ]
        fall.take = branches[-1] if branches else 0
        hit = (
            push_on_body(timeline.binding, timeline.bones(fall.first), start, even_without_impulse=True)
            if start
            else None
        )
        wound = hit and replace(
            with_wound(recorded.articulation, recorded.track[0], hit), impulse=np.zeros(3)
        )
        old_course, state = np.array([timeline.bones(frame + step) for step in (0, 1)]), timeline.state(frame)
        direction = self._directing.direction(
            timeline,
            replace(brief, first=fall.first),
            frame,
            character,
            _moved(wound, recorded.track[0], state.poses),
        )
        direction = replace(direction, seed=take_seed(direction.seed, fall.take))
        if is_still:
            direction = Direction(seed=direction.seed)
        with as_ragdoll(self._context, timeline, status):
            survives = start is not None and start.cause is FallCause.KNOCKDOWN
            actor = timeline.fall(frame, character.ragdoll, direction, survives=survives)
        timeline.ease_fall_from(old_course)
        for callback in self.on_hand_over:
            callback(recorded, actor, frame)
        self._directing.watch(actor, brief)
        assert actor.release
        if actor.release.acting and actor.release.acting.name:
            return
        # It is made as old as the recorded fall, so that its muscles are as far gone.
        actor.first = recorded.first
        actor.track = on_frame(recorded.track, np.arange(frame - recorded.first + 1))
        ragdoll = (
            replace(actor.release.ragdoll, fade=0.0, tipping=0.0, straighten=0.0)
            if is_still
            else actor.release.ragdoll
        )
        actor.release = replace(actor.release, state=MotionState.still(actor.track[0]), ragdoll=ragdoll)
        for direct in self.on_backdate:
            direct(actor)
        if is_still and not actor.links:
            self._scheduler.restart(actor, None)
        else:
            self._nudge(actor, frame, state, fall.take)

    def wake(self, history: History, name: str, frame: int) -> None:
        """Let a locked fall that has come to rest be moved on, as by a grab."""
        actor = self._timeline(name).fallen(frame) if self._context.live(name) else None
        fall = next(
            (each for each in reversed(self.falls) if each.name == name and each in self._begun), None
        )
        if actor and fall and not actor.moves and frame >= actor.last:
            take = fall.take
            self._take_over(fall, frame, history)
            fall.take = take

    def _go_on(self, fall: DirectedFall, name: str, frame: int, history: History) -> None:
        """Begin a performance that follows another."""
        timeline = self._timeline(fall.name)
        if (actor := timeline.fallen(frame)) and not actor.moves and frame < actor.last:
            self._at(actor.last + AFTER_EVENTS, partial(self._go_on, fall, name, actor.last))
            return
        self.wake(history, fall.name, frame)
        character = history.status_on(fall.name, frame).character
        if later := self._directing.go_on(timeline, self._briefs[fall], frame, name, character):
            self._at(later + AFTER_EVENTS, partial(self._go_on, fall, name, later))

    def _branch(self, fall: DirectedFall, take: int, frame: int, history: History) -> None:
        """Begin a take in the middle of a fall that is being simulated."""
        timeline = self._timeline(fall.name)
        actor, is_kept = timeline.fallen(frame), fall.kept_until is not None and frame <= fall.kept_until
        if is_kept or not take or actor is None or actor.release is None or actor.gone is not None:
            return
        fall.take, release = take, actor.release
        self._scheduler.settle(frame + 1)
        state = self._scheduler.state(actor, frame)
        if is_carried(self._scheduler, actor, frame):
            wound = _moved(release.wound, release.state.poses, state.poses)
            character = history.status_on(fall.name, frame).character
            direction = self._directing.direction(
                timeline, self._briefs[fall], frame, character, wound and replace(wound, impulse=np.zeros(3))
            )
            if timeline.perform(frame, replace(direction, seed=take_seed(release.seed, take))):
                return
        self._nudge(actor, frame, state, take)

    def _nudge(self, actor: Actor, frame: int, state: MotionState, take: int) -> None:
        if take and actor.release:
            seed = take_seed(actor.release.seed, take)
            for push in nudges(actor.articulation, state, seed):
                self._scheduler.push(actor, frame, push)
            actor.release = replace(actor.release, seed=seed)

    def finish(self, history: History) -> None:
        """Do all that is still due, and warn of what does not fit."""
        self.advance(history, math.inf)
        self._note_beats()
        warn = self._context.warn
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
            if self._context.live(event.target):
                warn(
                    f"{event.target} has a take on frame {self._clock.frame_of(event)} but does not fall "
                    "then or later. Add a kill or a knockdown, or remove the event."
                )

    def _note_beats(self) -> None:
        self._scheduler.settle()
        for fall in self.falls:
            timeline, brief = self._timeline(fall.name), self._briefs.get(fall)
            recorded = timeline.fallen(fall.first) if fall.lock else None
            if recorded and recorded.articulation.joints:
                layout = timeline.layout(timeline.bones(fall.first))
                rows = MarkGauge(recorded.articulation, layout, FallMark()).beats(recorded.track)
                last = math.inf if fall.kept_until is None else fall.kept_until
                fall.beats = {name: fall.first + row for name, row in rows.items() if fall.first + row < last}
            if brief and not fall.is_locked:
                knees = {"knees": fall.beats["knees"]} if "knees" in fall.beats else {}
                fall.beats = self._directing.beats(brief) | knees
            end = self._context.clock.last_frame  # One frame more is solved than is shown.
            fall.beats = {"hit": fall.first} | {name: min(frame, end) for name, frame in fall.beats.items()}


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
