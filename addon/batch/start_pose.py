"""Chooses the start pose of a clip set, and makes a worker's copy of the scene hold it."""

import re

import bpy
from bpy.types import Object, Scene
from mathutils import Matrix, Vector

from ...core.errors import InputError
from ...core.math.vectors import Array
from ...core.model import Character, ClipSet, Kill
from ...core.model.ragdoll import Recovery
from .. import data
from ..animation.sampling import sample_bones, sample_clip
from ..blender.clock import first_frame, frame_rate
from ..blender.compat import active_fcurves, assign_action, slot_for
from ..blender.generated import role
from ..blender.units import unit_length
from ..data.convert import write_fields
from ..headless.actions import find_action
from ..playback.plan import planned
from ..playback.session import show_pose_tracks, working
from ..rig.floor import AUTOMATIC, find_floor, repair_floors
from .messages import StartPose

# These settings could refuse a set's hit, or make something else follow it.
_RULES = ("attributes", "health", "respawn", "feedback", "modifiers", "activities", "states")
IDLE = r"(?i)idle"
RUN = (
    r"(?i)^(?!.*(?:back|left|right|straf|stop|start|turn|jump|slid|enter|exit)).*(?<![a-z])(?:run|jog|sprint)"
)


def plainest_action(armature: Object, pattern: str) -> str:
    """Return the armature's action with the shortest name that matches, or else an empty string."""
    names = [action.name for action in bpy.data.actions if re.search(pattern, action.name)]
    for name in sorted(names, key=lambda name: (len(name), name)):
        try:
            return find_action(armature, name, [bpy.data.actions[name]]).name
        except InputError:  # It belongs to another rig.
            continue
    return ""


def choose_start_pose(scene: Scene, armature: Object, settings: ClipSet) -> StartPose:
    if not settings.action:
        return StartPose("", first_frame(scene) if settings.frame is None else settings.frame)
    try:
        action = find_action(armature, settings.action, list(bpy.data.actions))
    except InputError as error:
        raise InputError(f"action: {error}") from None
    first, last = (round(end) for end in action.frame_range[:])
    if settings.frame is not None and not first <= settings.frame <= last:
        raise InputError(f"frame: {settings.frame} is outside {action.name!r}. Give {first} to {last}.")
    return StartPose(action.name, first if settings.frame is None else settings.frame)


def sample_start_pose(scene: Scene, armature: Object, start: StartPose) -> Array:
    """Return the bones in the world, without changing the scene."""
    if not start.action:
        return sample_bones(scene, armature, [start.frame])[0]
    action = bpy.data.actions[start.action]
    poses = sample_clip(scene, armature, action)
    return poses[min(start.frame - round(action.frame_range[0]), len(poses) - 1)]


def hold_start_pose(scene: Scene, name: str, start: StartPose) -> None:
    """Remove the events and stop all animation in the start pose. Only a worker's copy may be changed so."""
    armature = data.owners(scene)[name]
    with working(scene):
        _remove_rules(scene)
        # Planning the empty shot takes away whatever the old events had added to the objects.
        with planned(scene) as solved:
            show_pose_tracks(scene, solved.pose_tracks)
        if start.action:
            action = bpy.data.actions[start.action]
            assign_action(armature, action, slot_for(armature, action))
            armature.animation_data.use_nla = False
            for bone in armature.pose.bones:
                bone.matrix_basis = Matrix.Identity(4)
        _stop_animation(scene, start.frame)
        # The floor follows the falls. It must not depend on whether the last clip was one.
        data.write_events(scene, [Kill(target=name, frame=first_frame(scene))])
        repair_floors(scene)
        data.write_events(scene, [])
        if floor := find_floor(scene):
            floor.pop(AUTOMATIC, None)
        if any(start.velocity):
            _carry(scene, armature, Vector(start.velocity) / unit_length(scene) / frame_rate(scene))


def _carry(scene: Scene, armature: Object, step: Vector) -> None:
    """Move the armature this far in the world on every frame. On the shot's first it is where it was."""
    if armature.parent:
        step = (armature.parent.matrix_world @ armature.matrix_parent_inverse).to_3x3().inverted_safe() @ step
    first, place = first_frame(scene), armature.delta_location.copy()
    for frames in (1, 0):
        armature.delta_location = place + step * frames
        armature.keyframe_insert("delta_location", frame=first + frames)
    for curve in active_fcurves(armature):
        curve.extrapolation = "LINEAR"
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"


def _remove_rules(scene: Scene) -> None:
    data.write_events(scene, [])
    write_fields(data.scene_data(scene), {"start_frame": None, "pickups": ()})
    plain = Character(name="")
    for item in data.owners(scene).values():
        write_fields(data.owner_data(item), {key: getattr(plain, key) for key in _RULES})
        # A game moves its character by the clip, so a stagger ends where its steps took it.
        write_fields(data.owner_data(item).behavior.stagger, {"finds_way_back": False})
        write_fields(data.owner_data(item).ragdoll, {"start_delay": 0.0, "recovery": Recovery.IN_PLACE})


def _stop_animation(scene: Scene, frame: int) -> None:
    """Leave every object and shape key with the values that its keys give it on this frame."""
    animated = [item for item in scene.objects if item.animation_data and not role(item)]
    # Blender does not play the keys of an object that is disabled, or in an excluded collection.
    for item in animated:
        item.hide_viewport = False
        if item.type != "MESH" and item.name not in scene.collection.objects:
            scene.collection.objects.link(item)
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        bpy.context.evaluated_depsgraph_get()  # Only an active graph writes its values to the objects.
    scene.frame_set(frame)
    for block in (*animated, *bpy.data.shape_keys):
        if animation := block.animation_data:
            animation.use_tweak_mode = False
            animation.action, animation.use_nla = None, False
