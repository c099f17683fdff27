"""Declares every setting and every event that a user can write. An *owner* is a character or a prop."""

from .activities import Activity, Modifier, OnEmpty, SetModifier, SetState, StartActivity, StopActivity
from .attributes import HEALTH, Attribute, Auto, Reaction, ReactionType
from .clip_set import ClipKind, ClipSet, HitSide
from .declare import Vector
from .effects import Aftermath, CameraKick, DeathClips, Feedback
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
    StaggerNow,
    StartDrain,
    StopDrain,
    Take,
)
from .export import Export
from .grabs import Grab, ReleaseGrab
from .harm import Harm, Processor
from .health import DeathResponse, FallCurve, FallDamage, Health
from .marks import Face, FallDirection, Land
from .muscles import Aim, MuscleGroup, Muscles, SetStrength
from .objects import ObjectShape, SceneObject
from .owners import Character, Owner, Prop
from .performance import PassThroughPose, Perform, PerformanceSettings, ReachFor
from .ragdoll import Hitbox, Ragdoll, Shape
from .respawn import Respawn, RespawnPlace
from .scenario import DEFAULT_FPS, DEFAULT_FRAMES, SCENARIO_VERSION, Scenario, SceneSettings
from .spatial_events import Axis, Explosion, Pickup, Placed, Shot, SpawnPoint, SpawnShape
from .states import DEATH, AttributeOverride, HealthOverride, RagdollOverride, State
from .take_events import ChooseTake, LockFall
from .vary import Vary

__all__ = [
    "DEATH",
    "DEFAULT_FPS",
    "DEFAULT_FRAMES",
    "EVENT_TYPES",
    "HEALTH",
    "SCENARIO_VERSION",
    "Activity",
    "Aftermath",
    "Aim",
    "Attribute",
    "AttributeOverride",
    "Auto",
    "Axis",
    "CameraKick",
    "Character",
    "ChooseTake",
    "ClipKind",
    "ClipSet",
    "Damage",
    "DeathClips",
    "DeathResponse",
    "Event",
    "Explosion",
    "Export",
    "Face",
    "Fall",
    "FallCurve",
    "FallDamage",
    "FallDirection",
    "Feedback",
    "Fill",
    "GetUp",
    "Grab",
    "Harm",
    "Heal",
    "Health",
    "HealthOverride",
    "Hit",
    "HitSide",
    "Hitbox",
    "Kill",
    "Knockdown",
    "Land",
    "LockFall",
    "Modifier",
    "Modify",
    "MuscleGroup",
    "Muscles",
    "ObjectShape",
    "OnEmpty",
    "Owner",
    "OwnerEvent",
    "PassThroughPose",
    "Perform",
    "PerformanceSettings",
    "Pickup",
    "Placed",
    "Processor",
    "Prop",
    "Ragdoll",
    "RagdollOverride",
    "ReachFor",
    "Reaction",
    "ReactionType",
    "ReleaseGrab",
    "Reset",
    "Respawn",
    "RespawnNow",
    "RespawnPlace",
    "Revive",
    "Scenario",
    "SceneObject",
    "SceneSettings",
    "SetActive",
    "SetInvincible",
    "SetModifier",
    "SetState",
    "SetStrength",
    "SetValue",
    "Shape",
    "Shot",
    "SpawnPoint",
    "SpawnShape",
    "StaggerNow",
    "StartActivity",
    "StartDrain",
    "State",
    "StopActivity",
    "StopDrain",
    "Take",
    "Vary",
    "Vector",
]
