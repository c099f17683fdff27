"""Selecting, moving, scaling and deleting beats in the Timeline and the Dope Sheet.

Where keys are concerned too, Blender's own operator runs. Ours is added after it, so it sees each event
first, passes it on, and does the same to the beats.
"""

from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Event

from ..addon.blender.clock import current_frame
from ..addon.editing import beats
from ..addon.views import timeline
from ..addon.views.beats import Beat
from ..addon.views.viewport import redraw
from ..core.errors import InputError, counted
from ..core.math.vectors import Array
from .command import BaseOperator, Context, Status, bound_to, needs_object_undo
from .modal import DragCommand
from .pins import DELETE_KEYS, KEYMAPS

CONFIRMING = ("LEFTMOUSE", "RET", "NUMPAD_ENTER", "SPACE")  # end Blender's transform
NUMERALS = set("0123456789.-")
_blender: Any = bpy.ops


def _needs_rows(context: Context) -> str:
    has_rows = any(row.beats for row in timeline.beat_rows(context))
    return needs_object_undo(context) if has_rows else "Point at the beats in the Timeline"


def _mouse(event: Event) -> tuple[int, int]:
    return event.mouse_region_x, event.mouse_region_y


def _is_running(context: Context, name: str) -> bool:
    return any(each and each.bl_idname == name for each in context.window.modal_operators)


class DEADWEIGHT_OT_select_beats(BaseOperator):
    """Select beats along with keys: all, none, or those in a box"""

    bl_idname = "deadweight.select_beats"
    bl_label = "Select Beats"
    bl_options = {"INTERNAL"}
    _corner: tuple[int, int] | None = None
    _mode = "ADD"

    obstacle = staticmethod(_needs_rows)

    def run(self, context: Context) -> None:
        raise InputError("This works only with the mouse. Use Key Beat in a script.")

    def invoke(self, context: Any, event: Any) -> Status:
        bound = {each.idname: each.properties for each in bound_to(context, event, "Dopesheet")}
        if (every := bound.get("action.select_all")) is not None:
            self._select_all(context, every.action)
        elif (box := bound.get("action.select_box")) is not None:
            options = {name: getattr(box, name) for name in box.keys()}  # noqa: SIM118
            if "RUNNING_MODAL" in _blender.action.select_box("INVOKE_DEFAULT", True, **options):
                if "MOUSE" in event.type:  # After a key, the box begins with the next press of a button.
                    x, y = event.mouse_prev_press_x, event.mouse_prev_press_y
                    self._corner, self._mode = (x - context.region.x, y - context.region.y), box.mode
                context.window_manager.modal_handler_add(self)
                return {"RUNNING_MODAL"}
        return {"PASS_THROUGH"}

    def _select_all(self, context: Context, action: str) -> None:
        every, chosen = {b for row in timeline.beat_rows(context) for b in row.beats}, timeline.clicked.beats
        if action == "SELECT":  # Otherwise keys that were selected already would go unnoticed.
            bpy.ops.action.select_all(action="DESELECT")
        timeline.select_beats({"SELECT": every, "DESELECT": set()}.get(action, every - chosen))
        redraw()

    def modal(self, context: Any, event: Any) -> Status:
        if not _is_running(context, "ACTION_OT_select_box"):
            return {"CANCELLED", "PASS_THROUGH"}
        if self._corner is None and event.value == "PRESS" and event.type in ("LEFTMOUSE", "MIDDLEMOUSE"):
            self._corner = _mouse(event)
            self._mode = "SUB" if event.shift or event.type == "MIDDLEMOUSE" else "ADD"
        elif self._corner and event.value == "RELEASE" and event.type.endswith("MOUSE"):
            inside, chosen = timeline.beats_in(context, self._corner, _mouse(event)), timeline.clicked.beats
            timeline.select_beats({"ADD": chosen | inside, "SUB": chosen - inside}.get(self._mode, inside))
            redraw()
            return {"FINISHED", "PASS_THROUGH"}
        return {"PASS_THROUGH"}


