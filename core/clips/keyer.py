"""Turns one character's motions into the keys of its clips. A `Keyer` is sent to batch workers as text."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..digest import digest
from ..math.vectors import Array
from ..model.export import RootMotion, Start
from .motion import Motion, RestSkeleton, shifted, way_to_origin, with_root_motion
from .tracks import Clip, Nodes, NodeTrack, make_clip


@dataclass(frozen=True, eq=False)
class Keyer:
    figure: RestSkeleton
    nodes: Nodes
    euler: bool  # the file's readers interpolate angles
    start: Start
    root_motion: RootMotion
    tolerance: float

    def shift(self, motion: Motion) -> Array:
        """What is added to positions in the scene to give those in the clip."""
        return way_to_origin(motion, self.figure) if self.start is Start.ORIGIN else np.zeros(3)

    def clip(self, motion: Motion) -> Clip:
        if self.start is Start.ORIGIN:
            root_home = self.root_motion is not RootMotion.BAKED
            motion = shifted(motion, self.figure, self.shift(motion), root_home=root_home)
        motion = with_root_motion(motion, self.figure, self.root_motion)
        return make_clip(motion, self.figure, self.nodes, self.tolerance, euler=self.euler)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the settings, which is the same in the main process and in its workers."""
        return digest(self.pack())

    def pack(self) -> str:
        return _text(asdict(self))

    @classmethod
    def unpack(cls, text: str) -> "Keyer":
        values = _values(text)
        kinds = {"start": Start(values["start"]), "root_motion": RootMotion(values["root_motion"])}
        return cls(
            **values | kinds | {"figure": RestSkeleton(**values["figure"]), "nodes": Nodes(**values["nodes"])}
        )


def pack_tracks(tracks: list[NodeTrack]) -> str:
    return _text([vars(track) for track in tracks])


def unpack_tracks(text: str) -> list[NodeTrack]:
    return [NodeTrack(**values) for values in _values(text)]


def _text(value: object) -> str:
    """Return the value as JSON. Python writes floats at full precision, so nothing is lost."""
    return json.dumps(value, default=lambda array: {"array": array.tolist()})


def _values(text: str) -> Any:
    def restored(table: dict[str, Any]) -> Any:
        if isinstance(table.get("array"), list):
            return np.array(table["array"])
        return {key: tuple(each) if isinstance(each, list) else each for key, each in table.items()}

    return json.loads(text, object_hook=restored)
