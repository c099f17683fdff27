"""Writes pose tracks as plain actions, and returns to the live set-up."""

from ..blender.generated import is_baked
from .baking import bake, strip, unbake

__all__ = ["bake", "is_baked", "strip", "unbake"]
