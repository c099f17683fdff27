"""Makes the files of one character's clips, and their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model.export import Export, RootMotion, Start
from ..motion.transforms import Array
from .fbx import Fbx
from .glb import Glb
from .motion import Figure, Motion, shifted, way_to_origin, with_root_motion
from .tracks import Clip, make_clip

LONGEST_STEM = 48  # bytes: Blender 4 cuts an action's name at 63


def file_stem(name: str) -> str:
    """A name that is one plain file name on every system."""
    plain = re.sub(r"[^\w\- ]", "_", name).strip()
    return plain.encode()[:LONGEST_STEM].decode(errors="ignore") or "Clip"


@dataclass(frozen=True, eq=False)
class Model:
    """A character at rest in a file, and the decided settings of its clips. It holds no Blender data."""

    figure: Figure
    file: Glb | Fbx
    settings: Export

    def shift(self, motion: Motion) -> Array:
        """What is added to positions in the scene to give those in the clip."""
        return way_to_origin(motion, self.figure) if self.settings.start is Start.ORIGIN else np.zeros(3)

    def clip(self, motion: Motion) -> Clip:
        settings = self.settings
        kind = settings.root_motion or RootMotion.BAKED
        if settings.start is Start.ORIGIN:
            motion = shifted(motion, self.figure, self.shift(motion), root_home=kind is not RootMotion.BAKED)
        motion = with_root_motion(motion, self.figure, kind)
        return make_clip(motion, self.figure, self.file.nodes, settings.tolerance, euler=self.file.euler)

    def content(self, clips: Sequence[Clip]) -> bytes:
        return self.file.with_clips(clips)
