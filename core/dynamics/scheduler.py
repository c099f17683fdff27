"""Keeps every physical thing's track up to date as releases and pushes arrive in time order.

Each change simulates only what it touches, from its own frame on. So tracks already known are not
rewritten, and characters that never meet do not alter each other's falls.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import combinations

import numpy as np

from ..control.muscles import Muscles
from ..math.transforms import Array, Mask
from .articulation import Articulation, MotionState
from .contact import boxes, envelope, touching
from .impulse import Push, pushed
from .job import Obstacle, SimInput, SimJob, Simulate

CONTACT_GAP = 0.02  # m
BESIDE = 0.3  # m
NEARBY = 3.0  # m: obstacles this close join a trial at once, which saves running it twice


class ActorKind(Enum):
    RAGDOLL = auto()
    PROP = auto()
    OBSTACLE = auto()
    FLOOR = auto()


@dataclass(eq=False)
class Actor:
    """Something physical, present from frame `first` until before frame `gone`."""

    name: str
    role: ActorKind
    articulation: Articulation
    first: int
    track: Array  # (frames, bodies, 4, 4); it stays at the last
    muscles: Muscles | None = None
    safe: bool = True
    gone: int | None = None
    disturbed: bool = False  # a prop that something of ours has moved
    _swept: tuple[Array, Array] | None = field(default=None, repr=False)

    @property
    def moves(self) -> bool:
        return self.role in (ActorKind.RAGDOLL, ActorKind.PROP)

    @property
    def last(self) -> int:
        """The frame from which it lies still."""
        return self.first + len(self.track) - 1

    def poses(self, frame: int) -> Array:
        return self.track[np.clip(frame - self.first, 0, len(self.track) - 1)]

    def onwards(self, frame: int) -> Array:
        return self.track[np.clip(frame - self.first, 0, len(self.track) - 1) :]

    def swept(self, frame: int) -> Array:
        """The boxes that each body sweeps in each step from this frame on."""
        if self._swept is None or self._swept[0] is not self.track:
            self._swept = self.track, _swept(self.articulation, self.track)
        return self._swept[1][np.clip(frame - self.first, 0, len(self.track) - 1) :]


def _swept(articulation: Articulation, track: Array) -> Array:
    now = boxes(articulation, track)
    following = np.concatenate([now[1:], now[-1:]])
    return np.stack([np.minimum(now, following)[..., 0, :], np.maximum(now, following)[..., 1, :]], axis=-2)


def _meet(first: Array, second: Array) -> bool:
    """Whether two tracks of boxes, each staying at its last, ever touch."""
    steps = np.arange(max(len(first), len(second)))
    pair = first[np.minimum(steps, len(first) - 1)], second[np.minimum(steps, len(second) - 1)]
    return bool(touching(*pair, CONTACT_GAP).any())


def _beside(first: Array, second: Array) -> Mask:
    """Which boxes are so near, seen from above, that they are likely to meet."""
    return touching(first[..., :2], second[..., :2], BESIDE)


@dataclass(frozen=True, eq=False)
class _Arrival:
    """Where and when the next thing will be released."""

    frame: int
    place: Array


class Scheduler:
    def __init__(self, simulate: Simulate, gravity: Array, seconds_per_step: float, last_frame: int) -> None:
        self.actors: list[Actor] = []
        self.seconds_per_step = seconds_per_step
        self.gravity = gravity
        self._simulate = simulate
        self._last_frame = last_frame
        self._frame = 0
        self._changed: dict[Actor, MotionState] = {}
        self._disturbing = False

    def add(self, actor: Actor, state: MotionState | None = None, *, disturbing: bool = True) -> None:
        """Bring in an obstacle, or, with the state that it starts in, something that moves."""
        if state is not None:
            self._go_to(actor.first, actor)
            self._changed[actor] = state
            self._disturbing |= disturbing
        self.actors.append(actor)

    def push(self, actor: Actor, frame: int, push: Push) -> None:
        self._go_to(frame)
        self._changed[actor] = pushed(
            actor.articulation, self._changed.get(actor) or self.state(actor, frame), push
        )
        self._disturbing = True

    def remove(self, actor: Actor, frame: int) -> None:
        """Take something out, and let whatever lay on it or would have met it go on without it."""
        self._go_to(frame)
        for other in self._met(actor.swept(frame), self._present(moving=True)):
            if other is not actor:
                self._changed.setdefault(other, self.state(other, frame))
                self._disturbing = True
        self._changed.pop(actor, None)
        actor.gone = frame

    def state(self, actor: Actor, frame: int) -> MotionState:
        if frame >= actor.last and frame < self._last_frame:
            return MotionState.still(actor.poses(frame))
        before, after = max(frame - 1, actor.first), min(frame + 1, actor.last)
        seconds = max(after - before, 1) * self.seconds_per_step
        return MotionState.between(actor.poses(frame), actor.poses(before), actor.poses(after), seconds)

    def settle(self, frame: int | None = None) -> None:
        """Make the tracks true up to and including this frame, or all the way."""
        if frame is None or frame > self._frame:
            self._work_off(None)

    def _go_to(self, frame: int, newcomer: Actor | None = None) -> None:
        if frame != self._frame:
            joining = newcomer is not None and self._frame < frame < self._last_frame
            self._work_off(_Arrival(frame, envelope(newcomer.swept(frame))) if newcomer and joining else None)
            self._frame = frame

    def _work_off(self, arrival: _Arrival | None) -> None:
        """Simulate what has changed. What moves beside an arrival goes only that far, and then on with it."""
        if not self._changed:
            return
        unfinished = {}
        for actor, (track, is_cut) in self._run_groups(arrival).items():
            before = actor.poses(self._last_frame)
            steps = np.arange(max(self._frame - actor.first, 0))
            actor.track = np.concatenate([actor.track[np.minimum(steps, len(actor.track) - 1)], track])
            actor.disturbed |= self._disturbing and not np.allclose(before, track[-1], atol=1e-3)
            if arrival and is_cut and actor.last > arrival.frame:
                unfinished[actor] = self.state(actor, arrival.frame)
        self._changed, self._disturbing = unfinished, bool(unfinished)

    def _present(self, *, moving: bool) -> list[Actor]:
        return [a for a in self.actors if a.moves == moving and (a.gone is None or a.gone > self._frame)]

    def _met(self, swept: Array, others: list[Actor]) -> list[Actor]:
        whole = envelope(swept)
        return [
            other
            for other in others
            if touching(whole, envelope(other.swept(self._frame)), CONTACT_GAP).any()
            and _meet(swept, other.swept(self._frame))
        ]

    def _run_groups(self, arrival: _Arrival | None) -> dict[Actor, tuple[Array, bool]]:
        """Simulate what changed, apart at first, and again together wherever tracks turn out to meet."""
        movers = self._present(moving=True)
        group_of = {actor: frozenset([actor]) for actor in self._changed}
        done: dict[frozenset[Actor], dict[Actor, tuple[Array, bool]]] = {}
        # Whatever an old track met would otherwise go on being pushed by something no longer there.
        pairs = [
            (actor, met) for actor in self._changed for met in self._met(actor.swept(self._frame), movers)
        ]
        places = np.concatenate([envelope(actor.swept(self._frame)[0]) for actor in movers])
        pairs += [
            (movers[i], movers[j]) for i, j in np.argwhere(_beside(places, places)) if movers[i] in group_of
        ]
        while True:
            for pair in pairs:
                joined = frozenset().union(*(group_of.get(actor, [actor]) for actor in pair))
                group_of.update(dict.fromkeys(joined, joined))
            for group in group_of.values():
                if group not in done:
                    done[group] = self._run([actor for actor in movers if actor in group], arrival)
            tracks = {actor: done[group_of[actor]][actor] for actor in movers if actor in group_of}
            swept = {actor: _swept(actor.articulation, track) for actor, (track, _) in tracks.items()}
            outside = [actor for actor in movers if actor not in group_of]
            wholes = np.concatenate([envelope(each) for each in swept.values()])
            close = touching(wholes, wholes, CONTACT_GAP)
            pairs = [
                (one, other)
                for (i, one), (j, other) in combinations(enumerate(swept), 2)
                if close[i, j] and group_of[one] != group_of[other] and _meet(swept[one], swept[other])
            ]
            pairs += [(actor, met) for actor in swept for met in self._met(swept[actor], outside)]
            if not pairs:
                return tracks

    def _run(self, group: list[Actor], arrival: _Arrival | None) -> dict[Actor, tuple[Array, bool]]:
        """Each actor's track, and whether it was cut short for the arrival."""
        frame = self._frame
        inputs = tuple(self._sim_input(actor) for actor in group)
        fixed = self._present(moving=False)
        reach = envelope(np.concatenate([actor.swept(frame)[0] for actor in group]))
        is_cut = arrival is not None and bool(_beside(reach, arrival.place).any())
        steps = max((arrival.frame + 1 if arrival and is_cut else self._last_frame) - frame, 0)
        chosen = {
            actor
            for actor in fixed
            if actor.role is ActorKind.FLOOR or touching(reach, envelope(actor.swept(frame)), NEARBY).any()
        }
        while True:
            obstacles = tuple(
                Obstacle(actor.articulation, actor.onwards(frame), actor.role is ActorKind.FLOOR)
                for actor in fixed
                if actor in chosen
            )
            tracks = self._simulate(SimJob(inputs, obstacles, self.gravity, self.seconds_per_step, steps))
            others = [actor for actor in fixed if actor not in chosen]
            missed = {
                met
                for actor, track in zip(group, tracks, strict=True)
                for met in (self._met(_swept(actor.articulation, track), others) if others else ())
            }
            if not missed:
                return {actor: (track, is_cut) for actor, track in zip(group, tracks, strict=True)}
            chosen |= missed

    def _sim_input(self, actor: Actor) -> SimInput:
        return SimInput(
            actor.articulation,
            self._changed.get(actor) or self.state(actor, self._frame),
            actor.muscles,
            age=(self._frame - actor.first) * self.seconds_per_step,
            asleep=actor not in self._changed and self._frame >= actor.last,
            safe=actor.safe,
        )
