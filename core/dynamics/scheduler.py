"""Decides what must be simulated together, and keeps each actor's track up to date.

Releases and pushes arrive in time order. Each one simulates only the actors that it touches, from its own
frame on. So earlier frames are never rewritten, and characters that never meet do not alter each other's
falls.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress

import numpy as np

from ..math.vectors import Array, Mask
from .actor import Actor, ActorKind, ActorStart, changes_from, keyed_on
from .articulation import MotionState
from .contact import CONTACT_GAP, envelope, meet, speeds, swept_boxes, touching
from .impulse import Push
from .job import Change, Environment, SimInput, SimJob, Solver, on_frame
from .links import without_broken_joints

BESIDE = 0.3  # m
NEARBY = 3.0  # m: obstacles this close join a job at once, which saves running it twice
AS_BAKED = 0.03  # m: a prop that stays this near its baked cache is taken to move as it does there
LONGEST_REPEAT = 12  # frames: a longer preview is not worth solving twice


def _beside(first: Array, second: Array) -> Mask:
    """Which boxes are so near, seen from above, that they are likely to meet."""
    return touching(first[..., :2], second[..., :2], BESIDE)


@dataclass(frozen=True, eq=False)
class _NextRelease:
    frame: int
    place: Array


@dataclass(frozen=True, eq=False)
class _Solved:
    track: Array
    memory: Array
    start: ActorStart
    is_cut: bool  # it was simulated only as far as the next release


@dataclass(eq=False)
class _Attempt:
    group: list[Actor]
    obstacles: set[Actor]
    last_frame: int
    is_cut: bool


@dataclass(frozen=True, eq=False)
class _Preview:
    """The first frames of a pending change, which the actor's track shows for now."""

    actor: Actor
    solved: _Solved
    last_frame: int
    replaced: Array  # its track without the change


