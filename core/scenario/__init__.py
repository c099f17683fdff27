"""Reads, checks and writes scenarios."""

from .check import check_scenario
from .files import load_scenario
from .read import parse_scenario
from .write import dump_scenario

__all__ = ["check_scenario", "dump_scenario", "load_scenario", "parse_scenario"]
