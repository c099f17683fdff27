"""Reads, checks and writes scenarios."""

from .check import check_scenario
from .files import load_scenario
from .hitboxes import resolve_hitbox
from .read import parse_scenario
from .write import dump_scenario
