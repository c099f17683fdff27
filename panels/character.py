"""The first panel: setting up, and how the character is doing on this frame."""

from bpy.types import Context, Object, Scene, UILayout

from ..addon import data
from ..addon.interface import selection
from ..addon.playback import session
from ..addon.rig.ragdoll import has_ragdoll
from .fields import draw_field
from .sidebar import SidebarPanel
from .text import hint, paragraph


class DEADWEIGHT_PT_character(SidebarPanel):
    bl_label = "Character"
    bl_order = 0

    def fill(self, context: Context, layout: UILayout) -> None:
        scene, item = context.scene, selection.subject(context)
        assert scene is not None
        if item is None or (item.type != "ARMATURE" and not data.is_owner(item)):
            hint(layout, "Select a rigged character, or its mesh.")
        if item is None or (item.type == "ARMATURE" and not has_ragdoll(item)):
            row = layout.row()
            row.scale_y = 1.5
            row.operator("deadweight.set_up", icon="ARMATURE_DATA")
        if item is not None and data.is_owner(item):
            draw_field(layout, data.owner_data(item), "name")
            _draw_state(layout, scene, item)
            layout.operator("deadweight.remove_set_up", icon="X")
        elif item is not None:
            layout.operator("deadweight.make_owner")
        state = session(scene)
        if state.error:
            paragraph(layout, state.error, "ERROR", alert=True)
        for warning in state.plan.warnings if state.plan else ():
            paragraph(layout, warning, "ERROR")


def _draw_state(layout: UILayout, scene: Scene, item: Object) -> None:
    plan = session(scene).plan
    names = [each.name for each in plan.scenario.owners if each.object == item.name] if plan else []
    if plan is None or not names:
        return
    state = plan.history.state(names[0], plan.history.clock.time_at(scene.frame_current))
    column = layout.column(align=True)
    for name, value in state.attributes.items():
        limits = state.settings.attributes[name]
        share = (value - limits.min) / (limits.max - limits.min)
        column.progress(text=f"{name}  {value:.4g} / {limits.max:g}", factor=share, translate=False)


CLASSES = (DEADWEIGHT_PT_character,)
