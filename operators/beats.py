"""Keying and clearing the beats of the active character's fall."""

from typing import Any

from ..addon.blender.clock import current_frame
from ..addon.editing import beats
from ..addon.playback import keep_current
from ..addon.views.beats import BEATS, shown_timed_fall
from ..core.errors import InputError
from .command import BaseOperator, Context, Status, active_armature, needs_ragdoll, props


class _BeatCommand(BaseOperator):
    """It acts on the active character's fall that is on at the current frame, or else on its next."""

    obstacle = staticmethod(needs_ragdoll)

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
        scene = context.scene
        if not self.properties.is_property_set("frame"):
            self.frame = current_frame(scene)
        beats.key_beat(scene, active_armature(context), self.beat, self.frame)


class DEADWEIGHT_OT_clear_beat(_BeatCommand):
    """Leave the timing of this beat to the performance"""

    bl_idname = "deadweight.clear_beat"
    bl_label = "Clear Beat"

    beat: _beat()

    def run(self, context: Context) -> None:
        fall = shown_timed_fall(context.scene, active_armature(context))
        if fall is None or self.beat not in fall.beats or fall.beats[self.beat].event is None:
            raise InputError(f"The {self.beat} beat of this fall is not keyed.")
        beats.delete_beats(context.scene, [fall.beats[self.beat]])


class DEADWEIGHT_OT_accept_beats(_BeatCommand):
    """Move each beat that cannot be met to the nearest frame that can"""

    bl_idname = "deadweight.accept_beats"
    bl_label = "Accept Beats"

    def run(self, context: Context) -> None:
        beats.accept_beats(context.scene, active_armature(context))
