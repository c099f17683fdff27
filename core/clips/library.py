"""Makes the files of one character's clips, and their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..model.export import Export
from ..names import normalized
from .fbx import Fbx
from .glb import Glb
from .keyer import Keyer
from .motion import RestSkeleton
from .tracks import Clip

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

    figure: RestSkeleton
    file: Glb | Fbx
    settings: Export

    @cached_property
    def keyer(self) -> Keyer:
        settings, file = self.settings, self.file
        assert settings.start and settings.root_motion
        return Keyer(
            self.figure, file.nodes, file.euler, settings.start, settings.root_motion, settings.tolerance
        )

    def content(self, clips: Sequence[Clip]) -> bytes:
        return self.file.with_clips(clips)
