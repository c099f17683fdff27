"""Lists the ragdoll's problems, with a button to fix each."""

from typing import Any

from bpy.types import Context, Object, UILayout

from ..addon.views.checking import last_findings
from .sidebar import OwnerPanel
from .text import hint, paragraph


class DEADWEIGHT_PT_check(OwnerPanel):
    bl_label = "Check"
    bl_parent_id = "DEADWEIGHT_PT_ragdoll"
    bl_options: set[Any] = set()

    def fill_for(self, context: Context, layout: UILayout, owner: Object) -> None:
        assert context.scene is not None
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
