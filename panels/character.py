"""The main panel: the buttons that lead from a rig to a bake, and the character's state on this frame."""

from typing import Any

from bpy.types import Context, Menu, Object, Scene, UILayout

from ..addon import data
from ..addon.blender.clock import current_frame
from ..addon.blender.generated import is_baked, role
from ..addon.playback import session
from ..addon.rig.check import Fault
from ..addon.rig.figure import is_humanoid, open_doubts, summary
from ..addon.rig.ragdoll import has_ragdoll
from ..addon.takes.directing import fall_at, name_of
from ..addon.views import selection
from ..addon.views.events import stored_events
from ..addon.views.landing_marks import miss_warnings
from ..addon.views.log_text import story
from ..addon.views.readings import reading
from ..addon.views.viewport import is_shooting, view_settings
from ..core.anatomy import BodyKind
from .bake import draw_back_to_live, draw_bake_buttons
from .sidebar import SidebarPanel, big_row
from .text import hint, paragraph

MOST_WARNINGS = 4


class DEADWEIGHT_MT_character(Menu):
    """Copy or remove the set-up"""

    bl_label = "Character"

    def draw(self, context: Any) -> None:
        self.layout.operator("deadweight.copy_to_selected", icon="DUPLICATE")
        self.layout.operator("deadweight.remove_set_up", icon="X")


class DEADWEIGHT_PT_character(SidebarPanel):
    bl_label = "Character"
    bl_order = 0

    def fill(self, context: Context, layout: UILayout) -> None:
        scene, item = context.scene, selection.subject(context)
        assert scene is not None
        has_owners = any(map(data.is_owner, scene.objects))
        if item is not None and data.is_owner(item):
            _draw_owner(layout, scene, item)
        elif item is not None and item.type == "ARMATURE":
            paragraph(layout, item.name, "OUTLINER_OB_ARMATURE")
        else:
            hint(layout, "Select a rigged character, or its mesh.")
        if any(not has_ragdoll(each) for each in selection.armatures(context)) or not has_owners:
            big_row(layout).operator("deadweight.set_up", icon="ARMATURE_DATA")
        if item is not None and not data.is_owner(item) and not role(item) and item.type in ("MESH", "EMPTY"):
            layout.operator("deadweight.make_owner", text="Make It a Prop", icon="MESH_CUBE")
        if has_owners:
            _draw_steps(context, layout, scene)
        elif item is None or item.type != "ARMATURE":
            layout.label(text="No character at hand?")
            column = layout.column(align=True)
            column.operator("deadweight.add_mannequin", icon="OUTLINER_OB_ARMATURE")
            column.operator("deadweight.add_demo", icon="SCENE_DATA")
        if item is not None and has_ragdoll(item):
            _draw_reading(layout, item)
        _draw_troubles(layout, scene, item)


def _draw_owner(layout: UILayout, scene: Scene, item: Object) -> None:
    row = layout.row(align=True)
    icon: Any = "OUTLINER_OB_ARMATURE" if item.type == "ARMATURE" else "MESH_CUBE"
    row.prop(data.owner_data(item), "name", text="", icon=icon)
    row.menu("DEADWEIGHT_MT_character", text="", icon="DOWNARROW_HLT")
    if now := reading(scene, item):
        column = layout.column(align=True)
        for name in now.state.attributes:
            column.progress(text=now.caption(name), factor=now.state.fraction(name), translate=False)
        # This line is always drawn, so that the buttons below do not move during playback.
        column.label(text=now.condition or "Alive", translate=False)


def _draw_steps(context: Context, layout: UILayout, scene: Scene) -> None:
    row = big_row(layout)
    row.operator("deadweight.toggle_shoot_tool", icon="PIVOT_CURSOR", depress=is_shooting(context))
    row.prop(view_settings(context), "weapon", text="")
    item = selection.owner(context)
    if any(map(is_baked, [item] if item else scene.objects)):
        draw_back_to_live(big_row(layout), only_selected=item is not None)
        hint(layout, "The bake is playing. Go back to live to see edits.")
        return
    draw_bake_buttons(big_row(layout))
    plan = session(scene).plan
    if not stored_events(scene):
        how = "click the body" if is_shooting(context) else "press Shoot and click the body"
        hint(layout, f"Go to a frame, then {how}.")
    elif plan and any(entry.type in ("death", "knockdown") for entry in story(plan.history)):
        hint(layout, "Press Space to play. Bake when you like the fall.")
    elif plan:
        hint(layout, "Nobody dies yet. Shoot again, or see Events > Log.")


def _draw_reading(layout: UILayout, armature: Object) -> None:
    """Show what the rig was read as, with a button for each way that it can be wrong."""
    column, is_person = layout.column(align=True), is_humanoid(armature)
    column.label(text=summary(armature), translate=False)
    row = column.row(align=True)
    for text, kind, is_on in (
        ("Humanoid", BodyKind.HUMANOID, is_person),
        ("Animal", BodyKind.ANIMAL, not is_person),
    ):
        button: Any = row.operator("deadweight.tag_automatically", text=text, depress=is_on)
        button.kind = kind.value
    row.operator("deadweight.swap_sides", text="", icon="ARROW_LEFTRIGHT")
    if open_doubts(armature):
        button = column.operator("deadweight.mend_ragdoll", text="Accept Parts")
        button.kind = Fault.DOUBTFUL_PART.value


def _warnings_in_fall_panel(scene: Scene, item: Object) -> list[str]:
    plan = session(scene).plan
    fall = fall_at(plan, name_of(scene, item), current_frame(scene)) if plan else None
    return [*miss_warnings(scene, item), *(fall.misfits if fall else ())]


def _draw_troubles(layout: UILayout, scene: Scene, item: Object | None) -> None:
    state = session(scene)
    if state.error:
        paragraph(layout, state.error, "ERROR", alert=True)
    below = _warnings_in_fall_panel(scene, item) if item else []
    warnings = [each for each in state.plan.warnings if each not in below] if state.plan else []
    for warning in warnings[:MOST_WARNINGS]:
        paragraph(layout, warning, "ERROR")
    if len(warnings) > MOST_WARNINGS:
        layout.label(text=f"And {len(warnings) - MOST_WARNINGS} more", icon="BLANK1")


class DEADWEIGHT_PT_overlays(SidebarPanel):
    bl_label = "Overlays"
    bl_order = 8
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


CLASSES = (DEADWEIGHT_MT_character, DEADWEIGHT_PT_character, DEADWEIGHT_PT_overlays)
