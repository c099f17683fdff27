"""Opens what a function of the API is given: a scenario, a file or a scene. It loads bpy only when asked."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ... import register
from ...core.errors import InputError
from ...core.model import Character, PerformanceSettings, Scenario
from ...core.model.behavior import USUAL_BEHAVIOR
from ...core.scenario import load_scenario, parse_scenario
from .blender import load_blender

if TYPE_CHECKING:
    from bpy.types import Scene

FilePath = str | os.PathLike[str]
Source = FilePath | Mapping[str, Any]
"""A scenario or blend file, or a table like a scenario, with paths relative to the working directory."""

MODEL_SUFFIXES = (".glb", ".gltf", ".vrm", ".fbx", ".bvh")


def start_blender() -> None:
    load_blender()
    register()


@contextmanager
def as_scene(source: Any, record: Scenario | None) -> Iterator[tuple[Scene, list[Path], list[str]]]:
    """Yield the given scene, or the one built from `record`, with its input files and warnings."""
    start_blender()
    if record is None:
        yield source, [], []
        return
    from .build import build_scene

    with naming_source(source):
        location = build_scene(record)
        yield location.scene, input_files(source, record), list(location.warnings)


def load_source(source: Source) -> Scenario:
    if not isinstance(source, Mapping) and Path(source).suffix.lower() == ".blend":
        source = {"scene": {"file": os.fspath(source)}}
    return parse_scenario(source) if isinstance(source, Mapping) else load_scenario(source)


def input_files(source: Source, record: Scenario) -> list[Path]:
    files = [record.scene.file, *(owner.file for owner in record.owners)]
    return [Path(file) for file in (source, *files) if file and not isinstance(file, Mapping)]


@contextmanager
def naming_source(source: Source) -> Iterator[None]:
    """Put the scenario's file name in front of the message of any `InputError` from the block."""
    try:
        yield
    except InputError as error:
        if isinstance(source, Mapping):
            raise
        raise InputError(f"{os.fspath(source)}: {error}") from None


def load_unless_scene(source: Source | Scene) -> Scenario | None:
    return load_source(source) if isinstance(source, str | os.PathLike | Mapping) else None


def load_character(source: Source | Scene) -> Scenario | None:
    """Like `load_unless_scene`, but a model file stands for a scenario of that character alone.

    So does a blend file in which nobody is set up. The character is named after its file, and behaves as
    Set Up Character makes it.
    """
    if not isinstance(source, str | os.PathLike):
        return load_unless_scene(source)
    path = Path(source)
    if path.suffix.lower() not in MODEL_SUFFIXES and not _is_plain_blend(path):
        return load_source(source)
    with naming_source(source):
        record = parse_scenario({"character": [{"name": path.stem, "file": os.fspath(path)}]})
    character: Character = replace(
        record.characters[0], performance=PerformanceSettings(), behavior=USUAL_BEHAVIOR
    )
    return replace(record, characters=(character,))


def _is_plain_blend(path: Path) -> bool:
    if path.suffix.lower() != ".blend":
        return False
    start_blender()
    from .. import data
    from ..io.blend_files import open_scene

    return not data.owners(open_scene(path))
