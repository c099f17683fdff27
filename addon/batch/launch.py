"""Turns a user's arguments into a worker pool and an `Order`. Only functions that take a scene load bpy."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.errors import InputError
from ...core.model import Scenario
from ...core.scenario import parse_scenario
from ...core.scenario.write import dump_record
from ..headless.sources import Source, as_scene
from ..workers.pool import core_count
from .local import LocalPool
from .order import Order, Progress

if TYPE_CHECKING:
    from bpy.types import Scene

    from .running import Pool

MOST_JOBS = 256

Table = Mapping[str, Any] | None
"""Keys that override those of one table of a scenario."""


def open_pool(jobs: int | None, scheduler: str | None, count: int | None) -> Pool:
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"jobs: must be from 1 to {MOST_JOBS}, not {jobs}. Give the number of cores to use.")
    if scheduler is None:
        return LocalPool(min(jobs or core_count(), count or MOST_JOBS))
    try:
        from .cluster import ClusterPool  # The extension's zip leaves it out.
    except ImportError:
        raise InputError(
            "scheduler: the Blender extension does not use the network. For a cluster, install Deadweight "
            "with pip, with its cluster extra."
        ) from None
    return ClusterPool(scheduler)


def overridden(stored: Scenario, **tables: Table) -> Scenario:
    """Return a scenario of only the named tables, with their overrides applied and checked."""
    return parse_scenario(
        {name: dump_record(getattr(stored, name)) | dict(keys or {}) for name, keys in tables.items()}
    )


def scene_settings(scene: Scene, **tables: Table) -> Scenario:
    from .. import data

    return overridden(data.read_scene(scene), **tables)


def own_file(scene: Scene) -> None:
    """Unbake the scene and make its linked data local. Use this only on a file opened just for the batch."""
    import bpy

    from ..bake import is_baked, unbake

    if any(
        each.library for each in (*bpy.data.objects, *bpy.data.meshes, *bpy.data.armatures, *bpy.data.actions)
    ):
        bpy.ops.object.make_local(type="ALL")
    if any(map(is_baked, scene.objects)):
        unbake(scene)


def order(
    scene: Scene, vary: Table = None, export: Table = None, *, sheet: bool = True, movie: bool = False
) -> Order:
    from .prepare import prepare

    settings = scene_settings(scene, vary=vary, export=export)
    return prepare(scene, settings.vary, settings.export, sheet=sheet, movie=movie)


def set_order(
    scene: Scene,
    clip_set: Table = None,
    export: Table = None,
    *,
    sheet: bool = True,
    movie: bool = False,
    unposed: Collection[str] = (),
) -> Order:
    """The characters named in `unposed` were given no action, so a set of theirs starts from an idle one."""
    from .prepare import prepare_set

    settings = scene_settings(scene, clip_set=clip_set, export=export)
    return prepare_set(scene, settings.clip_set, settings.export, sheet=sheet, movie=movie, unposed=unposed)


def run_to_end(
    source: Source | Scene,
    record: Scenario | None,
    make_order: Callable[[Scene], Order],
    pool: Pool,
    out: Path,
    force: bool,
    progress: Callable[[Progress], object] | None,
) -> tuple[dict[str, Any], tuple[Path, ...]]:
    """Make all the clips of a scene, or of the scenario `record`. Returns the manifest and the files."""
    with as_scene(source, record) as (scene, inputs, warnings):
        if record:
            own_file(scene)
        made = make_order(scene)
    from .running import Batch

    work = Batch(replace(made, warnings=(*warnings, *made.warnings)), out, force=force, inputs=inputs)
    for step in work.steps(pool):
        if progress:
            progress(step)
    return work.manifest, work.files
