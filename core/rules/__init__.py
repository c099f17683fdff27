"""Turns settings and events into a history that can be read at any time.

`log` and `cues` define the logged events, and `scene_queries` what the rules ask about a scene.
An *owner* is a character or a prop.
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
from .scene_queries import SceneQueries
from .script import Attributes, Script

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
    "SceneQueries",
    "Script",
    "StopCause",
    "register_processor",
    "simulate",
    "unregister_processor",
]
