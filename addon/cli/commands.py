"""The commands and their arguments. Each makes one call into the Python API."""

import json
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Self, TextIO

from ...core.errors import InputError
from ...core.model import ClipSet, Export, Vary
from ...core.model.declare import Form, Kind, Record, declared
from ...core.scenario import dump_scenario, load_scenario
from .. import api
from ..batch.order import Progress
from ..headless.sources import MODEL_SUFFIXES

VARY_FLAGS = ("direction", "draws")
SET_FLAGS = tuple(each.key for each in declared(ClipSet))
WIDTH = 30
LOGGED_STEPS = 20


def make_parser(shot: Path | None = None) -> ArgumentParser:
    """`shot` is the file that Blender has open. It is the default for the scenario and for `scene.file`."""
    parser = ArgumentParser(
        prog="deadweight",
        description="Hitboxes, health and ragdoll deaths for Blender characters.",
        epilog="Exit status: 0 on success, 2 for bad input, 1 otherwise.",
        allow_abbrev=False,
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, function: Callable[[Namespace], None], summary: str) -> ArgumentParser:
        # An abbreviation that works today would break when a flag is added.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(command=function, shot=shot)
        return command

    demo = add("demo", _demo, "shoot the built-in mannequin, and draw its fall")
    _add_output(demo)

    simulate = add("simulate", _simulate, "run a scenario's rules without Blender, and print the report")
    _add_scenario(simulate, None)

    run = add("run", _run, "run a scenario in Blender, and write live.blend, baked.blend and report.json")
    _add_scenario(run, shot)
    _add_output(run)
    run.add_argument("--sheet", action="store_true", help="also draw the fall, as fall.png")
    run.add_argument(
        "--snapshot", metavar="FRAME", type=int, action="append", help="also write body states at FRAME"
    )
    run.add_argument(
        "--replace-edited", action="store_true", help="bake again where the scene file has an edited bake"
    )

    batch = add("batch", _batch, "write variations of a fall as clips, with a manifest and a contact sheet")
    _add_scenario(batch, shot)
    _add_output(batch)
    batch.add_argument("--count", metavar="N", type=int, help="how many clips; default: vary.count")
    _add_overrides(batch, Vary, "vary", VARY_FLAGS)
    _add_workers(batch)
    _add_export(batch)

    clip_set = add("set", _set, "write deaths, hit reactions, staggers, knockdowns and get-ups for a game")
    _add_scenario(clip_set, shot, "a character's model file, or a TOML, JSON or blend file")
    _add_output(clip_set)
    _add_overrides(clip_set, ClipSet, "clip_set", SET_FLAGS)
    _add_workers(clip_set)
    _add_export(clip_set)

    export = add("export", _export, "write a scenario's falls and reactions as clips")
    _add_scenario(export, shot)
    _add_output(export)
    _add_export(export)

    ragdoll = add("ragdoll", _ragdoll, "write each character's ragdoll as JSON and as a Godot scene")
    _add_scenario(ragdoll, shot, "a character's model file, or a TOML, JSON or blend file")
    _add_output(ragdoll)
    ragdoll.add_argument("--source", metavar="FILE", help="the file that the game has the character from")
    return parser


def _add_scenario(
    command: ArgumentParser, shot: Path | None, summary: str = "a TOML, JSON or blend file"
) -> None:
    optional: dict[str, Any] = {"nargs": "?", "default": shot} if shot else {}
    command.add_argument("scenario", metavar="SCENARIO", type=Path, help=summary, **optional)


def _add_workers(command: ArgumentParser) -> None:
    command.add_argument(
        "--jobs", metavar="J", type=int, help="worker processes; default: 1 per core, up to 8"
    )
    command.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster's workers instead")
    command.add_argument("--sheet", action=BooleanOptionalAction, default=True, help="draw sheet.png")
    command.add_argument("--movie", action="store_true", help="also film every clip, as clips.mp4")


def _add_overrides(command: ArgumentParser, record: type[Record], table: str, keys: Collection[str]) -> None:
    group = command.add_argument_group("hits", f"Each overrides its key in the scenario's [{table}].")
    for setting in (each for each in declared(record) if each.key in keys):
        how: dict[str, Any] = {"type": {Kind.INT: int, Kind.FLOAT: float}.get(setting.kind, str)}
        summary = setting.description[0].lower() + setting.description[1:]
        if setting.kind is Kind.CHOICE:
            summary += f". Choose from {', '.join(setting.type)}"
        if setting.form is Form.LIST:
            how = {"type": lambda text: text.split(","), "action": "extend", "metavar": "A,B"}
        group.add_argument(f"--{setting.key}", help=summary, **how)


