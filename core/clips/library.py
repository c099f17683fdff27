"""Makes the files of one character's clips, and their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model.export import Export
from ..names import normalized
from .fbx import Fbx
from .fbx_transform import pivots_of
from .glb import Glb
from .keyer import Keyer
from .layout import NodeLayout
from .motion import RestSkeleton
from .tracks import Clip, Nodes

LONGEST_STEM = 48  # bytes: Blender 4 cuts an action's name at 63
_WINDOWS_DEVICE = re.compile(r"CON|PRN|AUX|NUL|(COM|LPT)[0-9¹²³]", re.IGNORECASE)


def file_stem(name: str) -> str:
    """Convert a name to a file name that is valid on every operating system."""
    plain = re.sub(r"[^\w\- ]", "_", normalized(name)).strip()
    stem = plain.encode()[:LONGEST_STEM].decode(errors="ignore").rstrip() or "Clip"
    return f"{stem}_" if _WINDOWS_DEVICE.fullmatch(stem) else stem


@dataclass(frozen=True, eq=False)
class Model:
    """A character at rest in a file, and the final settings of its clips. It holds no Blender data."""

    layout: NodeLayout
    file: Glb | Fbx
    settings: Export
    ground: float = 0.0  # how far the character was lifted in the scene
    warnings: tuple[str, ...] = ()
    unit_length: float = 1.0  # of the scene, in metres

    @property
    def figure(self) -> RestSkeleton:
        return self.layout.figure

    @cached_property
    def keyer(self) -> Keyer:
        settings, layout, hierarchy = self.settings, self.layout, self.layout.hierarchy
        assert settings.start and settings.root_motion
        local = np.array([node.local for node in hierarchy.nodes])
        pivots = np.array([pivots_of(node) for node in hierarchy.nodes])
        return Keyer(
            self.figure,
            Nodes(hierarchy.parents, local, layout.bones, layout.from_scene, pivots),
            self.file.euler,
            settings.start,
            settings.root_motion,
            settings.tolerance,
            layout.root,
            self.ground,
            {each.part.name: each.node for each in layout.parts},
            {each.part.name: each.offset for each in layout.parts},
            settings.fps,
        )

    def content(self, clips: Sequence[Clip]) -> bytes:
        return self.file.with_clips(clips)
