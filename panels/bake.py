"""Baking and exporting."""

from bpy.types import Context, UILayout

from ..addon.built import is_baked
from .sidebar import SidebarPanel
from .text import hint


class DEADWEIGHT_PT_bake(SidebarPanel):
    bl_label = "Bake and Export"
    bl_order = 6

    def fill(self, context: Context, layout: UILayout) -> None:
        row = layout.row(align=True)
        row.scale_y = 1.5
        row.operator("deadweight.bake", icon="ACTION")
        row.operator("deadweight.unbake")
        if any(map(is_baked, context.scene.objects)):
            hint(layout, "The bake is playing. Edits show after Back to Live, or baking again.")


CLASSES = (DEADWEIGHT_PT_bake,)
