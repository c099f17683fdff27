"""Keying beats, and selecting, moving and deleting them in the Timeline and the Dope Sheet."""

from typing import Any

import bpy
from bpy.types import Context, Event

from ..addon.blender.clock import current_frame
from ..addon.editing import beats
from ..addon.playback import keep_current
from ..addon.views import timeline
from ..addon.views.beats import BEATS, shown_timed_fall
from ..core.errors import InputError
from .command import (
    BaseOperator,
    Status,
    active_armature,
    active_scene,
    counted,
    needs_object_undo,
    needs_ragdoll,
    props,
)
from .modal import DragCommand
from .pins import DELETE_KEYS, KEYMAPS


class _BeatCommand(BaseOperator):
    """It acts on the active character's fall that is on at the current frame, or else on its next."""

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_ragdoll(context)

    def execute(self, context: Any) -> Status:
        if not self.options.is_invoke:
            keep_current(context.scene)
        return super().execute(context)


def _beat() -> Any:
    items = [(name, name.title(), "") for name in BEATS]
    return props.EnumProperty(
        name="Beat", description="The moment of the fall", items=items, default="ground"
    )


class DEADWEIGHT_OT_key_beat(_BeatCommand):
    """Make this beat happen on the current frame"""

    bl_idname = "deadweight.key_beat"
    bl_label = "Key Beat"

    beat: _beat()
    frame: props.IntProperty(
        name="Frame", description="When not set, the current frame", options={"SKIP_SAVE"}
    )

    def run(self, context: Context) -> None:
        scene = active_scene(context)
        if not self.properties.is_property_set("frame"):
            self.frame = current_frame(scene)
        beats.key_beat(scene, active_armature(context), self.beat, self.frame)


class DEADWEIGHT_OT_clear_beat(_BeatCommand):
    """Leave the timing of this beat to the performance"""

    bl_idname = "deadweight.clear_beat"
    bl_label = "Clear Beat"

    beat: _beat()

    def run(self, context: Context) -> None:
        fall = shown_timed_fall(active_scene(context), active_armature(context))
        if fall is None or self.beat not in fall.beats or fall.beats[self.beat].event is None:
            raise InputError(f"The {self.beat} beat of this fall is not keyed.")
        beats.delete_beats(active_scene(context), [fall.beats[self.beat]])


class DEADWEIGHT_OT_accept_beats(_BeatCommand):
    """Move each beat that cannot be met to the nearest frame that can"""

    bl_idname = "deadweight.accept_beats"
    bl_label = "Accept Beats"

    def run(self, context: Context) -> None:
        beats.accept_beats(active_scene(context), active_armature(context))


class DEADWEIGHT_OT_drag_beats(DragCommand):
    """Select a beat, and move the selected beats with the mouse"""

    bl_idname = "deadweight.drag_beats"
    bl_label = "Move Beats"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_object_undo(context) if timeline.shows_beats(context) else "Drag a beat in the Timeline"

    def run(self, context: Context) -> None:
        raise InputError("This works only with the mouse. Use Key Beat in a script.")

    def grab(self, context: Context, event: Event) -> bool:
        x, y = event.mouse_region_x, event.mouse_region_y
        self._start, chosen = timeline.frame_at(context, x), timeline.selected_beats(context)
        if event.type != "LEFTMOUSE":
            return bool(chosen) and not timeline.has_selected_keys_since()
        beat = timeline.beat_at(context, x, y)
        if beat is None or timeline.is_on_playhead(context, x, y):
            timeline.select_beats(set())
            return False
        bpy.ops.action.select_all(action="DESELECT")
        timeline.select_beats(chosen ^ {beat} if event.shift else chosen if beat in chosen else {beat})
        self._clicked = None if event.shift else beat
        return True

    def follow(self, context: Context, event: Event) -> None:
        step = timeline.clicked.step = round(timeline.frame_at(context, event.mouse_region_x) - self._start)
        moved = sorted(timeline.selected_beats(context), key=lambda each: each.frame)
        context.area.header_text_set(", ".join(f"{each.name.title()}: {each.frame + step}" for each in moved))

    def put_back(self, context: Context) -> None:
        timeline.clicked.step = 0

    def drop(self, context: Context) -> None:
        step = timeline.clicked.step
        self.put_back(context)
        if step:
            beats.move_beats(active_scene(context), timeline.selected_beats(context), step)
        elif only := getattr(self, "_clicked", None):
            timeline.select_beats({only})


class DEADWEIGHT_OT_delete_beats(BaseOperator):
    """Delete the beats that are selected in the Timeline or the Dope Sheet"""

    bl_idname = "deadweight.delete_beats"
    bl_label = "Delete Beats"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_object_undo(context) if timeline.selected_beats(context) else "Click a beat first"

    def invoke(self, context: Any, event: Any) -> Status:
        if timeline.has_selected_keys_since():
            timeline.select_beats(set())
            return {"PASS_THROUGH"}
        return self.execute(context)

    def run(self, context: Context) -> str:
        keyed = [each for each in timeline.selected_beats(context) if each.event is not None]
        beats.delete_beats(active_scene(context), keyed)
        timeline.select_beats(set())
        return f"Deleted {counted(len(keyed), 'beat')}" if keyed else "A hollow beat has no key to delete"


CLASSES = (
    DEADWEIGHT_OT_key_beat,
    DEADWEIGHT_OT_clear_beat,
    DEADWEIGHT_OT_accept_beats,
    DEADWEIGHT_OT_drag_beats,
    DEADWEIGHT_OT_delete_beats,
)
_BOUND: list[Any] = [
    ("deadweight.drag_beats", "LEFTMOUSE", {}),
    ("deadweight.drag_beats", "LEFTMOUSE", {"shift": True}),
    ("deadweight.drag_beats", "G", {}),
    *(("deadweight.delete_beats", key, {}) for key in DELETE_KEYS),
]
KEYS: list[Any] = [(*keymap, *bound) for keymap in KEYMAPS.items() for bound in _BOUND]
