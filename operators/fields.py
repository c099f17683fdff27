"""The buttons beside every list, and those that turn an optional setting on."""

from typing import Any

from ..addon.editing.fields import StoredList, optional_setting, set_to_value_in_use
from ..addon.editing.markers import removing_markers
from ..addon.views import selection
from ..core.errors import InputError
from .command import BaseOperator, Context, needs_object_undo, props


class _Path:
    path: props.StringProperty(name="Path", description="The setting's data path", options={"SKIP_SAVE"})
    in_scene: props.BoolProperty(
        name="In Scene",
        description="The setting is the scene's, not the active character's or prop's",
        options={"SKIP_SAVE"},
    )


class _FieldCommand(BaseOperator):
    bl_options = {"UNDO", "INTERNAL"}
    obstacle = staticmethod(needs_object_undo)

    def stored_list(self: Any, context: Context) -> StoredList:
        return StoredList.at(_holder(context, self.in_scene), self.path)


class DEADWEIGHT_OT_add_item(_Path, _FieldCommand):
    """Add an item to the list"""

    bl_idname = "deadweight.add_item"
    bl_label = "Add Item"

    def run(self, context: Context) -> None:
        self.stored_list(context).add()


class DEADWEIGHT_OT_remove_item(_Path, _FieldCommand):
    """Remove the selected item from the list"""

    bl_idname = "deadweight.remove_item"
    bl_label = "Remove Item"

    def run(self, context: Context) -> None:
        with removing_markers(context.scene):
            self.stored_list(context).remove()


class DEADWEIGHT_OT_move_item(_Path, _FieldCommand):
    """Move the selected item up or down the list"""

    bl_idname = "deadweight.move_item"
    bl_label = "Move Item"

    step: props.IntProperty(name="Step", description="Places to move down; negative for up", default=1)

    def run(self, context: Context) -> None:
        self.stored_list(context).move(self.step)


class DEADWEIGHT_OT_set_value(_Path, _FieldCommand):
    """Set a value of your own, starting from the one in use"""

    bl_idname = "deadweight.set_value"
    bl_label = "Set Value"

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        try:
            _, setting = optional_setting(_holder(context, properties.in_scene), properties.path)
        except InputError:
            return ""
        return f"{setting.description}. Click to set a value of your own"

    def run(self, context: Context) -> None:
        set_to_value_in_use(context.scene, _holder(context, self.in_scene), self.path)


def _holder(context: Context, in_scene: bool) -> Any:
    holder = context.scene if in_scene else selection.owner(context)
    if holder is None:
        raise InputError("Select a character or prop that is set up.")
    return holder
