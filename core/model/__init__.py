"""Every setting and authored event, each declared once."""

from .attributes import HEALTH, Attribute, Auto
from .declare import Vector
from .events import (
    EVENT_TYPES,
    Damage,
    Event,
    Fall,
    Fill,
    GetUp,
    Heal,
    Hit,
    Kill,
    Knockdown,
    Modify,
    OwnerEvent,
    Reset,
    RespawnNow,
    Revive,
    SetActive,
    SetInvincible,
    SetValue,
    StartDrain,
    StopDrain,
    Take,
)
from .health import DeathResponse, FallCurve, FallDamage, Health
from .owners import Character, Owner, Prop
from .ragdoll import Hitbox, Ragdoll, Shape
from .respawn import Respawn
from .scenario import DEFAULT_FPS, DEFAULT_FRAMES, SCENARIO_VERSION, Scenario, SceneSettings
from .vary import Vary

__all__ = [
    "DEFAULT_FPS",
    "DEFAULT_FRAMES",
    "EVENT_TYPES",
    "HEALTH",
    "SCENARIO_VERSION",
    "Attribute",
    "Auto",
    "Character",
    "Damage",
    "DeathResponse",
    "Event",
    "Fall",
    "FallCurve",
    "FallDamage",
    "Fill",
    "GetUp",
    "Heal",
    "Health",
    "Hit",
    "Hitbox",
    "Kill",
    "Knockdown",
    "Modify",
    "Owner",
    "OwnerEvent",
    "Prop",
    "Ragdoll",
    "Reset",
    "Respawn",
    "RespawnNow",
    "Revive",
    "Scenario",
    "SceneSettings",
    "SetActive",
    "SetInvincible",
    "SetValue",
    "Shape",
    "StartDrain",
    "StopDrain",
    "Take",
    "Vary",
    "Vector",
]
