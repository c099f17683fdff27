"""The handlers, and the plan that they keep current."""

from .. import built
from . import handlers
from .plan import Plan
from .session import Session, keep_current, refresh, session

__all__ = ["Plan", "Session", "keep_current", "refresh", "register", "session", "unregister"]


def register() -> None:
    built.register()
    handlers.register()


def unregister() -> None:
    handlers.unregister()
    built.unregister()
