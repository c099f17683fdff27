"""Which bone is which part, and each hitbox's settings, body and joint."""

from typing import Any

from bpy.types import Menu, Object, Panel, PoseBone, UILayout

from ..addon import data
from ..addon.editing.bodies import bodies_of, joint_of
from ..addon.editing.sharing import preset_folder
from ..addon.rig.check import Fault
from ..addon.rig.figure import is_humanoid, open_doubts, summary
from ..addon.rig.ragdoll import has_ragdoll
from ..addon.views import selection
from ..addon.views.viewport import Context, view_settings
from ..core.anatomy import BodyKind
from .fields import draw_field, draw_group, fold, settings_of
from .sidebar import SearchedList, SidebarPanel
from .text import hint, paragraph

JOINT_AXES = {"z": "Bend (Blue)", "y": "Sideways (Green)", "x": "Twist (Red)"}


class DEADWEIGHT_UL_hitboxes(SearchedList):
    def draw_item(  # type: ignore[override]
        self, _context: Any, layout: UILayout, _pose: Any, bone: Any, _icon: int, _active: Any, _index: str
    ) -> None:
        if not data.is_hitbox(bone):
            return
        hitbox = data.hitbox_data(bone)
        split = layout.split(factor=0.72)
        split.label(text=hitbox.part or bone.name, translate=False)
        split.prop(hitbox, "multiplier", text="", emboss=False)

    def words(self, item: Any) -> str | None:
        return f"{item.name} {data.hitbox_data(item).part}" if data.is_hitbox(item) else None


class DEADWEIGHT_MT_presets(Menu):
    """Save and load the settings of the hitboxes and the ragdoll"""

    bl_label = "Saved Presets"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        for path in sorted(preset_folder().glob("*.json")):
            layout.operator("deadweight.load_preset", text=path.stem, translate=False).filepath = str(path)
        layout.separator()
        layout.operator("deadweight.load_preset", text="Load...", icon="FILE_FOLDER")
        layout.operator("deadweight.save_preset", text="Save...", icon="FILE_TICK")


class DEADWEIGHT_PT_hitboxes(SidebarPanel):
    bl_label = "Hitboxes"
    bl_order = 2
    page = "RIG"

    def fill(self, context: Context, layout: UILayout) -> None:
        armature = selection.armature(context)
        if armature is None:
            hint(layout, "Select a rigged character, or its mesh.")
            return
        if has_ragdoll(armature):
            _draw_reading(layout, armature)
        row = layout.row(align=True)
        row.operator("deadweight.tag_automatically", icon="VIEWZOOM")
        row.menu("DEADWEIGHT_MT_presets", text="", icon="PRESET")
        tagged = data.hitbox_bones(armature)
        row = layout.row()
        settings = view_settings(context)
        row.template_list(
            "DEADWEIGHT_UL_hitboxes", "", armature.pose, "bones", settings, "bone_index", rows=5
        )
        column = row.column(align=True)
        column.operator("deadweight.tag_bones", text="", icon="ADD")
        remove = "untag_bones" if armature.mode == "POSE" else "toggle_hitbox"
        bone = selection.active_bone(context, armature)
        button = column.row(align=True)
        button.enabled = armature.mode == "POSE" or bone in tagged
        button.operator(f"deadweight.{remove}", text="", icon="REMOVE")
        column.separator()
        column.operator_menu_enum("deadweight.mirror_hitboxes", "side", text="", icon="MOD_MIRROR")
        if not tagged:
            hint(layout, "Press Find Hitboxes, or select bones in Pose Mode and press +.")
        elif bone is None:
            hint(layout, "Click a hitbox in the list to edit and resize it.")
        if bone is not None:
            paragraph(layout, bone.name, "BONE_DATA")
            _draw_bone(layout, armature, bone)


class DEADWEIGHT_PT_mapping(SidebarPanel):
    bl_label = "Mapping"
    bl_parent_id = "DEADWEIGHT_PT_hitboxes"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, context: Context, layout: UILayout) -> None:
        armature = selection.armature(context)
        bones = data.hitbox_bones(armature) if armature else []
        if not bones:
            hint(layout, "Press Find Hitboxes to see which bone is which part.")
            return
        column = layout.column(align=True)
        for bone in bones:
            draw_field(column, data.hitbox_data(bone), "part", label=bone.name)
        hint(layout, "To move a part, make the right bone active and choose its part above.")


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


def _draw_bone(layout: UILayout, armature: Object, bone: PoseBone) -> None:
    if not data.is_hitbox(bone):
        column = layout.column(align=True)
        column.operator("deadweight.toggle_hitbox", text="Make It a Hitbox", icon="ADD")
        column.operator_menu_enum("deadweight.assign_part", "part")
        return
    hitbox = data.hitbox_data(bone)
    layout.operator_menu_enum("deadweight.assign_part", "part", text=f"Part: {hitbox.part or 'none'}")
    draw_group(layout, hitbox, settings_of(hitbox, but=["part"]))
    body, joint = bodies_of(armature).get(bone.name), joint_of(armature, bone.name)
    if joint:
        layout.label(text="Joint Limits")
        limits = joint.rigid_body_constraint
        for axis, label in JOINT_AXES.items():
            column = layout.column(align=True)
            column.prop(limits, f"use_limit_ang_{axis}", text=label)
            row = column.row(align=True)
            row.active = getattr(limits, f"use_limit_ang_{axis}")
            row.prop(limits, f"limit_ang_{axis}_lower", text="")
            row.prop(limits, f"limit_ang_{axis}_upper", text="")
    if body and body.rigid_body and (inside := fold(layout, "deadweight_body", "Body")):
        for name in ("mass", "friction"):
            draw_field(inside, body.rigid_body, name)


class DEADWEIGHT_PT_bone(Panel):
    bl_label = "Hitbox"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "bone"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.object and context.object.pose and (context.bone or context.edit_bone))

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        bone = context.object.pose.bones.get((context.bone or context.edit_bone).name)
        if bone is None:
            hint(layout, "Leave Edit Mode to make this new bone a hitbox.")
            return
        if data.is_hitbox(bone):
            layout.operator("deadweight.toggle_hitbox", text="Remove Hitbox", icon="X")
        _draw_bone(layout, context.object, bone)
