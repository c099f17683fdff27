"""Plays recorded motion within a shot.

An episode replaces its character's animation, and its falls play as locks do, so other falls land on it and
shots find it. Whether it is edited shows only in the history. So the shot is solved with every episode, and
again without those whose inputs turn out to differ.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import takewhile

import numpy as np

from ...dynamics.binding import RagdollBinding
from ...math.vectors import Array, length
from ...model import LockFall, Scenario
from ...posing.keyed import Animation
from ...posing.pose_track import PoseTrack
from ...rules import Clock, History, Logged, cues, log
from ...saved.locked_motion import Recording
from ...saved.recorded import Episode, Finding, RecordedMotion, poses_on
from ..directed_falls import DirectedFall
from ..records import SceneRecords, ShotObject
from ..scene_context import SceneContext
from .inputs import RISES, InputReader
from .props import RecordedProps
from .review import NEIGHBOUR, review
from .state import Playing

SAME_PLACE = 0.001  # m
_NO_MOTION = RecordedMotion((), (), 0, 0)


class Recordings:
    """A scene's recorded motion. Solve `next_pass`, and do so again for as long as `review` asks for it."""

    def __init__(self, records: SceneRecords) -> None:
        self._scenario, self._clock = records.scenario, Clock.of(records.scenario)
        names = {records.owners[each.name]: each.name for each in records.scenario.characters}
        self._all = [
            Playing(each, names.get(each.item, "") if each.item else "", each.motion or _NO_MOTION)
            for each in records.recordings
        ]
        self._played = [
            each for each in self._all if each.stored.motion and bool(each.name) == bool(each.motion.skeleton)
        ]
        self._characters = {each.name: each for each in self._played if each.name}
        self._locks: dict[LockFall, list[LockFall]] = {}  # ours, with the artist's that each stands in for
        self._own_locks = [each for each in self._scenario.events if isinstance(each, LockFall)]
        for lock in (each for each in self._own_locks if each.target in self._characters):
            frame = self._clock.frame_of(lock)
            self._characters[lock.target].locks.setdefault(frame, []).append(lock)
        self._live: set[str] = set()  # the characters with events that are not recorded
        self._freed: set[ShotObject] = set()
        self.props = RecordedProps(self._played, self._freed)

    def next_pass(self) -> Scenario:
        """Begin a pass. In its scenario, each recorded fall has a lock."""
        self._locks, self._live, self.props = {}, set(), RecordedProps(self._played, self._freed)
        for played in self._characters.values():
            played.rises = []
            for first, episodes in played.falls():
                text = _as_lock(played.motion, episodes, first)
                lock = LockFall(target=played.name, frame=first, until=played.resumes.get(first), motion=text)
                self._locks[lock] = played.locks.get(first, [])
        replaced = [lock for locks in self._locks.values() for lock in locks]
        events = [each for each in self._scenario.events if each not in replaced]
        return replace(self._scenario, events=(*events, *self._locks)) if self._locks else self._scenario

    def animation(self, name: str, binding: RagdollBinding, own: Animation) -> Animation:
        """The character's animation, with its recorded motion in it."""
        played = self._characters.get(name)
        if played is None or played.motion.skeleton is None:
            return own
        played.fit = played.fit or played.motion.skeleton.fit(binding)
        return partial(played.animation, own) if played.kept and played.fit.is_same_skeleton else own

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

    def review(self, context: SceneContext, history: History) -> bool:
        """Call this after a pass. Returns whether the shot must be solved again."""
        if not self._played:
            return False
        reader = InputReader(context, history, self._own_locks)
        return review(self._played, context, history, reader) or self.props.free_bystanders(context, reader)

    def covers(self, name: str, frame: int) -> bool:
        return name in self._characters and self._characters[name].covers(frame)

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
        tracks = {**plain, **finished, **self.props.tracks()}
        for name, played in self._characters.items():
            item, timeline = context.objects[name], context.timeline(name)
            if played.is_baked or timeline is None:
                continue
            poses, unfinished = _by_frame(tracks.get(item)), _by_frame(plain.get(item))
            for first, _ in played.falls():
                fallen = takewhile(timeline.fallen, range(first, context.frames.stop))
                poses |= {frame: unfinished[frame] for frame in fallen}
            own = [frame for frame in context.frames if _is_recorded(played, frame, frame in poses)]
            poses |= zip(own, played.animation(context.own_animation(name), own), strict=True)
            for fall in (each for each in directed if each.name == name and each.lock not in self._locks):
                poses |= _under_lock(played, fall, context, poses) if fall.lock else {}
            cuts = {each for each in played.motion.cuts if played.covers(each)}
            cuts |= {
                each for each in (tracks[item].cuts if item in tracks else ()) if not played.covers(each)
            }
            if frames := sorted(poses):
                matrices = np.array([poses[each] for each in frames])
                is_open = frames[-1] >= context.frames[-1]
                tracks[item] = PoseTrack(np.array(frames), matrices, tuple(sorted(cuts)), is_open)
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
            item = played.stored.item
            edited = [changes for first, changes in played.edited.items() if first not in played.locked]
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
    bones = poses_on(episodes, range(first - 1, max(episodes[-1].last, first) + 1))
    return Recording.of(motion.skeleton, bones[0], bones[1:]).as_text()


def _is_recorded(played: Playing, frame: int, is_solved: bool) -> bool:
    """Once an episode is over, its way back into the animation yields to whatever has been solved."""
    episode, placement = played.source(frame)
    if episode and (episode.placement is None or frame < episode.end):
        return True
    return not is_solved and (episode is not None or placement is not None)


def _by_frame(track: PoseTrack | None) -> dict[int, Array]:
    return dict(zip(track.frames.tolist(), track.matrices, strict=True)) if track else {}


def _under_lock(
    played: Playing, fall: DirectedFall, context: SceneContext, poses: Mapping[int, Array]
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
