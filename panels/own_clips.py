"""The panel of the artist's own clips: what was understood of each, and its corrections."""

from typing import Any

from bpy.types import Object, UILayout, UIList

from ..addon import data
from ..addon.views.own_clips import description, understood, use_in_words
from ..addon.views.viewport import Context
from .fields import draw_field, draw_group, list_buttons, settings_of
from .sidebar import OwnerPanel
from .text import hint, paragraph


class DEADWEIGHT_UL_own_clips(UIList):
    """A character's own clips."""

    def draw_item(  # type: ignore[override]
        self, _context: Any, layout: UILayout, _group: Any, item: Any, _icon: int, _active: Any, _index: str
    ) -> None:
        row = layout.split(factor=0.65)
        row.prop(item, "name", text="", emboss=False)
        row.label(text=use_in_words(understood(item)))


class DEADWEIGHT_PT_own_clips(OwnerPanel):
    bl_label = "Your Clips"
    bl_parent_id = "DEADWEIGHT_PT_fall"

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        stored, row = data.owner_data(owner).performance, layout.row(align=True)
        row.operator("deadweight.add_own_clips", icon="FILE_FOLDER")
        row.operator("deadweight.add_own_action", icon="ACTION")
        if not stored.clips:
            hint(
                layout,
                "Add a folder of deaths, such as Mixamo's, or drop its files here. Any skeleton will do.",
            )
            return
        row = layout.row()
        row.template_list("DEADWEIGHT_UL_own_clips", "", stored, "clips", stored, "clips_index", rows=4)
        list_buttons(row.column(align=True), stored, "clips", add=False)
        draw_field(layout, stored, "built_in")
        if stored.clips_index < len(stored.clips):
            item = stored.clips[stored.clips_index]
            if clip := understood(item):
                paragraph(layout, description(clip))
            else:
                paragraph(layout, "Its stored motion is damaged. Add its file again.", "ERROR")
            draw_group(layout, item, settings_of(item, but=["name"]))
        if notes := stored.notes.splitlines():
            header, body = layout.panel("own_clips.notes")
            header.label(text=f"Notes: {len(notes)}")
            for note in notes if body else ():
                paragraph(body, note, "ERROR")
