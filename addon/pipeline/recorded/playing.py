"""Plays recorded motion within a shot, and finds the episodes that the artist has edited.

An episode replaces its character's animation, and its falls play as locks do, so other falls land on it and
shots find it. Whether it is edited shows only in the history. So the shot is solved with every episode, and
again without those whose inputs turn out to differ.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import takewhile

import numpy as np

from ....core.dynamics.actor import Actor, ActorKind
from ....core.dynamics.binding import RagdollBinding
from ....core.dynamics.contact import meet, touching
from ....core.dynamics.job import on_frame
from ....core.math.transforms import inverted, moved, rigid, smoothstep, translation
from ....core.math.vectors import LEVEL, Array, length
from ....core.model import LockFall, Scenario
from ....core.posing.pose_track import PoseTrack
from ....core.posing.timeline import Animation
from ....core.rules import Clock, History, Logged, cues, log
from ....core.saved.recorded import (
    Episode,
    Finding,
    Inputs,
    RecordedMotion,
    box_corners,
    differing,
    divided,
    without_rest,
)
from ....core.saved.skeleton import SkeletonFit
from ....core.shot.records import PropBody, SceneRecords, ShotObject, StoredRecording
from ....core.takes.continuing import Progression
from ....core.takes.recording import Recording
from ..debris import Spawn
from ..scene_context import SceneContext
from ..takes import DirectedFall
from .inputs import RISES, InputReader, motion_cues, status_on

FADE = 0.5  # s in which a movement that the end of the old shot cut off goes over into the animation
NEIGHBOUR = "neighbour"
SAME_PLACE = 0.001  # m
BAKE_FITS = 0.02  # m, which leaves room for a bake with reduced keys


@dataclass(eq=False)
class _Played:
    """One object's recorded motion in one plan."""

    stored: StoredRecording
    name: str  # of the character, or empty
    motion: RecordedMotion
    edited: dict[int, set[str]] = field(default_factory=dict)  # the inputs that differ, by an episode's start
    resumes: dict[int, int] = field(default_factory=dict)  # by a fall's start: where physics goes on
    rises: list[int] = field(default_factory=list)  # the frames of this pass that end a held pose
    locked: set[int] = field(default_factory=set)  # the edited episodes that a lock still plays
    fit: SkeletonFit | None = None

    @property
    def is_baked(self) -> bool:
        return bool(self.stored.item and self.stored.item.is_baked)

    @property
    def kept(self) -> list[Episode]:
        return [] if self.is_baked else [e for e in self.motion.episodes if e.first not in self.edited]

    def falls(self) -> Iterator[tuple[int, tuple[Episode, ...]]]:
        """Each kept fall's first frame, with its episode and those that go on from it."""
        for episode in self.kept:
            found = [episode]
            for later in self.kept:
                found += [later] if later.begins_down and later.first == found[-1].end else []
            for first in episode.falls:
                yield first, tuple(found)

    def covers(self, frame: int) -> bool:
        return any(frame in each.frames for each in self.kept)

    def source(self, frame: int) -> tuple[Episode | None, Array | None]:
        """The episode that has this frame's pose, or else what moves the animation then."""
        earlier = [each for each in self.kept if each.first <= frame]
        if not earlier:
            return None, None
        last = earlier[-1]
        ends = (*self.rises, *(each + 1 for each in self.resumes.values()))
        if frame <= last.last or last.placement is None:
            since = last.last if last.is_moving else last.frames.stop
            if not any(since <= each <= frame for each in ends):
                return last, None
        placement = next((e.placement for e in reversed(earlier) if e.placement is not None), None)
        return None, None if placement is None or np.array_equal(placement, np.eye(4)) else placement

    def poses(self, episode: Episode, frames: Sequence[int]) -> Array:
        poses = on_frame(episode.poses, np.array(frames) - episode.first)
        return self.fit.poses(poses) if self.fit else poses

    def animation(self, own: Animation, frames: Sequence[int]) -> Array:
        sources = [self.source(frame) for frame in frames]
        missing = [frame for frame, (episode, _) in zip(frames, sources, strict=True) if not episode]
        animated = iter(own(missing) if missing else ())
        return np.array(
            [
                self.poses(episode, [frame])[0]
                if episode
                else (np.eye(4) if placement is None else placement) @ next(animated)
                for frame, (episode, placement) in zip(frames, sources, strict=True)
            ]
        )


