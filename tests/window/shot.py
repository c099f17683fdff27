"""Reads the shot that the walkthrough makes."""

import bpy
import hand
from hand import part

DEATH = 20


def scene():
    return hand.window().scene


def rig():
    """Looked up anew each time, as undo replaces Blender's data."""
    return next(item for item in scene().objects if item.type == "ARMATURE" and "Stand-In" not in item.name)


def events():
    return part("addon.data.events").stored_events(scene())


def body(name):
    bone = part("addon.editing.mapping").bones_by_part(rig())[name]
    return part("addon.editing.bodies").bodies_of(rig())[bone]


def centre(name):
    return part("addon.editing.bodies").posed_matrix(body(name)).translation


def head_on(frame):
    scene().frame_set(frame)
    return centre("head")


def is_current():
    """Whether no operator runs, and the falls on show are those of the last edit."""
    sessions = part("addon.playback.session")
    return hand.is_idle() and not (sessions.is_stale(scene()) or sessions.session(scene()).is_outdated)


def is_baked():
    return part("addon.blender.generated").is_baked(rig())


def sizes_of_file():
    return [len(kind) for kind in (bpy.data.actions, bpy.data.objects, bpy.data.scenes)]


def source_keys():
    curves = part("addon.blender.compat").active_fcurves(rig())
    return [key for curve in curves for key in curve.keyframe_points]
