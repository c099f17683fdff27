"""The messages to and from a worker. They are plain data, so they can cross a network or be saved."""

import io
import json
import os
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.batch.timing import ClipMoment
from ...core.batch.variation import DrawnBehavior
from ...core.clips.keyer import Keyer
from ...core.math.vectors import Array
from ...core.model import EVENT_TYPES, Hit, Vector

_ARRAYS = ("bones", "lead", "tiles", "film")


def pack_shot(blend: Path, keyer: Keyer) -> bytes:
    """Pack the data that all tasks of a batch share. Each worker receives it once."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.write(blend, "shot.blend")
        archive.writestr("keyer.json", keyer.pack())
    return stream.getvalue()


def unpack_shot(path: Path) -> tuple[Path, Keyer]:
    """Extract the .blend file for this process, and read the keyer.

    The file is as deep in the temporary folder as where it was saved, so its relative paths still hold.
    """
    blend = path.with_name(f"{os.getpid()}.blend")
    with zipfile.ZipFile(path) as archive:
        blend.write_bytes(archive.read("shot.blend"))
        return blend, Keyer.unpack(archive.read("keyer.json").decode())


@dataclass(frozen=True)
class StartPose:
    """The pose that the character holds throughout a clip set."""

    action: str  # It is empty for the character's own animation.
    frame: int
    velocity: Vector = (0.0, 0.0, 0.0)  # m/s at which the pose is carried along, for a running death


@dataclass(frozen=True)
class Task:
    """One hit to simulate in the shot's file."""

    shot: str  # A random ID that tells a worker when it must open another file.
    versions: str  # of Deadweight and Blender, and the kind of system
    scene: str
    hit: Hit
    frame: int
    preset: str
    behavior: DrawnBehavior
    sheet: bool
    movie: bool
    trim: bool = True
    replaces: tuple[int, ...] = ()
    start_pose: StartPose | None = None  # Only a clip set has one.
    take: int = 0
    performance: str = ""  # in place of the character's own
    kinds: tuple[str, ...] = ()  # of the clips to make
    labels: tuple[str, ...] = ()  # for the pictures of each

    def pack(self) -> str:
        return json.dumps(asdict(self) | {"type": self.hit.type})

    @classmethod
    def unpack(cls, text: str) -> "Task":
        values = json.loads(text, object_hook=lambda table: {k: _frozen(v) for k, v in table.items()})
        hit = EVENT_TYPES[values.pop("type")](**values.pop("hit"))
        assert isinstance(hit, Hit)
        values["start_pose"] = values["start_pose"] and StartPose(**values["start_pose"])
        return cls(hit=hit, behavior=DrawnBehavior(**values.pop("behavior")), **values)


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


@dataclass(frozen=True)
class Review:
    """What the manifest says about one clip's motion."""

    face: str | None
    flags: list[str]
    measures: dict[str, float]
    moments: list[ClipMoment]
    turn: float | None = None  # degrees about Z from the start pose, for a clip that ends standing
    performance: str | None = None


@dataclass(frozen=True, eq=False)
class ClipResult:
    first_frame: int
    review: Review
    warnings: list[str]
    bones: Array
    lead: Array  # See `ClipSpace.lead`.
    tiles: NDArray[np.uint8]  # A stack of pictures for the sheet. It is empty if no sheet was asked for.
    film: NDArray[np.uint8]
    tracks: str  # The clip's keyframes, packed as text.
    keyer: str  # The fingerprint of the `Keyer` that made `tracks`.
    attachments: str  # The motion's props and shape keys, packed as text.


def pack_results(results: Sequence[ClipResult]) -> bytes:
    arrays = {f"{name}{row}": getattr(each, name) for row, each in enumerate(results) for name in _ARRAYS}
    facts = [{name: value for name, value in vars(each).items() if name not in _ARRAYS} for each in results]
    stream = io.BytesIO()
    save: Any = np.savez_compressed
    save(stream, facts=np.array(json.dumps(facts, default=asdict).encode()), **arrays)
    return stream.getvalue()


def unpack_results(content: bytes) -> list[ClipResult]:
    results = []
    with np.load(io.BytesIO(content), allow_pickle=False) as stored:
        for row, facts in enumerate(json.loads(stored["facts"].item())):
            review = facts.pop("review")
            review["moments"] = [ClipMoment(**each) for each in review["moments"]]
            arrays = {name: stored[f"{name}{row}"] for name in _ARRAYS}
            results.append(ClipResult(review=Review(**review), **facts, **arrays))
    return results