class Recordings:
    """A scene's recorded motion. Solve `scenario`, and do so again for as long as `review` asks for it."""

    def __init__(self, records: SceneRecords) -> None:
        self._scenario, self._clock = records.scenario, Clock.of(records.scenario)
        names = {records.owners[each.name]: each.name for each in records.scenario.characters}
        self._all = [
            _Played(
                each, names.get(each.item, "") if each.item else "", each.motion or RecordedMotion((), (), 0)
            )
            for each in records.recordings
        ]
        self._played = [
            each for each in self._all if each.stored.motion and bool(each.name) == bool(each.motion.skeleton)
        ]
        self._characters = {each.name: each for each in self._played if each.name}
        self._locks: dict[LockFall, list[LockFall]] = {}  # ours, with the artist's that each stands in for
        self._fixed: dict[Actor, PropBody | None] = {}  # with the piece, if it has no recording
        self._seen: set[Actor] = set()
        self._freed: set[ShotObject] = set()
        self._live: set[str] = set()  # the characters with events that are not recorded
        self._due: list[tuple[int, Actor]] = []  # props that physics takes over again

    def scenario(self) -> Scenario:
        """The scenario for the next pass, in which each recorded fall has a lock."""
        self._locks, self._fixed, self._seen, self._live, self._due = {}, {}, set(), set(), []
        for played in self._characters.values():
            played.rises = []
            for first, episodes in played.falls():
                text = _as_lock(played.motion, episodes, first)
                lock = LockFall(target=played.name, frame=first, until=played.resumes.get(first), motion=text)
                self._locks[lock] = self._own_locks(played.name, first)
        replaced = [lock for locks in self._locks.values() for lock in locks]
        events = [each for each in self._scenario.events if each not in replaced]
        return replace(self._scenario, events=(*events, *self._locks)) if self._locks else self._scenario

    def _own_locks(self, name: str, first: int) -> list[LockFall]:
        clock = self._clock
        locks = (each for each in self._scenario.events if isinstance(each, LockFall) and each.target == name)
        return [each for each in locks if clock.frame_at(clock.time_of(each)) == first]

    def animation(self, name: str, binding: RagdollBinding, own: Animation) -> Animation:
        """The character's animation, with its recorded motion in it."""
        played = self._characters.get(name)
        if played is None or played.motion.skeleton is None:
            return own
        played.fit = played.fit or played.motion.skeleton.fit(binding)
        if not played.fit.is_same_skeleton:
            played.edited = {each.first: {"ragdoll"} for each in played.motion.episodes}
        return partial(played.animation, own) if played.kept else own

    def plays(self, event: Logged) -> bool:
        """Whether an event that moves a character is in its recording, and so must not be acted out."""
        played = self._characters.get(event.target)
        if played is None or isinstance(event, log.ActiveChanged | cues.LayerChanged | log.StateChanged):
            return False
        if played.covers(event.frame):
            return not any(
                isinstance(event, log.RagdollStarted)
                and (lock.target, lock.frame) == (event.target, event.frame)
                for lock in self._locks
            )
        self._live.add(event.target)
        if isinstance(event, RISES):
            played.rises.append(event.frame)
        return False

    @property
    def is_playing(self) -> bool:
        return any(each.kept for each in self._played)

    def hold(self, context: SceneContext, pieces: Iterable[PropBody], spawns: Sequence[Spawn]) -> None:
        """Take recorded props from physics, and those that a recorded fall left alone though it came near."""
        props = {each.stored.debris or each.stored.item: each for each in self._played if not each.name}
        keys: dict[PropBody, ShotObject | str] = {piece: piece.item for piece in pieces}
        counts: Counter[str] = Counter()
        for spawn in spawns:
            kind = f"spawn {spawn.event.target} {spawn.event.object}"
            counts[kind] += 1
            keys |= {piece: f"{kind} {counts[kind]}\n{piece.item.full_name}" for piece in spawn.pieces}
        scheduler, groups = context.scheduler, dict[Actor, list[PropBody]]()
        for piece in (each for each in keys if each.actor not in self._seen):
            groups.setdefault(piece.actor, []).append(piece)
        self._seen.update(groups)
        for actor, members in groups.items():
            recorded = {
                each: props[keys[each]] for each in members if keys[each] in props and props[keys[each]].kept
            }
            if not recorded and not self._is_bystander(context, members[0]):
                continue
            scheduler.remove(actor, actor.first)
            actor.kind, actor.gone = ActorKind.OBSTACLE, None
            self._fixed[actor] = None if recorded else members[0]
            last = max((each.kept[-1].last for each in recorded.values()), default=actor.last)
            frames = range(actor.first, max(last, actor.first) + 1)
            actor.track = on_frame(actor.track, np.arange(len(frames)))
            for piece, played in recorded.items():
                episodes = [
                    next((e for e in reversed(played.kept) if e.first <= f), played.kept[0]) for f in frames
                ]
                poses = np.array(
                    [on_frame(e.poses, f - e.first)[0] for e, f in zip(episodes, frames, strict=True)]
                )
                actor.track[:, piece.body] = rigid(poses @ inverted(piece.offset))
                if played.kept[-1].is_moving and last == played.kept[-1].end - 1 <= self._clock.last_frame:
                    played.resumes = {actor.first: last - 1}
                    self._due.append((last - 1, actor))

    def _is_bystander(self, context: SceneContext, piece: PropBody) -> bool:
        if piece.item in self._freed or piece.item in context.names or piece.actor.first > context.frames[0]:
            return False
        episodes = (episode for each in self._played for episode in each.kept if episode.inputs)
        return any(
            touching(each.boxes(range(each.first, each.last + 1)), piece.actor.extent).any()
            for each in episodes
        )

    def advance(self, context: SceneContext, frame: float) -> None:
        """Hand back to physics the props that were still moving when the shorter shot ended."""
        for first, actor in [each for each in self._due if each[0] <= frame]:
            self._due.remove((first, actor))
            actor.kind, actor.disturbed, actor.start = ActorKind.PROP, True, None
            context.scheduler.push(actor, first, None)

    def review(self, context: SceneContext, history: History) -> bool:
        """Call this after a pass. Returns whether the shot must be solved again."""
        if not self._played:
            return False
        reader = InputReader(
            context, history, [each for each in self._scenario.events if isinstance(each, LockFall)]
        )
        is_changed = False
        for played in self._played:
            is_changed |= self._check(played, context, history, reader)
        self._spread()
        if is_changed:
            return True
        for played in self._characters.values():
            resumes = dict(self._resumes(played, history))
            is_changed, played.resumes = is_changed or resumes != played.resumes, resumes
        return self._free_bystanders(context, reader) or is_changed

    def _check(self, played: _Played, context: SceneContext, history: History, reader: InputReader) -> bool:
        motion, timeline = played.motion, context.timeline(played.name) if played.name else None
        if played.name and not (timeline and played.fit and played.fit.is_same_skeleton):
            played.edited = {each.first: {"ragdoll"} for each in motion.episodes}
            return False

        def read(episode: Episode) -> Inputs:
            if played.fit:
                return reader.character(played.name, motion, episode, played.fit)
            return reader.prop(played.stored.item, played.stored.debris, motion, episode)

        for episode in (each for each in played.kept if each.inputs):
            if changes := differing(episode.inputs, read(episode)):
                played.edited[episode.first] = changes
                return True
        if played.kept and not motion.is_divided:
            episodes = list(self._divided(played, context, history))
            played.motion = replace(motion, episodes=episodes, is_divided=True)
            return True
        if not all(each.inputs for each in motion.episodes) and not played.edited:
            shaped = [_shaped(each, played.fit) for each in motion.episodes]
            played.motion = replace(motion, episodes=[replace(each, inputs=read(each)) for each in shaped])
            return True
        return False

    def _divided(self, played: _Played, context: SceneContext, history: History) -> Iterator[Episode]:
        fit, name = played.fit, played.name
        if fit is None:
            yield from (without_rest(replace(each, inputs={})) for each in played.kept)
            return
        own, events = context.own_animation(name), motion_cues(history, name)
        rises = {each.frame for each in events if isinstance(each, RISES)}
        falls = [each.frame for each in events if isinstance(each, log.RagdollStarted)]

        def is_down(frame: int) -> bool:
            return status_on(history, name, frame).ragdoll

        def animated(frames: range) -> Array:
            return fit.as_recorded(own(frames))

        for run in played.kept:
            bones = animated(range(run.first, run.last + 1))
            if run.inputs and events and not _leads_in(run, bones, events[0].frame, fit):
                yield replace(run, inputs={"animation": np.zeros(0)})  # It was moved while it was baked.
                continue
            for each in divided(run, bones, [event.frame for event in events], rises, is_down):
                begun = [frame for frame in falls if frame in each.frames]
                begins_down = is_down(each.first) and each.first not in begun
                each = replace(each, falls=begun, begins_down=begins_down, inputs={})
                is_alive = history.state(name, history.clock.time_at(each.last)).alive
                if each.is_moving and each.end == run.end and is_alive and not is_down(each.last):
                    steps = round(FADE * self._clock.fps)
                    yield _faded(each, animated(range(each.last, each.last + steps + 2)), fit)
                else:
                    yield each

    def _spread(self) -> None:
        """What physics moved beside an edited episode is edited too."""
        solid = [
            (played, each)
            for played in self._played
            for each in played.motion.episodes
            if not played.is_baked and each.inputs and (each.is_physical or not played.name)
        ]
        edited = [(played, each) for played, each in solid if each.first in played.edited]
        for source, cause in edited:
            for played, each in solid:
                if each.first in played.edited or (played.name and self._is_locked(played, each)):
                    continue
                if played is source:
                    follows = not played.name or (each.begins_down and each.first == cause.end)
                else:
                    follows = each.is_moved_by(cause)
                if follows:
                    played.edited[each.first] = {NEIGHBOUR}
                    edited.append((played, each))

    def _is_locked(self, played: _Played, episode: Episode) -> bool:
        locks = [lock for first in episode.falls for lock in self._own_locks(played.name, first)]
        return any(lock.until is None for lock in locks)

    def _resumes(self, played: _Played, history: History) -> Iterator[tuple[int, int]]:
        """Physics takes a recorded fall over where it is cut off, or where a new event moves it."""
        events = motion_cues(history, played.name)
        for first, episodes in played.falls():
            tail, later = episodes[-1], [each for each in events if each.frame > first]
            end = min(
                [each.frame for each in later if isinstance(each, RISES)] + [self._clock.last_frame + 1]
            )
            frames = [each.frame for each in later if tail.frames.stop <= each.frame < end]
            frames += [tail.last - 1] if tail.is_moving and tail.last + 1 < end else []
            if frames and not any(lock.until is None for lock in self._own_locks(played.name, first)):
                yield first, max(min(frames), first + 1)

    def _free_bystanders(self, context: SceneContext, reader: InputReader) -> bool:
        movers = [
            each for each in context.scheduler.actors if each.moves and (each.release or each.disturbed)
        ]
        freed = {
            piece.item
            for actor, piece in self._fixed.items()
            if piece
            and (
                any(meet(each.swept(each.first), actor.swept(each.first)) for each in movers)
                or any(reader.blasts(partial(_fixed_box, actor)))
            )
        }
        self._freed |= freed
        return bool(freed)

    def needs_finishing(self, item: ShotObject) -> bool:
        played = next((each for each in self._characters.values() if each.stored.item == item), None)
        return played is None or not played.kept or bool(played.edited) or played.name in self._live

    def tracks(
        self,
        context: SceneContext,
        directed: Sequence[DirectedFall],
        plain: Mapping[ShotObject, PoseTrack],
        finished: Mapping[ShotObject, PoseTrack],
    ) -> dict[ShotObject, PoseTrack]:
        """The tracks to show, given those before and after finishing, which recorded poses have had."""
        tracks = {**plain, **finished, **self._prop_tracks()}
        for name, played in self._characters.items():
            item, timeline = context.objects[name], context.timeline(name)
            if played.is_baked or timeline is None:
                continue
            poses = _by_frame(tracks.get(item))
            for first, _ in played.falls():
                before = _by_frame(plain.get(item))
                poses |= {f: before[f] for f in takewhile(timeline.fallen, range(first, context.frames.stop))}
            recorded = [f for f in context.frames if any(each is not None for each in played.source(f))]
            recorded = [f for f in recorded if played.source(f)[0] or f not in poses]
            if recorded:
                poses |= dict(
                    zip(recorded, played.animation(context.own_animation(name), recorded), strict=True)
                )
            for fall in (each for each in directed if each.name == name and each.lock not in self._locks):
                poses |= _under_lock(played, fall, context, poses) if fall.lock else {}
            cuts = {each for each in played.motion.cuts if played.covers(each)}
            cuts |= (
                {each for each in tracks[item].cuts if not played.covers(each)} if item in tracks else set()
            )
            if frames := sorted(poses):
                matrices, is_open = (
                    np.array([poses[each] for each in frames]),
                    frames[-1] >= context.frames[-1],
                )
                tracks[item] = PoseTrack(np.array(frames), matrices, tuple(sorted(cuts)), is_open)
        return tracks

    def _prop_tracks(self) -> dict[ShotObject, PoseTrack]:
        """Debris needs none, since it shows what `hold` has made of its bodies."""
        tracks = {}
        for played in (each for each in self._played if each.kept and not (each.name or each.resumes)):
            if item := played.stored.item:
                frames = np.concatenate([np.arange(each.first, each.last + 1) for each in played.kept])
                poses = np.concatenate([each.poses for each in played.kept])
                tracks[item] = PoseTrack(
                    frames, poses, tuple(played.motion.cuts), played.kept[-1].placement is None
                )
        return tracks

    def hide_locks(self, context: SceneContext, directed: Iterable[DirectedFall]) -> None:
        """Make each recorded fall look as locked as the artist has made it."""
        for fall in (each for each in directed if each.lock in self._locks):
            assert fall.lock
            context.warnings[:] = [each for each in context.warnings if each not in fall.misfits]
            fall.locks = [each for each in fall.locks if each not in self._locks] + self._locks[fall.lock]
            fall.lock, fall.misfits = fall.locks[-1] if fall.locks else None, []
            until = fall.lock.until if fall.lock else None
            fall.kept_until = until if until is not None and until < self._clock.last_frame else None

    def notices(self, tracks: Mapping[ShotObject, PoseTrack]) -> Iterator[str]:
        for played in self._all:
            item, edited = (
                played.stored.item,
                (changes for first, changes in played.edited.items() if first not in played.locked),
            )
            if item is None or item not in tracks or item.is_baked:
                continue
            if played.name and not played.stored.motion:
                yield (
                    f"The fall of {played.name} was saved only as a bake that was edited by hand, or for "
                    "another scene, so a newer solver made the new one."
                )
            elif any(played.name or NEIGHBOUR not in changes for changes in edited):
                yield (
                    f"An edit changed the saved fall of {played.name or item.name}, and a newer solver made "
                    "the new one, so it may differ by more than the edit alone would explain. Undo the edit "
                    "to get the saved fall back."
                )

    def findings(self) -> list[Finding]:
        return [
            (
                None if each.motion is each.stored.motion else each.motion,
                sorted(each.edited.keys() - each.locked),
            )
            if each.stored.motion
            else (None, [] if each.is_baked else [0])
            for each in self._all
        ]


