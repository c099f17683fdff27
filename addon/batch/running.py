"""Hands a batch's clips to a pool, and writes the files as they come back."""

import json
import time
import zipfile
import zlib
from collections.abc import Collection, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from ...core.clips.keyer import ClipSpace, unpack_tracks, with_attachments
from ...core.clips.library import file_stem
from ...core.clips.motion import Motion
from ...core.clips.tracks import Clip
from ...core.digest import digest
from ...core.model import ClipKind
from ...core.names import normalized
from ..blender.progress import raise_if_stopped, stoppable
from ..headless.sheet.pictures import Picture, encode, grid, png
from ..io.outputs import CLIP_FILES, check_outputs, claimed, leftover_warnings, write_claimed
from ..workers.pool import POLL_SECONDS
from .manifest import describe_batch, describe_hit, describe_motion
from .messages import ClipResult, unpack_results
from .order import Order, OrderEntry, Progress

FOLDER = ".deadweight-falls"
MANIFEST, MOVIE = "manifest.json", "clips.mp4"
PER_SHEET, PER_SET_SHEET = 32, 48
LONGEST_NAME = 63  # bytes, at which Blender 4 cuts an action's name
LAST_POSE = 0.5  # The movie holds each clip's last pose for this many seconds.


class ClipCache:
    """Saves each finished simulation beside the clips, so that a resumed batch makes only missing ones."""

    def __init__(self, out: Path, order: Order) -> None:
        self._folder, self._order = out / FOLDER, order

    def path(self, entry: OrderEntry, attempt: int) -> Path:
        task = replace(self._order.task(entry, attempt), shot="", sheet=False, movie=False)
        key = digest([self._order.fingerprint, task.pack()])
        return self._folder / f"{_prefix(entry, attempt)}-{key[:24]}.npz"

    def read(self, entry: OrderEntry, attempt: int) -> list[ClipResult] | None:
        """Return the saved clips if they are intact, match the shot and hit, and have the needed pictures."""
        wanted = self._order.common
        with suppress(OSError, ValueError, EOFError, KeyError, TypeError, zipfile.BadZipFile, zlib.error):
            results = unpack_results(self.path(entry, attempt).read_bytes())
            if (len(results[0].tiles) or not wanted.sheet) and (len(results[0].film) or not wanted.movie):
                return results
        return None

    def write(self, entry: OrderEntry, attempt: int, content: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for outdated in self._folder.glob(f"{_prefix(entry, attempt)}-*.npz"):
            outdated.unlink()
        self.path(entry, attempt).write_bytes(content)


def _prefix(entry: OrderEntry, attempt: int) -> str:
    return entry.label if attempt == 1 else f"{entry.label}.{attempt}"


class Pool(Protocol):
    def submit(self, shot: bytes, task: str) -> Future[bytes]: ...
    def poll(self) -> None: ...
    def close(self) -> None: ...


def _finished(pool: Pool, futures: Collection[Future[bytes]], patience: float) -> list[Future[bytes]]:
    """Poll the pool until a clip is finished, for at most `patience` seconds."""
    deadline = time.monotonic() + patience
    while True:
        pool.poll()
        done = [future for future in futures if future.done()]
        if done or time.monotonic() >= deadline:
            return done
        time.sleep(POLL_SECONDS)


@dataclass(frozen=True)
class _Place:
    """Where one clip comes from: the index of its entry in the order, and its row in that one's results."""

    index: int
    row: int
    kind: ClipKind
    label: str


class Batch:
    """Iterate over `steps` to run it. Each clip is written as it finishes, and the manifest comes last."""

    def __init__(self, order: Order, out: Path, *, force: bool = False, inputs: Sequence[Path] = ()) -> None:
        self.manifest: dict[str, Any] = {}
        self._order, self._out, self._force, self._inputs = order, out, force, (*inputs, *order.inputs)
        self._store = ClipCache(out, order)
        self._places = [
            [_Place(index, row, *clip) for row, clip in enumerate(entry.labels.items())]
            for index, entry in enumerate(order.entries)
        ]
        places = (place for each in self._places for place in each)
        self._numbers = {place: number for number, place in enumerate(places, 1)}
        room = max(LONGEST_NAME - 1 - max(len(place.label.encode()) for place in self._numbers), 8)
        self._stem = file_stem(normalized(order.character).encode()[:room].decode(errors="ignore"))
        self._flag_counts: dict[int, list[int]] = {index: [] for index in range(len(order.entries))}
        self._described: dict[_Place, dict[str, Any]] = {}
        self._clips: dict[_Place, Clip] = {}
        self._warnings: dict[_Place, list[str]] = {}
        self._per_sheet = PER_SET_SHEET if order.common.start_pose else PER_SHEET
        pages = range(-(-len(self._numbers) // self._per_sheet) if order.common.sheet else 0)
        self._sheets = [f"sheet{f'_{page + 1}' if page else ''}.png" for page in pages]
        self._summaries = [*self._sheets, *[MOVIE] * order.common.movie, MANIFEST]
        names = [*dict.fromkeys(map(self._file, self._numbers)), *self._summaries]
        self.files = tuple(out / name for name in names)

    def _name(self, place: _Place) -> str:
        return f"{self._stem}_{place.label}"

    def _file(self, place: _Place) -> str:
        settings = self._order.model.settings
        return f"{self._stem if settings.single_file else self._name(place)}.{settings.format}"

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
        pending: dict[Future[bytes], int] = {}
        for index in range(len(self._places)):
            if future := self._go_on(pool, index):
                pending[future] = index
            else:
                yield Progress(len(self._described), len(self._numbers))
        start = latest = time.monotonic()
        made = 0
        while pending:
            raise_if_stopped()
            if done := _finished(pool, pending, patience):
                future = min(done, key=pending.__getitem__)
                index, content = pending.pop(future), future.result()
                self._store.write(self._order.entries[index], len(self._flag_counts[index]) + 1, content)
                if again := self._go_on(pool, index, unpack_results(content)):
                    pending[again] = index
                made, latest = made + 1, time.monotonic()
            left = (
                max(latest + (latest - start) / made * len(pending) - time.monotonic(), 0) if made else None
            )
            yield Progress(len(self._described), len(self._numbers), left)

    def _go_on(self, pool: Pool, index: int, fresh: list[ClipResult] | None = None) -> Future[bytes] | None:
        """Go through an entry's attempts in turn, until one passes or the limit is reached.

        Returns the simulation to wait for, or None once the entry's clips are written.
        """
        entry, counts = self._order.entries[index], self._flag_counts[index]
        while results := fresh or self._store.read(entry, len(counts) + 1):
            counts.append(sum(len(result.review.flags) for result in results))
            if not counts[-1] or len(counts) == self._order.draws:
                best = results if self._best(index) == len(counts) else self._kept(index)
                for place in self._places[index]:
                    self._accept(place, best[place.row])
                return None
            fresh = None
        return pool.submit(self._order.shot, self._order.task(entry, len(counts) + 1).pack())

    def _best(self, index: int) -> int:
        """The first of the entry's attempts that has the fewest flags."""
        counts = self._flag_counts[index]
        return counts.index(min(counts)) + 1

    def _write(self, files: dict[str, bytes], outdates: Sequence[str] = ()) -> None:
        write_claimed(self._out, files, force=self._force, inputs=self._inputs, outdates=outdates)

    def _accept(self, place: _Place, result: ClipResult) -> None:
        order, name, file = self._order, self._name(place), self._file(place)
        motion = with_attachments(Motion(name, order.fps, result.bones), result.attachments)
        space = ClipSpace(order.model.keyer, motion, result.lead)
        if result.keyer == order.model.keyer.fingerprint:
            clip = order.model.keyer.clip_of(motion, unpack_tracks(result.tracks))
        else:  # An earlier batch saved this fall with other export settings.
            clip = space.clip()
        if order.model.settings.single_file:
            self._clips[place] = clip
        else:
            # If this batch is stopped, an earlier manifest must not be left to describe the new clips.
            self._write({file: order.model.content([clip])}, self._summaries)
        variation = order.entries[place.index].draw(self._best(place.index))
        self._described[place] = {
            "number": self._numbers[place],
            "name": name,
            "file": file,
            "kind": str(place.kind),
            "follows": self._name(self._places[place.index][0]) if place.row else None,
            "draws": len(self._flag_counts[place.index]),
            "parameters": describe_hit(variation),
            **describe_motion(variation, result, space),
        }
        self._warnings[place] = result.warnings

    def _finish(self) -> None:
        order, places = self._order, list(self._numbers)
        files = {}
        if self._clips:
            files[self._file(places[0])] = order.model.content([self._clips[place] for place in places])
        for page, name in enumerate(self._sheets):
            files[name] = png(self._sheet(places[page * self._per_sheet :][: self._per_sheet]))
        if order.common.movie:
            files[MOVIE] = encode(self._film(), order.fps)
        warnings = [*order.warnings, *(each for place in places for each in self._warnings[place])]
        self.manifest = describe_batch(order, [self._described[place] for place in places], warnings)
        files[MANIFEST] = (json.dumps(self.manifest, indent=2, allow_nan=False) + "\n").encode()
        self._write(files)

    def _kept(self, index: int) -> list[ClipResult]:
        """Read an entry's best attempt from disk, because a large batch would not all fit in memory."""
        results = self._store.read(self._order.entries[index], self._best(index))
        if results is None:
            raise OSError(f"{self._out} was changed while the batch ran. Run it again.")
        return results

    def saved(self) -> Iterator[tuple[str, Path, int]]:
        """For each finished clip: its label, the file with its motion, and its row in that."""
        for place in self._numbers:
            entry = self._order.entries[place.index]
            yield place.label, self._store.path(entry, self._best(place.index)), place.row

    def _sheet(self, places: Sequence[_Place]) -> Picture:
        rows = [self._kept(place.index)[place.row].tiles for place in places]
        return grid([grid(list(tiles), len(tiles)) for tiles in rows], 2 if len(self._numbers) > 8 else 1)

    def _film(self) -> Iterator[Picture]:
        for place in self._numbers:
            film = self._kept(place.index)[place.row].film
            yield from (*film, *[film[-1]] * round(LAST_POSE * self._order.fps))
