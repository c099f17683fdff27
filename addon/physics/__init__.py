"""Solves physics jobs in a private rigid body world."""

from .object_pool import ObjectPool
from .simulate import simulate

__all__ = ["ObjectPool", "simulate"]
