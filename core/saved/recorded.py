"""The motion that another release gave one object, kept as poses.

It is divided into episodes, such as a flinch, a fall or a get-up. Each plays until its own inputs are edited.
"""

import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np

from ..dynamics.contact import touching
from ..dynamics.job import on_frame
from ..math.transforms import inverted, transposed
from ..math.vectors import Array, Mask
from ..posing.pose_track import PoseTrack
from .fingerprint import sums
from .skeleton import RecordedSkeleton
from .storage import pack, unpack

Inputs = dict[str, Array]
"""What the artist controls of an episode, as numbers. What is missing or NaN on either side is unknown."""

SAME_INPUT = 5e-4  # more than another processor or Blender version changes, and less than any real edit
SAME_POSE = 1e-4
STILL = 1e-5
REACH = 0.05  # of an object's size: what comes this near may have touched it


def box_corners(points: Array) -> Array:
    return np.array(list(product(*zip(points.min(0), points.max(0), strict=True))))


def summed(value: Any) -> Array:
    """Two numbers that change with any of the texts, numbers and arrays in nested lists."""

    def numbers(part: Any) -> Iterator[float]:
        if isinstance(part, str):
            yield zlib.crc32(part.encode()) % 2**16
        elif isinstance(part, np.ndarray):
            yield from sums(part.ravel()).tolist()
        elif isinstance(part, list | tuple):
            for member in part:
                yield from numbers(member)
        else:
            yield -1.0 if part is None else float(part)

    return sums(np.array([0.0, *numbers(value)]))


def differing(before: Inputs, now: Inputs) -> set[str]:
    return {
        name
        for name in before.keys() & now.keys()
        if before[name].shape != now[name].shape or (np.abs(before[name] - now[name]) > SAME_INPUT).any()
    }


@dataclass(frozen=True, eq=False)
class Episode:
    first: int
    end: int  # the frame on which the next one began, or the shot was over
    poses: Array  # (frames, bones or 1, 4, 4) in the world
    corners: Array  # (bones or 1, 8, 3): a box in each one's own space, or NaN where it is not solid
    placement: Array | None = None  # what moves the animation afterwards. With none, the last pose holds
    last_cue: int = -(2**31)
    falls: Sequence[int] = ()  # the frames on which physics took over
    begins_down: bool = False  # it goes on from an earlier fall, as when a corpse is shot
    is_moving: bool = False  # it was cut off by the next episode or by the end of the shot
    inputs: Inputs = field(default_factory=dict)

    @property
    def last(self) -> int:
        return self.first + len(self.poses) - 1

    @property
    def frames(self) -> range:
        """Those whose events belong to it."""
        return range(self.first, min(max(self.last, self.last_cue) + 1, self.end))

    @property
    def is_physical(self) -> bool:
        return bool(self.falls) or self.begins_down

    @cached_property
    def _boxes(self) -> Array:
        """(frames, bones, 2, 3): a box around each bone's way to the next frame."""
        solid = ~np.isnan(self.corners[:, 0, 0])
        poses = self.poses[:, solid]
        places = poses[..., None, :3, 3] + self.corners[solid] @ transposed(poses[..., :3, :3])
        margin = REACH * float(np.ptp(places[0].reshape(-1, 3), axis=0).max())
        places = np.concatenate([places, on_frame(places, np.arange(len(places)) + 1)], axis=2)
        return np.stack([places.min(2) - margin, places.max(2) + margin], axis=2)

    def boxes(self, frames: Sequence[int]) -> Array:
        """(frames, 1, 2, 3): a box around the object."""
        boxes = on_frame(self._boxes, np.array(frames) - self.first)
        return np.stack([boxes[:, :, 0].min(1), boxes[:, :, 1].max(1)], axis=1)[:, None]

    def is_moved_by(self, other: "Episode") -> bool:
        """Whether the other is within reach on a frame on which this one moves."""
        frames = range(max(self.first, other.first), min(self.last + 1, other.end))
        if not frames or not touching(self.boxes(frames), other.boxes(frames)).any():
            return False
        pairs = ([on_frame(each._boxes, frame - each.first) for each in (self, other)] for frame in frames)
        return any(touching(*pair).any() for pair in pairs)


