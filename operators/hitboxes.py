"""Tagging, mapping, mirroring and resizing hitboxes."""

from bpy.types import Event
from mathutils.geometry import intersect_line_line, intersect_point_line

from ..addon import data
from ..addon.editing.bodies import bodies_of, face_centre, posed_matrix, resize
from ..addon.editing.mapping import KNOWN_PARTS, assign_part
from ..addon.editing.mirroring import mirror
from ..addon.rig.hitboxes import swap_sides, tag_automatically, tag_bones
from ..addon.views import selection
from ..core.anatomy import BodyKind
from ..core.errors import counted
from ..core.model.declare import title
from .command import (
    BaseOperator,
    Context,
    active_armature,
    needs_armature,
    needs_hitboxes,
    needs_ragdoll,
    props,
)
from .modal import DragCommand, mouse_ray

_KINDS = {
    BodyKind.AUTOMATIC: "Whatever its shape, skin and names suggest",
    BodyKind.HUMANOID: "An upright body with arms",
    BodyKind.ANIMAL: "A body that is not upright, such as one on four legs",
}


def _active_bone(context: Context) -> str:
    bone = selection.active_bone(context, active_armature(context))
    return bone.name if bone else ""


def _needs_active_bone(context: Context) -> str:
    return needs_armature(context) or (
        "" if _active_bone(context) else "Select a bone, or a hitbox in the list"
    )


def _needs_bones(context: Context) -> str:
    if reason := needs_armature(context):
        return reason
    armature = active_armature(context)
    return (
        "" if armature.mode == "POSE" and selection.selected_bones(armature) else "Select bones in Pose Mode"
    )


class DEADWEIGHT_OT_tag_automatically(BaseOperator):
    """Find the body parts in the skeleton, and make exactly those bones hitboxes"""

    bl_idname = "deadweight.tag_automatically"
    bl_label = "Find Hitboxes"

    kind: props.EnumProperty(
        name="Read As",
        description="What kind of body the skeleton is",
        items=[(kind.value, title(kind.value), text) for kind, text in _KINDS.items()],
        options={"SKIP_SAVE"},
    )

    obstacle = staticmethod(needs_armature)

    def run(self, context: Context) -> str:
        parts = tag_automatically(active_armature(context), BodyKind(self.kind))
        return f"Found {counted(len(parts), 'hitbox', 'hitboxes')}"


class DEADWEIGHT_OT_swap_sides(BaseOperator):
    """Swap the left and right parts. Use it if the knees bend forwards"""

    bl_idname = "deadweight.swap_sides"
    bl_label = "Swap Left and Right"
    obstacle = staticmethod(needs_hitboxes)

    def run(self, context: Context) -> None:
        swap_sides(active_armature(context))


class DEADWEIGHT_OT_tag_bones(BaseOperator):
    """Make the selected bones hitboxes"""

    bl_idname = "deadweight.tag_bones"
    bl_label = "Tag Selected Bones"
    obstacle = staticmethod(_needs_bones)

    def run(self, context: Context) -> None:
        armature = active_armature(context)
        tag_bones(armature, selection.selected_bones(armature))


class DEADWEIGHT_OT_untag_bones(BaseOperator):
    """Remove the hitboxes from the selected bones"""

    bl_idname = "deadweight.untag_bones"
    bl_label = "Untag Selected Bones"
    obstacle = staticmethod(_needs_bones)

    def run(self, context: Context) -> None:
        armature = active_armature(context)
        tag_bones(armature, selection.selected_bones(armature), tagged=False)


class DEADWEIGHT_OT_assign_part(BaseOperator):
    """Assign this body part to the active bone, replacing any bone that has it now"""

    bl_idname = "deadweight.assign_part"
    bl_label = "Assign Part"

    part: props.EnumProperty(
        name="Part",
        description="The body part",
        items=[(part, part, f"The active bone is the body's {part}") for part in KNOWN_PARTS],
    )

    obstacle = staticmethod(_needs_active_bone)

    def run(self, context: Context) -> None:
        assign_part(active_armature(context), _active_bone(context), self.part)


class DEADWEIGHT_OT_toggle_hitbox(BaseOperator):
    """Add or remove the active bone's hitbox"""

    bl_idname = "deadweight.toggle_hitbox"
    bl_label = "Toggle Hitbox"
    obstacle = staticmethod(_needs_active_bone)

    def run(self, context: Context) -> None:
        armature, bone = active_armature(context), _active_bone(context)
        tag_bones(armature, [bone], tagged=not data.is_hitbox(armature.pose.bones[bone]))


class DEADWEIGHT_OT_mirror_hitboxes(BaseOperator):
    """Copy one side's hitbox settings, edited shapes and joint limits to the other side"""

    bl_idname = "deadweight.mirror_hitboxes"
    bl_label = "Mirror Hitboxes"

    side: props.EnumProperty(
        name="Direction",
        description="Which side is copied",
        items=[
            ("L", "Left to Right", "Copy the character's left side to its right"),
            ("R", "Right to Left", "Copy the character's right side to its left"),
        ],
    )

    obstacle = staticmethod(needs_hitboxes)

    def run(self, context: Context) -> str:
        return f"Mirrored {counted(mirror(context.scene, active_armature(context), self.side), 'part')}"


class DEADWEIGHT_OT_resize_hitbox(DragCommand):
    """Drag to resize the active bone's hitbox"""

    bl_idname = "deadweight.resize_hitbox"
    bl_label = "Resize Hitbox"

    axis: props.IntProperty(name="Axis", description="The body's own X, Y or Z, as 0, 1 or 2", min=0, max=2)
    negative: props.BoolProperty(name="Negative Side", description="Move the face at the axis's negative end")
    factor: props.FloatProperty(name="Factor", description="The new size against the old", default=1, min=0)

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_ragdoll(context) or _needs_active_bone(context)

    @property
    def _side(self) -> int:
        return -1 if self.negative else 1

    def run(self, context: Context) -> None:
        resize(active_armature(context), _active_bone(context), self.axis, self._side, self.factor)

    def grab(self, context: Context, event: Event) -> bool:
        body = bodies_of(active_armature(context)).get(_active_bone(context))
        if body is None:
            return False
        self._body, self._before = body, body.matrix_basis.copy()
        sides = (-self._side, self._side)
        self._span = [posed_matrix(body) @ face_centre(body, self.axis, side) for side in sides]
        return True

    def follow(self, context: Context, event: Event) -> None:
        origin, direction = mouse_ray(context, event)
        anchor, face = self._span
        if closest := intersect_line_line(anchor, face, origin, origin + direction):
            self.factor = intersect_point_line(closest[0], anchor, face)[1]
            self.put_back(context)
            self.run(context)
            context.area.header_text_set(f"Size: {self.factor:.0%}")

    def put_back(self, context: Context) -> None:
        self._body.matrix_basis = self._before