@lru_cache(maxsize=256)
def _as_lock(motion: RecordedMotion, episodes: tuple[Episode, ...], first: int) -> str:
    assert motion.skeleton
    frames = range(first - 1, max(episodes[-1].last, first) + 1)
    owners = [next((each for each in reversed(episodes) if each.first <= f), episodes[0]) for f in frames]
    bones = np.array([on_frame(each.poses, f - each.first) for each, f in zip(owners, frames, strict=True)])
    return Recording.of(
        motion.skeleton, bones[0], bones[1:], Progression(0, 0.0, np.zeros((1, 0)), 0)
    ).as_text()


def _by_frame(track: PoseTrack | None) -> dict[int, Array]:
    return dict(zip(track.frames.tolist(), track.matrices, strict=True)) if track else {}


def _shaped(episode: Episode, fit: SkeletonFit | None) -> Episode:
    """A character's episode, with the boxes of its bodies."""
    if fit is None:
        return episode
    binding, corners = fit.binding, np.full((episode.poses.shape[1], 8, 3), np.nan)
    for bone, in_bone, body in zip(binding.body_bones, binding.in_bones, binding.bodies, strict=True):
        if fit.columns[bone] >= 0:
            corners[fit.columns[bone]] = moved(fit.offsets[bone] @ in_bone, box_corners(body.points))
    return replace(episode, corners=corners)


