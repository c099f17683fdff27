"""The handlers, and the plan that they keep current."""

from ..blender import generated
from . import handlers, listening
from .plan import Plan
from .session import Session, keep_current, refresh, session

__all__ = ["Plan", "Session", "keep_current", "refresh", "register", "session", "unregister"]


def register() -> None:
    generated.register()
    handlers.register()
    listening.register()


def unregister() -> None:
    listening.unregister()
    handlers.unregister()
    generated.unregister()
