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
    Harm,
    Heal,
    Hit,
    Kill,
    Knockdown,
    Modify,
    OwnerEvent,
    Processor,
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
from .health import DeathResponse, FallCurve, FallDamage, Health, Respawn, RespawnPlace
from .marks import ChooseTake, Face, FallDirection, Land, LockFall
from .muscles import Aim, MuscleGroup, Muscles, SetStrength
from .objects import ObjectShape, SceneObject
from .owners import Character, Owner, Prop
from .performance import PassThroughPose, Perform, PerformanceSettings, ReachFor
from .ragdoll import Hitbox, Ragdoll, Shape
from .scenario import DEFAULT_FPS, DEFAULT_FRAMES, SCENARIO_VERSION, Scenario, SceneSettings
from .spatial_events import Axis, Explosion, Pickup, Placed, Shot, SpawnPoint, SpawnShape
from .states import DEATH, AttributeOverride, HealthOverride, RagdollOverride, State
from .vary import Vary
