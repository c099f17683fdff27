"""Stores a keyed pose in an action of its own, which no object plays."""

import json

import numpy as np
from bpy.types import Action, Object
from bpy.utils import escape_identifier

from ...core.math.vectors import Array
from ..blender.compat import fcurves, new_action
from .channels import local_matrices, write_transforms
from .keys import write_curve
from .proxy_constraints import is_ours

BONES = "deadweight_bones"  # on such an action: the names of the rig's bones, in their order
FRAME = 1


def pose_action(armature: Object, pose: Array, holder: Object) -> Action:
    """`pose` has the bones' matrices in the armature's space. The action is left on `holder`."""
    action, bones = new_action(f"{armature.name} Pose", holder), armature.pose.bones
    holders = [(f"{bone.path_from_id()}.", bone.rotation_mode, bone.name) for bone in bones]
    write_transforms(action, holders, np.array([FRAME]), local_matrices(armature, pose[None]))
    # As in a bake, a control rig's constraints must not move the bones on from there.
    for constraint in (each for bone in bones for each in bone.constraints if not is_ours(each)):
        write_curve(action, constraint.path_from_id("mute"), 0, [FRAME], [1.0])
    action[BONES] = json.dumps(bones.keys())
    return action


def follow_renamed_bones(action: Action, armature: Object) -> None:
    """Blender renames a bone only in the actions that its armature plays."""
    if action.get(BONES) is None or action.library or not armature.pose:
        return
    before, now = json.loads(action[BONES]), armature.pose.bones.keys()
    if before == now:
        return
    pairs = zip(before, now, strict=True) if len(before) == len(now) else ()
    renamed = [(_path(old), _path(new)) for old, new in pairs if old not in now and new not in before]
    for curve in fcurves(action):
        for old, new in renamed:
            curve.data_path = curve.data_path.replace(old, new)
    action[BONES] = json.dumps(now)


def _path(bone: str) -> str:
    return f'pose.bones["{escape_identifier(bone)}"]'
