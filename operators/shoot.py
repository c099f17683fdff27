"""Operators for shooting at characters in the viewport."""

from typing import Any

import bpy
from mathutils import Vector

from ..addon import data
from ..addon.editing.shooting import shoot
from ..addon.views import selection, viewport
from ..addon.views.weapons import DEFAULT_WEAPON, WEAPONS, weapon_items
from ..core.errors import InputError
from .command import BaseOperator, Context, Status, needs_any_owner, props
from .modal import mouse_ray

register, unregister = viewport.register, viewport.unregister


class DEADWEIGHT_OT_shoot(BaseOperator):
    """Place a hit on the current frame, where the view's ray under the mouse meets a body"""

    bl_idname = "deadweight.shoot"
    bl_label = "Shoot"

    weapon: props.EnumProperty(
        name="Weapon",
        description="How hard it hits. The push is scaled to the character's size and mass",
        items=weapon_items(),
        default=DEFAULT_WEAPON,
    )
    origin: props.FloatVectorProperty(
        name="Origin", description="Where the ray begins, in world space", unit="LENGTH", options={"HIDDEN"}
    )
    direction: props.FloatVectorProperty(
        name="Direction", description="The direction of the ray", default=(0, 1, 0), options={"HIDDEN"}
    )

    obstacle = staticmethod(needs_any_owner)

    def invoke(self, context: Any, event: Any) -> Status:
        if context.region_data is None:
            return self.refuse(InputError("Point at a body in the 3D Viewport."))
        self.origin, self.direction = mouse_ray(context, event)
        self.weapon = viewport.view_settings(context).weapon
        try:
            return self.finish(context, self.run(context))
        except InputError as error:
            # Report a miss as a warning, because an error would open a pop-up under the mouse.
            self.report({"WARNING"}, str(error))
            return {"CANCELLED"}

    def run(self, context: Context) -> str:
        ray = Vector(self.origin), Vector(self.direction)
        event = shoot(context.scene, context.evaluated_depsgraph_get(), *ray, WEAPONS[self.weapon])
        victim = data.owners(context.scene).get(getattr(event, "target", ""))
        if victim and victim != selection.owner(context):
            selection.select_alone(context.view_layer, victim)
        part = getattr(event, "hitbox", "")
        return f"{self.weapon.title()}{f' to the {part}' if part else ''} on frame {event.frame}"


class DEADWEIGHT_OT_toggle_shoot_tool(BaseOperator):
    """Turn the Shoot tool on or off. While it is on, click a body to hit it on the current frame"""

    bl_idname = "deadweight.toggle_shoot_tool"
    bl_label = "Shoot"
    bl_options = {"INTERNAL"}  # the choice of tool is no part of the undo history

    @classmethod
    def obstacle(cls, context: Context) -> str:
        if context.area is None or context.area.type != "VIEW_3D":
            return "Use it in the 3D Viewport"
        return needs_any_owner(context)

    def run(self, context: Context) -> None:
        bpy.ops.wm.tool_set_by_id(
            name="builtin.select_box" if viewport.is_shooting(context) else viewport.SHOOT_TOOL
        )
