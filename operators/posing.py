"""Posing a falling character, going on with another performance, and keying muscles.

None of it goes into the character's own action.
"""

from typing import Any, cast

import bpy

from ..addon.editing import poses
from ..addon.editing.events import new_event
from ..addon.editing.muscle_keys import key_muscle
from ..addon.views import selection
from ..addon.views.deaths import NO_ACTING, offered_deaths
from ..addon.views.readings import hides_posing
from ..core.errors import InputError
from ..core.model.declare import title
from ..core.model.muscles import MuscleGroup
from ..core.model.performance import AUTO
from .command import BaseOperator, Context, Status, active_armature, bound_to, needs_ragdoll, props

_KEYING = ("anim.keyframe_insert",)
_POSING = ("transform.", "pose.loc_clear", "pose.rot_clear", "pose.scale_clear", "pose.paste")


def _needs_fall(context: Context) -> str:
    return needs_ragdoll(context) or poses.obstacle_to_posing(context.scene, active_armature(context))


def _is_posing(context: Context) -> bool:
    return selection.stand_in_of(context.scene, selection.character(context)) is not None


def _subject(context: Context) -> tuple[Any, Any, Any]:
    return context.scene, context.view_layer, active_armature(context)


class DEADWEIGHT_OT_begin_pose(BaseOperator):
    """Pose the character on this frame of its fall. Then press Key Pose"""

    bl_idname = "deadweight.begin_pose"
    bl_label = "Pose"
    bl_options = {"UNDO"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return "Key or cancel this pose first" if _is_posing(context) else _needs_fall(context)

    def run(self, context: Context) -> str:
        poses.begin_pose(*_subject(context))
        return "Rotate the bones, then press Key Pose or I"


class DEADWEIGHT_OT_key_pose(BaseOperator):
    """Make the fall pass through this pose on the current frame. After the landing, it ends in it"""

    bl_idname = "deadweight.key_pose"
    bl_label = "Key Pose"
    bl_options = {"UNDO"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return _needs_fall(context) if _is_posing(context) else "Press Pose first"

    def run(self, context: Context) -> str:
        poses.key_pose(*_subject(context))
        return "Keyed the pose"


class DEADWEIGHT_OT_cancel_pose(BaseOperator):
    """Stop posing, and key nothing"""

    bl_idname = "deadweight.cancel_pose"
    bl_label = "Cancel Pose"
    bl_options = {"UNDO"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_ragdoll(context) or ("" if _is_posing(context) else "Press Pose first")

    def run(self, context: Context) -> None:
        poses.end_pose(*_subject(context))


class DEADWEIGHT_OT_pose_fall(BaseOperator):
    """Turn the keys that pose and key a falling character into Pose and Key Pose"""

    bl_idname = "deadweight.pose_fall"
    bl_label = "Pose Fall"
    bl_options = {"INTERNAL"}

    @classmethod
    def obstacle(cls, context: Context) -> str:
        item, scene = context.pose_object if context.mode == "POSE" else None, context.scene
        is_ours = item and (item.get(selection.STANDS_FOR) or hides_posing(scene, item))
        return "" if is_ours else "No falling character is being posed"

    def run(self, context: Context) -> None:
        reason = _needs_fall(context) or "Rotate a bone first, or press Pose"
        raise InputError(f"No key was set, because {active_armature(context).name} is falling. {reason}.")

    def invoke(self, context: Any, event: Any) -> Status:
        bound = [each.idname for each in bound_to(context, event, "Pose")]
        operators = cast(Any, bpy.ops).deadweight
        is_keying, is_posing = (any(name.startswith(kind) for name in bound) for kind in (_KEYING, _POSING))
        if is_keying and operators.key_pose.poll():
            operators.key_pose("INVOKE_DEFAULT", True)
            return {"FINISHED"}
        if is_posing and operators.begin_pose.poll():
            operators.begin_pose("INVOKE_DEFAULT", True)
        is_auto_keying = is_posing and context.tool_settings.use_keyframe_insert_auto
        if is_keying or (is_auto_keying and not _is_posing(context)):
            return self.execute(context)
        return {"PASS_THROUGH"}


class DEADWEIGHT_OT_perform_next(BaseOperator):
    """Go on with another performance from this frame, such as a crawl"""

    bl_idname = "deadweight.perform_next"
    bl_label = "Then"

    name: props.StringProperty(name="Performance", description="The one to go on with", default="crawl")

    obstacle = staticmethod(needs_ragdoll)

    def run(self, context: Context) -> None:
        character = active_armature(context)
        if self.name in (AUTO, NO_ACTING) or self.name not in (e[0] for e in offered_deaths(character)):
            raise InputError(f"{character.name} has no performance {self.name!r}. Choose one from the menu.")
        new_event(context.scene, "perform", character).details.name = self.name


class DEADWEIGHT_OT_key_muscle(BaseOperator):
    """Key this strength. The keys go on an empty, so that the character's action stays as it is"""

    bl_idname = "deadweight.key_muscle"
    bl_label = "Key Muscle"

    muscles: props.EnumProperty(
        name="Muscles",
        description="The muscles whose strength is keyed",
        items=[(each.value, title(each), each.description) for each in MuscleGroup],
    )

    obstacle = staticmethod(needs_ragdoll)

    def run(self, context: Context) -> None:
        key_muscle(context.scene, active_armature(context), MuscleGroup(self.muscles))


KEYS = [("Pose", "EMPTY", DEADWEIGHT_OT_pose_fall.bl_idname, key, {"any": True}) for key in "IKGRSWEV"]
