"""What goes to a worker and comes back. It is plain data, so it can cross any machine or be kept on disk."""

import io
import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ...core.model import EVENT_TYPES, Hit
from ...core.motion.transforms import Array
from ...core.pictures import Picture

REPLY = "deadweight-reply "  # begins a worker's answer, among whatever Blender prints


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

    def pack(self) -> bytes:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        facts = json.dumps({name: value for name, value in vars(self).items() if name not in arrays})
        stream = io.BytesIO()
        save: Any = np.savez_compressed
        save(stream, facts=np.array(facts), **arrays)
        return stream.getvalue()

    @classmethod
    def unpack(cls, content: bytes) -> "Outcome":
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            arrays = {name: stored[name] for name in stored.files}
        return cls(**json.loads(str(arrays.pop("facts"))), **arrays)