def _leads_in(run: Episode, animated: Array, frame: int, fit: SkeletonFit) -> bool:
    """Whether the animation is where a bake has it, up to the frame of its first event."""
    row, pelvis = max(min(frame, run.last) - run.first, 0), fit.columns[fit.binding.body_bones[0]]
    return not np.abs(run.poses[row, pelvis] - animated[row, pelvis]).max() > BAKE_FITS


def _faded(episode: Episode, animated: Array, fit: SkeletonFit) -> Episode:
    """Continue an episode from its last pose into the animation, which is given from that frame on."""
    pelvis, last = fit.columns[fit.binding.body_bones[0]], episode.poses[-1]
    placement = translation((last - animated[0])[pelvis, :3, 3] * LEVEL)
    start, *targets = fit.poses(np.array([last, *(placement @ animated[1:])]))
    shares = smoothstep(np.arange(1, len(targets) + 1) / len(targets))
    bones = np.array([fit.binding.blend(start, *each) for each in zip(targets, shares, strict=True)])
    added = fit.as_recorded(bones)
    poses = np.concatenate([episode.poses, np.where(np.isnan(added), last, added)])
    return replace(episode, poses=poses, placement=placement, is_moving=False)


def _under_lock(
    played: _Played, fall: DirectedFall, context: SceneContext, poses: Mapping[int, Array]
) -> dict[int, Array]:
    """The recorded poses of an edited fall that the artist has locked. They have their finishing in them."""
    episode = next((each for each in played.motion.episodes if fall.first in each.falls), None)
    timeline = context.timeline(fall.name)
    if not (episode and timeline and played.fit) or "finishing" in played.edited.get(episode.first, ()):
        return {}
    stop = context.frames.stop if fall.kept_until is None else fall.kept_until + 1
    frames, pelvis = list(takewhile(timeline.fallen, range(fall.first, stop))), timeline.binding.body_bones[0]
    if not frames:
        return {}
    recorded = played.poses(episode, frames)
    gaps = length(np.array([poses[each] for each in frames])[:, pelvis, :3, 3] - recorded[:, pelvis, :3, 3])
    if gaps.max() > SAME_PLACE:
        return {}
    played.locked.add(episode.first)
    return dict(zip(frames, recorded, strict=True))


def _fixed_box(actor: Actor, _frames: Sequence[int]) -> Array:
    return actor.extent
