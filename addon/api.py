"""The Python API, reached as `deadweight.api`. Blender is loaded by the first function that needs it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core import rules
from ..core.errors import InputError
from ..core.model import Scenario
from ..core.report import build_report
from ..core.rules import Attack, Attributes, Logged, Script
from .batch import launch
from .batch.order import Progress
from .headless.demo import DEMO, demo_scenario
from .headless.sources import (
    FilePath,
    Source,
    as_scene,
    input_files,
    load_character,
    load_source,
    load_unless_scene,
    naming_source,
    start_blender,
)
from .io import outputs

if TYPE_CHECKING:
    from bpy.types import Action, Object, Scene

    from ..core.rules.processors import ProcessorFunction
    from .takes import TakePreview

__all__ = [
    "Attack",
    "Attributes",
    "InputError",
    "Logged",
    "Progress",
    "Result",
    "Script",
    "add_listener",
    "add_mannequin",
    "bake",
    "bake_values",
    "batch",
    "build",
    "clip_set",
    "contact_sheet",
    "demo",
    "export",
    "export_ragdolls",
    "keep_take",
    "lock_fall",
    "make_takes",
    "register_processor",
    "remove_listener",
    "run",
    "script",
    "simulate",
    "snapshot",
    "unbake",
    "unlock_fall",
    "unregister_processor",
]


@dataclass(frozen=True)
class Result:
    """What a run wrote."""

    report: dict[str, Any]
    files: tuple[Path, ...]


def simulate(scenario: Source) -> dict[str, Any]:
    """Run the rules alone, without Blender, and return the report."""
    record = load_source(scenario)
    with naming_source(scenario):
        warnings = []
        if record.scene.file and not (record.fps and record.frames):
            warnings.append("The scene file is not read for its fps and frames. Set both, or use run.")
        return build_report(rules.simulate(record), warnings=warnings)


def run(
    scenario: Source,
    out: FilePath,
    *,
    force: bool = False,
    sheet: bool = False,
    snapshots: Iterable[int] = (),
    replace_edited: bool = False,
) -> Result:
    """Write live.blend, baked.blend and report.json. Replaces the open file.

    With `sheet` it writes fall.png too, and for each frame in `snapshots` a file such as snapshot_0031.json.
    A bake in the scene file that was edited by hand is kept, unless `replace_edited` is set.
    """
    record = load_source(scenario)
    names = [outputs.LIVE, outputs.BAKED, outputs.REPORT, *([outputs.SHEET] if sheet else [])]
    stills = {frame: f"snapshot_{frame:04}.json" for frame in snapshots}
    names += stills.values()
    with outputs.staged(Path(out), names, force=force, inputs=input_files(scenario, record)) as drafts:
        start_blender()
        from .headless.run import run_scenario

        with naming_source(scenario):
            paths = {frame: drafts[name] for frame, name in stills.items()}
            report = run_scenario(record, drafts, paths, replace_edited=replace_edited)
    return Result(report, tuple(Path(out, name) for name in names))


def demo(out: FilePath, *, force: bool = False) -> Result:
    """Run the built-in scenario with a contact sheet, and also write that scenario as scenario.toml."""
    names = [outputs.LIVE, outputs.BAKED, outputs.REPORT, outputs.SHEET, "scenario.toml"]
    with outputs.staged(Path(out), names, force=force) as drafts:
        start_blender()
        from .headless.run import run_scenario

        drafts["scenario.toml"].write_text(DEMO, encoding="utf-8")
        report = run_scenario(demo_scenario(), drafts)
    return Result(report, tuple(Path(out, name) for name in names))


def build(scenario: Source) -> dict[str, Object]:
    """Replace the open file with the scenario's live scene. Returns its characters and props by name."""
    record = load_source(scenario)
    start_blender()
    from . import data, playback
    from .headless.build import build_scene

    with naming_source(scenario):
        scene = build_scene(record).scene
        playback.refresh(scene)
    return data.owners(scene)


