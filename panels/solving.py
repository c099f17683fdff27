"""Shows that the falls on screen are outdated, and how far the new ones have got."""

from bpy.types import Scene, UILayout

from ..addon.playback import session
from ..addon.playback.background import background


def draw_solving(layout: UILayout, scene: Scene) -> None:
    state = session(scene)
    if not state.is_outdated:
        return
    row = layout.row(align=True)
    if state.given_up:
        row.label(text="The fall is outdated", icon="ERROR")
        row.operator("deadweight.solve", text="", icon="FILE_REFRESH")
    else:
        row.progress(text="Outdated. Solving…", factor=background.share())
        row.operator("deadweight.cancel_solving", text="", icon="CANCEL")
