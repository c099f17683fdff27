"""Runs trials in a private rigid body world."""

from .simulate import simulate
from .spares import Spares

__all__ = ["Spares", "simulate"]
