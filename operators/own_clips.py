"""Operators that give a character the artist's own clips."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import FileHandler, OperatorFileListElement

from ..addon.editing.own_clips import add_clips
from ..addon.editing.steps import Steps
from ..addon.headless.clip_files import SUFFIXES, action_clip, reading_clips
from ..core.errors import InputError
from .command import BaseOperator, Context, Status, active_owner, needs_character, props
from .modal import BrowsingCommand

_offered: list[tuple[str, str, str]] = []  # Blender does not keep the strings of a menu that Python makes.


class DEADWEIGHT_OT_add_own_clips(BrowsingCommand):
    """Read FBX, glTF, BVH or blend clips of any skeleton. With no file selected, read the whole folder"""

    bl_idname = "deadweight.add_own_clips"
    bl_label = "Add Clips"
    bl_options = {"UNDO"}

    directory: props.StringProperty(
        name="Folder", description="The folder of the clips", subtype="DIR_PATH", options={"SKIP_SAVE"}
    )
    files: props.CollectionProperty(
        type=OperatorFileListElement,
        description="The files in the folder. With none, all of its clips are read",
        options={"HIDDEN", "SKIP_SAVE"},
    )
    filter_glob: props.StringProperty(
        description="The files to list", default=";".join(f"*{each}" for each in SUFFIXES), options={"HIDDEN"}
    )

    obstacle = staticmethod(needs_character)

    def invoke(self, context: Any, event: Any) -> Status:
        if self.directory:
            return self.begin(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def steps(self, context: Context) -> Steps:
        if not self.directory:
            raise InputError("No folder was chosen. Choose a folder of clips, or some files in it.")
        armature, folder = active_owner(context), Path(bpy.path.abspath(self.directory))
        found = yield from reading_clips([folder / each.name for each in self.files if each.name] or [folder])
        return add_clips(armature, found)


class DEADWEIGHT_FH_own_clips(FileHandler):
    """Blender hands over dropped files by their endings, so never a folder, and it keeps blend files."""

    bl_label = "Deadweight Clips"
    bl_import_operator = DEADWEIGHT_OT_add_own_clips.bl_idname
    bl_file_extensions = ";".join(each for each in SUFFIXES if each != ".blend")

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D") and not needs_character(context)


def _actions(_operator: Any, _context: Any) -> list[tuple[str, str, str]]:
    _offered[:] = [(each.name, each.name, "") for each in bpy.data.actions if not each.name.startswith(".")]
    return _offered


class DEADWEIGHT_OT_add_own_action(BaseOperator):
    """Use an action of this file as a clip, whichever armature it was made for"""

    bl_idname = "deadweight.add_own_action"
    bl_label = "Add Action"
    bl_options = {"UNDO"}
    bl_property = "action"

    action: props.EnumProperty(name="Action", description="The action to read", items=_actions)

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_character(context) or ("" if bpy.data.actions else "This file has no actions")

    def invoke(self, context: Any, event: Any) -> Status:
        context.window_manager.invoke_search_popup(self)
        return {"CANCELLED"}

    def run(self, context: Context) -> str:
        return add_clips(active_owner(context), action_clip(context.scene, bpy.data.actions[self.action]))
