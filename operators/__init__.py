"""Operators: each gathers its input, makes one call into `addon`, and reports."""

from ..addon.blender.registry import Registry

_registry = Registry(__name__)
register = _registry.register
unregister = _registry.unregister
