"""Remembers simulated falls, in memory and in the saved file, so that each is simulated once."""

import base64
import hashlib
import io
import zipfile
import zlib
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass

import numpy as np
from bpy.types import Scene

from ...core.digest import digest
from ...core.dynamics.job import SimJob
from ...core.math.transforms import Array
from .. import physics

SAVED = "deadweight_falls"
REMEMBERED_BYTES = 200_000_000
ROUNDING = 2e-4  # what another processor or Blender version may change in a sketch; any real edit is more


@dataclass(frozen=True, eq=False)
class _Sketch:
    """Enough of a trial to know it again where its numbers were rounded differently."""

    form: str
    numbers: Array

    @classmethod
    def of(cls, job: SimJob) -> "_Sketch":
        form = hashlib.sha256()
        numbers: list[float] = []
        for leaf in _leaves(job):
            if isinstance(leaf, np.ndarray) and leaf.dtype.kind == "f":
                form.update(repr(leaf.shape).encode())
                values = np.nan_to_num(leaf.ravel().astype(float), posinf=1e6, neginf=-1e6)
                # Two sums in which every value weighs something in at least one.
                turns = np.arange(values.size) * 2.399963
                numbers += [values @ np.cos(turns), values @ np.sin(turns)]
            elif isinstance(leaf, float):
                numbers.append(100 * np.arctan(leaf) + np.log1p(min(abs(leaf), 1e30)))
            else:
                plain = leaf.tolist() if isinstance(leaf, np.ndarray | np.generic) else leaf
                form.update(repr(plain).encode())
        return cls(form.hexdigest(), np.array(numbers))

    def matches(self, other: "_Sketch") -> bool:
        alike = self.form == other.form and self.numbers.shape == other.numbers.shape
        return alike and bool(np.abs(self.numbers - other.numbers).max(initial=0) < ROUNDING)


@dataclass(frozen=True, eq=False)
class SavedFall:
    sketch: _Sketch
    tracks: list[Array]


_by_digest: OrderedDict[str, SavedFall] = OrderedDict()
_from_file: list[SavedFall] = []
_notes: list[list[SavedFall]] = []


def _leaves(item: object) -> Iterator[object]:
    if is_dataclass(item):
        for field in fields(item):
            yield from _leaves(getattr(item, field.name))
    elif isinstance(item, list | tuple):
        for member in item:
            yield from _leaves(member)
    else:
        yield item


def forget_falls() -> None:
    _by_digest.clear()
    _from_file.clear()


def remembered(job: SimJob, pool: physics.ObjectPool) -> list[Array]:
    """The trial's tracks. An edit that leaves a fall as it was does not simulate it again."""
    key = digest(job)
    if key not in _by_digest:
        sketch = _Sketch.of(job)
        saved = next((fall for fall in _from_file if fall.sketch.matches(sketch)), None)
        _by_digest[key] = saved or SavedFall(sketch, physics.simulate(job, pool))
        size = sum(track.nbytes for fall in _by_digest.values() for track in fall.tracks)
        while size > REMEMBERED_BYTES and len(_by_digest) > 1:
            size -= sum(track.nbytes for track in _by_digest.popitem(last=False)[1].tracks)
    _by_digest.move_to_end(key)
    for note in _notes:
        note.append(_by_digest[key])
    return _by_digest[key].tracks


@contextmanager
def noting() -> Iterator[list[SavedFall]]:
    """Collects the falls that are asked for meanwhile."""
    _notes.append([])
    try:
        yield _notes[-1]
    finally:
        _notes.pop()


def pack(scene: Scene, falls: Iterable[SavedFall]) -> None:
    """Put the falls where saving the scene writes them."""
    stream = io.BytesIO()
    arrays = {
        f"{index} {fall.sketch.form} {place}": array
        for index, fall in enumerate(dict.fromkeys(falls))
        for place, array in enumerate([fall.sketch.numbers, *fall.tracks])
    }
    if arrays:
        np.savez_compressed(stream, **arrays)  # type: ignore[arg-type, unused-ignore]
        scene[SAVED] = base64.b64encode(stream.getvalue()).decode()


def unpack(scene: Scene) -> None:
    """Learn the falls that were saved with the scene. Any that cannot be read are simulated again."""
    if scene.get(SAVED) is None:
        return
    found: dict[tuple[str, str], list[Array]] = {}
    try:
        with np.load(io.BytesIO(base64.b64decode(scene[SAVED])), allow_pickle=False) as arrays:
            for name in arrays.files:
                index, form, _ = name.split()
                found.setdefault((index, form), []).append(arrays[name])
    except (ValueError, TypeError, OSError, EOFError, zipfile.BadZipFile, zlib.error):
        found.clear()
    _from_file.extend(SavedFall(_Sketch(form, rows[0]), rows[1:]) for (_, form), rows in found.items())
    drop_packed(scene)


def drop_packed(scene: Scene) -> None:
    """Blender would copy them with the scene at every edit and undo step."""
    if scene.get(SAVED) is not None:
        del scene[SAVED]
