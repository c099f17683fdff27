"""The buttons beside every list of settings."""

from typing import Any

from bpy.types import Context

from ..addon.editing.lists import StoredList
from ..addon.editing.markers import removing_markers
from ..addon.views import selection
from ..core.errors import InputError
from .command import BaseOperator, active_scene, needs_object_undo, props


class ListCommand(BaseOperator):
    bl_options = {"UNDO", "INTERNAL"}
    obstacle = staticmethod(needs_object_undo)

    def stored_list(self: Any, context: Context) -> StoredList:
        holder = active_scene(context) if self.in_scene else selection.owner(context)
        if holder is None:
            raise InputError("Select a character or prop that is set up.")
        return StoredList.at(holder, self.path)


def _path() -> Any:
    return props.StringProperty(name="Path", description="The list's data path", options={"SKIP_SAVE"})


def _in_scene() -> Any:
    return props.BoolProperty(
        name="In Scene", description="The list is the scene's, not the active owner's", options={"SKIP_SAVE"}
    )


class DEADWEIGHT_OT_add_item(ListCommand):
    """Add an item to the list"""

    bl_idname = "deadweight.add_item"
    bl_label = "Add Item"

    path: _path()
    in_scene: _in_scene()

    def run(self, context: Context) -> None:
        self.stored_list(context).add()


class DEADWEIGHT_OT_remove_item(ListCommand):
    """Remove the selected item from the list"""

    bl_idname = "deadweight.remove_item"
    bl_label = "Remove Item"

    path: _path()
    in_scene: _in_scene()

    def run(self, context: Context) -> None:
        with removing_markers(active_scene(context)):
            self.stored_list(context).remove()


class DEADWEIGHT_OT_move_item(ListCommand):
    """Move the selected item up or down the list"""

    bl_idname = "deadweight.move_item"
    bl_label = "Move Item"

    path: _path()
    in_scene: _in_scene()
    step: props.IntProperty(name="Step", description="Places to move down; negative for up", default=1)

    def run(self, context: Context) -> None:
        self.stored_list(context).move(self.step)