class DEADWEIGHT_OT_drag_beats(DragCommand):
    """Select a beat, and move the selected beats with the mouse or scale them about the playhead"""

    bl_idname = "deadweight.drag_beats"
    bl_label = "Move Beats"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}
    _clicked: Beat | None = None
    _keys: Array | None = None  # where the selected keys were, while Blender moves them

    obstacle = staticmethod(_needs_rows)

    def run(self, context: Context) -> None:
        raise InputError("This works only with the mouse. Use Key Beat in a script.")

    def invoke(self, context: Any, event: Any) -> Status:
        self._scales, self._pivot = event.type == "S", current_frame(context.scene)
        self._start, self._typed = timeline.frame_at(context, event.mouse_region_x), ""
        if event.type != "LEFTMOUSE" and timeline.selected_beats(context):
            keys, transform = timeline.selected_keys(), _blender.transform.transform
            mode = "TIME_SCALE" if self._scales else "TIME_TRANSLATE"
            if len(keys) and "RUNNING_MODAL" in transform("INVOKE_DEFAULT", True, mode=mode):
                self._keys = keys
                context.window_manager.modal_handler_add(self)
                return {"RUNNING_MODAL"}
        return super().invoke(context, event)

    def grab(self, context: Context, event: Event) -> bool:
        chosen = timeline.selected_beats(context)
        if event.type != "LEFTMOUSE":
            return bool(chosen)
        beat = timeline.beat_at(context, *_mouse(event))
        if timeline.is_on_ruler(context, event.mouse_region_y) and beat is None:
            return False  # Scrubbing keeps the selection, since the playhead is the centre of scaling.
        if beat is None or timeline.is_on_playhead(context, *_mouse(event)):
            timeline.select_beats(chosen if event.shift else set())
            return False
        bpy.ops.action.select_all(action="DESELECT")
        timeline.select_beats(chosen ^ {beat} if event.shift else chosen if beat in chosen else {beat})
        self._clicked = None if event.shift else beat
        return True

    def modal(self, context: Any, event: Any) -> Status:
        if self._keys is not None:
            return self._follow_keys(context, event)
        if event.value == "PRESS" and (event.ascii in NUMERALS or event.type == "BACK_SPACE"):
            self._typed = self._typed + event.ascii if event.ascii in NUMERALS else self._typed[:-1]
            self.follow(context, event)
            redraw()
        return super().modal(context, event)

    def follow(self, context: Context, event: Event) -> None:
        now = timeline.frame_at(context, event.mouse_region_x)
        amount = self._amount(self._start, now)
        with suppress(ValueError):
            amount = float(self._typed)
        self._move(context, amount)
        moved = sorted(timeline.selected_beats(context), key=lambda each: each.frame)
        context.area.header_text_set(
            ", ".join(f"{each.name.title()}: {timeline.clicked.moved[each]}" for each in moved)
        )

    def _amount(self, before: float, now: float) -> float:
        """The factor or the step that takes one frame to the other."""
        if self._scales:
            return (now - self._pivot) / (before - self._pivot) if before != self._pivot else 1.0
        return now - before

    def _move(self, context: Context, amount: float) -> None:
        wanted = {
            each: self._pivot + round((each.frame - self._pivot) * max(amount, 0))
            if self._scales
            else each.frame + round(amount)
            for each in timeline.selected_beats(context)
        }
        timeline.clicked.moved = beats.with_room(context.scene, wanted)

    def _follow_keys(self, context: Context, event: Event) -> Status:
        """The keys tell what snapping or a typed number has done. Blender's undo step takes in the beats."""
        assert self._keys is not None
        now, is_press = timeline.selected_keys(), event.value == "PRESS"
        if (is_press and event.type in ("ESC", "RIGHTMOUSE")) or not _is_running(
            context, "TRANSFORM_OT_transform"
        ):
            self.put_back(context)
            return {"CANCELLED", "PASS_THROUGH"}
        farthest = np.abs(now - self._keys).argmax()
        self._move(context, self._amount(self._keys[farthest], now[farthest]))
        if is_press and event.type in CONFIRMING:
            self.drop(context)
            return {"CANCELLED", "PASS_THROUGH"}
        return {"PASS_THROUGH"}

    def put_back(self, context: Context) -> None:
        timeline.clicked.moved = {}

    def cancel(self, context: Any) -> None:
        (super().cancel if self._keys is None else self.put_back)(context)

    def drop(self, context: Context) -> None:
        moved, chosen = timeline.clicked.moved, timeline.selected_beats(context)
        self.put_back(context)
        if any(moved.get(each, each.frame) != each.frame for each in chosen):
            wanted = {each: moved[each] for each in chosen}
            beats.move_beats(context.scene, wanted, with_keys=self._keys is not None)
        elif self._clicked:
            timeline.select_beats({self._clicked})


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
            redraw()
            return {"PASS_THROUGH"}
        return self.execute(context)

    def run(self, context: Context) -> str:
        keyed = [each for each in timeline.selected_beats(context) if each.event is not None]
        beats.delete_beats(context.scene, keyed)
        timeline.select_beats(set())
        return f"Deleted {counted(len(keyed), 'beat')}" if keyed else "A hollow beat has no key to delete"


_BOUND: list[Any] = [
    *(("deadweight.drag_beats", key, {}) for key in ("LEFTMOUSE", "G", "S")),
    ("deadweight.drag_beats", "LEFTMOUSE", {"shift": True}),
    *(("deadweight.delete_beats", key, {}) for key in DELETE_KEYS),
]
KEYS: list[Any] = [(*keymap, *bound) for keymap in KEYMAPS.items() for bound in _BOUND] + [
    ("Dopesheet", KEYMAPS["Dopesheet"], "deadweight.select_beats", key, {"any": True, "value": value})
    for value, keys in (("PRESS", "ABI"), ("CLICK_DRAG", ("LEFTMOUSE", "RIGHTMOUSE")))
    for key in keys
]
