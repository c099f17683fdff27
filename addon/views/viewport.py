"""Stores the chosen page, overlays and weapon. They belong to the window manager, not to the scene."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.types import Object, PropertyGroup, WindowManager

from ..blender.generated import is_baked
from . import selection
from .weapons import DEFAULT_WEAPON, weapon_items

if TYPE_CHECKING:

    class Context(bpy.types.Context):
        """Operators, panels and overlays always have these two, which the stubs mark as optional."""

        scene: bpy.types.Scene
        view_layer: bpy.types.ViewLayer
else:
    Context = bpy.types.Context

props: Any = bpy.props
SHOOT_TOOL = "deadweight.shoot_tool"


def redraw(_self: Any = None, _context: Any = None) -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


def _shown(label: str, description: str) -> Any:
    return props.BoolProperty(name=label, description=description, default=True, update=redraw)


def _get_bone_index(_self: Any) -> int:
    armature = selection.armature(bpy.context)
    bone = selection.active_bone(bpy.context, armature) if armature else None
    return armature.pose.bones.find(bone.name) if bone else -1


def _set_bone_index(_self: Any, index: int) -> None:
    armature = selection.armature(bpy.context)
    if armature and 0 <= index < len(armature.pose.bones):
        armature.data.bones.active = armature.pose.bones[index].bone
        redraw()


def _get_owner_index(_self: Any) -> int:
    item = selection.owner(bpy.context)
    return bpy.context.scene.objects.find(item.name) if item else -1


def _set_owner_index(_self: Any, index: int) -> None:
    context: Any = bpy.context
    if 0 <= index < len(context.scene.objects):
        selection.select_alone(context.view_layer, context.scene.objects[index])
        redraw()


class ViewSettings(PropertyGroup):
    page: props.EnumProperty(
        name="Page",
        description="The part of the work that the tab shows",
        items=[
            ("DIRECT", "Direct", "Shoot, choose and time the death, and bake"),
            ("RIG", "Rig", "Hitboxes and the ragdoll"),
            ("GAME", "Game", "The game's rules, and clips for an engine"),
        ],
    )
    owner_index: props.IntProperty(
        name="Character", description="Click to select it", get=_get_owner_index, set=_set_owner_index
    )
    weapon: props.EnumProperty(
        name="Weapon", description="How hard a click hits", items=weapon_items(), default=DEFAULT_WEAPON
    )
    clip_index: props.IntProperty(name="Clip", description="The clip that plays", min=0)
    show_hitboxes: _shown("Hitboxes", "Draw hitboxes, blue for a multiplier below 1 and red for one above")
    show_limits: _shown("Joint Limits", "Draw how far the active bone's joint can turn")
    show_bars: _shown("Attribute Bars", "Draw every attribute above each character and prop")
    show_events: _shown("Hits and Explosions", "Draw hits as arrows and explosions as spheres")
    show_falls: _shown(
        "Paths and Marks", "Draw the path, landing place and mark of the selected character's fall"
    )
    show_timeline: _shown("Timeline", "Draw events, deaths, respawns and values in the Timeline")
    bone_index: props.IntProperty(
        name="Hitbox",
        description="Click to make this the active bone",
        get=_get_bone_index,
        set=_set_bone_index,
    )


def view_settings(context: Context) -> Any:
    manager: Any = context.window_manager
    return manager.deadweight


def is_playing(context: Context) -> bool:
    """Whether the animation or a clip plays. Blender counts scrubbing as playing, but this does not."""
    screen, running = context.screen, context.window.modal_operators if context.window else ()
    if any(each and each.bl_idname == "DEADWEIGHT_OT_play_clip" for each in running):
        return True
    return screen is not None and screen.is_animation_playing and not screen.is_scrubbing


def shows_bodies(context: Context, armature: Object) -> bool:
    """Return whether to draw hitboxes and joint limits, which would hide the motion of a playing shot or a
    bake.
    """
    return armature.mode != "EDIT" and not (is_playing(context) or is_baked(armature))


def is_shooting(context: Context) -> bool:
    workspace = context.workspace
    tool = workspace.tools.from_space_view3d_mode(context.mode) if workspace else None
    return tool is not None and tool.idname == SHOOT_TOOL


def register() -> None:
    bpy.utils.register_class(ViewSettings)
    holder: Any = WindowManager
    holder.deadweight = props.PointerProperty(type=ViewSettings)


def unregister() -> None:
    holder: Any = WindowManager
    del holder.deadweight
    bpy.utils.unregister_class(ViewSettings)
