"""Checking a ragdoll, and fixing what the check finds."""

from bpy.types import Context

from ..addon.playback import session
from ..addon.rig.check import Fault, fix
from ..addon.views import selection
from ..addon.views.checking import run_check
from ..core.model.declare import title
from .command import BaseOperator, active_armature, active_scene, counted, needs_editable, props


def _needs_character(context: Context) -> str:
    if session(active_scene(context)).error:
        return "Fix the error under Messages first"
    return needs_editable(selection.character(context), "Select a character that is set up")


def _verdict(context: Context) -> str:
    findings = run_check(active_scene(context), active_armature(context))
    return f"Found {counted(len(findings), 'problem')}" if findings else "Found nothing wrong"


class DEADWEIGHT_OT_check_ragdoll(BaseOperator):
    """Look for overlapping bodies, extreme mass ratios, uneven scale, doubtful parts and a missing floor"""

    bl_idname = "deadweight.check_ragdoll"
    bl_label = "Check Ragdoll"
    bl_options = {"REGISTER"}  # it changes nothing
    obstacle = staticmethod(_needs_character)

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

    obstacle = staticmethod(_needs_character)

    def run(self, context: Context) -> str:
        fix(active_scene(context), active_armature(context), self.kind)
        return _verdict(context)
