"""Writes pose tracks as plain actions, and returns to the live set-up."""

from .baking import bake, is_baked, strip, unbake

__all__ = ["bake", "is_baked", "strip", "unbake"]
