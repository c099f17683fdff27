"""The panel that directs a fall: its style and force, the behaviors, the mark, grabs and takes."""

from typing import Any

from bpy.types import Context, Object, Scene, UILayout

from ..addon import data
from ..addon.blender.generated import is_baked
from ..addon.views import selection
from ..addon.views.falls import driving_hit, events_on
from ..addon.views.landing_marks import miss_warnings, shown_mark
from ..core.model.declare import Kind
from .fields import draw_field, draw_setting, labelled, settings_of
from .sidebar import SidebarPanel
from .solving import draw_solving
from .takes import draw_takes
from .text import paragraph


class DEADWEIGHT_PT_fall(SidebarPanel):
    bl_label = "Fall"
    bl_order = 1

    @classmethod
    def poll(cls, context: Any) -> bool:
        return selection.character(context) is not None

    def fill(self, context: Context, layout: UILayout) -> None:
        scene, character = context.scene, selection.character(context)
        if scene is None or character is None:
            return
        draw_solving(layout, scene)
        settings = layout.column()
        settings.active = not is_baked(character)
        _draw_style(settings, scene, character)
        _draw_behaviors(settings, data.owner_data(character).behavior)
        _draw_mark(layout, scene, character)
        draw_takes(layout, context, character)
        _draw_grabs(layout, scene, character)


def _draw_style(layout: UILayout, scene: Scene, character: Object) -> None:
    stored, column = data.owner_data(character), layout.column()
    row = labelled(column, "Death")
    row.prop(stored.performance, "enabled", text="")
    row = row.row()
    row.active = stored.performance.enabled
    row.prop(stored.performance, "name", text="")
    draw_field(column, stored.ragdoll, "preset", label="Style")
    if hit := driving_hit(scene, character):
        draw_field(column, hit.details, "impulse", label="Force (N·s)")
    else:
        row = labelled(column, "Force (N·s)")
        row.active = False
        row.label(text="No hit yet")
    draw_setting(column, stored.behavior, settings_of(stored.behavior, ["dying_time"])[0])


def _draw_behaviors(layout: UILayout, behavior: data.Group) -> None:
    """Draw the switch of each behavior. Their other settings are under Ragdoll > Behavior."""
    grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    for part in (getattr(behavior, each.name) for each in behavior.settings if each.kind is Kind.RECORD):
        for switch in (each for each in part.settings if each.switch):
            grid.prop(part, switch.name, toggle=True)


def _draw_mark(layout: UILayout, scene: Scene, character: Object) -> None:
    found = shown_mark(scene, character)
    row = layout.row(align=True)
    row.operator("deadweight.place_mark", text="Move Mark" if found else "Place Mark", icon="TRACKER")
    if found is None:
        return
    row.operator("deadweight.remove_mark", text="", icon="X")
    labelled(layout, "Face").prop(found[1].details, "face", expand=True)
    for warning in miss_warnings(scene, character):
        paragraph(layout, warning, "ERROR")


def _draw_grabs(layout: UILayout, scene: Scene, character: Object) -> None:
    row = layout.row(align=True)
    row.operator("deadweight.add_grab", icon="VIEW_PAN")
    if events_on(scene, character, "grab"):
        release: Any = row.operator("deadweight.add_event", text="Release")
        release.type = "release"


CLASSES = (DEADWEIGHT_PT_fall,)
