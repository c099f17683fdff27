"""Hands a batch's clips to a pool, and writes the files as they come back."""

import json
import time
from collections.abc import Collection, Generator, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Protocol

from ...core.clips.keyer import unpack_tracks
from ...core.clips.library import file_stem
from ...core.clips.motion import Motion
from ...core.clips.tracks import Clip
from ...core.names import normalized
from ...core.pictures import DARK, RED, Picture, grid, numbered, png
from ..blender.progress import raise_if_stopped, stoppable
from ..io.outputs import CLIP_FILES, check_outputs, claimed, leftover_warnings, write_claimed
from .local import POLL_SECONDS
from .manifest import describe_batch, describe_clip
from .messages import ClipResult
from .order import Order, Progress
from .store import ClipCache

MANIFEST, MOVIE = "manifest.json", "clips.mp4"
PER_SHEET = 32
LAST_POSE = 0.5  # The movie holds each clip's last pose for this many seconds.


class Pool(Protocol):
    def submit(self, shot: bytes, task: str) -> Future[bytes]: ...
    def check(self) -> None: ...
    def close(self) -> None: ...


def _finished(pool: Pool, futures: Collection[Future[bytes]], patience: float) -> list[Future[bytes]]:
    """Poll the pool until a clip is finished, for at most `patience` seconds."""
    deadline = time.monotonic() + patience
    while True:
        pool.check()
        done = [future for future in futures if future.done()]
        if done or time.monotonic() >= deadline:
            return done
        time.sleep(POLL_SECONDS)


class Batch:
    """Iterate over `steps` to run it. Each clip is written as it finishes, and the manifest comes last."""

    def __init__(self, order: Order, out: Path, *, force: bool = False, inputs: Sequence[Path] = ()) -> None:
        self.manifest: dict[str, Any] = {}
        self._order, self._out, self._force, self._inputs = order, out, force, inputs
        self._store, self._stem = ClipCache(out, order.fingerprint), file_stem(normalized(order.character))
        self._entries: dict[int, dict[str, Any]] = {}
        self._clips: dict[int, Clip] = {}
        self._warnings: dict[int, list[str]] = {}
        count, task = len(order.clips), order.clips[0][1]
        pages = range(-(-count // PER_SHEET) if task.sheet else 0)
        self._sheets = [f"sheet{f'_{page + 1}' if page else ''}.png" for page in pages]
        names = [
            *dict.fromkeys(map(self._file, range(count))),
            *self._sheets,
            *[MOVIE] * task.movie,
            MANIFEST,
        ]
        self.files = tuple(out / name for name in names)

    def _name(self, index: int) -> str:
        return f"{self._stem}_{index + 1:04}"

    def _file(self, index: int) -> str:
        settings = self._order.model.settings
        return f"{self._stem if settings.single_file else self._name(index)}.{settings.format}"

    def steps(self, pool: Pool, patience: float = 0.25) -> Generator[Progress, None, None]:
        """Yields after each clip, and whenever it has waited for `patience` seconds."""
        names = [path.name for path in self.files]
        with claimed(self._out.absolute()):
            check_outputs(self._out, names, force=self._force, inputs=self._inputs)
            yield from self._make_clips(pool, patience)
            with stoppable():
                self._finish()
            # These stay out of manifest.json, which must not depend on what the folder held before.
            self.manifest["warnings"] += leftover_warnings(self._out, names, CLIP_FILES)

    def _make_clips(self, pool: Pool, patience: float) -> Iterator[Progress]:
        clips = self._order.clips
        pending: dict[Future[bytes], int] = {}
        for index, (_, task) in enumerate(clips):
            if kept := self._store.read(index + 1, task):
                self._accept(index, kept)
                yield Progress(len(self._entries), len(clips))
            else:
                pending[pool.submit(self._order.shot, task.pack())] = index
        start = latest = time.monotonic()
        made = 0
        while pending:
            raise_if_stopped()
            if done := _finished(pool, pending, patience):
                future = min(done, key=pending.__getitem__)
                index, content = pending.pop(future), future.result()
                self._store.write(index + 1, clips[index][1], content)
                self._accept(index, ClipResult.unpack(content))
                made, latest = made + 1, time.monotonic()
            left = (
                max(latest + (latest - start) / made * len(pending) - time.monotonic(), 0) if made else None
            )
            yield Progress(len(self._entries), len(clips), left)

    def _write(self, files: dict[str, bytes], outdates: Sequence[str] = ()) -> None:
        write_claimed(self._out, files, force=self._force, inputs=self._inputs, outdates=outdates)

    def _accept(self, index: int, outcome: ClipResult) -> None:
        order, file = self._order, self._file(index)
        motion = Motion(self._name(index), order.fps, outcome.bones)
        if outcome.keyer == order.model.keyer.fingerprint:
            clip = Clip(motion.name, motion.fps, len(motion.bones) - 1, unpack_tracks(outcome.tracks))
        else:  # An earlier batch saved this fall with other export settings.
            clip = order.model.keyer.clip(motion)
        if order.model.settings.single_file:
            self._clips[index] = clip
        else:
            # If this batch is stopped, an earlier manifest must not be left to describe the new clips.
            summaries = [MANIFEST, *self._sheets, *[MOVIE] * order.clips[0][1].movie]
            self._write({file: order.model.content([clip])}, summaries)
        self._entries[index] = describe_clip(order, order.clips[index][0], outcome, motion, file)
        self._warnings[index] = outcome.warnings

    def _finish(self) -> None:
        order, indices = self._order, range(len(self._order.clips))
        files = {}
        if self._clips:
            files[self._file(0)] = order.model.content([self._clips[index] for index in indices])
        for page, name in enumerate(self._sheets):
            files[name] = png(self._sheet(indices[page * PER_SHEET :][:PER_SHEET]))
        if order.clips[0][1].movie:
            from ..headless.sheet.movie import encode

            files[MOVIE] = encode(self._film(), order.fps)
        warnings = [*order.warnings, *(each for index in indices for each in self._warnings[index])]
        self.manifest = describe_batch(order, [self._entries[index] for index in indices], warnings)
        files[MANIFEST] = (json.dumps(self.manifest, indent=2, allow_nan=False) + "\n").encode()
        self._write(files)

    def _kept(self, index: int) -> ClipResult:
        """Read a fall from disk again, because a large batch's pictures would not all fit in memory."""
        outcome = self._store.read(index + 1, self._order.clips[index][1])
        if outcome is None:
            raise OSError(f"{self._out} was changed while the batch ran. Run it again.")
        return outcome

    def _sheet(self, indices: range) -> Picture:
        rows = []
        for index in indices:
            outcome = self._kept(index)
            first = numbered(outcome.tiles[0], index + 1, RED if outcome.flags else DARK)
            rows.append(grid([first, *outcome.tiles[1:]], len(outcome.tiles)))
        return grid(rows, 2 if len(self._order.clips) > 8 else 1)

    def _film(self) -> Iterator[Picture]:
        for index in range(len(self._order.clips)):
            outcome = self._kept(index)
            for picture in (*outcome.film, *[outcome.film[-1]] * round(LAST_POSE * self._order.fps)):
                yield numbered(picture, index + 1, RED if outcome.flags else DARK)
