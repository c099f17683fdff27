"""Converts between a scene's own units and the metres that all of `core` works in."""

import numpy as np
from bpy.types import Object, Scene

from ...core.dynamics.articulation import Settings
from ...core.math.vectors import EARTH_GRAVITY, Array, length
from .compat import played_fcurves

LIFELIKE = (0.1, 30.0)  # m: the sizes that a character may have
# The settings of bodies, constraints and force fields that have a length in their unit, by their beginning.
_POWERS = {
    1: (
        *("collision_margin", "deactivate_linear", "limit_lin", "motor_lin", "breaking_threshold"),
        *("distance_", "rest_length", "size"),
    ),
    2: ("spring_stiffness_ang", "spring_damping_ang", "motor_ang_max"),
}


def unit_length(scene: Scene) -> float:
    """The metres in one of the scene's units.

    That is its Unit Scale, unless the characters are modelled in metres all the same.
    """
    units = scene.unit_settings
    if units.system == "NONE" or units.scale_length == 1:
        return 1.0
    unit, (least, most) = float(f"{units.scale_length:.6g}"), LIFELIKE
    size = max((_size(item) for item in scene.objects if item.type == "ARMATURE"), default=0.0)
    return 1.0 if least < size < most and not least < size * unit < most else unit


def unit_around(item: Object) -> float:
    """The `unit_length` of the object's scene."""
    return unit_length(scenes[0]) if (scenes := item.users_scene) else 1.0


def _size(armature: Object) -> float:
    heads = np.array([bone.head_local[:] for bone in armature.data.bones]).reshape(-1, 3)
    return float(np.ptp(heads, axis=0).max()) * _largest_scale(armature) if len(heads) else 0.0


def _largest_scale(item: Object) -> float:
    """It does not depend on the playhead."""
    curves = [curve for curve in played_fcurves(item) if curve.data_path == "scale"]
    keyed = [key.co.y for curve in curves for key in curve.keyframe_points]
    above = item.matrix_parent_inverse.median_scale * _largest_scale(item.parent) if item.parent else 1.0
    return float(np.abs(keyed or item.scale[:]).max() * np.abs(item.delta_scale[:]).max() * above)


def force_scale(gravity: Array, unit: float) -> float:
    """The factor that leads from the scene's gravity and forces to metres.

    Blender leaves gravity at 9.81 units whatever the Unit Scale, and some artists correct that. Of the two
    readings, this takes the one that is nearer to the Earth's.
    """
    strongest = float(length(gravity).max()) or EARTH_GRAVITY
    scaled, unscaled = (abs(np.log(each / EARTH_GRAVITY)) for each in (strongest * unit, strongest))
    return unit if scaled < unscaled else 1.0


def settings_in_metres(settings: Settings, unit: float) -> Settings:
    def convert(name: str, value: object) -> object:
        power = next((power for power, names in _POWERS.items() if name.startswith(names)), 0)
        return value * unit**power if power and isinstance(value, float) else value

    return settings if unit == 1 else tuple((name, convert(name, value)) for name, value in settings)
