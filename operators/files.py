"""Operators that save and load scenario files and presets."""

from pathlib import Path
from typing import Any

import bpy

from ..addon.editing.scenarios import export_scenario, import_scenario
from ..addon.editing.sharing import load_preset, preset_folder, save_preset
from ..addon.editing.steps import Steps
from ..core.errors import InputError, counted
from ..core.scenario import load_scenario
from .command import (
    BaseOperator,
    Context,
    Status,
    active_armature,
    needs_any_owner,
    needs_armature,
    needs_hitboxes,
    needs_object_mode,
    props,
)
from .modal import BrowsingCommand


def _filepath() -> Any:
    return props.StringProperty(
        name="File", description="The file", subtype="FILE_PATH", options={"SKIP_SAVE"}
    )


def _filter(pattern: str) -> Any:
    return props.StringProperty(description="The files to list", default=pattern, options={"HIDDEN"})


def _check_existing() -> Any:
    return props.BoolProperty(description="Warn before replacing a file", default=True, options={"HIDDEN"})


def _path(operator: Any) -> Path:
    path = Path(bpy.path.abspath(operator.filepath)).absolute()
    if not operator.filepath or path.is_dir():
        raise InputError("No file was chosen. Give a file's name.")
    return path


def _browse(operator: Any, context: Context, suggestion: Path | str) -> Status:
    operator.filepath = operator.filepath or str(suggestion)
    context.window_manager.fileselect_add(operator)
    return {"RUNNING_MODAL"}


class SaveCommand(BaseOperator):
    """Writes a JSON file, and changes nothing that could be undone."""

    bl_options = {"REGISTER"}

    def check(self: Any, _context: Any) -> bool:
        before = self.filepath
        if bpy.path.basename(before):
            self.filepath = bpy.path.ensure_ext(before, ".json")
        return bool(self.filepath != before)

    def target(self) -> Path:
        return Path(bpy.path.ensure_ext(str(_path(self)), ".json"))


class DEADWEIGHT_OT_export_scenario(SaveCommand):
    """Write the characters and events as a scenario file, with a copy of the scene beside it"""

    bl_idname = "deadweight.export_scenario"
    bl_label = "Export Scenario"

    filepath: _filepath()
    filter_glob: _filter("*.json")
    check_existing: _check_existing()

    obstacle = staticmethod(needs_any_owner)

    def invoke(self, context: Any, event: Any) -> Status:
        return _browse(self, context, Path(bpy.data.filepath or "scenario").with_suffix(".json"))

    def run(self, context: Context) -> str:
        copy = export_scenario(context.scene, self.target())
        return f"Wrote {self.target().name} and {copy.name}"


class DEADWEIGHT_OT_import_scenario(BrowsingCommand):
    """Add a scenario's characters and props to this scene, and replace the scene's events with its own"""

    bl_idname = "deadweight.import_scenario"
    bl_label = "Import Scenario"
    bl_options = {"UNDO"}

    filepath: _filepath()
    filter_glob: _filter("*.json;*.toml")

    obstacle = staticmethod(needs_object_mode)

    def invoke(self, context: Any, event: Any) -> Status:
        return self.begin(context) if self.filepath else _browse(self, context, "")

    def steps(self, context: Context) -> Steps:
        scenario = load_scenario(_path(self))
        return (yield from import_scenario(context.scene, context.view_layer, scenario))


class DEADWEIGHT_OT_save_preset(SaveCommand):
    """Save the hitboxes and the ragdoll, behavior and finishing settings, to use on other characters"""

    bl_idname = "deadweight.save_preset"
    bl_label = "Save Preset"

    filepath: _filepath()
    filter_glob: _filter("*.json")
    check_existing: _check_existing()

    obstacle = staticmethod(needs_hitboxes)

    def invoke(self, context: Any, event: Any) -> Status:
        name = bpy.path.clean_name(active_armature(context).name)
        return _browse(self, context, preset_folder(create=True) / f"{name}.json")

    def run(self, context: Context) -> str:
        save_preset(active_armature(context), self.target())
        return f"Saved {self.target().name}"


class DEADWEIGHT_OT_load_preset(BaseOperator):
    """Apply saved hitbox, ragdoll, behavior and finishing settings.

    Hitboxes match by name, or else by part
    """

    bl_idname = "deadweight.load_preset"
    bl_label = "Load Preset"
    bl_options = {"UNDO"}

    filepath: _filepath()
    filter_glob: _filter("*.json;*.toml")

    obstacle = staticmethod(needs_armature)

    def invoke(self, context: Any, event: Any) -> Status:
        return self.execute(context) if self.filepath else _browse(self, context, f"{preset_folder()}/")

    def run(self, context: Context) -> str:
        scene, view_layer = context.scene, context.view_layer
        fitted = load_preset(scene, view_layer, active_armature(context), _path(self))
        return f"Applied the ragdoll's settings and {counted(fitted, 'hitbox', 'hitboxes')}"
