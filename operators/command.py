"""What all operators share."""

from typing import Any

import bpy
from bpy.types import Event, Operator

from ..addon import data
from ..addon.blender import undo
from ..addon.blender.artist_data import keeping_orphans
from ..addon.blender.generated import is_baked
from ..addon.playback import keep_current
from ..addon.playback.handlers import catch_up_soon
from ..addon.rig.ragdoll import has_ragdoll
from ..addon.views import selection
from ..addon.views.viewport import Context as Context  # Every operator takes one.
from ..addon.views.viewport import redraw
from ..core.errors import InputError

props: Any = bpy.props
Status = set[Any]


class BaseOperator(Operator):
    """An operator that is one undo step, says why it is unavailable, and reports bad input plainly."""

    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        """Return the reason that the operator cannot run now, or an empty string if it can."""
        return ""

    def run(self, context: Context) -> str | None:
        """Do the work, and return what to tell the artist."""
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        if reason := cls.obstacle(context):
            cls.poll_message_set(reason)
        return not reason

    def execute(self, context: Any) -> Status:
        try:
            with undo.guarded(), keeping_orphans():
                return self.finish(context, self.run(context))
        except (InputError, OSError) as error:
            return self.refuse(error)

    def finish(self, context: Context, message: str | None = None) -> Status:
        if not bpy.app.background:
            # Refresh now instead of after the usual pause, so that the new fall is part of this undo step.
            # A script waits for it, and the artist does not.
            (catch_up_soon if self.options.is_invoke else keep_current)(context.scene)
        if message:
            self.report({"INFO"}, message)
        redraw()
        return {"FINISHED"}

    def refuse(self, error: InputError | OSError) -> Status:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


def needs_object_undo(context: bpy.types.Context) -> str:
    """Refuse in edit, sculpt and paint modes, whose separate undo histories would miss our changes."""
    return "" if context.mode in ("OBJECT", "POSE") else "Go to Object Mode or Pose Mode first"


def needs_object_mode(context: Context) -> str:
    return "" if context.mode == "OBJECT" else "Go to Object Mode first"


def needs_editable(item: Any, otherwise: str) -> str:
    if item is None:
        return otherwise
    if item.library:
        return "It is linked from another file. Make a library override of it first"
    return needs_object_undo(bpy.context)


def needs_armature(context: Context) -> str:
    return needs_editable(selection.armature(context), "Select a rigged character, or its mesh")


def needs_owner(context: Context) -> str:
    return needs_editable(selection.owner(context), "Select a character or prop that is set up")


def needs_character(context: Context) -> str:
    return needs_editable(selection.character(context), "Select a character that is set up")


def needs_any_owner(context: Context) -> str:
    if not data.has_owners(context.scene):
        return "Set up a character first"
    return needs_object_undo(context)


def needs_hitboxes(context: Context) -> str:
    if reason := needs_armature(context):
        return reason
    return "" if data.hitbox_bones(active_armature(context)) else "Tag some bones as hitboxes first"


def needs_ragdoll(context: Context) -> str:
    if reason := needs_armature(context):
        return reason
    return "" if has_ragdoll(active_armature(context)) else "Generate the ragdoll first"


def needs_live_ragdoll(context: Context) -> str:
    if reason := needs_ragdoll(context):
        return reason
    return "It plays a bake. Press Back to Live first" if is_baked(active_armature(context)) else ""


def active_armature(context: Context) -> bpy.types.Object:
    """Return the active armature. Call this only after `needs_armature` has passed."""
    found = selection.armature(context)
    assert found is not None
    return found


def active_owner(context: Context) -> bpy.types.Object:
    """Return the active character or prop. Call this only after `needs_owner` has passed."""
    found = selection.owner(context)
    assert found is not None
    return found


def bound_to(context: Context, event: Event, keymap: str) -> list[Any]:
    """The items that this event sets off, in whichever key configuration the artist uses."""
    items = context.window_manager.keyconfigs.user.keymaps[keymap].keymap_items
    pressed = (each for each in items if each.active and (each.type, each.value) == (event.type, event.value))
    held = event.shift, event.ctrl, event.alt
    return [each for each in pressed if each.any or held == (each.shift, each.ctrl, each.alt)]
