"""Turns settings and events into a history that can be read at any time.

`log` and `cues` have the logged events, and `stage` what the rules ask of a scene.
"""

from .clock import Clock
from .engine import simulate
from .history import History, OwnerState
from .listeners import Listeners
from .log import (
    Blow,
    Damaged,
    Died,
    FallCause,
    KnockedDown,
    Logged,
    RagdollStarted,
    RagdollStopped,
    StopCause,
)
from .processors import Attack, register_processor, unregister_processor
from .script import Attributes, Script
from .stage import Stage

__all__ = [
    "Attack",
    "Attributes",
    "Blow",
    "Clock",
    "Damaged",
    "Died",
    "FallCause",
    "History",
    "KnockedDown",
    "Listeners",
    "Logged",
    "OwnerState",
    "RagdollStarted",
    "RagdollStopped",
    "Script",
    "Stage",
    "StopCause",
    "register_processor",
    "simulate",
    "unregister_processor",
]
