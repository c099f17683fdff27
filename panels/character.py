"""The top of the Direct page: the list of characters, setting up, and shooting."""

from typing import Any

from bpy.types import Menu, Object, Scene, UILayout

from ..addon import data
from ..addon.blender.generated import role
from ..addon.rig.ragdoll import has_ragdoll
from ..addon.views import selection
from ..addon.views.readings import reading
from ..addon.views.status import playing
from ..addon.views.viewport import Context, is_shooting, view_settings
from .sidebar import SearchedList, SidebarPanel, big_row
from .text import hint

ROWS = 3
ICONS: dict[str, Any] = {"Live": "PLAY", "Locked": "LOCKED", "Baked": "ACTION"}


class DEADWEIGHT_UL_owners(SearchedList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: UILayout, _scene: Any, item: Any, _icon: int, _active: Any, _index: str
    ) -> None:
        if data.is_owner(item):
            row, word = layout.split(factor=0.58), playing(context.scene, item)
            row.prop(data.owner_data(item), "name", text="", emboss=False)
            row.label(text=word, icon=ICONS[word])

    def words(self, item: Any) -> str | None:
        return data.owner_data(item).name if data.is_owner(item) else None


class DEADWEIGHT_MT_character(Menu):
    """Copy or remove the set-up"""

    bl_label = "Character"

    def draw(self, context: Any) -> None:
        self.layout.operator("deadweight.copy_to_selected", icon="DUPLICATE")
        self.layout.operator("deadweight.remove_set_up", icon="X")


class DEADWEIGHT_PT_character(SidebarPanel):
    bl_label = "Characters"
    bl_order = 1
    page = "DIRECT"

    def fill(self, context: Context, layout: UILayout) -> None:
        scene, item, settings = context.scene, selection.subject(context), view_settings(context)
        if not data.has_owners(scene):
            _draw_set_up(context, big_row(layout), item)
            hint(layout, "Select a rigged character, or its mesh. Or try these:")
            column = layout.column(align=True)
            column.operator("deadweight.add_mannequin", icon="OUTLINER_OB_ARMATURE")
            column.operator("deadweight.add_demo", icon="SCENE_DATA")
            return
        layout.template_list(
            "DEADWEIGHT_UL_owners", "", scene, "objects", settings, "owner_index", rows=ROWS, maxrows=ROWS
        )
        row = layout.row(align=True)
        if item and data.is_owner(item) and all(map(has_ragdoll, selection.armatures(context))):
            _draw_condition(row, scene, item)
        else:
            _draw_set_up(context, row, item)
        row.menu("DEADWEIGHT_MT_character", text="", icon="DOWNARROW_HLT")
        row = big_row(layout)
        row.operator("deadweight.toggle_shoot_tool", icon="PIVOT_CURSOR", depress=is_shooting(context))
        row.prop(settings, "weapon", text="")


def _draw_set_up(context: Context, row: UILayout, item: Object | None) -> None:
    if item and not (selection.armatures(context) or role(item)) and item.type in ("MESH", "EMPTY"):
        row.operator("deadweight.make_owner", text="Make It a Prop", icon="MESH_CUBE")
    else:
        row.operator("deadweight.set_up", icon="ARMATURE_DATA")


def _draw_condition(row: UILayout, scene: Scene, item: Object) -> None:
    """One bar, whatever the number of attributes. The viewport shows them all."""
    now = reading(scene, item)
    if now and now.state.attributes:
        name = now.state.settings.health.attribute or next(iter(now.state.attributes))
        text = f"{now.caption(name)}  {now.condition or 'Alive'}"
        row.progress(text=text, factor=now.state.fraction(name), translate=False)
    else:
        row.label(text=(now.condition or "Alive") if now else "", translate=False)


class DEADWEIGHT_PT_overlays(SidebarPanel):
    bl_label = "Overlays"
    bl_order = 8
    page = "DIRECT"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, context: Context, layout: UILayout) -> None:
        column = layout.column()
        for name in (
            "show_hitboxes",
            "show_limits",
            "show_bars",
            "show_events",
            "show_falls",
            "show_timeline",
        ):
            column.prop(view_settings(context), name)
