"""Runs trials in a private rigid body world."""

from .simulate import simulate

__all__ = ["simulate"]
