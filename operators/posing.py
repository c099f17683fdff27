"""Keeps a pose that the artist cannot see out of the action of a falling character."""

from typing import Any

from bpy.types import Context, Event

from ..addon.views.readings import hides_posing
from ..core.errors import InputError
from .command import BaseOperator, Status, active_scene

_KEYING = ("anim.keyframe_insert",)
_POSING = ("transform.", "pose.loc_clear", "pose.rot_clear", "pose.scale_clear", "pose.paste")


class DEADWEIGHT_OT_hold_back_key(BaseOperator):
    """Stop a key that would change nothing in the fall, but put a spike in the character's own action"""

    bl_idname = "deadweight.hold_back_key"
    bl_label = "Hold Back Key"
    bl_options = {"INTERNAL"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        is_hidden = context.mode == "POSE" and hides_posing(active_scene(context), context.pose_object)
        return "" if is_hidden else "No falling character is being posed"

    def run(self, context: Context) -> None:
        raise InputError(
            f"No key was set. {context.pose_object.name} is falling here, so a pose does not show. \n"
            "To change the fall, bake it and key the bake. To key the animation, first untick the hit."
        )

    def invoke(self, context: Any, event: Any) -> Status:
        keying = (*_KEYING, *(_POSING if context.tool_settings.use_keyframe_insert_auto else ()))
        if not any(name.startswith(keying) for name in _bound_to(context, event)):
            return {"PASS_THROUGH"}
        return self.execute(context)


def _bound_to(context: Context, event: Event) -> list[str]:
    """The operators that this key runs in Pose Mode, in whichever keymap the artist uses."""
    items = context.window_manager.keyconfigs.user.keymaps["Pose"].keymap_items
    held = event.shift, event.ctrl, event.alt
    return [
        item.idname
        for item in items
        if item.active and item.type == event.type and (item.any or held == (item.shift, item.ctrl, item.alt))
    ]


CLASSES = (DEADWEIGHT_OT_hold_back_key,)
KEYS = [("Pose", "EMPTY", DEADWEIGHT_OT_hold_back_key.bl_idname, key, {"any": True}) for key in "IKGRSWEV"]
