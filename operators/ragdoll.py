"""Generating and removing the ragdoll, and adding its floor."""

from typing import Any

from bpy.types import Context

from ..addon.rig.floor import add_floor
from ..addon.rig.mounts import bodies_are_shown, show_bodies
from ..addon.rig.ragdoll import generate_ragdoll, remove_ragdoll
from .command import (
    BaseOperator,
    active_armature,
    active_scene,
    active_view_layer,
    needs_hitboxes,
    needs_object_undo,
    needs_ragdoll,
    props,
)


class DEADWEIGHT_OT_generate_ragdoll(BaseOperator):
    """Make or update a rigid body for each hitbox, and the joints between them. Your edits stay"""

    bl_idname = "deadweight.generate_ragdoll"
    bl_label = "Generate Ragdoll"

    reset: props.BoolProperty(
        name="Reset Edits", description="Discard edits of the bodies and joints", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Generate the ragdoll afresh, without your edits of its bodies" if properties.reset else ""

    obstacle = staticmethod(needs_hitboxes)

    def run(self, context: Context) -> str:
        collection = generate_ragdoll(active_scene(context), active_armature(context), reset=self.reset)
        return f"The bodies and joints are in {collection.name!r}"


class DEADWEIGHT_OT_remove_ragdoll(BaseOperator):
    """Remove the bodies and joints, and leave the rig as it was. Hitboxes and health stay"""

    bl_idname = "deadweight.remove_ragdoll"
    bl_label = "Remove Ragdoll"
    obstacle = staticmethod(needs_ragdoll)

    def run(self, context: Context) -> None:
        remove_ragdoll(active_armature(context))


class DEADWEIGHT_OT_add_floor(BaseOperator):
    """Add a floor under the characters' feet, or move the one there is"""

    bl_idname = "deadweight.add_floor"
    bl_label = "Add Floor"
    obstacle = staticmethod(needs_object_undo)

    def run(self, context: Context) -> None:
        add_floor(active_scene(context))


class DEADWEIGHT_OT_toggle_bodies(BaseOperator):
    """Show or hide the generated rigid bodies and joints, which can be selected and edited like any object"""

    bl_idname = "deadweight.toggle_bodies"
    bl_label = "Show Bodies"
    obstacle = staticmethod(needs_ragdoll)

    def run(self, context: Context) -> None:
        view_layer, armature = active_view_layer(context), active_armature(context)
        show_bodies(view_layer, armature, shown=not bodies_are_shown(view_layer, armature))
