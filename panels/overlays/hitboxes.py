"""Hitboxes on the moving character, coloured by their multiplier."""

import math
from typing import Any

import gpu
import numpy as np
from bpy.types import Context, Object
from gpu_extras.batch import batch_for_shader

from ...addon import data
from ...addon.blender.meshes import mesh_points, mesh_triangles
from ...addon.editing.bodies import bodies_of, posed_matrix
from ...addon.playback import session
from ...addon.views import selection
from ...addon.views.readings import readings
from ...addon.views.viewport import shows_bodies, view_settings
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


def _batch(shader: Any, body: Object, multiplier: float, *, active: bool) -> Any:
    mesh: Any = body.data
    key = (mesh.session_uid, multiplier, active)
    if key not in _batches:
        corners = mesh_points(mesh)[mesh_triangles(mesh)]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        light = np.abs(normals @ LIGHT) / np.maximum(np.linalg.norm(normals, axis=1), 1e-12)
        colours = np.full((len(corners), 3, 4), OPACITY * (1.8 if active else 1))
        colours[..., :3] = (0.55 + 0.45 * light)[:, None, None] * multiplier_colour(multiplier)[:3]
        content = {"pos": corners.reshape(-1, 3), "color": colours.reshape(-1, 4)}
        _batches[key] = batch_for_shader(
            shader, "TRIS", {k: v.astype(np.float32) for k, v in content.items()}
        )
    return _batches[key]


def draw(context: Context) -> None:
    scene = context.scene
    if scene is None or not view_settings(context).show_hitboxes:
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
    shader: Any = gpu.shader.from_builtin("SMOOTH_COLOR")
    gpu.state.face_culling_set("BACK")
    try:
        for armature in shown if plan else [current] if current else []:
            if shows_bodies(context, armature) and selection.is_visible(armature, context.space_data):
                bone = selection.active_bone(context, armature) if armature == current else None
                _draw_character(shader, armature, bone.name if bone else "")
    finally:
        gpu.state.face_culling_set("NONE")


def _draw_character(shader: Any, armature: Object, active: str) -> None:
    for name, body in bodies_of(armature).items():
        multiplier = data.hitbox_data(armature.pose.bones[name]).multiplier
        gpu.matrix.push()
        try:
            gpu.matrix.multiply_matrix(posed_matrix(body))
            _batch(shader, body, multiplier, active=name == active).draw(shader)
        finally:
            gpu.matrix.pop()
