"""How far the active bone's joint can turn: a fan for each way that it bends, and an arc for its twist."""

from typing import Any

from bpy.types import Context

from ...addon.blender.rigid_body_settings import read_limits
from ...addon.editing.bodies import bodies_of, joint_of, posed_matrix
from ...addon.views import selection
from ...addon.views.viewport import is_shooting, shows_bodies, view_settings
from . import pen

REACH = 1.7  # times the distance from the joint to the middle of its body


def draw(context: Context) -> None:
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
