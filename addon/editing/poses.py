"""Lets the artist pose a character in the middle of its fall, and keys that pose.

The rig itself cannot be posed there: the fall hides its own pose, and the bones that its action does not key
would keep the change on every frame. So a copy, the stand-in, takes its place until the pose is keyed.
"""

from typing import Any

import bpy
from bpy.types import Object, Scene, ViewLayer
from mathutils import Matrix

from ...core.errors import InputError
from ...core.model.performance import PassThroughPose
from .. import data
from ..animation.pose_actions import BONES, FRAME, pose_action
from ..animation.sampling import matrices, pointers_of, repoint
from ..blender.clock import current_frame
from ..blender.compat import select_bone
from ..blender.generated import ROLE, Role, is_baked
from ..blender.meshes import cages_of
from ..data.events import frame_of
from ..effects import hiding
from ..rig.skins import skin_meshes
from ..views.beats import HIT, shown_timed_fall
from ..views.falls import events_on
from ..views.selection import STANDS_FOR, select_alone, selected_bones, stand_in_of
from .bodies import bodies_of, joint_of

_COVERS, _MODE = "deadweight_covers", "deadweight_mode"  # on a stand-in: what to restore when it goes


def obstacle_to_posing(scene: Scene, character: Object) -> str:
    """Why no pose can be keyed on this frame, or an empty string."""
    fall, frame = shown_timed_fall(scene, character), current_frame(scene)
    if is_baked(character):
        return "It plays a bake. Press Back to Live first"
    if fall is None or not fall.beats[HIT].frame < frame < fall.end:
        return "Go to a frame of its fall first"
    return "" if fall.is_free else "The fall is locked. Unlock it first"


def begin_pose(scene: Scene, view_layer: ViewLayer, character: Object) -> Object:
    """Add the stand-in in the pose of this frame, and leave it active in Pose Mode."""
    view_layer.update()
    pose, chosen = [bone.matrix.copy() for bone in character.pose.bones], selected_bones(character)
    stand_in = bpy.data.objects.new(f"{character.name} Stand-In", character.data.copy())
    stand_in.data.animation_data_clear()
    stand_in[_MODE], stand_in.show_in_front = character.mode, True
    stand_in.matrix_world = character.matrix_world
    _set_mode(view_layer, "OBJECT")
    doubles = _add_doubles(scene, character, stand_in)
    hidden = [item for item in doubles if item.visible_get(view_layer=view_layer)]
    stand_in[_COVERS] = {str(number): item for number, item in enumerate(hidden)}
    for item in hidden:
        item.hide_set(True, view_layer=view_layer)
    select_alone(view_layer, stand_in)
    _chain_like_the_ragdoll(view_layer, character, stand_in)
    _take_pose(stand_in, dict(zip(character.pose.bones.keys(), pose, strict=True)))
    _set_mode(view_layer, "POSE")
    for collection in stand_in.data.collections_all:
        collection.is_visible, collection.is_solo = True, False
    bodies = bodies_of(character)
    for bone in stand_in.pose.bones:
        # Only the bones of the ragdoll act a pose. From 5.0 it is the pose bone that hides.
        (bone if hasattr(bone, "hide") else bone.bone).hide = bone.name not in bodies
        bone.bone.hide_select = False
        select_bone(stand_in, bone.name, selected=bone.name in chosen and bone.name in bodies)
    return stand_in


def _set_mode(view_layer: ViewLayer, mode: Any) -> None:
    active = view_layer.objects.active
    if active and active.mode != mode:
        with bpy.context.temp_override(active_object=active, object=active):
            bpy.ops.object.mode_set(mode=mode)


def _add_doubles(scene: Scene, character: Object, stand_in: Object) -> dict[Object, Object]:
    """Copy the skins, and make the copies follow the stand-in. A copy of a rigid body would be one too."""
    skins = skin_meshes([character])[character]
    meshes = {each for skin in skins for each in (skin, *cages_of(skin))}
    doubles = {item: item.copy() for item in meshes if not (item.rigid_body or data.is_owner(item))}
    doubles[character] = stand_in
    for double in doubles.values():
        double.animation_data_clear()
        double.pop(hiding.NOTE, None)
        double[ROLE], double[STANDS_FOR], double.hide_render = Role.STAND_IN.value, character, True
        modifiers = [(each, name) for each in double.modifiers for name in ("object", "target")]
        for holder, name in (*pointers_of(double), *modifiers):
            if isinstance(old := getattr(holder, name, None), Object) and old in doubles:
                repoint(holder, name, doubles[old])
        scene.collection.objects.link(double)
    return doubles


def _chain_like_the_ragdoll(view_layer: ViewLayer, character: Object, stand_in: Object) -> None:
    """On a control rig only constraints hold the limbs together, and the stand-in has none."""
    _set_mode(view_layer, "EDIT")
    bones = stand_in.data.edit_bones
    for name in bodies_of(character):
        joint = joint_of(character, name)
        above = joint.rigid_body_constraint.object1 if joint else None
        parent = bones.get(above.parent_bone) if above else None
        if (
            parent
            and parent not in bones[name].parent_recursive
            and bones[name] not in parent.parent_recursive
        ):
            bones[name].use_connect, bones[name].parent = False, parent
    _set_mode(view_layer, "OBJECT")


def _take_pose(stand_in: Object, pose: dict[str, Matrix]) -> None:
    for posed in stand_in.pose.bones:
        bone, parent = posed.bone, posed.parent
        posed.matrix_basis = bone.convert_local_to_pose(
            pose[bone.name],
            bone.matrix_local,
            parent_matrix=pose[parent.name] if parent else Matrix.Identity(4),
            parent_matrix_local=parent.bone.matrix_local if parent else Matrix.Identity(4),
            invert=True,
        )


def key_pose(scene: Scene, view_layer: ViewLayer, character: Object) -> None:
    """Make the stand-in's pose the one for this frame, and end the posing."""
    stand_in, frame = stand_in_of(scene, character), current_frame(scene)
    assert stand_in is not None
    view_layer.update()
    order = [stand_in.pose.bones.find(name) for name in character.pose.bones.keys()]  # noqa: SIM118
    if -1 in order:
        raise InputError(f"The bones of {character.name} have changed. Cancel this pose, and begin again.")
    spare = [stand_in.animation_data.action] if stand_in.animation_data else []  # of Auto Keying
    action = pose_action(character, matrices(stand_in.pose.bones, "matrix")[order], stand_in)
    for index, event in reversed(events_on(scene, character, PassThroughPose.type).items()):
        if frame_of(scene, event) == frame:
            spare += [old] if (old := event.details.action) and BONES in old else []
            data.remove_event(scene, index)
    name = data.name_of(scene, character)
    data.add_event(scene, PassThroughPose(target=name, frame=frame, action=action.name, action_frame=FRAME))
    end_pose(scene, view_layer, character)
    bpy.data.batch_remove([each for each in spare if each and not each.users])


def end_pose(scene: Scene, view_layer: ViewLayer, character: Object) -> None:
    """Remove the stand-in, and show the character again."""
    stand_in = stand_in_of(scene, character)
    if stand_in is None:
        return
    _set_mode(view_layer, "OBJECT")
    mode = stand_in[_MODE]
    for item in stand_in[_COVERS].values():
        if item and item.name in view_layer.objects:
            item.hide_set(False, view_layer=view_layer)
    bpy.data.batch_remove(
        [stand_in.data, *(item for item in scene.objects if item.get(STANDS_FOR) == character)]
    )
    select_alone(view_layer, character)
    if character.visible_get(view_layer=view_layer):
        _set_mode(view_layer, mode)
