"""Turns on an optional setting, so that it starts from the value in use."""

from typing import Any

from bpy.types import Context

from ..addon.editing.optional import optional_setting, set_to_value_in_use
from ..addon.views import selection
from ..core.errors import InputError
from .command import BaseOperator, active_scene, needs_object_undo, props


class DEADWEIGHT_OT_set_value(BaseOperator):
    """Set a value of your own, starting from the one in use"""

    bl_idname = "deadweight.set_value"
    bl_label = "Set Value"
    bl_options = {"UNDO", "INTERNAL"}

    path: props.StringProperty(name="Path", description="The setting's data path", options={"SKIP_SAVE"})
    in_scene: props.BoolProperty(
        name="In Scene",
        description="The setting is the scene's, not the active character's or prop's",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        try:
            _, setting = optional_setting(_holder(context, properties.in_scene), properties.path)
        except InputError:
            return ""
        return f"{setting.description}. Click to set a value of your own"

    obstacle = staticmethod(needs_object_undo)

    def run(self, context: Context) -> None:
        set_to_value_in_use(active_scene(context), _holder(context, self.in_scene), self.path)


def _holder(context: Context, in_scene: bool) -> Any:
    holder = active_scene(context) if in_scene else selection.owner(context)
    if holder is None:
        raise InputError("Select a character or prop that is set up.")
    return holder
