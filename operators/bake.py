"""Baking, and returning to the live set-up."""

from typing import Any

from ..addon import data
from ..addon.animation.bake_edits import is_edited, played_bakes
from ..addon.bake import is_baked, unbake
from ..addon.editing.steps import Steps, bake_in_steps
from ..addon.views.selection import owner, selected_subjects
from ..core.errors import InputError
from .command import BaseOperator, Context, needs_any_owner, needs_object_undo, props
from .modal import LongCommand


class _BakeCommand(LongCommand):
    only_selected: props.BoolProperty(
        name="Only Selected", description="Bake only the selected characters and props", options={"SKIP_SAVE"}
    )
    replace_edited: props.BoolProperty(
        name="Replace Edited",
        description="Also replace bakes that were edited by hand. Their actions stay in the file",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.replace_edited:
            who = "the selected characters" if properties.only_selected else "everything"
            return f"Bake {who} again, even over edits made by hand. The edited actions stay in the file"
        return "Bake only the selected characters and what they hold" if properties.only_selected else ""

    obstacle = staticmethod(needs_any_owner)

    def bake(self, context: Context, *, deform_only: bool = False, nla: bool = False) -> Steps:
        chosen = list(filter(data.is_owner, selected_subjects(context))) if self.only_selected else None
        if chosen == []:
            raise InputError("No character or prop is selected. Select the ones to bake.")
        options = {"deform_only": deform_only, "nla": nla, "replace_edited": self.replace_edited}
        scene = context.scene
        return (yield from bake_in_steps(scene, chosen, stoppable=self.is_stoppable, **options))


class DEADWEIGHT_OT_bake(_BakeCommand):
    """Write every fall to a new action that plays without the add-on. Bakes edited by hand are kept"""

    bl_idname = "deadweight.bake"
    bl_label = "Bake"

    def steps(self, context: Context) -> Steps:
        return self.bake(context)


class DEADWEIGHT_OT_bake_to(_BakeCommand):
    """Bake every fall to the deform bones alone, or to an NLA strip above your animation"""

    bl_idname = "deadweight.bake_to"
    bl_label = "Bake To"

    deform_only: props.BoolProperty(
        name="Deform Bones", description="Key the bones that the skin needs, and free them from the controls"
    )
    nla: props.BoolProperty(
        name="NLA Strip", description="Lay the bake above your animation, ready for another layer of keys"
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.nla and not properties.deform_only:
            return "Bake every fall to an NLA strip above your animation, ready for another layer of keys"
        return super().description(context, properties)

    def steps(self, context: Context) -> Steps:
        return self.bake(context, deform_only=self.deform_only, nla=self.nla)


class DEADWEIGHT_OT_unbake(BaseOperator):
    """Give every baked object its own action back, and play the live set-up. The bakes stay in the file"""

    bl_idname = "deadweight.unbake"
    bl_label = "Back to Live"

    only_selected: props.BoolProperty(
        name="Only Selected", description="Leave the other characters baked", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        own = "Give the selected characters their own actions back. The bakes stay in the file"
        return own if properties.only_selected else ""

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return needs_object_undo(context) if any(map(is_baked, context.scene.objects)) else "Nothing is baked"

    def run(self, context: Context) -> str | None:
        scene = context.scene
        chosen = (
            list(filter(None, [*selected_subjects(context), owner(context)])) if self.only_selected else None
        )
        if chosen is not None and not any(map(is_baked, chosen)):
            raise InputError("Nothing that is selected is baked. Select the characters to play live.")
        polished = {item: played_bakes(item)[0].name for item in scene.objects if is_edited(item)}
        unbake(scene, chosen)
        edited = [
            name for item, name in polished.items() if item in scene.objects.values() and not is_baked(item)
        ]
        return f"Your edits of {', '.join(edited)} no longer play, but stay in the file" if edited else None
