"""The ragdoll, its check, and how it falls."""

from typing import Any

from bpy.types import Object, UILayout

from ..addon import data
from ..addon.animation.keyed_physics import MUSCLE_PATH, holder_drivers
from ..addon.animation.sampling import animated_paths
from ..addon.rig.figure import stored_figure
from ..addon.rig.mounts import bodies_are_shown
from ..addon.rig.ragdoll import has_ragdoll
from ..addon.views.checking import last_findings
from ..addon.views.viewport import Context
from ..core.errors import first_few
from ..core.finishing.figure import FinishingFigure
from ..core.model.declare import Setting
from .fields import draw_field, draw_group, labelled, settings_of
from .sidebar import OwnerPanel
from .text import hint, paragraph

MOST_LISTED = 8


class DEADWEIGHT_PT_ragdoll(OwnerPanel):
    bl_label = "Ragdoll"
    bl_order = 3
    page = "RIG"
    for_props = "A prop has no ragdoll. Make it an active rigid body, and hits push it."

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        column = layout.column(align=True)
        row = column.row(align=True)
        text = "Update Ragdoll" if has_ragdoll(owner) else "Generate Ragdoll"
        row.operator("deadweight.generate_ragdoll", text=text, icon="RIGID_BODY")
        row.operator("deadweight.remove_ragdoll", text="", icon="X")
        shown = bodies_are_shown(context.view_layer, owner)
        column.operator("deadweight.toggle_bodies", icon="HIDE_OFF" if shown else "HIDE_ON", depress=shown)
        reset: Any = column.operator("deadweight.generate_ragdoll", text="Reset Edits", icon="LOOP_BACK")
        reset.reset = True
        column.operator("deadweight.add_floor", icon="MESH_PLANE")
        if not has_ragdoll(owner):
            hint(layout, "Without a ragdoll it cannot fall. Tag hitboxes, then generate one.")
        draw_group(layout, data.owner_data(owner).ragdoll)


class DEADWEIGHT_PT_check(OwnerPanel):
    bl_label = "Check"
    bl_parent_id = "DEADWEIGHT_PT_ragdoll"
    bl_options: set[Any] = set()

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        layout.operator("deadweight.check_ragdoll", icon="VIEWZOOM")
        findings = last_findings(context.scene, owner)
        if findings is None:
            hint(layout, "If a fall looks wrong, check here for the cause.")
        elif not findings:
            layout.label(text="Nothing is wrong", icon="CHECKMARK")
        for finding in findings or ():
            paragraph(layout, finding.message, "ERROR")
            button: Any = layout.operator("deadweight.mend_ragdoll", text=finding.fix)
            button.kind = finding.kind.value


class DEADWEIGHT_PT_finishing(OwnerPanel):
    bl_label = "Finishing"
    bl_parent_id = "DEADWEIGHT_PT_ragdoll"
    for_props = "Only characters have finishing."

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        group = data.owner_data(owner).finishing
        draw_group(layout, group, settings_of(group, ["enabled"]))
        body = layout.column()
        body.active = group.enabled
        draw_group(body, group, settings_of(group, but=["enabled"]))
        if text := stored_figure(owner):
            starts = FinishingFigure.from_text(text).chain_starts()
            found = f"Chains found: {first_few(starts, MOST_LISTED)}."
            hint(body, found if starts else "No loose chain was found. Add any to Loose Bones.")


class DEADWEIGHT_PT_behavior(OwnerPanel):
    bl_label = "Behavior"
    bl_parent_id = "DEADWEIGHT_PT_ragdoll"
    for_props = "Only characters have behaviors."

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        stored = data.owner_data(owner)
        draw_group(layout, stored.performance, settings_of(stored.performance, ["enabled", "name"]))
        draw_group(layout, stored.behavior)


class DEADWEIGHT_PT_impacts(OwnerPanel):
    bl_label = "Impacts"
    bl_parent_id = "DEADWEIGHT_PT_ragdoll"
    for_props = "Only characters are hurt by impacts."

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        draw_group(layout, data.owner_data(owner).impacts)


class DEADWEIGHT_PT_muscles(OwnerPanel):
    bl_label = "Muscles"
    bl_parent_id = "DEADWEIGHT_PT_ragdoll"
    for_props = "Only characters have muscles."

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        muscles, column = data.owner_data(owner).muscles, layout.column()
        for setting in (each for each in muscles.settings if each.keyable):
            _draw_strength(context, column, owner, setting)
        draw_group(layout, muscles, [each for each in muscles.settings if not each.keyable])


def _draw_strength(context: Context, layout: UILayout, character: Object, setting: Setting) -> None:
    if curve := holder_drivers(character).get(setting.name):
        row, target = labelled(layout, setting.label), curve.driver.variables[0].targets[0]
        row.prop(target.id, target.data_path, text="", slider=True)
        row.prop_decorator(target.id, target.data_path)
    elif MUSCLE_PATH + setting.name in animated_paths(character):  # by a script, or by an earlier release
        draw_field(layout, data.owner_data(character).muscles, setting.name)
    else:
        row = labelled(layout, setting.label)
        row.prop(context.scene, f"deadweight_{setting.name}_strength", text="")
        button: Any = row.operator("deadweight.key_muscle", text="", icon="DECORATE", emboss=False)
        button.muscles = setting.name
