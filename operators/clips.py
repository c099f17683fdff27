"""Operators that export clips and make clip sets and batches of variations."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context, Scene

from ..addon import data
from ..addon.bake import is_baked
from ..addon.batch import launch
from ..addon.batch.order import Order, Progress
from ..addon.batch.running import Batch
from ..addon.editing.steps import Steps
from ..addon.export.clips import export_clips
from ..addon.io.outputs import CLIP_FILES, leftover_warnings
from ..addon.views import selection
from ..core.errors import InputError
from .command import BaseOperator, Status, active_scene, counted, needs_any_owner, props
from .modal import LongCommand

PATIENCE = 0.05  # s


class IntoFolder:
    """A mixin that asks for a folder. These operators do not change the file, so they add no undo step."""

    directory: props.StringProperty(name="Folder", description="The folder to write to", subtype="DIR_PATH")
    force: props.BoolProperty(
        name="Replace Edited Files",
        description="Also replace files that were edited, or that Deadweight did not write",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Any, event: Any) -> Status:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def folder(self) -> Path:
        if not self.directory:
            raise InputError("No folder is given. Choose one to write to.")
        return Path(bpy.path.abspath(self.directory))


class DEADWEIGHT_OT_export_clips(IntoFolder, BaseOperator):
    """Write each fall or reaction, as it plays now, to a glTF or FBX file"""

    bl_idname = "deadweight.export_clips"
    bl_label = "Export Clips"
    bl_options = {"REGISTER"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_any_owner(context)

    def run(self, context: Context) -> str:
        scene, folder = active_scene(context), self.folder()
        settings = data.read_scene(scene).export
        warnings: list[str] = []
        try:
            files = export_clips(scene, None, folder, settings, force=self.force, warnings=warnings)
        except OSError as error:
            raise InputError(str(error)) from None
        for warning in (*warnings, *leftover_warnings(folder, [path.name for path in files], CLIP_FILES)):
            self.report({"WARNING"}, warning)
        return f"Wrote {counted(len(files), 'file')} to {folder}"


class _Workers(IntoFolder):
    """A mixin with the options of the operators that make clips in worker processes."""

    jobs: props.IntProperty(
        name="Workers",
        description="How many processes simulate at once. 0 uses one per core, up to 8",
        min=0,
        max=launch.MOST_JOBS,
    )
    sheet: props.BoolProperty(name="Contact Sheet", description="Draw every clip in sheet.png", default=True)
    movie: props.BoolProperty(name="Movie", description="Film every clip in clips.mp4, which takes longer")


class _BatchCommand(LongCommand):
    on_escape = "Press Esc to stop. Finished clips are kept"

    def order(self, context: Context) -> Callable[..., Order]:
        """Return what prepares the clips. It is called later, when this context is no longer valid."""
        raise NotImplementedError

    def most_clips(self, scene: Scene) -> int | None:
        return None

    def execute(self, context: Any) -> Status:
        self._progress: Progress | None = None
        return self.begin(context) if self.options.is_invoke else BaseOperator.execute(self, context)

    def steps(self, context: Context) -> Steps:
        return self._work(active_scene(context), self.order(context))

    def _work(self: Any, scene: Scene, make_order: Callable[..., Order]) -> Steps:
        folder = self.folder()
        try:
            with closing(launch.open_pool(self.jobs or None, None, self.most_clips(scene))) as pool:
                batch = Batch(make_order(sheet=self.sheet, movie=self.movie), folder, force=self.force)
                with closing(batch.steps(pool, PATIENCE)) as steps:
                    for progress in steps:
                        self._progress = progress
                        yield progress.done / progress.total
        except OSError as error:
            raise InputError(str(error)) from None
        for warning in batch.manifest["warnings"]:
            self.report({"WARNING"}, warning)
        clips = batch.manifest["clips"]
        return (
            f"Wrote {counted(len(clips), 'clip')} to {folder}, {sum(bool(c['flags']) for c in clips)} flagged"
        )

    def caption(self, share: float) -> str:
        return str(self._progress or "Starting")


def _needs_live(context: Context) -> str:
    return "Press Back to Live first" if any(map(is_baked, context.scene.objects)) else ""


class DEADWEIGHT_OT_batch(_Workers, _BatchCommand):
    """Write variations of the first fall as clips, with a manifest and a contact sheet"""

    bl_idname = "deadweight.batch"
    bl_label = "Make Variations"
    bl_options = {"REGISTER"}
    after_escape = "Stopped. Press Make Variations again to resume"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return _needs_live(context) or needs_any_owner(context)

    def order(self, context: Context) -> Callable[..., Order]:
        return partial(launch.order, active_scene(context))

    def most_clips(self, scene: Scene) -> int | None:
        return int(data.scene_data(scene).vary.count)


class DEADWEIGHT_OT_clip_set(_Workers, _BatchCommand):
    """Write the character's deaths, hit reactions, staggers, knockdowns and get-ups as clips for a game"""

    bl_idname = "deadweight.clip_set"
    bl_label = "Make Clip Set"
    bl_options = {"REGISTER"}
    after_escape = "Stopped. Press Make Clip Set again to resume"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return _needs_live(context) or needs_any_owner(context)

    def order(self, context: Context) -> Callable[..., Order]:
        scene, selected = active_scene(context), selection.character(context)
        names = {item: name for name, item in data.owners(scene).items()}
        target = data.scene_data(scene).clip_set.target or (names.get(selected, "") if selected else "")
        return partial(launch.set_order, scene, {"target": target})


CLASSES = (DEADWEIGHT_OT_export_clips, DEADWEIGHT_OT_batch, DEADWEIGHT_OT_clip_set)
