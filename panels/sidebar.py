"""What the panels of the sidebar tab share."""

from typing import Any

from bpy.types import Context, Object, Panel, UILayout

from ..addon.views import selection
from ..addon.views.viewport import view_settings
from .text import hint


def big_row(layout: UILayout) -> UILayout:
    """Return a tall row, for the main buttons that lead from a rig to a bake."""
    row = layout.row(align=True)
    row.scale_y = 1.3
    return row


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Deadweight"
    page = ""  # the one that it is on. With none, it is on every page, or on that of its parent

    @classmethod
    def poll(cls, context: Any) -> bool:
        return cls.page in ("", view_settings(context).page)

    def draw(self, context: Any) -> None:
        assert self.layout is not None
        self.layout.use_property_decorate = False
        self.fill(context, self.layout)

    def fill(self, context: Context, layout: UILayout) -> None:
        raise NotImplementedError


class OwnerPanel(SidebarPanel):
    """A panel about the active character or prop."""

    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, context: Context, layout: UILayout) -> None:
        if owner := selection.owner(context):
            self.fill_for(context, layout, owner)
        else:
            hint(layout, "Select a character, and press Set Up Character.")

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        raise NotImplementedError
