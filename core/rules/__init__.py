"""Turns settings and events into a history that can be read at any time. `log` has the logged events."""

from .clock import Clock
from .engine import simulate
from .history import History, OwnerState
from .log import Blow, Damaged, Died, FallCause, KnockedDown, Logged, RagdollStarted, RagdollStopped, Recovery

__all__ = [
    "Blow",
    "Clock",
    "Damaged",
    "Died",
    "FallCause",
    "History",
    "KnockedDown",
    "Logged",
    "OwnerState",
    "RagdollStarted",
    "RagdollStopped",
    "Recovery",
    "simulate",
]
