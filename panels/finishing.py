"""The hands, face and hair during a fall."""

from bpy.types import Context, Object, UILayout

from ..addon import data
from ..addon.rig.figure import stored_figure
from ..core.finishing.figure import FinishingFigure
from .fields import draw_group, settings_of
from .sidebar import OwnerPanel
from .text import hint

MOST_LISTED = 8


class DEADWEIGHT_PT_finishing(OwnerPanel):
    bl_label = "Finishing"
    bl_parent_id = "DEADWEIGHT_PT_ragdoll"

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        if owner.type != "ARMATURE":
            hint(layout, "Only characters have finishing.")
            return
        group = data.owner_data(owner).finishing
        draw_group(layout, group, settings_of(group, ["enabled"]))
        body = layout.column()
        body.active = group.enabled
        draw_group(body, group, settings_of(group, but=["enabled"]))
        if text := stored_figure(owner):
            starts = FinishingFigure.from_text(text).chain_starts()
            more = f" and {len(starts) - MOST_LISTED} more" if len(starts) > MOST_LISTED else ""
            found = f"Chains found: {', '.join(starts[:MOST_LISTED])}{more}."
            hint(body, found if starts else "No loose chain was found. Add any to Loose Bones.")