def _given(options: Namespace, keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key in keys if (value := getattr(options, key)) is not None}


def _add_export(command: ArgumentParser) -> None:
    group = command.add_argument_group("clips", "Each overrides its key in the scenario's [export].")
    for setting in declared(Export):
        how: dict[str, Any] = {"type": float, "metavar": "METRES"}
        if setting.kind is Kind.BOOL:
            how = {"action": BooleanOptionalAction}
        elif setting.kind is Kind.CHOICE:
            how = {"choices": [each.value for each in setting.type]}
        elif setting.kind is Kind.INT:
            how = {"type": int, "metavar": "N"}
        elif setting.kind is Kind.FILE:
            how = {"metavar": "FILE"}
        summary = setting.description[0].lower() + setting.description[1:]
        group.add_argument(f"--{setting.key.replace('_', '-')}", help=summary, **how)


def _export_settings(options: Namespace) -> dict[str, Any]:
    return _given(options, [each.key for each in declared(Export)])


def _with_scenario(options: Namespace, function: Callable[..., api.Result], **arguments: Any) -> api.Result:
    """Call `function` with the scenario. If that names no scene file, Blender's open file is used."""
    path, arguments = options.scenario, arguments | {"out": options.out, "force": options.force}
    is_scenario = path.suffix.lower() not in (".blend", *MODEL_SUFFIXES)
    if options.shot is None or not is_scenario or (record := load_scenario(path)).scene.file:
        return function(path, **arguments)
    table = dump_scenario(record)
    try:
        return function(table | {"scene": table.get("scene", {}) | {"file": str(options.shot)}}, **arguments)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _add_output(command: ArgumentParser) -> None:
    command.add_argument("--out", metavar="DIR", type=Path, required=True, help="the folder to write to")
    command.add_argument("--force", action="store_true", help="replace outputs that have been edited")


def _demo(options: Namespace) -> None:
    _announce(api.demo(options.out, force=options.force))


def _simulate(options: Namespace) -> None:
    print(json.dumps(api.simulate(options.scenario), allow_nan=False))


def _run(options: Namespace) -> None:
    arguments = _given(options, ("sheet", "replace_edited")) | {"snapshots": options.snapshot or ()}
    _announce(_with_scenario(options, api.run, **arguments))


def _batch(options: Namespace) -> None:
    _make_clips(options, api.batch, count=options.count, vary=_given(options, VARY_FLAGS))


def _set(options: Namespace) -> None:
    _make_clips(options, api.clip_set, grid=_given(options, SET_FLAGS))


def _make_clips(options: Namespace, function: Callable[..., api.Result], **arguments: Any) -> None:
    arguments |= _given(options, ("jobs", "scheduler", "sheet", "movie")) | {
        "settings": _export_settings(options)
    }
    with Bar(sys.stderr) as bar:
        result = _with_scenario(options, function, progress=bar.show, **arguments)
    clips = result.report["clips"]
    print(f"Wrote {len(clips)} clip{'s' * (len(clips) > 1)} to {options.out}")
    for clip in clips:
        if clip["flags"]:
            print(f"deadweight: {clip['name']} is flagged: {', '.join(clip['flags'])}", file=sys.stderr)
    listed = {clip["file"] for clip in clips}
    _announce(api.Result(result.report, tuple(path for path in result.files if path.name not in listed)))


def _export(options: Namespace) -> None:
    _announce(_with_scenario(options, api.export, settings=_export_settings(options)))


def _ragdoll(options: Namespace) -> None:
    _announce(_with_scenario(options, api.export_ragdolls, source_file=options.source))


def _announce(result: api.Result) -> None:
    for warning in result.report["warnings"]:
        print(f"deadweight: warning: {warning}", file=sys.stderr)
    for path in result.files:
        print(f"Wrote {path}")


class Bar:
    """Redraws one line on a terminal. In a log it adds a line for every 5% of progress."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._redraws = stream, stream.isatty()
        self._step: int | None = None

    def show(self, progress: Progress) -> None:
        line = f"[{'#' * (WIDTH * progress.done // progress.total):-<{WIDTH}}] {progress}"
        step = LOGGED_STEPS * progress.done // progress.total
        if self._redraws:
            print(f"\r{line:<{WIDTH + 40}}", end="", file=self._stream, flush=True)
        elif step != self._step:
            print(line, file=self._stream, flush=True)
        self._step = step

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._redraws and self._step is not None:
            print(file=self._stream)
