"""The messages to and from a worker. They are plain data, so they can cross a network or be saved."""

import io
import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.batch.variation import DrawnBehavior
from ...core.clips.keyer import Keyer
from ...core.math.vectors import Array
from ...core.model import EVENT_TYPES, Hit
from ...core.pictures import Picture

REPLY = "deadweight-reply "  # This prefix marks a worker's answer among Blender's other output.
HEARTBEAT = "deadweight-working"  # A worker prints this line to show that it has not hung.
WORKER_FOLDER = "DEADWEIGHT_WORKER_FOLDER"  # This environment variable names a worker's temporary folder.


def pack_shot(blend: Path, keyer: Keyer) -> bytes:
    """Pack the data that all tasks of a batch share. Each worker receives it once."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.write(blend, "shot.blend")
        archive.writestr("keyer.json", keyer.pack())
    return stream.getvalue()


def unpack_shot(path: Path) -> tuple[Path, Keyer]:
    """Extract the .blend file into the folder of `path`, and read the keyer."""
    with zipfile.ZipFile(path) as archive:
        blend = Path(archive.extract("shot.blend", path.parent))
        return blend, Keyer.unpack(archive.read("keyer.json").decode())


@dataclass(frozen=True)
class Task:
    """One clip to simulate in the shot's file."""

    shot: str  # A random ID that tells a worker when it must open another file.
    versions: str  # The versions of Deadweight and Blender.
    scene: str
    hit: Hit
    frame: int
    replaces: tuple[int, ...]
    preset: str
    behavior: DrawnBehavior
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
        return cls(hit=hit, behavior=DrawnBehavior(**values.pop("behavior")), **values)


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


@dataclass(frozen=True, eq=False)
class ClipResult:
    first_frame: int
    face: str | None
    flags: list[str]
    measures: dict[str, float]
    warnings: list[str]
    bones: Array
    tiles: Picture  # A stack of pictures for the sheet. It is empty if no sheet was asked for.
    film: Picture
    tracks: str  # The clip's keyframes, packed as text.
    keyer: str  # The fingerprint of the `Keyer` that made `tracks`.

    def pack(self) -> bytes:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        facts = json.dumps({name: value for name, value in vars(self).items() if name not in arrays})
        stream = io.BytesIO()
        save: Any = np.savez_compressed
        save(stream, facts=np.array(facts.encode()), **arrays)
        return stream.getvalue()

    @classmethod
    def unpack(cls, content: bytes) -> "ClipResult":
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            arrays = {name: stored[name] for name in stored.files}
        return cls(**json.loads(arrays.pop("facts").item()), **arrays)
