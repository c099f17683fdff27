"""Finds a character's file in the Godot project that a scene is written to."""

import filecmp
import os
from pathlib import Path


def resource_path(model: Path, folder: Path) -> str | None:
    """Return the res:// path of the model, or of a copy of it, in the project that the folder is part of."""
    model, folder = model.resolve(), folder.resolve()
    project = next((each for each in (folder, *folder.parents) if (each / "project.godot").is_file()), None)
    if project is None:
        return None
    copies = []
    for path, folders, files in os.walk(project):
        if ".gdignore" in files:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if model.name in files:
            copies.append(Path(path, model.name))
    # A file with the same name may be another character.
    same = [copy for copy in copies if copy.is_file() and filecmp.cmp(copy, model, shallow=False)]
    return f"res://{(model if model in same else same[0]).relative_to(project).as_posix()}" if same else None
