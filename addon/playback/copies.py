"""Hands a copy of a scene to a worker, which solves its falls and returns them."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import bpy
from bpy.types import Scene

from ...core.saved.cache import SavedResult
from ..io.blend_files import open_scene
from ..workers.process import PACKAGE
from .fall_cache import file_falls


@dataclass(frozen=True)
class ShotCopy:
    path: Path
    scene: str
    known: list[SavedResult]  # the falls that it may need again

    @classmethod
    def write(cls, scene: Scene, folder: Path) -> "ShotCopy":
        """Raises `OSError` where the file cannot be written."""
        path = folder / "shot.blend"
        try:
            # Unlike saving a copy, this runs no handlers, and leaves out what the scene does not use.
            bpy.data.libraries.write(str(path), {scene}, path_remap="ABSOLUTE")
        except RuntimeError as error:
            raise OSError(str(error)) from error
        return cls(path, scene.name, file_falls.likely(scene))

    def open(self) -> Scene:
        """Replace a worker's open file with the copy."""
        import_module(PACKAGE).register()
        open_scene(self.path)
        file_falls.learn(self.known)
        return bpy.data.scenes[self.scene]

    def new_falls(self) -> list[SavedResult]:
        return [each for each in file_falls.everything() if each not in self.known]
