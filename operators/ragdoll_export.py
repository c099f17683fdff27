"""The operator that exports ragdolls for a game."""

from bpy.types import Context

from ..addon import data
from ..addon.export.ragdoll import write_ragdolls
from ..core.errors import InputError
from .clips import IntoFolder
from .command import BaseOperator, active_scene, counted, needs_any_owner


class DEADWEIGHT_OT_export_ragdolls(IntoFolder, BaseOperator):
    """Write each character's shapes, masses, joints and hitboxes as JSON and as a Godot scene"""

    bl_idname = "deadweight.export_ragdolls"
    bl_label = "Export Ragdolls"
    bl_options = {"REGISTER"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_any_owner(context)

    def run(self, context: Context) -> str:
        scene, folder = active_scene(context), self.folder()
        source = data.read_scene(scene).export.source
        try:
            files, warnings = write_ragdolls(scene, None, folder, source, force=self.force)
        except OSError as error:
            raise InputError(str(error)) from None
        for warning in warnings:
            self.report({"WARNING"}, warning)
        return f"Wrote {counted(len(files), 'file')} to {folder}"


CLASSES = (DEADWEIGHT_OT_export_ragdolls,)
