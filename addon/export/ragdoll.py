"""Exports the characters' ragdolls, with the artist's edits, as JSON and as Godot scenes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from bpy.types import Object, Scene

from ...core.clips.fitting import SourceFit, fit_armature
from ...core.clips.library import file_stem
from ...core.clips.motion import Motion, RestSkeleton
from ...core.clips.sources import SOURCE_SUFFIXES, read_source
from ...core.dynamics.binding import RagdollBinding
from ...core.errors import InputError
from ...core.model import Character
from ...core.model.export import Export, Format, Start
from ...core.ragdoll_files.description import as_text, describe, left_out
from ...core.ragdoll_files.godot_scene import SCRIPT, godot_scene, resource_path
from .. import data
from ..blender.clock import frame_rate
from ..io.outputs import free_stem, write_files
from ..io.temporary import temporary_folder
from ..playback.repair import repair_scene
from ..playback.session import working
from ..rig.ragdoll import has_ragdoll
from ..rig.reading import read_binding
from .model import read_model
from .source import LARGEST_MISMATCH


def write_ragdolls(
    scene: Scene,
    armatures: Sequence[Object] | None,
    folder: Path,
    source: Path | None,
    *,
    loaded_from: Mapping[str, Path] | None = None,
    force: bool = False,
    inputs: Sequence[Path] = (),
) -> tuple[list[Path], list[str]]:
    """Write the ragdolls of these armatures, or of every character. Return the files and any warnings.

    A ragdoll is put on the `source` file if that has its bones, or else on the file that a scenario loaded
    it from, which `loaded_from` gives by the character's name. Without either, the character is exported too.
    """
    files = _RagdollFiles(scene, folder)
    with working(scene):
        chosen = _chosen(scene, armatures)
        repair_scene(scene)
        bindings = {name: _binding(name, item) for name, item in chosen.items()}
        if source and not any(_fit(binding, source) for binding in bindings.values()):
            raise InputError(
                f"export.source: {source} does not have the bones of {' or '.join(chosen)}. "
                "Name the file that the character was imported from."
            )
        for name, armature in chosen.items():
            loaded = (loaded_from or {}).get(name)
            loaded = loaded if loaded and loaded.suffix.lower() in SOURCE_SUFFIXES else None
            files.add(name, armature, bindings[name], [path for path in (source, loaded) if path])
    write_files(folder, files.contents, force=force, inputs=[*inputs, *filter(None, [source])])
    return [folder / name for name in files.contents], files.warnings


def _chosen(scene: Scene, armatures: Sequence[Object] | None) -> dict[str, Object]:
    names = {item: name for name, item in data.owners(scene).items() if item.type == "ARMATURE"}
    chosen = [item for item in names if has_ragdoll(item)] if armatures is None else armatures
    if not chosen:
        raise InputError("there is no ragdoll to export. Set a character up first.")
    for item in chosen:
        if item not in names:
            raise InputError(
                f"{item.name!r} is not a character of this scene. Choose a character's armature."
            )
        if editing := [each.name for each in (item, *item.children) if each.mode == "EDIT"]:
            raise InputError(f"{editing[0]!r} is in Edit Mode. Leave it, then export.")
    return {names[item]: item for item in chosen}


def _binding(name: str, armature: Object) -> RagdollBinding:
    character = data.read_owner(armature, name)
    if not isinstance(character, Character) or not has_ragdoll(armature):
        raise InputError(f"{name} has no ragdoll to export. Generate one first.")
    return read_binding(armature, character)


def _fit(binding: RagdollBinding, path: Path) -> SourceFit | None:
    """Lay the armature over the file's bones, in metres and with Y up."""
    skeleton = RestSkeleton(binding.bone_names, binding.bone_parents, binding.rest, binding.body_bones[0])
    fit = fit_armature(skeleton, read_source(path))
    if fit is None:
        return None
    # Converting a file drops the extensions, which say where an engine puts its nodes.
    in_metres = fit.converted(fit.hierarchy.format, 1.0)
    return replace(in_metres, hierarchy=replace(in_metres.hierarchy, extensions=fit.hierarchy.extensions))


class _RagdollFiles:
    def __init__(self, scene: Scene, folder: Path) -> None:
        self.contents = {SCRIPT.name: SCRIPT.read_bytes()}
        self.warnings: list[str] = []
        self._scene, self._folder, self._stems = scene, folder, list[str]()

    def add(self, name: str, armature: Object, binding: RagdollBinding, models: Sequence[Path]) -> None:
        self._stems.append(stem := free_stem(file_stem(name), self._stems))
        for model in models:
            if fit := _fit(binding, model):
                file_name, model_path = model.name, self._find(model, f"{stem}.ragdoll.tscn")
                break
        else:
            file_name = model_path = f"{stem}.model.glb"
            fit = self._add_model(file_name, armature, binding)
            self.warnings.append(
                f"The file that {name} came from is not known, so its ragdoll is on a new one, {file_name}. "
                "If the game has the character already, name that file as Source (--source)."
            )
        if fit.mismatch > LARGEST_MISMATCH:
            self.warnings.append(
                f"The rest pose of {name} differs from that of {file_name}, so its bodies may not fit the "
                "skin there. Import the file again."
            )
        description = describe(name, binding, fit, file_name)
        self.contents[f"{stem}.ragdoll.json"] = as_text(description).encode()
        self.contents[f"{stem}.ragdoll.tscn"] = godot_scene(description, fit, model_path).encode()
        self.warnings += left_out(name, binding)

    def _find(self, model: Path, scene_name: str) -> str:
        found = resource_path(model, self._folder)
        if not found and not (self._folder / model.name).is_file():
            self.warnings.append(
                f"{scene_name} needs {model.name} beside it. Copy that file there, or export to a folder of "
                "the Godot project that has it."
            )
        return found or model.name

    def _add_model(self, file_name: str, armature: Object, binding: RagdollBinding) -> SourceFit:
        model = read_model(self._scene, armature, Export(format=Format.GLB, start=Start.ORIGIN))
        rest = Motion("Rest", frame_rate(self._scene), np.stack([model.figure.rest] * 2))
        self.contents[file_name] = model.content([model.keyer.clip(rest)])
        with temporary_folder() as folder:
            (folder / file_name).write_bytes(self.contents[file_name])
            fit = _fit(binding, (folder / file_name))
        if fit is None:
            raise InputError(f"{armature.name!r} has no skin to export. Give it a mesh with weights.")
        return fit
