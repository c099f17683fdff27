"""Turns a user's arguments into a worker pool and an `Order`. Only functions that take a scene load bpy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...core.errors import InputError
from ...core.model import Export, Vary
from ...core.scenario import parse_scenario
from ...core.scenario.write import dump_record
from .cluster import ClusterPool
from .local import LocalPool, default_jobs
from .order import Order

if TYPE_CHECKING:
    from bpy.types import Scene

MOST_JOBS = 256


def open_pool(jobs: int | None, scheduler: str | None, count: int | None) -> ClusterPool | LocalPool:
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"jobs: must be from 1 to {MOST_JOBS}, not {jobs}. Give the number of cores to use.")
    if scheduler is not None:
        return ClusterPool(scheduler)
    return LocalPool(min(jobs or default_jobs(), count or MOST_JOBS))


def _overridden(
    vary: Vary, export: Export, count: int | None, settings: Mapping[str, Any] | None
) -> tuple[Vary, Export]:
    counted = {} if count is None else {"count": count}
    tables = {"vary": dump_record(vary) | counted, "export": dump_record(export) | dict(settings or {})}
    scenario = parse_scenario(tables)
    return scenario.vary, scenario.export


def check_overrides(count: int | None, settings: Mapping[str, Any] | None) -> None:
    _overridden(Vary(), Export(), count, settings)


def scene_settings(
    scene: Scene, count: int | None, settings: Mapping[str, Any] | None
) -> tuple[Vary, Export]:
    from .. import data

    stored = data.read_scene(scene)
    return _overridden(stored.vary, stored.export, count, settings)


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
    scene: Scene,
    count: int | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    sheet: bool = True,
    movie: bool = False,
    warnings: Sequence[str] = (),
) -> Order:
    from .prepare import prepare

    made = prepare(scene, *scene_settings(scene, count, settings), sheet=sheet, movie=movie)
    return replace(made, warnings=(*warnings, *made.warnings))
