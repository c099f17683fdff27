"""Reads, checks and writes scenarios."""

from .check import check_scenario
from .files import load_scenario
from .hitboxes import resolve_hitbox
from .read import parse_scenario
from .write import dump_scenario

__all__ = ["check_scenario", "dump_scenario", "load_scenario", "parse_scenario", "resolve_hitbox"]
