"""The commands and their arguments. Each makes one call into the Python API."""

import json
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.model.declare import Kind, declared
from ...core.model.export import Export
from ...core.scenario import dump_scenario, load_scenario
from .. import api
from .bar import Bar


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

    batch = add("batch", _batch, "write variations of a fall as clips, with a manifest and a contact sheet")
    _add_scenario(batch, shot)
    _add_output(batch)
    batch.add_argument("--count", metavar="N", type=int, help="how many clips; default: vary.count")
    batch.add_argument("--jobs", metavar="J", type=int, help="worker processes; default: 1 per core, up to 8")
    batch.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster's workers instead")
    batch.add_argument("--sheet", action=BooleanOptionalAction, default=True, help="draw sheet.png")
    batch.add_argument("--movie", action="store_true", help="also film every clip, as clips.mp4")
    _add_export(batch)

    export = add("export", _export, "write each fall of a scenario as a clip")
    _add_scenario(export, shot)
    _add_output(export)
    _add_export(export)
    return parser


def _add_scenario(command: ArgumentParser, shot: Path | None) -> None:
    optional: dict[str, Any] = {"nargs": "?", "default": shot} if shot else {}
    command.add_argument(
        "scenario", metavar="SCENARIO", type=Path, help="a TOML, JSON or blend file", **optional
    )


def _add_export(command: ArgumentParser) -> None:
    group = command.add_argument_group("clips", "Each overrides its key in the scenario's [export].")
    for setting in declared(Export):
        how: dict[str, Any] = {"type": float, "metavar": "METRES"}
        if setting.kind is Kind.BOOL:
            how = {"action": BooleanOptionalAction}
        elif setting.kind is Kind.CHOICE:
            how = {"choices": [each.value for each in setting.type]}
        summary = setting.description[0].lower() + setting.description[1:]
        group.add_argument(f"--{setting.key.replace('_', '-')}", help=summary, **how)


def _export_settings(options: Namespace) -> dict[str, Any]:
    return {each.key: value for each in declared(Export) if (value := getattr(options, each.key)) is not None}


def _with_scenario(options: Namespace, function: Callable[..., api.Result], **arguments: Any) -> api.Result:
    """Call `function` with the scenario. If that names no scene file, Blender's open file is used."""
    path, arguments = options.scenario, arguments | {"out": options.out, "force": options.force}
    if options.shot is None or path.suffix.lower() == ".blend" or (record := load_scenario(path)).scene.file:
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
    _announce(_with_scenario(options, api.run, sheet=options.sheet, snapshots=options.snapshot or ()))


def _batch(options: Namespace) -> None:
    names = ("count", "jobs", "scheduler", "sheet", "movie")
    arguments = {name: getattr(options, name) for name in names} | {"settings": _export_settings(options)}
    with Bar(sys.stderr) as bar:
        result = _with_scenario(options, api.batch, progress=bar.show, **arguments)
    clips = result.report["clips"]
    print(f"Wrote {len(clips)} clip{'s' * (len(clips) > 1)} to {options.out}")
    for clip in clips:
        if clip["flags"]:
            print(f"deadweight: {clip['name']} is flagged: {', '.join(clip['flags'])}", file=sys.stderr)
    listed = {clip["file"] for clip in clips}
    _announce(api.Result(result.report, tuple(path for path in result.files if path.name not in listed)))


def _export(options: Namespace) -> None:
    _announce(_with_scenario(options, api.export, settings=_export_settings(options)))


def _announce(result: api.Result) -> None:
    for warning in result.report["warnings"]:
        print(f"deadweight: warning: {warning}", file=sys.stderr)
    for path in result.files:
        print(f"Wrote {path}")
