"""Solves physics jobs in a private rigid body world."""

from io import StringIO as ObjectPool

from .simulate import simulate

__all__ = ["ObjectPool", "simulate"]
