"""Finds the value that is in use for an optional setting that the artist has not set."""

import re
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from bpy.types import Object, Scene

from ...core.dynamics.binding import RagdollBinding
from ...core.model import Export
from ...core.model.declare import Form, Kind, Setting, title
from ...core.rules import History
from ...core.shot.units import scaled_world
from .. import data
from ..blender import clock
from ..blender.units import unit_around
from ..data.convert import read_fields
from ..data.events import first_frame
from ..playback import session
from ..playback.session import is_stale
from ..rig.ragdoll import has_ragdoll
from ..rig.reading import read_binding
from . import own_clips
from .falls import shown_fall
from .readings import number

# Every edit creates a new history, which discards the bindings that were read for the old one.
_bindings: WeakKeyDictionary[History, dict[int, RagdollBinding]] = WeakKeyDictionary()
_OVERRIDE = re.compile(r"deadweight\.states\[.*\]\.(health|ragdoll|attributes)(\[.*\])?")


def value_in_use(scene: Scene, group: Any, setting: Setting) -> Any:
    """Return the value as a record would hold it, or None if no single value stands in for it."""
    if setting.kind is Kind.RECORD or setting.form is not Form.SINGLE:
        return None
    path, name = group.path_from_id(), setting.name
    if isinstance(group.id_data, Scene):
        return _in_scene(scene, group, path, name)
    if override := _OVERRIDE.fullmatch(path):
        return _overridden(scene, group, override[1], name)
    if (path, name) == ("deadweight.ragdoll", "mass"):
        return body_mass(scene, group.id_data)
    if path.startswith("deadweight.performance.clips[") and (clip := own_clips.understood(group)):
        return round(own_clips.moments(clip)[name], 2)
    return group.max if name == "value" and path.startswith("deadweight.attributes[") else None


def in_words(value: Any, setting: Setting) -> str:
    if setting.kind is Kind.BOOL:
        return "On" if value else "Off"
    if setting.kind is Kind.CHOICE:
        return title(value)
    if setting.kind is Kind.TEXT:
        return value or "None"
    unit = "" if setting.unit == "factor" else setting.unit
    return f"{', '.join(map(number, np.atleast_1d(value).round(3) + 0))} {unit}".strip()


def body_mass(scene: Scene, armature: Object) -> float | None:
    """Return the mass with which the character falls, or else its mass at its size on this frame."""
    if fall := shown_fall(scene, armature):
        return fall.mass
    plan = session(scene).plan
    if plan is None or not has_ragdoll(armature):
        return None
    known = _bindings.setdefault(plan.history, {})
    # The ragdoll matches the rig only while the plan is current.
    if armature.session_uid not in known and not is_stale(scene):
        character = data.read_character(armature)
        known[armature.session_uid] = read_binding(armature, character)
    binding = known.get(armature.session_uid)
    if binding is None or binding.bone_names != tuple(armature.pose.bones.keys()):
        return None
    bones = np.array([armature.matrix_world @ bone.matrix for bone in armature.pose.bones], np.float64)
    return float(binding.articulation(scaled_world(bones, unit_around(armature))).masses.sum())


def _in_scene(scene: Scene, group: Any, path: str, name: str) -> Any:
    if path == "deadweight.export":
        return getattr(Export(**read_fields(group)).decided(), name)
    if (path, name) == ("deadweight", "start_frame"):
        plan = session(scene).plan
        return plan.history.clock.start_frame if plan else first_frame(scene)
    if isinstance(group, data.EventData) and name == "time":
        return max(group.frame - first_frame(scene), 0) / clock.frame_rate(scene)
    return None


def _overridden(scene: Scene, override: Any, table: str, name: str) -> Any:
    """A state that leaves a setting alone uses the character's own."""
    own = getattr(data.owner_data(override.id_data), table)
    own = own.get(override.name) if table == "attributes" else own
    if own is None:
        return None
    (setting,) = (each for each in own.settings if each.name == name)
    value = read_fields(own, [setting])[name]
    return value_in_use(scene, own, setting) if value is None else value
