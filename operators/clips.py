"""Operators that write clips, clip sets, variations and ragdolls into a folder."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ..addon import api, data
from ..addon.bake import is_baked
from ..addon.batch import launch
from ..addon.batch.order import Order, Progress
from ..addon.batch.running import Batch
from ..addon.editing.steps import Steps
from ..addon.playback.handlers import catch_up_soon
from ..addon.views import made_clips, selection
from ..addon.views.viewport import redraw, view_settings
from ..core.errors import InputError, counted
from .command import BaseOperator, Context, Status, needs_any_owner, props
from .modal import BrowsingCommand, is_navigation

PATIENCE = 0.05  # s


class FolderCommand(BaseOperator):
    """An operator that writes into a folder. It does not change the open file, so it adds no undo step."""

    bl_options = {"REGISTER"}
    obstacle = staticmethod(needs_any_owner)

    def invoke(self, context: Any, event: Any) -> Status:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def folder(self: Any) -> Path:
        if not self.directory:
            raise InputError("No folder is given. Choose one to write to.")
        return Path(bpy.path.abspath(self.directory))

    def wrote(self, count: int, noun: str, warnings: Iterable[str]) -> str:
        for warning in warnings:
            self.report({"WARNING"}, warning)
        return f"Wrote {counted(count, noun)} to {self.folder()}"


class _FolderOptions:
    """Blender finds inherited properties only in a class that is no operator."""

    directory: props.StringProperty(name="Folder", description="The folder to write to", subtype="DIR_PATH")
    force: props.BoolProperty(
        name="Replace Edited Files",
        description="Also replace files that were edited, or that Deadweight did not write",
        options={"SKIP_SAVE"},
    )


class _BatchOptions(_FolderOptions):
    jobs: props.IntProperty(
        name="Workers",
        description="How many processes simulate at once. 0 uses one per core, up to 8",
        min=0,
        max=launch.MOST_JOBS,
    )
    sheet: props.BoolProperty(name="Contact Sheet", description="Draw every clip in sheet.png", default=True)
    movie: props.BoolProperty(name="Movie", description="Film every clip in clips.mp4, which takes longer")


class DEADWEIGHT_OT_export_clips(_FolderOptions, FolderCommand):
    """Write each fall or reaction, as it plays now, to a glTF or FBX file"""

    bl_idname = "deadweight.export_clips"
    bl_label = "Export Clips"

    def run(self, context: Context) -> str:
        result = api.export(context.scene, self.folder(), force=self.force)
        return self.wrote(len(result.files), "file", result.report["warnings"])


class DEADWEIGHT_OT_export_ragdolls(_FolderOptions, FolderCommand):
    """Write each character's shapes, masses, joints and hitboxes as JSON and as a Godot scene"""

    bl_idname = "deadweight.export_ragdolls"
    bl_label = "Export Ragdolls"

    def run(self, context: Context) -> str:
        result = api.export_ragdolls(context.scene, self.folder(), force=self.force)
        return self.wrote(len(result.files), "file", result.report["warnings"])


class _BatchCommand(FolderCommand, BrowsingCommand):
    on_escape = "Press Esc to stop. Finished clips are kept"
    after_escape = "Stopped. Run it again on the same folder to resume"
    _progress: Progress | None = None

    @classmethod
    def obstacle(cls, context: Context) -> str:
        is_live = not any(map(is_baked, context.scene.objects))
        return needs_any_owner(context) if is_live else "Press Back to Live first"

    def make_clips(
        self: Any, scene: Scene, make_order: Callable[..., Order], most: int | None = None
    ) -> Steps:
        folder = self.folder()
        with closing(launch.open_pool(self.jobs or None, None, most)) as pool:
            batch = Batch(make_order(scene, sheet=self.sheet, movie=self.movie), folder, force=self.force)
            with closing(batch.steps(pool, PATIENCE)) as steps:
                for progress in steps:
                    self._progress = progress
                    yield progress.done / progress.total
        clips = batch.manifest["clips"]
        made_clips.remember(data.owners(scene)[batch.manifest["character"]].session_uid, batch)
        flagged = sum(bool(clip["flags"]) for clip in clips)
        return f"{self.wrote(len(clips), 'clip', batch.manifest['warnings'])}, {flagged} flagged"

    def caption(self, share: float) -> str:
        return str(self._progress or "Starting")


class DEADWEIGHT_OT_batch(_BatchOptions, _BatchCommand):
    """Write variations of the first fall as clips, with a manifest and a contact sheet"""

    bl_idname = "deadweight.batch"
    bl_label = "Make Variations"

    def steps(self, context: Context) -> Steps:
        scene = context.scene
        return self.make_clips(scene, launch.order, data.scene_data(scene).vary.count)


class DEADWEIGHT_OT_clip_set(_BatchOptions, _BatchCommand):
    """Write the character's deaths, hit reactions, staggers, knockdowns and get-ups as clips for a game"""

    bl_idname = "deadweight.clip_set"
    bl_label = "Make Clip Set"

    def steps(self, context: Context) -> Steps:
        scene, selected = context.scene, selection.character(context)
        target = data.scene_data(scene).clip_set.target or (data.name_of(scene, selected) if selected else "")
        return self.make_clips(scene, partial(launch.set_order, clip_set={"target": target}))


class DEADWEIGHT_OT_play_clip(BaseOperator):
    """Play this clip on the character, over and over. It is only shown, and the shot stays as it is"""

    bl_idname = "deadweight.play_clip"
    bl_label = "Play Clip"
    bl_options = {"INTERNAL"}

    index: props.IntProperty(name="Clip", description="Its place among those that were made last", min=0)

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_any_owner(context) if made_clips.made_clips(context.scene) else "Make clips first"

    def run(self, context: Context) -> None:
        raise InputError("This works only in a window. In a script, import the clip's file.")

    def invoke(self, context: Any, event: Any) -> Status:
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._ending = ExitStack()
        if not self._play(context, self.index):
            return {"CANCELLED"}
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _play(self, context: Any, index: int) -> bool:
        self._ending.close()
        clips, manager = made_clips.made_clips(context.scene), context.window_manager
        clip = clips[index % len(clips)]
        try:
            self._show = self._ending.enter_context(made_clips.playing(context.scene, clip))
        except InputError as error:
            self.refuse(error)
            return False
        view_settings(context).clip_index, self._began = index % len(clips), time.monotonic()
        timer = manager.event_timer_add(1 / min(clip.fps, 60), window=context.window)
        self._ending.callback(manager.event_timer_remove, timer)
        self._ending.callback(redraw)
        self._ending.callback(context.workspace.status_text_set, None)
        flags = f" (flagged: {', '.join(clip.flags)})" * bool(clip.flags)
        context.workspace.status_text_set(f"{clip.label}{flags}.   Up and Down: other clips.   Esc: stop")
        redraw()
        return True

    def modal(self, context: Any, event: Any) -> Status:
        """Any key or click but those that move the view ends it first, so its pose is never saved."""
        if event.type == "TIMER":
            self._show(time.monotonic() - self._began)
        if event.value != "PRESS" or is_navigation(event):
            return {"PASS_THROUGH"}
        if step := {"UP_ARROW": -1, "DOWN_ARROW": 1}.get(event.type):
            is_playing = self._play(context, view_settings(context).clip_index + step)
            return {"RUNNING_MODAL" if is_playing else "CANCELLED"}
        self.cancel(context)
        catch_up_soon(context.scene)
        return {"CANCELLED"} if event.type == "ESC" else {"CANCELLED", "PASS_THROUGH"}

    def cancel(self, context: Any) -> None:
        self._ending.close()
