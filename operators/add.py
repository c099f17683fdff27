"""The entries of the Add menu."""

import bpy
from bpy.types import Context, Object, ViewLayer

from ..addon import data
from ..addon.blender.progress import run_through
from ..addon.editing.scenarios import import_scenario
from ..addon.headless.demo import demo_scenario
from ..addon.mannequin import add_mannequin
from .command import BaseOperator, active_scene, active_view_layer


def needs_object_mode(context: Context) -> str:
    return "" if context.mode == "OBJECT" else "Go to Object Mode first"


def _select_only(view_layer: ViewLayer, item: Object) -> None:
    """Select only the new object, as Blender's own Add menu does."""
    view_layer.update()
    for other in list(view_layer.objects.selected):
        other.select_set(False, view_layer=view_layer)
    item.select_set(True, view_layer=view_layer)
    view_layer.objects.active = item


class DEADWEIGHT_OT_add_mannequin(BaseOperator):
    """Add a rigged, walking mannequin at the 3D cursor"""

    bl_idname = "deadweight.add_mannequin"
    bl_label = "Add Mannequin"
    obstacle = staticmethod(needs_object_mode)

    def run(self, context: Context) -> None:
        armature = add_mannequin(active_scene(context))
        armature.location = context.scene.cursor.location
        _select_only(active_view_layer(context), armature)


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
        _select_only(view_layer, next(iter(data.owners(scene).values())))
        return "Press Space to play. The scene menu at the top right leads back to your own"
