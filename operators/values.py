"""Baking attribute values, and writing a snapshot."""

from pathlib import Path
from typing import Any

import bpy

from ..addon.blender.clock import current_frame
from ..addon.editing.scripting import bake_values
from ..addon.export.snapshot import take_snapshots, write_snapshot
from ..core.errors import InputError
from .command import BaseOperator, Context, Status, active_owner, needs_any_owner, needs_owner, props


class DEADWEIGHT_OT_bake_values(BaseOperator):
    """Permanently key every attribute on an empty, so that later edits leave the curves alone"""

    bl_idname = "deadweight.bake_values"
    bl_label = "Bake Values"
    obstacle = staticmethod(needs_owner)

    def run(self, context: Context) -> str:
        (holder,) = bake_values(context.scene, [active_owner(context)]).values()
        return f"Baked to the custom properties of {holder.name}"


class DEADWEIGHT_OT_write_snapshot(BaseOperator):
    """Write every body's position, rotation and velocities on the current frame to a JSON file"""

    bl_idname = "deadweight.write_snapshot"
    bl_label = "Write Snapshot"
    bl_options = {"REGISTER"}

    filepath: props.StringProperty(name="File", description="The JSON file to write", subtype="FILE_PATH")
    filter_glob: props.StringProperty(default="*.json", description="The files to list", options={"HIDDEN"})
    check_existing: props.BoolProperty(
        default=True, description="Warn of replacing a file", options={"HIDDEN"}
    )

    obstacle = staticmethod(needs_any_owner)

    def invoke(self, context: Any, event: Any) -> Status:
        self.filepath = f"snapshot_{current_frame(context.scene):04}.json"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> str:
        scene = context.scene
        path = Path(bpy.path.abspath(bpy.path.ensure_ext(self.filepath, ".json")))
        if not self.filepath:
            raise InputError("No file is named. Choose one to write.")
        write_snapshot(take_snapshots(scene, [current_frame(scene)])[0], path)
        return f"Wrote {path.name}"
