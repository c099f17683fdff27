"""The Python API, reached as `deadweight.api`. Blender is loaded by the first function that needs it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import register
from ..core import rules
from ..core.errors import InputError
from ..core.report import build_report
from ..core.rules import Attack, Attributes, Logged, Script
from ..core.scenario import load_scenario, parse_scenario
from .batch import launch
from .batch.order import Progress
from .headless.blender import load_blender
from .headless.demo import DEMO, demo_scenario
from .io import outputs

if TYPE_CHECKING:
    from bpy.types import Action, Object, Scene

    from ..core.model import Scenario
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
    "contact_sheet",
    "demo",
    "export",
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

FilePath = str | os.PathLike[str]
Source = FilePath | Mapping[str, Any]
"""A scenario or blend file, or a table like a scenario, with paths relative to the working directory."""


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


def run(
    scenario: Source,
    out: FilePath,
    *,
    force: bool = False,
    sheet: bool = False,
    snapshots: Iterable[int] = (),
) -> Result:
    """Write live.blend, baked.blend and report.json. Replaces the open file.

    With `sheet` it writes fall.png too, and for each frame in `snapshots` a file such as snapshot_0031.json.
    """
    record = _load(scenario)
    names = [outputs.LIVE, outputs.BAKED, outputs.REPORT, *([outputs.SHEET] if sheet else [])]
    stills = {frame: f"snapshot_{frame:04}.json" for frame in snapshots}
    names += stills.values()
    with outputs.staged(Path(out), names, force=force, inputs=_inputs(scenario, record)) as drafts:
        _start_blender()
        from .headless.run import run_scenario

        with _naming(scenario):
            report = run_scenario(record, drafts, {frame: drafts[name] for frame, name in stills.items()})
    return Result(report, tuple(Path(out, name) for name in names))


def demo(out: FilePath, *, force: bool = False) -> Result:
    """Run the built-in scenario with a contact sheet, and also write that scenario as scenario.toml."""
    names = [outputs.LIVE, outputs.BAKED, outputs.REPORT, outputs.SHEET, "scenario.toml"]
    with outputs.staged(Path(out), names, force=force) as drafts:
        _start_blender()
        from .headless.run import run_scenario

        drafts["scenario.toml"].write_text(DEMO, encoding="utf-8")
        report = run_scenario(demo_scenario(), drafts)
    return Result(report, tuple(Path(out, name) for name in names))


def build(scenario: Source) -> dict[str, Object]:
    """Replace the open file with the scenario's live scene. Returns its characters and props by name."""
    record = _load(scenario)
    _start_blender()
    from . import data, playback
    from .headless.build import build_scene

    with _naming(scenario):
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


def unbake(scene: Scene) -> None:
    """Return from the bakes to the live set-up."""
    from . import bake as baking

    baking.unbake(scene)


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
    jobs: int | None = None,
    scheduler: str | None = None,
    settings: Mapping[str, Any] | None = None,
    sheet: bool = True,
    movie: bool = False,
    force: bool = False,
    progress: Callable[[Progress], object] | None = None,
) -> Result:
    """Write variations of a fall as clips. The result's `report` is the manifest.

    `settings` overrides keys of `[export]`. A scenario replaces the open file; a scene is left as it was.
    """
    record = _load(source) if isinstance(source, str | os.PathLike | Mapping) else None
    launch.check_overrides(count, settings)
    with closing(launch.open_pool(jobs, scheduler, count)) as pool:
        from .batch.running import Batch

        with _as_scene(source, record) as (scene, inputs, warnings):
            if record:
                launch.own_file(scene)
            order = launch.order(scene, count, settings, sheet=sheet, movie=movie, warnings=warnings)
        work = Batch(order, Path(out), force=force, inputs=inputs)
        for step in work.steps(pool):
            if progress:
                progress(step)
    return Result(work.manifest, work.files)


def export(
    source: Source | Scene,
    out: FilePath,
    *,
    armatures: Sequence[Object] | None = None,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
) -> Result:
    """Write each fall of these characters, or of all, as a clip. The other arguments are as in `batch`."""
    record = _load(source) if isinstance(source, str | os.PathLike | Mapping) else None
    launch.check_overrides(None, settings)
    with _as_scene(source, record) as (scene, inputs, warnings):
        from .export.clips import export_clips

        chosen = launch.scene_settings(scene, None, settings)[1]
        files = export_clips(scene, armatures, Path(out), chosen, force=force, inputs=inputs)
    leftovers = outputs.leftover_warnings(Path(out), [path.name for path in files], outputs.CLIP_FILES)
    return Result({"warnings": [*warnings, *leftovers]}, tuple(files))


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
        return Script(_load(source))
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
    _start_blender()
    from .playback import listening

    listening.add(listener, *types)


def remove_listener(listener: Callable[[Logged], object]) -> None:
    _start_blender()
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


def _start_blender() -> None:
    load_blender()
    register()


@contextmanager
def _as_scene(source: Any, record: Scenario | None) -> Iterator[tuple[Scene, list[Path], list[str]]]:
    """Yield the given scene, or the one built from `record`, with its input files and warnings."""
    _start_blender()
    if record is None:
        yield source, [], []
        return
    from .headless.build import build_scene

    with _naming(source):
        location = build_scene(record)
        yield location.scene, _inputs(source, record), list(location.warnings)


def _load(source: Source) -> Scenario:
    if not isinstance(source, Mapping) and Path(source).suffix.lower() == ".blend":
        source = {"scene": {"file": os.fspath(source)}}
    return parse_scenario(source) if isinstance(source, Mapping) else load_scenario(source)


def _inputs(source: Source, record: Scenario) -> list[Path]:
    files = [record.scene.file, *(owner.file for owner in record.owners)]
    return [Path(file) for file in (source, *files) if file and not isinstance(file, Mapping)]


@contextmanager
def _naming(source: Source) -> Iterator[None]:
    """Put the scenario's file name in front of the message of any `InputError` from the block."""
    try:
        yield
    except InputError as error:
        if isinstance(source, Mapping):
            raise
        raise InputError(f"{os.fspath(source)}: {error}") from None
