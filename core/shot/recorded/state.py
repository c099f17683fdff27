"""Which episodes of one object's recorded motion play, and the poses that they give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...dynamics.job import on_frame
from ...math.vectors import Array
from ...model import LockFall
from ...posing.keyed import Animation
from ...saved.recorded import Episode, RecordedMotion
from ...saved.skeleton import SkeletonFit
from ..records import StoredRecording


@dataclass(eq=False)
class Playing:
    """One object's recorded motion in one plan."""

    stored: StoredRecording
    name: str  # of the character, or empty
    motion: RecordedMotion
    edited: dict[int, set[str]] = field(default_factory=dict)  # the inputs that differ, by an episode's start
    resumes: dict[int, int] = field(default_factory=dict)  # by a fall's start: where physics goes on
    rises: list[int] = field(default_factory=list)  # the frames of this pass that end a held pose
    locked: set[int] = field(default_factory=set)  # the edited episodes that a lock still plays
    fit: SkeletonFit | None = None
    locks: dict[int, list[LockFall]] = field(default_factory=dict)  # the artist's, by frame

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

    def is_locked(self, first: int) -> bool:
        """Whether the artist has locked the whole of the fall that begins on this frame."""
        return any(lock.until is None for lock in self.locks.get(first, ()))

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
