"""Short ways to write scenarios for tests, and to read what their scenes show."""

import bpy
import numpy as np

from deadweight import api
from deadweight.addon import playback
from deadweight.addon.playback.plan import planned
from deadweight.addon.playback.session import working
from deadweight.core.dynamics.contact import boxes, overlap, touching
from deadweight.core.math.transforms import moved

IDLE = {"name": "C", "action": "Idle"}


def event(kind, frame, target=None, **fields):
    return {"type": kind, "frame": frame, **({"target": target} if target else {}), **fields}


def shot(frame, height=1.3, **fields):
    """From the front of whoever stands at the origin."""
    return event("shot", frame, **{"position": [0, -5, height], "amount": 10} | fields)


def build(*events, last=12, character=(IDLE,), **tables):
    return api.build({"frames": [1, last], "character": list(character), "event": list(events), **tables})


def logged(*types):
    return [each for each in playback.refresh(bpy.context.scene).history.events if each.type in types]


def show(frame):
    bpy.context.scene.frame_set(frame)


def position(item, frame, bone=None):
    show(frame)
    item = bpy.data.objects[item] if isinstance(item, str) else item
    return np.array(item.matrix_world @ item.pose.bones[bone].head if bone else item.matrix_world.translation)


def path(name, frames, bone="pelvis"):
    return np.array([position(name, frame, bone) for frame in frames])


def fastest(track):
    """In m/s, at 24 frames a second."""
    return 24 * np.linalg.norm(np.diff(track, axis=0), axis=1).max()


def body_poses(*names):
    """For each character: its articulation, and its bodies' poses on every frame."""
    scene, found = bpy.context.scene, []
    with working(scene), planned(scene) as shot:
        for timeline in map(shot.dispatcher.timeline, names):
            bones = np.array([timeline.bones(frame) for frame in range(1, scene.frame_end + 1)])
            found.append((timeline.binding.articulation(bones[0]), timeline.binding.poses(bones)))
    return found


def overlaps(first, second):
    """(frames, bodies, bodies): how deep the two characters' hulls are in each other."""
    cast = body_poses(first, second)
    is_near = touching(*(boxes(*each) for each in cast))
    frames, *bodies = np.nonzero(is_near)
    hulls = (
        moved(poses[frames, body, None], of.points[body])
        for (of, poses), body in zip(cast, bodies, strict=True)
    )
    depths = np.zeros(is_near.shape)
    depths[is_near] = overlap(*hulls, 0)
    return depths


def rendered(frame):
    """The names of the meshes and texts that a render of this frame shows."""
    show(frame)
    return {i.name for i in bpy.context.scene.objects if i.type in ("MESH", "FONT") and not i.hide_render}


def key(item, path, keys, index=2):
    """Linear keys, given as {frame: value}."""
    from deadweight.addon.blender.compat import active_fcurves

    for frame, value in keys.items():
        getattr(item, path)[index] = value
        item.keyframe_insert(path, index=index, frame=frame)
    for curve in active_fcurves(item):
        for point in curve.keyframe_points if curve.data_path == path else ():
            point.interpolation = "LINEAR"


def census():
    """Every data-block that effects could leave behind, by identity."""
    kinds = ("objects", "actions", "curves", "meshes", "materials", "collections", "sounds")
    return {kind: {block.session_uid for block in getattr(bpy.data, kind)} for kind in kinds}
