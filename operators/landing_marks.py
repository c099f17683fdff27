"""Placing and removing the mark on which a character lands."""

from bpy.types import Event
from mathutils import Vector

from ..addon.editing.landing_marks import ground_under, place_mark, remove_mark
from ..addon.playback.session import is_stale
from ..addon.views.falls import shown_fall
from .command import BaseOperator, Context, active_armature, needs_live_ragdoll, needs_ragdoll, props
from .picking import PickCommand


class DEADWEIGHT_OT_place_mark(PickCommand):
    """Click the ground where the character should land. Then move the figure with G and turn it with R"""

    bl_idname = "deadweight.place_mark"
    bl_label = "Place Mark"

    location: props.FloatVectorProperty(
        name="Location", description="Where the pelvis lands, in world space", subtype="XYZ", unit="LENGTH"
    )

    @classmethod
    def obstacle(cls, context: Context) -> str:
        if reason := needs_live_ragdoll(context):
            return reason
        scene, character = context.scene, active_armature(context)
        may_fall = shown_fall(scene, character) or is_stale(scene)
        return "" if may_fall else "It does not fall yet. Shoot it or knock it down first"

    def prompt(self) -> str:
        return "Click the ground where the body should land"

    def pick(self, context: Context, event: Event, origin: Vector, direction: Vector) -> bool:
        depsgraph = context.evaluated_depsgraph_get()
        self.location = ground_under(context.scene, depsgraph, origin, direction)
        return True

    def run(self, context: Context) -> str:
        scene, view_layer = context.scene, context.view_layer
        place_mark(scene, view_layer, active_armature(context), Vector(self.location))
        return "Move the mark with G, and turn it with R"


class DEADWEIGHT_OT_remove_mark(BaseOperator):
    """Remove the mark of this fall, so that the body lands where the hit sends it"""

    bl_idname = "deadweight.remove_mark"
    bl_label = "Remove Mark"
    obstacle = staticmethod(needs_ragdoll)

    def run(self, context: Context) -> None:
        remove_mark(context.scene, active_armature(context))
