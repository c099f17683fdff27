"""The commands and their arguments. Each makes one call into the Python API."""

import json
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

    simulate = add("simulate", _simulate, "run a scenario's rules without Blender, and print the report")
    _add_scenario(simulate)
    return parser


def _add_scenario(command: ArgumentParser) -> None:
    command.add_argument("scenario", metavar="SCENARIO", type=Path, help="a TOML or JSON file")


def _simulate(options: Namespace) -> None:
    print(json.dumps(api.simulate(options.scenario), allow_nan=False))
