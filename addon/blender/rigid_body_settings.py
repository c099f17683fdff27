"""Rigid body and constraint settings, between Blender and plain records."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import RigidBodyConstraint, RigidBodyObject

from ...core.dynamics.articulation import Settings, only_layer
from ...core.math.vectors import Array

BODY_SETTINGS = (
    "friction",
    "restitution",
    "use_margin",
    "collision_margin",
    "linear_damping",
    "angular_damping",
    "collision_collections",
)
DEACTIVATION = ("use_deactivation", "deactivate_linear_velocity", "deactivate_angular_velocity")
# The types of force field that move rigid bodies, each with its name among the world's field weights.
FIELD_WEIGHTS = {
    "FORCE": "force",
    "WIND": "wind",
    "VORTEX": "vortex",
    "MAGNET": "magnetic",
    "HARMONIC": "harmonic",
    "TEXTURE": "texture",
    "TURBULENCE": "turbulence",
    "DRAG": "drag",
}


def plain(value: Any) -> Any:
    return value if isinstance(value, str | int | float) else tuple(value)


def body_settings(body: RigidBodyObject, layer: int | None = None) -> Settings:
    """With `layer`, counted from 1, the body is on that collision layer alone; on none at 0."""
    values = {name: plain(getattr(body, name)) for name in BODY_SETTINGS}
    if layer is not None:
        values["collision_collections"] = only_layer(layer)
    return tuple(values.items())


def deactivation_settings(body: RigidBodyObject) -> Settings:
    return tuple((name, getattr(body, name)) for name in DEACTIVATION)


def plain_settings(holder: Any) -> Settings:
    """All of its settings that are numbers, switches or choices, except those that any data-block has."""
    common = bpy.types.ID.bl_rna.properties
    return tuple(
        (each.identifier, plain(getattr(holder, each.identifier)))
        for each in holder.bl_rna.properties
        if each.type in ("BOOLEAN", "INT", "FLOAT", "ENUM")
        and not (each.is_readonly or each.identifier in common)
    )


@cache
def _joint_setting_names() -> tuple[str, ...]:
    properties = bpy.types.RigidBodyConstraint.bl_rna.properties
    return tuple(item.identifier for item in properties if item.type != "POINTER")


def joint_settings(constraint: RigidBodyConstraint) -> Settings:
    """All but the angular limits, and the springs and motors where the type has none."""
    return tuple((name, getattr(constraint, name)) for name in _used_setting_names(constraint.type))


@cache
def _used_setting_names(joint_type: str) -> tuple[str, ...]:
    unused = {"GENERIC_SPRING": ("motor",), "MOTOR": ("spring",)}.get(joint_type, ("motor", "spring"))
    left_out = ("limit_ang", *unused)
    return tuple(name for name in _joint_setting_names() if not any(word in name for word in left_out))


@cache
def changeable_settings(joint_type: str) -> frozenset[str]:
    """The settings that may be written while Bullet holds a constraint of this type."""
    return frozenset(_used_setting_names(joint_type)) - {"type", "spring_type"}


def apply_settings(target: Any, settings: Iterable[tuple[str, object]]) -> None:
    """Write only the values that differ, because each write makes Blender evaluate the object again."""
    for name, value in settings:
        now = getattr(target, name)
        if (now[:] if type(value) is tuple else now) != value:
            setattr(target, name, value)


def read_limits(constraint: RigidBodyConstraint) -> tuple[Array, Array]:
    """The lower and upper angles, right-handed. Bullet's run the other way."""
    lower, upper = np.full(3, -np.pi), np.full(3, np.pi)
    for index, axis in enumerate("xyz"):
        if getattr(constraint, f"use_limit_ang_{axis}"):
            lower[index] = -getattr(constraint, f"limit_ang_{axis}_upper")
            upper[index] = -getattr(constraint, f"limit_ang_{axis}_lower")
    return lower, upper


def limit_settings(lower: Array, upper: Array) -> Settings:
    settings: list[tuple[str, object]] = []
    for axis, low, high in zip("xyz", lower.tolist(), upper.tolist(), strict=True):
        settings += [
            (f"use_limit_ang_{axis}", high - low < 2 * np.pi - 1e-6),
            (f"limit_ang_{axis}_lower", -high),
            (f"limit_ang_{axis}_upper", -low),
        ]
    return tuple(settings)
