"""Hitboxes on the moving character, coloured by their multiplier, and how far a joint can turn."""

import math
from typing import Any

import gpu
import numpy as np
from bpy.types import Object

from ...addon import data
from ...addon.blender.meshes import mesh_points, mesh_triangles
from ...addon.blender.rigid_body_settings import read_limits
from ...addon.editing.bodies import bodies_of, joint_of, posed_matrix
from ...addon.playback import session
from ...addon.views import selection
from ...addon.views.readings import readings
from ...addon.views.viewport import Context, is_shooting, shows_bodies, view_settings
from . import pen

CROWD = 12  # with more characters than this, only the selected ones are drawn
OPACITY = 0.4
LIGHT = np.array([0.5, 0.6, 0.62])
_RAMP = {
    -2: (0.1, 0.25, 1.0),
    -1: (0.1, 0.5, 1.0),
    0: (0.2, 0.85, 0.5),
    0.5: (1, 0.75, 0.1),
    1: (1, 0.15, 0.1),
}

_batches: dict[tuple[int, float, bool], Any] = {}
_made_for: list[Any] = []
REACH = 1.7  # times the distance from the joint to the middle of its body


def forget() -> None:
    _batches.clear()
    _made_for.clear()


def multiplier_colour(multiplier: float) -> pen.Colour:
    """Green at 1, blue at a half and below, and red at double and above."""
    doublings = math.log2(max(multiplier, 1e-3))
    red, green, blue = (
        float(np.interp(doublings, list(_RAMP), each)) for each in zip(*_RAMP.values(), strict=True)
    )
    return red, green, blue, 1.0


def _batch(body: Object, multiplier: float, *, active: bool) -> Any:
    mesh: Any = body.data
    key = (mesh.session_uid, multiplier, active)
    if key not in _batches:
        corners = mesh_points(mesh)[mesh_triangles(mesh)]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        light = np.abs(normals @ LIGHT) / np.maximum(np.linalg.norm(normals, axis=1), 1e-12)
        colour = pen.faded(multiplier_colour(multiplier), OPACITY * (1.8 if active else 1))
        _batches[key] = pen.shaded(corners, 0.55 + 0.45 * light, colour)
    return _batches[key]


def draw(context: Context) -> None:
    scene = context.scene
    if not view_settings(context).show_hitboxes:
        return
    # Any edit of a body leads to a new plan.
    plan = session(scene).plan
    if not _made_for or _made_for[0] is not plan:
        forget()
        _made_for.append(plan)
    current = selection.character(context)
    shown = [each.item for each in readings(scene) if each.item.type == "ARMATURE" and each.state.active]
    if len(shown) > CROWD:
        shown = [item for item in selection.armatures(context) if item in shown]
    for armature in shown if plan else [current] if current else []:
        if shows_bodies(context, armature) and selection.is_visible(armature, context.space_data):
            bone = selection.active_bone(context, armature) if armature == current else None
            _draw_character(armature, bone.name if bone else "")


def _draw_character(armature: Object, active: str) -> None:
    stack: Any = gpu.matrix
    for name, body in bodies_of(armature).items():
        multiplier = data.hitbox_data(armature.pose.bones[name]).multiplier
        with stack.push_pop():
            stack.multiply_matrix(posed_matrix(body))
            pen.solid(_batch(body, multiplier, active=name == active))


def draw_limits(context: Context) -> None:
    """A fan for each way that the active bone's joint bends, and an arc for its twist."""
    armature = selection.character(context)
    if not view_settings(context).show_limits or armature is None or not shows_bodies(context, armature):
        return
    bone = selection.active_bone(context, armature)
    joint = joint_of(armature, bone.name) if bone else None
    body = bodies_of(armature).get(bone.name) if bone else None
    if joint is None or body is None or is_shooting(context):
        return
    centre = armature.matrix_world @ bone.head
    size = REACH * (posed_matrix(body).translation - centre).length
    frame = posed_matrix(joint)
    x, y, z = (frame.col[axis].xyz.normalized() * size for axis in range(3))
    constraint: Any = joint.rigid_body_constraint
    lower, upper = read_limits(constraint)
    for axis, (one, other) in enumerate(((y * 0.4, z * 0.4), (x, -z), (x, y))):
        rim = pen.arc(centre, one, other, lower[axis], upper[axis])
        pen.fan([centre, *rim], pen.faded(pen.AXES[axis], 0.25))
        pen.path([centre, *rim, centre], pen.AXES[axis])
