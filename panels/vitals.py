"""The game's rules: attributes and health."""

from typing import Any

from bpy.types import Object, UILayout

from ..addon import data
from ..addon.views.viewport import Context
from ..core.model.declare import Form, Setting
from .fields import draw_group, draw_list, settings_of
from .sidebar import OwnerPanel, SidebarPanel

ELSEWHERE = (
    "name",
    "attributes",
    "health",
    "ragdoll",
    "performance",
    "behavior",
    "muscles",
    "impacts",
    "finishing",
)


def _others(stored: Any, *, named: bool) -> list[Setting]:
    """Sort an owner's other settings: named tables go in the Attributes panel, and the rest in Health."""
    return [each for each in settings_of(stored, but=ELSEWHERE) if (each.form is Form.NAMED) == named]


class DEADWEIGHT_PT_rules(SidebarPanel):
    bl_label = "Rules"
    bl_order = 7
    page = "GAME"

    def fill(self, context: Context, layout: UILayout) -> None:
        """Its subpanels hold everything."""


class DEADWEIGHT_PT_attributes(OwnerPanel):
    bl_label = "Attributes"
    bl_parent_id = "DEADWEIGHT_PT_rules"

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        stored = data.owner_data(owner)
        draw_list(layout, stored, settings_of(stored, ["attributes"])[0])
        draw_group(layout, stored, _others(stored, named=True))


class DEADWEIGHT_PT_health(OwnerPanel):
    bl_label = "Health"
    bl_parent_id = "DEADWEIGHT_PT_rules"
    bl_order = 1

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        stored = data.owner_data(owner)
        draw_group(layout, stored.health)
        draw_group(layout, stored, _others(stored, named=False))
