"""Generating, checking, fixing and removing the ragdoll, and adding its floor."""

from typing import Any

from ..addon.playback import session
from ..addon.rig.check import Fault, fix
from ..addon.rig.floor import add_floor
from ..addon.rig.mounts import bodies_are_shown, show_bodies
from ..addon.rig.ragdoll import generate_ragdoll, remove_ragdoll
from ..addon.views.checking import run_check
from ..core.errors import counted
from ..core.model.declare import title
from .command import (
    BaseOperator,
    Context,
    active_armature,
    needs_character,
    needs_hitboxes,
    needs_object_undo,
    needs_ragdoll,
    props,
)


class DEADWEIGHT_OT_generate_ragdoll(BaseOperator):
    """Make or update a rigid body for each hitbox, and the joints between them. Your edits stay"""

    bl_idname = "deadweight.generate_ragdoll"
    bl_label = "Generate Ragdoll"

    reset: props.BoolProperty(
        name="Reset Edits", description="Discard edits of the bodies and joints", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Generate the ragdoll afresh, without your edits of its bodies" if properties.reset else ""

    obstacle = staticmethod(needs_hitboxes)

    def run(self, context: Context) -> str:
        collection = generate_ragdoll(context.scene, active_armature(context), reset=self.reset)
        return f"The bodies and joints are in {collection.name!r}"


class DEADWEIGHT_OT_remove_ragdoll(BaseOperator):
    """Remove the bodies and joints, and leave the rig as it was. Hitboxes and health stay"""

    bl_idname = "deadweight.remove_ragdoll"
    bl_label = "Remove Ragdoll"
    obstacle = staticmethod(needs_ragdoll)

    def run(self, context: Context) -> None:
        remove_ragdoll(active_armature(context))


class DEADWEIGHT_OT_add_floor(BaseOperator):
    """Add a floor under the characters' feet, or move the one there is"""

    bl_idname = "deadweight.add_floor"
    bl_label = "Add Floor"
    obstacle = staticmethod(needs_object_undo)

    def run(self, context: Context) -> None:
        add_floor(context.scene)


class DEADWEIGHT_OT_toggle_bodies(BaseOperator):
    """Show or hide the generated rigid bodies and joints, which can be selected and edited like any object"""

    bl_idname = "deadweight.toggle_bodies"
    bl_label = "Show Bodies"
    obstacle = staticmethod(needs_ragdoll)

    def run(self, context: Context) -> None:
        view_layer, armature = context.view_layer, active_armature(context)
        show_bodies(view_layer, armature, shown=not bodies_are_shown(view_layer, armature))


def _needs_plan(context: Context) -> str:
    return "Fix the error under Messages first" if session(context.scene).error else needs_character(context)


def _verdict(context: Context) -> str:
    findings = run_check(context.scene, active_armature(context))
    return f"Found {counted(len(findings), 'problem')}" if findings else "Found nothing wrong"


class DEADWEIGHT_OT_check_ragdoll(BaseOperator):
    """Look for overlapping bodies, extreme mass ratios, uneven scale, doubtful parts and a missing floor"""

    bl_idname = "deadweight.check_ragdoll"
    bl_label = "Check Ragdoll"
    bl_options = {"REGISTER"}  # it changes nothing
    obstacle = staticmethod(_needs_plan)

    def run(self, context: Context) -> str:
        return _verdict(context)


class DEADWEIGHT_OT_mend_ragdoll(BaseOperator):
    """Fix this problem, and check again"""

    bl_idname = "deadweight.mend_ragdoll"
    bl_label = "Fix Ragdoll"
    bl_options = {"UNDO", "INTERNAL"}

    kind: props.EnumProperty(
        name="Problem",
        description="What the check found",
        items=[(fault.value, title(fault.value), "") for fault in Fault],
    )

    obstacle = staticmethod(_needs_plan)

    def run(self, context: Context) -> str:
        fix(context.scene, active_armature(context), self.kind)
        return _verdict(context)
