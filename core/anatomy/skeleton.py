"""Describes a rig as plain arrays.

Everything is in the rest pose and in *rig space*. That is the armature's local space multiplied by the
object's uniform world scale, so its unit is the metre.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..digest import digest
from ..math.vectors import Array

Indices = NDArray[np.intp]


def _no_indices() -> Indices:
    return np.zeros(0, np.intp)


@dataclass(frozen=True, eq=False)
class Attachment:
    """A mesh object that one bone carries rigidly. Its vertices are `Skin.points[start:stop]`."""

    name: str
    bone: int
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Skin:
    """The character's vertices, with a row per weight. Each vertex's weights add up to 1."""

    points: Array = field(default_factory=lambda: np.zeros((0, 3)))
    vertices: Indices = field(default_factory=_no_indices)
    bones: Indices = field(default_factory=_no_indices)
    weights: Array = field(default_factory=lambda: np.zeros(0))
    attachments: tuple[Attachment, ...] = ()
    mesh_starts: tuple[int, ...] = ()  # the first vertex of each mesh object


@dataclass(frozen=True, eq=False)
class Skeleton:
    """An armature's bones, parents before children.

    Copies of a character are equal wherever they stand, so a crowd of them is planned only once.
    """

    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for a root
    rest: Array  # (bones, 4, 4), rigid, in rig space
    lengths: Array  # head to tail, in metres; importers guess them, so they are only a hint
    pose: Array  # (bones, 4, 4), the current pose in rig space
    world: Array  # (4, 4), from rig space to the world
    deform: tuple[bool, ...]
    connected: tuple[bool, ...]
    scale: float = 1.0  # metres per armature unit
    skin: Skin = field(default_factory=Skin)
    humanoid_names: tuple[str, ...] = ()  # per bone, if a VRM's humanoid map says which is which

    @cached_property
    def _fingerprint(self) -> str:
        return digest(replace(self, world=self.world[:3, :3]))

    def __hash__(self) -> int:
        return hash(self._fingerprint)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Skeleton) and self._fingerprint == other._fingerprint

    @property
    def heads(self) -> Array:
        return self.rest[:, :3, 3]

    @property
    def tails(self) -> Array:
        return self.heads + self.rest[:, :3, 1] * self.lengths[:, None]