def add_mannequin(scene: Scene, name: str = "Mannequin") -> Object:
    """Add the built-in walking mannequin, and return its armature."""
    from . import mannequin

    return mannequin.add_mannequin(scene, name)


def bake(
    scene: Scene,
    armatures: Sequence[Object] | None = None,
    *,
    deform_only: bool = False,
    nla: bool = False,
    replace_edited: bool = False,
    tolerance: float | None = None,
) -> dict[str, Action]:
    """Bake these characters, or all, to new actions, which are returned by character name.

    `deform_only` leaves a control rig's controls out. `nla` lays the bake above the artist's animation.
    A bake that was edited by hand is kept and returned, with a message on stderr, unless `replace_edited`.
    A `tolerance` in metres gives few Bezier keys, and 0 a key on every frame. The default is the scene's.
    """
    from . import bake as baking

    return baking.bake(
        scene, armatures, deform_only=deform_only, nla=nla, replace_edited=replace_edited, tolerance=tolerance
    )


def unbake(scene: Scene, armatures: Sequence[Object] | None = None) -> None:
    """Return these characters, or all, from their bakes to the live set-up."""
    from . import bake as baking

    baking.unbake(scene, armatures)


def make_takes(
    scene: Scene, character: Object, count: int = 4, *, frame: int | None = None
) -> list[TakePreview]:
    """Simulate different takes of the fall that is on at the frame, or else the next. Nothing is changed.

    The frame defaults to the current one. Each take has a `number`, and its bodies' `poses`.
    """
    from . import takes

    return takes.make_takes(scene, *takes.find_fall(scene, character, frame), count)


def keep_take(scene: Scene, character: Object, number: int, *, frame: int | None = None) -> None:
    """Make that fall play the take with this number. Take 0 is the fall without one."""
    from . import takes

    takes.keep_take(scene, character, number, frame)


def lock_fall(scene: Scene, character: Object, *, frame: int | None = None, until: int | None = None) -> None:
    """Keep that fall as it is through any edit. With `until`, the frames after it are still simulated."""
    from . import takes

    takes.lock_fall(scene, character, frame, until)


def unlock_fall(scene: Scene, character: Object, *, frame: int | None = None) -> None:
    """Let that fall follow edits again."""
    from . import takes

    takes.unlock_fall(scene, character, frame)


def batch(
    source: Source | Scene,
    out: FilePath,
    *,
    count: int | None = None,
    vary: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    settings: Mapping[str, Any] | None = None,
    sheet: bool = True,
    movie: bool = False,
    force: bool = False,
    progress: Callable[[Progress], object] | None = None,
) -> Result:
    """Write variations of a fall as clips. The result's `report` is the manifest.

    `vary` and `settings` override keys of `[vary]` and `[export]`. A scenario replaces the open file; a
    scene is left as it was.
    """
    record = load_unless_scene(source)
    vary = dict(vary or {}) | ({} if count is None else {"count": count})
    launch.overridden(Scenario(), vary=vary, export=settings)
    order = partial(launch.order, vary=vary, export=settings, sheet=sheet, movie=movie)
    with closing(launch.open_pool(jobs, scheduler, vary.get("count"))) as pool:
        return Result(*launch.run_to_end(source, record, order, pool, Path(out), force, progress))


def clip_set(
    source: Source | Scene,
    out: FilePath,
    *,
    grid: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    settings: Mapping[str, Any] | None = None,
    sheet: bool = True,
    movie: bool = False,
    force: bool = False,
    progress: Callable[[Progress], object] | None = None,
) -> Result:
    """Write a character's deaths, hit reactions, staggers, knockdowns and get-ups from one start pose.

    The source may also be a model file. `grid` overrides keys of `[clip_set]`. The rest is as in `batch`.
    """
    launch.overridden(Scenario(), clip_set=grid, export=settings)
    record = load_character(source)
    unposed = [each.name for each in record.characters if not (each.action or each.object)] if record else []
    order = partial(
        launch.set_order, clip_set=grid, export=settings, sheet=sheet, movie=movie, unposed=unposed
    )
    with closing(launch.open_pool(jobs, scheduler, None)) as pool:
        return Result(*launch.run_to_end(source, record, order, pool, Path(out), force, progress))