class Scheduler:
    def __init__(self, solver: Solver, environment: Environment, frames: range, fps: float) -> None:
        """The environment begins on the first of the frames."""
        self.actors: list[Actor] = []
        self.ragdoll_changes: dict[str, tuple[Change, ...]] = {}  # each character's keyed settings
        self.solver, self.fps = solver, fps
        self._environment, self._frames = environment, frames
        self._times = environment.times(len(frames))
        self._last_frame = frames[-1]
        self._frame = 0
        self._changed: dict[Actor, ActorStart] = {}
        self._disturbing = False
        self._preview: _Preview | None = None

    def gravity(self, frame: int) -> Array:
        return on_frame(self._environment.gravity, frame - self._frames[0])

    def seconds(self, frame: int) -> float:
        """How much time physics takes for the step from this frame. Where it is paused, a frame's length."""
        return float(on_frame(self._environment.seconds, frame - self._frames[0])) or 1 / self.fps

    def ages(self, frames: range) -> Array:
        """The seconds of physics from the first of these frames to each. Past the shot's end they go on."""
        return self.environment(frames.start).times(len(frames) - 1)

    def environment(self, frame: int) -> Environment:
        return self._environment.after(frame - self._frames[0])

    def _time(self, frame: int) -> float:
        return float(on_frame(self._times, frame - self._frames[0]))

    def age(self, actor: Actor, frame: int) -> float:
        """The seconds of physics from its first frame to this one."""
        return max(self._time(frame) - self._time(actor.first), 0.0)

    def restart(self, actor: Actor, state: MotionState | None) -> None:
        """Give an actor that has just been added another state. With none it lies still."""
        if state is None:
            del self._changed[actor]
        else:
            self._changed[actor] = replace(self._changed[actor], state=state)

    def add(self, actor: Actor, state: MotionState | None = None, *, disturbing: bool = True) -> None:
        """Add an obstacle, or, with the state that it starts in, something that moves."""
        if actor.kind is ActorKind.RAGDOLL:
            actor.changes = self.ragdoll_changes.get(actor.name, ())
        if state is not None:
            self._go_to(actor.first, actor)
            self._changed[actor] = ActorStart(actor.first, state)
            self._disturbing |= disturbing
        self.actors.append(actor)

    def add_set(self, actors: Sequence[Actor]) -> None:
        """Add the scene's own obstacles and props, and work out how the props move by themselves."""
        for actor in actors:
            self.add(actor, MotionState.still(actor.track[0]) if actor.moves else None, disturbing=False)
        self.settle()
        for actor in actors:
            if (baked := actor.baked) is None:
                continue
            # A baked cache is what the artist sees. Where it shows another motion, ragdolls meet that one.
            rows = np.arange(max(len(baked), len(actor.track)))
            if (
                speeds(actor.articulation, on_frame(actor.track, rows), on_frame(baked, rows), 1).max()
                > AS_BAKED
            ):
                actor.kind, actor.track = ActorKind.OBSTACLE, baked

    def push(self, actor: Actor, frame: int, push: Push | None) -> None:
        """Simulate the actor again from this frame, with a push if there is one."""
        if not actor.moves:  # a locked fall
            return
        preview = self._preview
        if preview and preview.actor is actor and self._frame < frame < preview.last_frame:
            # This push replaces all that the preview left unsolved.
            actor.memory, actor.start = preview.solved.memory, preview.solved.start
            self._changed, self._preview = {}, None
        self._drop_preview()
        self._go_to(frame)
        start = self._start(actor, frame)
        self._changed[actor] = replace(start, pushes=(*start.pushes, push)) if push else start
        self._disturbing = True

    def remove(self, actor: Actor, frame: int) -> None:
        """Remove an actor, and simulate again whatever lay on it or would have touched it."""
        self._go_to(frame)
        for other in self._met(actor.swept(frame), self._present(moving=True)):
            if other is not actor:
                self._changed[other] = self._start(other, frame)
                self._disturbing = True
        self._changed.pop(actor, None)
        actor.gone = frame

    def state(self, actor: Actor, frame: int) -> MotionState:
        if frame >= actor.last and frame < self._last_frame:
            return MotionState.still(actor.poses(frame))
        # While the world's Speed is 0, several frames show one instant.
        now, first = self._time(frame), self._frames[0]
        before = max(first + int(np.searchsorted(self._times, now, "left")) - 1, actor.first)
        after = min(first + int(np.searchsorted(self._times, now, "right")), actor.last)
        seconds = self._time(after) - self._time(before) or 1.0
        return MotionState.between(actor.poses(frame), actor.poses(before), actor.poses(after), seconds)

    def starting_state(self, actor: Actor, frame: int) -> MotionState:
        """The state from which an actor that has just been added or pushed is simulated."""
        return self._start(actor, frame).state

    def settle(self, frame: int | None = None) -> None:
        """Bring the tracks up to date as far as this frame, or all the way."""
        if frame is None or (frame > self._frame and not self._is_previewed(frame)):
            self._solve_changes(None)

    def is_settled(self, frame: int) -> bool:
        """Whether the tracks hold as far as this frame. Reading a track never settles it."""
        return not self._changed or frame <= (self._preview.last_frame if self._preview else self._frame)

    def _is_previewed(self, frame: int) -> bool:
        """Solve a lone corpse's push only as far as this frame, since the next bullet may hit it there.

        Those frames are the same as in the whole fall, so a bullet that misses changes nothing.
        """
        if self._preview and frame <= self._preview.last_frame:
            return True
        is_repeat = self._preview is not None
        self._drop_preview()
        if len(self._changed) != 1 or frame + 1 >= self._last_frame:
            return False
        ((actor, start),) = self._changed.items()
        if not (start.pushes and actor.release) or (is_repeat and frame > self._frame + LONGEST_REPEAT):
            return False
        reach, movers = envelope(actor.swept(self._frame)), self._present(moving=True)
        others = (envelope(each.swept(self._frame)) for each in movers if each is not actor)
        is_held = any(each.links for each in movers if each.release)
        if is_held or any(touching(reach, each, NEARBY).any() for each in others):
            return False
        attempt = replace(self._attempt([actor], None), last_frame=frame + 1)
        solved = self._solve([attempt])[0][actor]
        self._preview = _Preview(actor, solved, frame + 1, actor.track)
        actor.track = self._continued(actor, solved)
        return True

    def _drop_preview(self) -> None:
        if self._preview:
            self._preview.actor.track, self._preview = self._preview.replaced, None

    def _continued(self, actor: Actor, solved: _Solved) -> Array:
        earlier = on_frame(actor.track, np.arange(max(self._frame - actor.first, 0)))
        return np.concatenate([earlier, solved.track])

    def _start(self, actor: Actor, frame: int) -> ActorStart:
        known = self._changed.get(actor) or actor.start
        if known and self._time(known.frame) == self._time(frame):
            return replace(known, frame=frame)
        return ActorStart(frame, self.state(actor, frame))

    def _go_to(self, frame: int, newcomer: Actor | None = None) -> None:
        self._drop_preview()
        if frame != self._frame:
            joining = newcomer is not None and self._frame < frame < self._last_frame
            place = envelope(newcomer.swept(frame)) if newcomer and joining else None
            self._solve_changes(None if place is None else _NextRelease(frame, place))
            self._frame = frame

    def _solve_changes(self, following: _NextRelease | None) -> None:
        """Solve the pending changes. An actor near the next release stops there, and then joins that job."""
        self._drop_preview()
        if not self._changed:
            return
        unfinished = {}
        results = self._solve_groups(following)
        for actor, solved in results.items():
            before = actor.poses(self._last_frame)
            actor.track = self._continued(actor, solved)
            actor.memory, actor.start = solved.memory, solved.start
            actor.disturbed |= self._disturbing and not np.allclose(before, solved.track[-1], atol=1e-3)
            if following and solved.is_cut and actor.last > following.frame:
                unfinished[actor] = ActorStart(following.frame, self.state(actor, following.frame))
        self._changed, self._disturbing = unfinished, bool(unfinished)
        # In the scene's own world a prop that follows our track would shove whatever it touches.
        props = [actor for actor in results if actor.prop]
        moved = [actor for actor in props if actor.disturbed]
        for actor in moved:
            for other in self._met(actor.swept(self._frame), [each for each in props if not each.disturbed]):
                other.disturbed = True
                moved.append(other)

    def _present(self, *, moving: bool) -> list[Actor]:
        return [a for a in self.actors if a.moves == moving and (a.gone is None or a.gone > self._frame)]

    def _met(self, swept: Array, others: list[Actor]) -> list[Actor]:
        if not others:
            return []
        near = touching(envelope(swept), np.concatenate([other.extent for other in others]), CONTACT_GAP)[0]
        return [other for other in compress(others, near) if meet(swept, other.swept(self._frame))]

    def _solve_groups(self, following: _NextRelease | None) -> dict[Actor, _Solved]:
        """Simulate each changed actor by itself, and again together wherever tracks turn out to meet."""
        movers = self._present(moving=True)
        group_of = {actor: frozenset([actor]) for actor in self._changed}
        done: dict[frozenset[Actor], dict[Actor, _Solved]] = {}
        # Simulate whatever the old track touched too, or it would react to a body that has left.
        pairs = [
            (actor, met) for actor in self._changed for met in self._met(actor.swept(self._frame), movers)
        ]
        places = np.concatenate([envelope(actor.swept(self._frame)[0]) for actor in movers])
        pairs += [
            (movers[i], movers[j]) for i, j in np.argwhere(_beside(places, places)) if movers[i] in group_of
        ]
        linked = [(actor, each.holder) for actor in movers for each in actor.links if each.holder in movers]
        while True:
            for _ in linked:
                held = {*group_of, *(actor for pair in pairs for actor in pair)}
                pairs += [(one, other) for one, other in linked if other and {one, other} & held]
            for pair in pairs:
                joined = frozenset().union(*(group_of.get(actor, [actor]) for actor in pair))
                group_of.update(dict.fromkeys(joined, joined))
            new = [group for group in dict.fromkeys(group_of.values()) if group not in done]
            members = [[actor for actor in movers if actor in group] for group in new]
            done.update(
                zip(new, self._solve([self._attempt(each, following) for each in members]), strict=True)
            )
            solved = {actor: done[group_of[actor]][actor] for actor in movers if actor in group_of}
            swept = {actor: swept_boxes(actor.articulation, each.track) for actor, each in solved.items()}
            outside = [actor for actor in movers if actor not in group_of]
            wholes = np.concatenate([envelope(each) for each in swept.values()])
            close = touching(wholes, wholes, CONTACT_GAP)
            pairs = [
                (one, other)
                for (i, one), (j, other) in combinations(enumerate(swept), 2)
                if close[i, j] and group_of[one] != group_of[other] and meet(swept[one], swept[other])
            ]
            pairs += [(actor, met) for actor in swept for met in self._met(swept[actor], outside)]
            if not pairs:
                return solved

    def _attempt(self, group: list[Actor], following: _NextRelease | None) -> _Attempt:
        reach = envelope(np.concatenate([actor.swept(self._frame)[0] for actor in group]))
        is_cut = following is not None and bool(_beside(reach, following.place).any())
        # A body that rests at the cut would not wake when its holder moves.
        is_cut &= not any(actor.links for actor in group)
        chosen = {actor for actor in self._present(moving=False) if self._is_near(actor, reach)}
        return _Attempt(
            group, chosen, following.frame + 1 if following and is_cut else self._last_frame, is_cut
        )

    def _job(self, attempt: _Attempt) -> SimJob:
        frame = self._frame
        fixed = [each for each in self._present(moving=False) if each in attempt.obstacles]
        inputs = tuple(
            replace(
                self._sim_input(actor, self._start(actor, frame)),
                links=tuple(link.in_job(frame, [*attempt.group, *fixed]) for link in actor.links),
            )
            for actor in attempt.group
        )
        obstacles = tuple(actor.obstacle(frame) for actor in fixed)
        return SimJob(inputs, obstacles, self.environment(frame), max(attempt.last_frame - frame, 0))

    def _solve(self, attempts: list[_Attempt]) -> list[dict[Actor, _Solved]]:
        """Simulate each group, and again wherever it meets an obstacle that was left out."""
        found: dict[_Attempt, dict[Actor, _Solved]] = {}
        while waiting := [each for each in attempts if each not in found]:
            for attempt, result in zip(
                waiting, self.solver.simulate(list(map(self._job, waiting))), strict=True
            ):
                rows = list(zip(attempt.group, result.tracks, result.memories, strict=True))
                others = [actor for actor in self._present(moving=False) if actor not in attempt.obstacles]
                missed = {
                    met
                    for actor, track, _ in rows
                    for met in self._met(swept_boxes(actor.articulation, track), others)
                }
                attempt.obstacles |= missed
                if not missed:
                    found[attempt] = {
                        actor: _Solved(track, memory, self._start(actor, self._frame), attempt.is_cut)
                        for actor, track, memory in rows
                    }
        return [found[each] for each in attempts]

    def job_alone(self, actor: Actor, frames: int, towards: Array | None = None) -> SimJob:
        """An actor that has just been added, with only the obstacles near it and near a point."""
        frame = self._frame
        reach = envelope(actor.swept(frame)[0])
        if towards is not None:
            reach = envelope(np.concatenate([reach, np.array([[towards, towards]])]))
        obstacles = tuple(
            each.obstacle(frame) for each in self._present(moving=False) if self._is_near(each, reach)
        )
        inputs = (self._sim_input(actor, self._start(actor, frame)),)
        return SimJob(inputs, obstacles, self._environment.after(frame - self._frames[0]), frames)

    def _is_near(self, obstacle: Actor, reach: Array) -> bool:
        is_floor = obstacle.kind is ActorKind.FLOOR
        return is_floor or bool(touching(reach, envelope(obstacle.swept(self._frame)), NEARBY).any())

    def _sim_input(self, actor: Actor, start: ActorStart) -> SimInput:
        frame = self._frame
        articulation = keyed_on(actor.articulation, actor.changes, frame)
        if actor.release and any("limits" in dict(each.settings) for each in actor.changes):
            articulation = articulation.widen_limits(start.state.poses)
        asleep = actor not in self._changed and frame >= actor.last
        if prop := actor.prop:
            articulation = without_broken_joints(articulation, start.state.poses)
            is_untouched = np.array_equal(actor.poses(frame), actor.track[0]) and not start.pushes
            is_left_alone = actor not in self._changed or actor.start is None
            is_deactivated = prop.is_deactivated and is_untouched and is_left_alone
            prop = replace(prop.after(frame - actor.first), is_deactivated=is_deactivated)
            asleep |= is_deactivated
        return SimInput(
            articulation,
            start.state,
            start.pushes,
            actor.release,
            age=self.age(actor, frame),
            asleep=asleep,
            safe=actor.safe,
            changes=changes_from(actor.changes, frame),
            memory=on_frame(actor.memory, frame - actor.start.frame if actor.start else 0),
            name=actor.name,
            hold_changed=actor.hold_changed_on == frame,
            prop=prop,
            is_dropped=actor.is_dropped,
        )
