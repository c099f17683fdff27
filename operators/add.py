"""The entries of the Add menu."""

import bpy

from ..addon import data
from ..addon.blender.progress import run_through
from ..addon.editing.scenarios import import_scenario
from ..addon.headless.demo import demo_scenario
from ..addon.mannequin import add_mannequin
from ..addon.views.selection import select_alone
from .command import BaseOperator, Context, needs_object_mode


class DEADWEIGHT_OT_add_mannequin(BaseOperator):
    """Add a rigged, walking mannequin at the 3D cursor"""

    bl_idname = "deadweight.add_mannequin"
    bl_label = "Add Mannequin"
    obstacle = staticmethod(needs_object_mode)

    def run(self, context: Context) -> None:
        armature = add_mannequin(context.scene)
        armature.location = context.scene.cursor.location
        select_alone(context.view_layer, armature)


class DEADWEIGHT_OT_add_demo(BaseOperator):
    """Add a new scene in which a guard walks into two shots. Your own scene stays as it is"""

    bl_idname = "deadweight.add_demo"
    bl_label = "Add Demo Scene"
    obstacle = staticmethod(needs_object_mode)

    def run(self, context: Context) -> str:
        scene = bpy.data.scenes.new("Deadweight Demo")
        view_layer = scene.view_layers[0]
        if context.window:
            context.window.scene = scene
        run_through(import_scenario(scene, view_layer, demo_scenario()))
        select_alone(view_layer, next(iter(data.owners(scene).values())))
        return "Press Space to play. The scene menu at the top right leads back to your own"
