"""Handles in the viewport. Each only starts an operator, which makes the drag one undo step."""

from itertools import product, zip_longest
from typing import Any

from bpy.types import Gizmo, GizmoGroup, Object
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix, Vector

from ...addon.data.events import stored_events
from ...addon.editing.bodies import bodies_of, face_centre, posed_matrix
from ...addon.editing.event_handles import Handle
from ...addon.views import selection
from ...addon.views.viewport import Context, is_shooting, shows_bodies, view_settings
from ..text import ui_scale
from . import pen
from .events import shown_marks

DOT, RING = 5.0, 11.0  # px at scale 1; a ring goes round the dot where an arrow is seen end on
EVENT_HANDLES = 16
FACES = tuple(product(range(3), (1, -1)))


class DEADWEIGHT_GT_handle(Gizmo):
    bl_idname = "DEADWEIGHT_GT_handle"
    __slots__ = ("arguments", "radius", "tint")
    arguments: Any
    radius: float
    tint: pen.Colour

    def draw(self, context: Any) -> None:
        centre, view = self.matrix_basis.translation, context.region_data
        depth = (view.perspective_matrix @ centre.to_4d()).w
        size = self.radius * ui_scale() * 2 * depth / (context.region.width * view.window_matrix[0][0])
        right, up = (view.view_matrix[row].xyz.normalized() * size for row in (0, 1))
        rim, colour = pen.arc(centre, right, up), pen.WHITE if self.is_highlight else self.tint
        with pen.blended():
            if self.radius == DOT:
                pen.fan([centre, *rim], colour)
            pen.path(rim, pen.SHADE if self.radius == DOT else colour, 1 if self.radius == DOT else 2)

    def test_select(self, context: Any, location: Any) -> int:
        point = location_3d_to_region_2d(context.region, context.region_data, self.matrix_basis.translation)
        if point is None:
            return -1
        distance = (point - Vector(location)).length / ui_scale()
        return 0 if distance <= self.radius + 2 else -1


class Handles(GizmoGroup):
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    def add_handle(self, operator: str, colour: pen.Colour) -> Any:
        handle: Any = self.gizmos.new(DEADWEIGHT_GT_handle.bl_idname)
        handle.arguments, handle.radius, handle.tint = handle.target_set_operator(operator), DOT, colour
        handle.use_draw_modal = True
        return handle


def _may_drag(context: Any) -> bool:
    return bool(context.space_data.overlay.show_overlays) and context.mode in ("OBJECT", "POSE")


def _active_body(context: Context) -> Object | None:
    armature = selection.character(context)
    if armature is None or not shows_bodies(context, armature):
        return None
    bone = selection.active_bone(context, armature)
    return bodies_of(armature).get(bone.name) if bone else None


class DEADWEIGHT_GGT_hitbox(Handles):
    bl_idname = "DEADWEIGHT_GGT_hitbox"
    bl_label = "Hitbox Size"

    @classmethod
    def poll(cls, context: Any) -> bool:
        shown = view_settings(context).show_hitboxes and _may_drag(context) and not is_shooting(context)
        return bool(shown and _active_body(context))

    def setup(self, context: Any) -> None:
        for axis, side in FACES:
            arguments = self.add_handle("deadweight.resize_hitbox", pen.AXES[axis]).arguments
            arguments.axis, arguments.negative, arguments.factor = axis, side < 0, 1

    def draw_prepare(self, context: Any) -> None:
        if body := _active_body(context):
            matrix = posed_matrix(body)
            for handle, (axis, side) in zip(self.gizmos, FACES, strict=True):
                handle.matrix_basis = Matrix.Translation(matrix @ face_centre(body, axis, side))


class DEADWEIGHT_GGT_events(Handles):
    bl_idname = "DEADWEIGHT_GGT_events"
    bl_label = "Hits and Explosions"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(
            view_settings(context).show_events and _may_drag(context) and stored_events(context.scene)
        )

    def setup(self, context: Any) -> None:
        for _ in range(EVENT_HANDLES):
            self.add_handle("deadweight.move_event", pen.HIT)

    def draw_prepare(self, context: Any) -> None:
        right = context.region_data.view_matrix[0].xyz.normalized()
        wanted = [
            (mark.index, kind, point)
            for mark, prominent in shown_marks(context)
            if prominent
            for kind, point in mark.handles(right).items()
        ]
        # Blender tries the last gizmo first, and a dot must win over the ring around it.
        wanted = sorted(wanted[:EVENT_HANDLES], key=lambda each: (each[1] is not Handle.AIM, each[0]))
        handle: Any
        for handle, found in zip_longest(self.gizmos, wanted):
            if handle.hide != (found is None):
                handle.hide = found is None
            if found:
                handle.arguments.index, handle.arguments.handle, point = found
                handle.matrix_basis = Matrix.Translation(point)
                handle.radius = RING if found[1] is Handle.AIM else DOT
