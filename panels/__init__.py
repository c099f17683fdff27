"""Panels, menus and overlays. They draw, and change nothing."""

from ..addon.blender.registry import Registry

_registry = Registry(__name__)
register = _registry.register
unregister = _registry.unregister
