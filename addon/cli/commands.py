"""The commands and their arguments. Each makes one call into the Python API."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from .. import api


def make_parser() -> ArgumentParser:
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
        command.set_defaults(command=function)
        return command

    demo = add("demo", _demo, "shoot the built-in mannequin, and draw its fall")
    _add_output(demo)

    simulate = add("simulate", _simulate, "run a scenario's rules without Blender, and print the report")
    _add_scenario(simulate)

    run = add("run", _run, "run a scenario in Blender, and write live.blend, baked.blend and report.json")
    _add_scenario(run)
    _add_output(run)
    run.add_argument("--sheet", action="store_true", help="also draw the fall, as fall.png")
    return parser


def _add_scenario(command: ArgumentParser) -> None:
    command.add_argument("scenario", metavar="SCENARIO", type=Path, help="a TOML or JSON file")


def _add_output(command: ArgumentParser) -> None:
    command.add_argument("--out", metavar="DIR", type=Path, required=True, help="the folder to write to")
    command.add_argument("--force", action="store_true", help="replace outputs that have been edited")


def _demo(options: Namespace) -> None:
    _announce(api.demo(options.out, force=options.force))


def _simulate(options: Namespace) -> None:
    print(json.dumps(api.simulate(options.scenario), allow_nan=False))


def _run(options: Namespace) -> None:
    _announce(api.run(options.scenario, options.out, force=options.force, sheet=options.sheet))


def _announce(result: api.Result) -> None:
    for warning in result.report["warnings"]:
        print(f"deadweight: warning: {warning}", file=sys.stderr)
    for path in result.files:
        print(f"Wrote {path}")