def export(
    source: Source | Scene,
    out: FilePath,
    *,
    armatures: Sequence[Object] | None = None,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
) -> Result:
    """Write the clips of these characters, or of all. The other arguments are as in `batch`."""
    record = load_unless_scene(source)
    launch.overridden(Scenario(), export=settings)
    with as_scene(source, record) as (scene, inputs, warnings):
        from .export.clips import export_clips

        chosen = launch.scene_settings(scene, export=settings).export
        warnings = list(warnings)
        files = export_clips(
            scene, armatures, Path(out), chosen, force=force, inputs=inputs, warnings=warnings
        )
    leftovers = outputs.leftover_warnings(Path(out), [path.name for path in files], outputs.CLIP_FILES)
    return Result({"warnings": [*warnings, *leftovers]}, tuple(files))


def export_ragdolls(
    source: Source | Scene,
    out: FilePath,
    *,
    armatures: Sequence[Object] | None = None,
    source_file: FilePath | None = None,
    force: bool = False,
) -> Result:
    """Write the ragdolls of these characters, or of all, as JSON and as Godot scenes.

    The source may also be a model file. `source_file` overrides `source` of `[export]`.
    """
    settings = None if source_file is None else {"source": os.fspath(source_file)}
    record = load_character(source)
    loaded = {each.name: each.file for each in record.characters if each.file} if record else {}
    with as_scene(source, record) as (scene, inputs, warnings):
        from .export.ragdoll import write_ragdolls

        named = launch.scene_settings(scene, export=settings).export.source
        files, more = write_ragdolls(
            scene, armatures, Path(out), named, loaded_from=loaded, force=force, inputs=inputs
        )
    return Result({"warnings": [*warnings, *more]}, tuple(files))


def contact_sheet(
    scene: Scene, armatures: Sequence[Object], path: FilePath, first: int | None = None
) -> None:
    """Write a PNG of the armatures, from frame `first` or the scene's start until they rest."""
    from .headless.sheet import write_contact_sheet

    write_contact_sheet(scene, armatures, Path(path), first)


def script(source: Source | Scene) -> Script:
    """Return a script that reads and writes attributes. Each write adds an event.

    The source is an open scene, or a scenario, which needs no Blender.
    """
    if isinstance(source, str | os.PathLike | Mapping):
        return Script(load_source(source))
    from .editing.scripting import scene_script

    return scene_script(source)


def bake_values(scene: Scene, owners: Sequence[Object] | None = None) -> dict[str, Object]:
    """Key the attributes of these characters and props, or all. Returns the empties that hold them."""
    from .editing import scripting

    return scripting.bake_values(scene, None if owners is None else list(owners))


def snapshot(scene: Scene, frame: int, path: FilePath | None = None) -> dict[str, Any]:
    """Return every body's pose and velocity on that frame. With a `path`, also write them there as JSON."""
    from .export.snapshot import take_snapshots, write_snapshot

    (found,) = take_snapshots(scene, [frame])
    if path is not None:
        write_snapshot(found, Path(path))
    return found


def add_listener(listener: Callable[[Logged], object], *types: str) -> None:
    """Call the listener whenever playback moves forward past a logged event of these types, or of any."""
    start_blender()
    from .playback import listening

    listening.add(listener, *types)


def remove_listener(listener: Callable[[Logged], object]) -> None:
    start_blender()
    from .playback import listening

    listening.remove(listener)


def register_processor(name: str, function: ProcessorFunction) -> None:
    """Add a type of damage processor: `function(attack, settings, target)` gives an attack, or None."""
    rules.register_processor(name, function)
    _outdate()


def unregister_processor(name: str) -> None:
    rules.unregister_processor(name)
    _outdate()


def _outdate() -> None:
    if "bpy" in sys.modules:
        from . import data

        data.touch()
