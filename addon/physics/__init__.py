"""Solves physics jobs in a private rigid body world."""

from .simulate import simulate

__all__ = ["simulate"]
