"""What goes to a worker and comes back. It is plain data, so it can cross any machine or be kept on disk."""

import io
import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.clips.keyer import Keyer
from ...core.model import EVENT_TYPES, Hit
from ...core.motion.transforms import Array
from ...core.pictures import Picture

REPLY = "deadweight-reply "  # begins a worker's answer, among whatever Blender prints
HEARTBEAT = "deadweight-working"  # A worker prints this line to show that it has not hung.
WORKER_FOLDER = "DEADWEIGHT_WORKER_FOLDER"  # This environment variable names a worker's temporary folder.


def pack_shot(blend: Path, keyer: Keyer) -> bytes:
    """What all of a batch's tasks share. Each worker gets it once."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.write(blend, "shot.blend")
        archive.writestr("keyer.json", keyer.pack())
    return stream.getvalue()


def unpack_shot(path: Path) -> tuple[Path, Keyer]:
    """The .blend is put beside `path`."""
    with zipfile.ZipFile(path) as archive:
        blend = Path(archive.extract("shot.blend", path.parent))
        return blend, Keyer.unpack(archive.read("keyer.json").decode())


@dataclass(frozen=True)
class Task:
    """One clip to simulate in the shot's file."""

    shot: str  # tells one batch's file from another's
    versions: str  # of Deadweight and Blender
    scene: str
    hit: Hit
    frame: int
    replaces: tuple[int, ...]
    preset: str
    trim: bool
    sheet: bool
    movie: bool

    def pack(self) -> str:
        return json.dumps(asdict(self) | {"type": self.hit.type})

    @classmethod
    def unpack(cls, text: str) -> "Task":
        values = json.loads(text, object_hook=lambda table: {k: _frozen(v) for k, v in table.items()})
        hit = EVENT_TYPES[values.pop("type")](**values.pop("hit"))
        assert isinstance(hit, Hit)
        return cls(hit=hit, **values)


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


@dataclass(frozen=True, eq=False)
class Outcome:
    first_frame: int
    face: str | None
    flags: list[str]
    measures: dict[str, float]
    warnings: list[str]
    bones: Array
    tiles: Picture  # with a leading dimension, which is 0 where none were asked for
    film: Picture
    tracks: str  # the clip's keys, packed
    keyer: str  # the digest of what made them

    def pack(self) -> bytes:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        facts = json.dumps({name: value for name, value in vars(self).items() if name not in arrays})
        stream = io.BytesIO()
        save: Any = np.savez_compressed
        save(stream, facts=np.array(facts.encode()), **arrays)
        return stream.getvalue()

    @classmethod
    def unpack(cls, content: bytes) -> "Outcome":
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            arrays = {name: stored[name] for name in stored.files}
        return cls(**json.loads(arrays.pop("facts").item()), **arrays)
