"""Operators that last longer than one event: long work, and drags."""

import time
from contextlib import ExitStack
from typing import Any

import bpy
from bpy.types import Event
from bpy_extras import view3d_utils
from mathutils import Vector

from ..addon.blender import undo
from ..addon.blender.artist_data import keeping_orphans
from ..addon.blender.progress import run_through
from ..addon.editing.steps import Steps
from ..addon.playback.handlers import catch_up_soon
from ..addon.playback.session import invalidate, working
from ..addon.views.viewport import redraw
from ..core.errors import InputError
from .command import BaseOperator, Context, Status

TICK = 0.01  # s
BUSY = 0.1  # s of steps before Blender may redraw
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD_", "MOUSEROTATE", "MOUSESMARTZOOM")
_MODIFIERS = ("_SHIFT", "_CTRL", "_ALT")


def is_navigation(event: Event) -> bool:
    """Whether this can only move the view."""
    is_emulated = event.type == "LEFTMOUSE" and event.alt
    return is_emulated or event.type.startswith(_NAVIGATION) or event.type.endswith(_MODIFIERS)


class LongCommand(BaseOperator):
    """An operator that shows its progress and stops on Esc. Meanwhile only the view can be moved."""

    on_escape = "Press Esc to stop"
    after_escape = "Stopped. Nothing was changed"
    _ending: ExitStack | None = None

    def steps(self, context: Context) -> Steps:
        raise NotImplementedError

    def caption(self, share: float) -> str:
        return f"{self.bl_label}  {share:.0%}"

    @property
    def is_stoppable(self) -> bool:
        return self.options.is_invoke and not bpy.app.background

    def run(self, context: Context) -> str | None:
        return run_through(self.steps(context))

    def invoke(self, context: Any, event: Any) -> Status:
        return self.begin(context)

    def begin(self, context: Context) -> Status:
        if bpy.app.background or context.window is None:
            return BaseOperator.execute(self, context)
        manager, workspace = context.window_manager, context.workspace
        self._ending = ending = ExitStack()
        ending.callback(workspace.status_text_set, None)
        ending.callback(manager.event_timer_remove, manager.event_timer_add(TICK, window=context.window))
        manager.progress_begin(0, 1)
        ending.callback(manager.progress_end)
        ending.enter_context(undo.guarded())
        ending.enter_context(keeping_orphans())
        ending.enter_context(working(context.scene))
        self._steps = self.steps(context)
        ending.callback(self._steps.close)
        self._show(context, 0)
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Status:
        if event.type == "ESC":
            self.cancel(context)
            catch_up_soon(context.scene)
            self.report({"WARNING"}, self.after_escape)
            redraw()
            return {"CANCELLED"}
        if event.type != "TIMER":
            # With Ctrl, the wheel would change the field under the mouse.
            return {"PASS_THROUGH" if is_navigation(event) and not event.ctrl else "RUNNING_MODAL"}
        try:
            self._advance(context)
        except StopIteration as end:
            self.cancel(context)
            return self.finish(context, end.value)
        except (InputError, OSError) as error:
            self.cancel(context)
            return self.refuse(error)
        except BaseException:
            self.cancel(context)
            raise
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        """Blender also calls this when a file browser is cancelled, before the work has begun."""
        if self._ending:
            self._ending.close()
            invalidate()  # The handlers were paused, so they missed these changes.

    def _advance(self, context: Context) -> None:
        deadline, share = time.monotonic() + BUSY, next(self._steps)
        while share < 1 and time.monotonic() < deadline:
            share = next(self._steps)
        self._show(context, share)

    def _show(self, context: Context, share: float) -> None:
        def draw(header: Any, _context: Context) -> None:
            row = header.layout.row()
            row.ui_units_x = 12
            row.progress(text=caption, factor=share)
            header.layout.label(text=hint)

        caption, hint = self.caption(share), self.on_escape
        context.workspace.status_text_set(draw)
        context.window_manager.progress_update(share)


class BrowsingCommand(LongCommand):
    """Long work that begins as the file browser closes."""

    def execute(self, context: Any) -> Status:
        return self.begin(context) if self.options.is_invoke else super().execute(context)


class DragCommand(BaseOperator):
    """An operator that follows the mouse until the button is released. Esc or a right click cancels it."""

    bl_options = {"REGISTER", "UNDO", "INTERNAL", "BLOCKING"}

    def grab(self, context: Context, event: Event) -> bool:
        """Record what is being dragged, or return False to pass the click on."""
        raise NotImplementedError

    def follow(self, context: Context, event: Event) -> None:
        raise NotImplementedError

    def put_back(self, context: Context) -> None:
        raise NotImplementedError

    def drop(self, context: Context) -> None:
        """Finish the drag, doing any work that is too slow for every mouse move."""

    def invoke(self, context: Any, event: Any) -> Status:
        try:
            if not self.grab(context, event):
                return {"PASS_THROUGH"}
        except InputError as error:
            return self.refuse(error)
        self._ending = ExitStack()
        self._ending.callback(invalidate)
        self._ending.callback(context.area.header_text_set, None)
        # No fall is simulated again until the drag is over.
        self._ending.enter_context(working(context.scene))
        context.window_manager.modal_handler_add(self)
        redraw()
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Status:
        if event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS":
            self.cancel(context)
            catch_up_soon(context.scene)
            redraw()
            return {"CANCELLED"}
        if (event.type, event.value) in (("LEFTMOUSE", "RELEASE"), ("RET", "PRESS")):
            with self._ending:
                self.drop(context)
            return self.finish(context)
        if event.type == "MOUSEMOVE":
            try:
                self.follow(context, event)
            except BaseException:
                self.cancel(context)
                raise
            redraw()
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        with self._ending:
            self.put_back(context)


def _under_mouse(context: Context, event: Event) -> tuple[Any, Any, Any]:
    return context.region, context.region_data, (event.mouse_region_x, event.mouse_region_y)


def mouse_ray(context: Context, event: Event) -> tuple[Vector, Vector]:
    view = _under_mouse(context, event)
    return view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)


def mouse_point(context: Context, event: Event, as_deep_as: Vector) -> Vector:
    return view3d_utils.region_2d_to_location_3d(*_under_mouse(context, event), as_deep_as)
