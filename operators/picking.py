"""The base of operators that wait for clicks in the 3D Viewport."""

from typing import Any

from bpy.types import Event
from bpy_extras import view3d_utils
from mathutils import Vector

from ..addon.views.viewport import redraw
from ..core.errors import InputError
from .command import BaseOperator, Context, Status
from .modal import is_navigation


class PickCommand(BaseOperator):
    """Gathers its arguments from clicks, and then runs. The view can be moved meanwhile, and Esc cancels."""

    def prompt(self) -> str:
        """Say what to click next."""
        raise NotImplementedError

    def pick(self, context: Context, event: Event, origin: Vector, direction: Vector) -> bool:
        """Take the ray of one click, and return whether it was the last. Raise `InputError` for a miss."""
        raise NotImplementedError

    def invoke(self, context: Any, event: Any) -> Status:
        if context.area is None or context.area.type != "VIEW_3D":
            return self.refuse(InputError("Use this in the 3D Viewport."))
        self._is_pressed = False
        self._show_prompt(context)
        context.window.cursor_modal_set("EYEDROPPER")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Status:
        if is_navigation(event):
            return {"PASS_THROUGH"}
        if event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        if event.type != "LEFTMOUSE":
            return {"RUNNING_MODAL"}
        # Act on the release, so that no part of the click reaches the active tool afterwards.
        was_pressed, self._is_pressed = self._is_pressed, event.value != "RELEASE"
        if self._is_pressed or not was_pressed:
            return {"RUNNING_MODAL"}
        ray = _ray_under_mouse(context, event)
        try:
            if ray and not self.pick(context, event, *ray):
                self._show_prompt(context)
                return {"RUNNING_MODAL"}
        except InputError as error:
            self.report({"WARNING"}, str(error))
            return {"RUNNING_MODAL"}
        except BaseException:
            self.cancel(context)
            raise
        self.cancel(context)
        return self.execute(context) if ray else {"CANCELLED"}

    def cancel(self, context: Any) -> None:
        if context.area:
            context.area.header_text_set(None)
        context.window.cursor_modal_restore()
        redraw()

    def _show_prompt(self, context: Context) -> None:
        context.area.header_text_set(f"{self.prompt()}. Esc cancels")


def _ray_under_mouse(context: Context, event: Event) -> tuple[Vector, Vector] | None:
    """Return None outside the 3D views. The context's own region is the sidebar that holds the button."""
    under = [
        region
        for area in context.screen.areas
        if area.type == "VIEW_3D"
        for region in area.regions
        if region.type in ("WINDOW", "UI")
        and 0 <= event.mouse_x - region.x < region.width
        and 0 <= event.mouse_y - region.y < region.height
    ]
    if [region.type for region in under] != ["WINDOW"]:
        return None
    region = under[0]
    view: Any = region, region.data, (event.mouse_x - region.x, event.mouse_y - region.y)
    return view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)