@dataclass(frozen=True, eq=False)
class RecordedMotion:
    episodes: Sequence[Episode]
    cuts: Sequence[int]
    start: int  # the shot's first frame
    end: int  # the first frame after it
    skeleton: RecordedSkeleton | None = None
    is_divided: bool = False  # It is not until its inputs are known, and a character's is not while baked.

    @classmethod
    def of(
        cls, track: PoseTrack, frames: range, corners: Array, skeleton: RecordedSkeleton | None
    ) -> "RecordedMotion":
        """One episode for each run of the track's frames. `frames` are those of the shot."""
        breaks = np.flatnonzero(np.diff(track.frames) > 1) + 1
        firsts = track.frames[[0, *breaks]].tolist()
        runs = zip(firsts, [*firsts[1:], frames.stop], np.split(track.matrices, breaks), strict=True)
        episodes = [Episode(first, end, poses, corners, np.eye(4)) for first, end, poses in runs]
        if track.open_ended:
            episodes[-1] = replace(episodes[-1], placement=None)
        return cls(episodes, track.cuts, frames.start, frames.stop, skeleton)

    def as_text(self) -> str:
        episodes = [replace(each, poses=each.poses.astype(np.float32)) for each in self.episodes]
        return pack(replace(self, episodes=episodes))


Finding = tuple[RecordedMotion | None, list[int]]
"""What a solve found out: the motion, if that has changed, and the first frames of its edited episodes."""


@lru_cache(maxsize=256)
def read_motion(text: str) -> RecordedMotion | None:
    """None where the text is empty or damaged."""

    def build(found: dict[str, Any]) -> RecordedMotion:
        episodes = [Episode(**each | {"poses": each["poses"].astype(float)}) for each in found["episodes"]]
        skeleton = found["skeleton"] and RecordedSkeleton(**found["skeleton"])
        return replace(RecordedMotion(**found), episodes=episodes, skeleton=skeleton)

    return unpack(text, build)


def poses_on(episodes: Sequence[Episode], frames: range) -> Array:
    """Each episode's last pose holds until the next begins."""
    playing = (next((e for e in reversed(episodes) if e.first <= frame), episodes[0]) for frame in frames)
    return np.array([on_frame(e.poses, frame - e.first) for e, frame in zip(playing, frames, strict=True)])


def without_rest(episode: Episode) -> Episode:
    """The episode without the frames that only repeat its last pose."""
    if episode.placement is not None:
        return episode
    count = int(np.flatnonzero(~_same(episode.poses, episode.poses[-1], STILL)).max(initial=-1)) + 2
    return replace(episode, poses=episode.poses[:count], is_moving=2 <= count == len(episode.poses))


def divided(
    run: Episode,
    animated: Array,
    cues: Collection[int],
    breaks: Collection[int],
    interruptions: Collection[int],
    is_down: Callable[[int], bool],
) -> Iterator[Episode]:
    """Divide a character's run of poses at each cue that finds it quiet, and at each of the `breaks`.

    `animated` has its own animation on the same frames, and NaN for bones that it no longer has. A part that
    ends at one of the `interruptions` keeps that frame too, as the character would go on without it.
    """
    known = ~np.isnan(animated[0, :, 0, 0])
    poses, animated = run.poses[:, known], animated[:, known]
    placements = poses[:, 0] @ inverted(animated[:, 0])
    is_placed = _same(placements[:, None] @ animated, poses, SAME_POSE)

    def is_quiet(row: int) -> bool:
        rows = slice(max(row - 3, 0), row)
        if is_down(run.first + row - 1) or not is_placed[rows].all():
            return row >= 3 and bool(_same(poses[rows], poses[row - 1], STILL).all())
        return bool(_same(placements[row - 1] @ animated[rows], poses[rows], SAME_POSE).all())

    inside = sorted({frame - run.first for frame in cues if run.first < frame <= run.last})
    starts = [0, *(row for row in inside if run.first + row in breaks or is_quiet(row))]
    for start, stop in zip(starts, [*starts[1:], len(poses)], strict=True):
        first, is_last = run.first + start, stop == len(poses)
        end = run.end if is_last else run.first + stop
        own = [frame for frame in cues if first <= frame < end]
        part = replace(
            run, first=first, end=end, poses=run.poses[start:stop], last_cue=max(own, default=first)
        )
        placement = placements[stop - 1]
        follows = _same(placement @ animated[start:stop], poses[start:stop], SAME_POSE)
        if follows.all() and not own and np.allclose(placement, np.eye(4), atol=SAME_POSE):
            continue  # A bake has the plain animation in it too.
        if is_last and run.placement is not None:
            yield part
        elif follows[-3:].all() and not is_down(run.first + stop - 1):
            count = int(np.flatnonzero(~follows).max(initial=-1)) + 2
            is_unmoved = np.allclose(placement, np.eye(4), atol=SAME_POSE)
            yield replace(part, poses=part.poses[:count], placement=np.eye(4) if is_unmoved else placement)
        elif end in interruptions and not is_last:
            yield replace(part, poses=run.poses[start : stop + 1], placement=None, is_moving=True)
        else:
            yield without_rest(replace(part, placement=None))


def _same(first: Array, second: Array, tolerance: float) -> Mask:
    """Per frame. Far from the origin, Blender's numbers have fewer decimals."""
    return np.asarray(np.isclose(first, second, rtol=1e-6, atol=tolerance).all((-3, -2, -1)))
