"""Making and keeping takes, and locking a fall."""

import time
from typing import Any

import bpy
import numpy as np

from ..addon import takes
from ..addon.blender.clock import current_frame, frame_rate
from ..addon.editing.steps import Steps
from ..addon.takes.trying import MOST_TAKES, USUAL_COUNT
from ..addon.views import ghosts
from ..addon.views.viewport import redraw
from ..core.errors import counted
from .command import BaseOperator, Context, Status, active_armature, needs_live_ragdoll, props
from .modal import LongCommand, is_navigation

PAUSE = 0.7  # s for which a take lies still before it plays again
HINT = "Point at a ghost to play it, and click to keep it.   Space: other takes.   Esc: keep none"


class DEADWEIGHT_OT_make_takes(LongCommand):
    """Show several variations of this fall as ghosts. Click one to keep it, or press Esc to keep none"""

    bl_idname = "deadweight.make_takes"
    bl_label = "Make Takes"
    bl_options = {"REGISTER"}  # Only keeping a take changes the file.

    count: props.IntProperty(
        name="Count", description="How many takes to show", default=USUAL_COUNT, min=1, max=MOST_TAKES
    )
    after: props.IntProperty(
        name="After",
        description="The number that the new takes follow. At 0 they follow the take that plays",
        min=0,
        options={"SKIP_SAVE", "HIDDEN"},
    )

    obstacle = staticmethod(needs_live_ragdoll)

    def steps(self, context: Context) -> Steps:
        scene = context.scene
        plan, fall = takes.find_fall(scene, active_armature(context), None)
        self._made = yield from takes.trying_takes(
            scene, plan, fall, self.count, self.after or None, pauses=self.is_stoppable
        )
        numbers = ", ".join(str(take.number) for take in self._made)
        return f"Made {counted(len(self._made), 'take')}: {numbers}"

    def finish(self, context: Context, message: str | None = None) -> Status:
        status = super().finish(context, message)
        if context.window and not bpy.app.background:
            ghosts.offer(self._made)
            operators: Any = bpy.ops
            operators.deadweight.pick_take("INVOKE_DEFAULT", True)
        return status


class DEADWEIGHT_OT_pick_take(BaseOperator):
    """Keep the take that you click"""

    bl_idname = "deadweight.pick_take"
    bl_label = "Keep Take"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_live_ragdoll(context) or ("" if ghosts.offered() else "Press Make Takes first")

    def invoke(self, context: Any, event: Any) -> Status:
        manager = context.window_manager
        self._timer = manager.event_timer_add(1 / min(frame_rate(context.scene), 60), window=context.window)
        self._frame, self._pointed_at = current_frame(context.scene), 0.0
        context.workspace.status_text_set(HINT)
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Status:
        """Only moving the view is let through, because any edit would outdate the ghosts."""
        offer, is_press = ghosts.offered(), event.value == "PRESS"
        if offer is None or (is_press and event.type in ("ESC", "RIGHTMOUSE", "SPACE")):
            self.cancel(context)
            if offer and event.type == "SPACE":
                operators: Any = bpy.ops
                operators.deadweight.make_takes("INVOKE_DEFAULT", after=offer.takes[-1].number)
            return {"CANCELLED"}
        if event.type in ("MOUSEMOVE", "LEFTMOUSE"):
            self._point(context, event, offer)
        if is_press and event.type == "LEFTMOUSE" and offer.hovered:
            self._number = offer.hovered.number
            self.cancel(context)
            return self.execute(context)
        if event.type == "TIMER" and offer.hovered:
            fps = frame_rate(context.scene)
            played = round((time.monotonic() - self._pointed_at) * fps)
            offer.played = played % (len(offer.hovered.poses) + round(PAUSE * fps))
            redraw()
        return {"PASS_THROUGH"} if is_navigation(event) else {"RUNNING_MODAL"}

    def _point(self, context: Any, event: Any, offer: ghosts.Offer) -> None:
        found = None
        for area in context.window.screen.areas:
            for region in area.regions if area.type == "VIEW_3D" else ():
                pixel = np.array([event.mouse_x - region.x, event.mouse_y - region.y])
                is_inside = 0 <= pixel[0] < region.width and 0 <= pixel[1] < region.height
                if region.type == "WINDOW" and is_inside:
                    found = offer.under(region, region.data, context.preferences.system.ui_scale, pixel)
        if found is not offer.hovered:
            offer.hovered, offer.played, self._pointed_at = found, 0, time.monotonic()
            redraw()

    def cancel(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        context.workspace.status_text_set(None)
        ghosts.offer([])
        redraw()

    def run(self, context: Context) -> str | None:
        takes.keep_take(context.scene, active_armature(context), self._number, self._frame)
        return f"Kept take {self._number}"


class _FallCommand(BaseOperator):
    """It acts on the active character's fall that is on at the current frame, or else on its next."""

    obstacle = staticmethod(needs_live_ragdoll)


class DEADWEIGHT_OT_keep_take(_FallCommand):
    """Play the take with this number. Take 0 is the fall without a take"""

    bl_idname = "deadweight.keep_take"
    bl_label = "Keep Take"

    number: props.IntProperty(name="Number", description="The take to play", min=0)

    def run(self, context: Context) -> None:
        takes.keep_take(context.scene, active_armature(context), self.number)


class DEADWEIGHT_OT_lock_fall(_FallCommand):
    """Keep this fall exactly as it is, whatever is edited. Other bodies still collide with it"""

    bl_idname = "deadweight.lock_fall"
    bl_label = "Lock Fall"

    def run(self, context: Context) -> None:
        takes.lock_fall(context.scene, active_armature(context))


class DEADWEIGHT_OT_unlock_fall(_FallCommand):
    """Simulate the whole of this fall again, so that it follows your edits"""

    bl_idname = "deadweight.unlock_fall"
    bl_label = "Unlock Fall"

    def run(self, context: Context) -> None:
        takes.unlock_fall(context.scene, active_armature(context))


class DEADWEIGHT_OT_keep_up_to_frame(_FallCommand):
    """Keep this fall as it is up to the current frame. Edits and takes then change only the rest"""

    bl_idname = "deadweight.keep_up_to_frame"
    bl_label = "Keep Up to This Frame"

    def run(self, context: Context) -> None:
        scene = context.scene
        takes.lock_fall(scene, active_armature(context), until=current_frame(scene))
