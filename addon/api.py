"""The Python API, reached as `deadweight.api`. Blender is loaded by the first function that needs it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core import rules
from ..core.errors import InputError
from ..core.report import build_report
from ..core.scenario import load_scenario, parse_scenario

if TYPE_CHECKING:
    from bpy.types import Object, Scene

    from ..core.model import Scenario

__all__ = [
    "InputError",
    "Result",
    "add_mannequin",
    "contact_sheet",
    "simulate",
]

FilePath = str | os.PathLike[str]
Source = FilePath | Mapping[str, Any]
"""A scenario file, or a table of the same structure whose paths are relative to the working directory."""


@dataclass(frozen=True)
class Result:
    """What a run wrote."""

    report: dict[str, Any]
    files: tuple[Path, ...]


def simulate(scenario: Source) -> dict[str, Any]:
    """Run the rules alone, without Blender, and return the report."""
    record = _load(scenario)
    with _naming(scenario):
        warnings = []
        if record.scene.file and not (record.fps and record.frames):
            warnings.append("The scene file is not read for its fps and frames. Set both, or use run.")
        return build_report(rules.simulate(record), warnings=warnings)


def add_mannequin(scene: Scene, name: str = "Mannequin") -> Object:
    """Add the built-in walking mannequin, and return its armature."""
    from . import mannequin

    return mannequin.add_mannequin(scene, name)


def contact_sheet(
    scene: Scene, armatures: Sequence[Object], path: FilePath, first: int | None = None
) -> None:
    """Write a PNG of the armatures, from frame `first` or the scene's start until they rest."""
    from .headless.sheet import write_contact_sheet

    write_contact_sheet(scene, armatures, Path(path), first)


def _load(source: Source) -> Scenario:
    return parse_scenario(source) if isinstance(source, Mapping) else load_scenario(source)


@contextmanager
def _naming(source: Source) -> Iterator[None]:
    """Begin the message of an `InputError` with the scenario's file, as those of loading it do."""
    try:
        yield
    except InputError as error:
        if isinstance(source, Mapping):
            raise
        raise InputError(f"{os.fspath(source)}: {error}") from None
