"""What the panels of the sidebar tab share."""

from typing import Any

from bpy.types import Object, Panel, UILayout, UIList

from ..addon.views import selection
from ..addon.views.viewport import Context, view_settings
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
    for_props = ""  # what it says instead, if it is only about characters

    def fill(self, context: Context, layout: UILayout) -> None:
        owner = selection.owner(context)
        if owner is None:
            hint(layout, "Select a character, and press Set Up Character.")
        elif self.for_props and owner.type != "ARMATURE":
            hint(layout, self.for_props)
        else:
            self.fill_for(context, layout, owner)

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        raise NotImplementedError


class SearchedList(UIList):
    """A list whose only filter is the search field."""

    def words(self, item: Any) -> str | None:
        """What the item is found by, or None if it does not belong in the list."""
        raise NotImplementedError

    def filter_items(self, context: Any, holder: Any, name: Any) -> Any:
        wanted, found = self.filter_name.casefold(), map(self.words, getattr(holder, name))
        return [self.bitflag_filter_item * (e is not None and wanted in e.casefold()) for e in found], []

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")
